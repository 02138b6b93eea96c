import shutil
from pathlib import Path

import pytest
from textual.events import Paste

from irscope.support.theme import load_theme

CONV = Path(__file__).parents[2] / "samples/conv.mlir"


async def test_the_input_is_replaced_only_after_the_user_agrees(tui, tmp_path):
    path = Path(shutil.copy(CONV, tmp_path))
    async with tui(path) as user:
        await user.press("enter", "w", "enter")
        assert (tmp_path / "conv.step1.mlir").read_text() == user.text
        await user.press("w")
        await user.answer("conv.mlir")
        await user.press("enter")
        assert path.read_text() == CONV.read_text()
        await user.press("w")
        await user.answer("conv.mlir")
        await user.press("down", "enter")
        assert path.read_text() == user.text


async def test_every_kind_of_export_writes_its_file(tui, tmp_path):
    async with tui() as user:
        await user.press("enter")
        for kind in (
            "around the selection",
            "Whole graph",
            "This step",
            "Elements of",
            "Web page",
            "Markdown",
            "Graph to explore",
        ):
            await user.press("x")
            await user.answer(kind)
            await user.press("enter")
            assert "%padded" in (tmp_path / user.told.removeprefix("Wrote ")).read_text()
        assert user.session.step.depth == 1


async def test_a_failed_write_is_a_message(tui):
    async with tui() as user:
        await user.press("w")
        await user.answer("nowhere/x.mlir")
        assert user.told == "cannot write nowhere/x.mlir: No such file or directory"


async def test_unsaved_work_is_offered_after_a_quit(tui):
    async with tui() as user:
        await user.press("enter")
        stepped = user.text
    async with tui() as user:
        assert "unsaved work" in user.screen
        await user.press("enter")
        assert (user.steps, user.text) == (["lower-pad %padded"], stepped)


async def test_notes_are_saved_and_presented_with_a_way_back_to_the_path(tui, tmp_path):
    async with tui() as user:
        await user.press("m", *"Start", "escape", "enter", "e", "m", *"Done", "escape", "u", "W", "enter")
    async with tui(tmp_path / "conv.toml", size=(80, 24)) as user:
        assert "Start" in user.screen
        await user.press("space")
        assert "Done" in user.screen
        assert user.app.panes.views.active == "elements"
        await user.press("colon")
        await user.answer("lower-pack")
        assert "off the path" in user.screen
        await user.press("space")
        assert "Done" in user.screen
        await user.press("backspace")
        assert "Start" in user.screen


async def test_a_theme_switches_live_and_is_remembered(tui):
    async with tui() as user:
        await user.press("T")
        await user.answer("light")
        assert user.app.screen.styles.background.hex.lower() == load_theme("light").background
    assert load_theme(None).name == "light"


async def test_with_no_file_a_picker_offers_lessons_and_files(tui, tmp_path):
    shutil.copy(CONV, tmp_path / "mine.mlir")
    async with tui(None) as user:
        assert "Lesson 1" in user.screen
        await user.answer("mine")
        assert user.selected == "%padded"


async def test_a_file_that_changed_meanwhile_is_called_so(tui, tmp_path):
    path = Path(shutil.copy(CONV, tmp_path))
    async with tui(path) as user:
        path.write_text("// theirs")
        await user.press("w")
        await user.answer("conv.mlir")
        assert "has changed since you opened it" in user.screen


async def test_a_note_keeps_its_element_and_sizes_in_the_autosave_and_the_file(tui, tmp_path):
    path = tmp_path / "pad.mlir"
    path.write_text(
        "func.func @f(%x: tensor<?xf32>, %v: f32) -> tensor<?xf32> {\n"
        "  %p = tensor.pad %x low[1] high[2] { ^bb0(%i: index): tensor.yield %v : f32 }"
        " : tensor<?xf32> to tensor<?xf32>\n  return %p : tensor<?xf32>\n}\n"
    )

    def shown():
        view = user.app.panes.views.view
        return view.chain.stages[view.stage].at(view.index), view.chain.free_sizes

    async with tui(path) as user:
        await user.press("e", "e", "plus", "plus", "left", "left", "m", *"Here", "escape")
        assert shown() == (noted := ("%x[4]", {"%x dim 0": 7}))
    async with tui(path) as user:
        await user.press("enter", "W", "enter")
    async with tui(tmp_path / "pad.toml") as user:
        assert shown() == noted
        await user.press("e", "minus", "colon")
        await user.answer("lower-pad")
        await user.press("u")
        assert shown() == noted


async def test_a_note_being_written_survives_a_closed_terminal(tui):
    async with tui() as user:
        await user.press("m", *"Half")
        await user.until(lambda: user.session.step.note == "Half")
    async with tui() as user:
        await user.press("enter")
        assert user.session.step.note == "Half"


