from markdown_it import MarkdownIt


def fences(markdown):
    tokens = MarkdownIt().parse(markdown)
    inline = [child.type for token in tokens for child in token.children or ()]
    assert not {"html_block", "html_inline", "image", "link_open"} & {*inline, *(t.type for t in tokens)}
    return [(token.info, token.content) for token in tokens if token.type == "fence"]


async def copied(user, choice):
    await user.press("y")
    await user.answer(choice)
    return user.app.clipboard


async def test_the_op_the_diff_and_the_step_are_copied(tui):
    async with tui() as user:
        await user.press("y", "enter")
        [(language, op)] = fences(user.app.clipboard)
        assert language == "mlir" and op.startswith("%padded = tensor.pad") and op.endswith("x7x7xf32>\n")
        assert "\n  tensor.yield %zero" in op
        assert await copied(user, "bare") == op
        await user.press("a", *"lower-pa", "ctrl+a", "enter")
        [(language, diff)] = fences(await copied(user, "diff"))
        assert language == "diff" and "-  %padded = tensor.pad" in diff and "-  %tiles = linalg.pack" in diff
        await user.press("shift+tab", "y", "enter")
        step = user.app.clipboard
        assert step.startswith("**Steps 1-3: repeat lower-pa") and "2 × lower-pad" in step
        assert fences(step)[0] == ("diff", diff) and "values: 3 " in step


async def test_a_users_text_stays_text(tui, tmp_path):
    path = tmp_path / "<b>[a](b).mlir"
    path.write_text(
        "func.func @f(%x: f32) {\n"
        '  %a = arith.negf %x {s = "``` <img src=x>"} : f32 // ````\n'
        "  %b = arith.negf %c : f32\n  %c = arith.negf %x : f32\n  return\n}\n"
    )
    async with tui(path) as user:
        [(_, finding)] = fences(await copied(user, "finding"))
        assert ".mlir:3:" in finding and "dominate" in finding
        await user.press("up")
        assert fences(await copied(user, "%a")) == [("mlir", path.read_text().split("\n")[1].strip() + "\n")]
        await user.press("colon")
        await user.answer("remove-dead-op %a")
        assert "<img src=x>" in fences(await copied(user, "step"))[0][1]