async def test_work_after_a_save_is_offered_by_the_walkthrough_too(tui, tmp_path):
    async with tui() as user:
        await user.press("enter", "W", "enter", "n", "enter")
        steps = user.steps
    for _ in range(2):
        async with tui(tmp_path / "conv.toml") as user:
            assert "unsaved work" in user.screen
            await user.press("enter")
            assert len(user.steps) == 2
            assert user.steps == steps


def case(name):
    return f"func.func @{name}(%x: f32) -> f32 {{\n  %dead = arith.negf %x : f32\n  return %x : f32\n}}\n"


async def save_over(user, path):
    await user.press("w")
    await user.answer(str(path))
    await user.press("down", "enter")


async def test_a_chunk_is_saved_where_it_now_stands(tui, tmp_path):
    path = tmp_path / "cases.mlir"
    path.write_text("// -----\n".join([case("a"), case("b")]))
    async with tui(path, chunk=2) as user:
        await user.press("enter")
        path.write_text("// -----\n".join([case("new"), case("a"), case("b")]))
        await save_over(user, path)
        assert path.read_text() == "// -----\n".join([case("new"), case("a"), user.text])
        assert "%dead" not in user.text
        await user.press("u")
        await save_over(user, path)
        assert path.read_text() == "// -----\n".join([case("new"), case("a"), case("b")])


async def test_a_chunk_that_was_edited_elsewhere_is_not_overwritten_but_can_be_read(tui, tmp_path):
    path = tmp_path / "cases.mlir"
    path.write_text("// -----\n".join([case("a"), case("b")]))
    async with tui(path, chunk=2) as user:
        edited = "// -----\n".join([case("new"), case("a"), case("b").replace("arith.negf", "math.absf")])
        path.write_text(edited)
        await user.until(lambda: "has changed" in user.told)
        await save_over(user, path)
        assert (path.read_text(), "another name" in user.told) == (edited, True)
        await user.press("I")
        assert user.steps == ["read cases.mlir"]
        assert "@b" in user.text and "math.absf" in user.text


@pytest.mark.parametrize(("keys", "steps"), [(["enter"], []), (["down", "enter"], ["paste"])])
async def test_pasted_ir_is_opened_or_becomes_a_step(tui, keys, steps):
    async with tui() as user:
        user.app.post_message(Paste(case("pasted")))
        await user.settle()
        await user.press(*keys)
        assert (user.text, user.steps) == (case("pasted"), steps)


async def test_a_walkthrough_is_saved_again_unasked_unless_it_was_edited_elsewhere(tui, tmp_path):
    path = tmp_path / "conv.toml"
    async with tui() as user:
        await user.press("W", "enter", "enter", "W", "enter")
        assert "lower-pad" in path.read_text()
    async with tui(path) as user:
        path.write_text(path.read_text() + "# mine\n")
        await user.press("W", "enter")
        assert "has changed since" in user.screen
        assert "# mine" in path.read_text()


async def test_a_deleted_branch_is_gone_from_the_autosave_too(tui):
    async with tui() as user:
        await user.press("enter", "n", "enter", "u", "u", "colon")
        await user.answer("lower-pack")
        await user.press("G")
        await user.answer("1 lower-pad")
        await user.press("X")
        assert "and the 1 step after it" in user.screen
        await user.press("down", "enter", "r")
        assert user.steps == ["lower-pack %tiles"]
        text = user.text
    async with tui() as user:
        assert user.screen.count("Resume") == 1
        await user.press("enter")
        assert (user.steps, user.text) == (["lower-pack %tiles"], text)


@pytest.mark.parametrize(("added", "is_saved"), [("More prose.\n", True), (None, False)])
async def test_resumed_work_never_replaces_the_prose_around_it(tui, tmp_path, added, is_saved):
    path = tmp_path / "notes.md"
    page = f"# Title\n\n```mlir\n{case('a')}```\n"
    path.write_text(page)
    async with tui(path) as user:
        await user.press("enter")
    page = page + added if added else page.replace("negf", "absf").replace("arith", "math")
    path.write_text(page)
    async with tui(path) as user:
        await user.press("enter")
        await save_over(user, path)
        assert path.read_text() == (page.replace(case("a"), user.text) if is_saved else page)
        assert ("%dead" in user.text, "another name" in user.told) == (False, not is_saved)


async def test_a_pasted_log_opens_as_its_dumps_and_not_as_one_step(tui):
    dump = "// -----// IR Dump After {} (x) //----- //\nmodule {{\n{}}}\n"
    async with tui() as user:
        user.app.post_message(Paste(dump.format("One", case("f")) + dump.format("Two", case("g"))))
        await user.settle()
        assert "next step" not in user.screen
        await user.press("enter")
        await user.until(lambda: len(user.steps) == 1)
