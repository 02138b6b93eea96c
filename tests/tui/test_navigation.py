from textual.events import Key

TWO_CHUNKS = """\
func.func @one(%x: f32) -> f32 {
  %a = arith.negf %x : f32
  return %a : f32
}
// -----
func.func @two(%x: tensor<2xf32>, %v: f32) -> tensor<3xf32> {
  %p = tensor.pad %x low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %v : f32
  } : tensor<2xf32> to tensor<3xf32>
  return %p : tensor<3xf32>
}
"""


async def test_definition_next_use_and_back(tui):
    async with tui() as user:
        await user.press("f")
        assert (user.selected, user.here.value.name) == ("%features", "%padded")
        await user.press("right", "right", "d")
        assert user.selected == "%sums"
        await user.press("b", "b")
        assert user.selected == "%padded"


async def test_search_by_name_op_type_and_line(tui):
    async with tui() as user:
        for needle, label in [
            ("%dest", "%dest"),
            ("conv_2d", "%features"),
            ("3x25", "%rows"),
            ("9", "%sums"),
        ]:
            await user.press("slash")
            await user.answer(needle)
            assert user.selected == label
        await user.press("slash", *"empty", "down", "escape")
        assert user.selected == "%sums"
        await user.press("slash")
        await user.answer("absent")
        assert user.told == "absent is not in this text."


async def test_a_click_selects_the_op_and_the_value_under_it(tui):
    async with tui() as user:
        lines = user.pane(user.app.panes.source).split("\n")
        y = next(y for y, line in enumerate(lines) if "%rows = " in line)
        await user.pilot.click("#source", offset=(lines[y].index("%features") + 2, y + 1))
        await user.settle()
        assert (user.selected, user.here.value.name) == ("%rows", "%features")


async def test_walking_the_graph_moves_the_shared_selection(tui):
    async with tui() as user:
        await user.press("tab", "down")
        assert user.selected == "%features"
        assert "▌10" in user.pane(user.app.panes.source)


async def test_each_finding_is_reached_in_turn(tui, cases):
    async with tui(cases / "broken/four_faults.mlir") as user:
        lines = []
        for _ in range(5):
            lines.append(user.here.op.line)
            await user.press("exclamation_mark")
        assert lines == [5, 9, 11, 16, 5]


async def test_shading_marks_what_a_value_dominates(tui, cases):
    async with tui(cases / "broken/dom_descriptor_built_on_one_branch.mlir", size=(160, 50)) as user:
        await user.press("slash")
        await user.answer("%flat")
        await user.press("D")
        shaded = [line for line in user.pane(user.app.panes.source).split("\n") if "░" in line]
        assert len(shaded) == 1
        assert "cf.br ^join(%stride#1" in shaded[0]


async def test_a_chunk_keeps_its_history_while_another_is_open(tui, tmp_path):
    path = tmp_path / "two.mlir"
    path.write_text(TWO_CHUNKS)
    async with tui(path, chunk=2) as user:
        line = user.here.op.line
        await user.press("enter", "o")
        await user.answer("chunk 1")
        assert "@one" in user.text
        await user.press("o")
        await user.answer("chunk 2")
        assert user.steps == ["lower-pad %p"]
        assert "insert_slice" in user.text
        await user.press("u")
        assert user.here.program.producer(user.here.program.values_named("%p")[0].id).line == line


async def test_resumed_work_on_a_chunk_keeps_its_lines_and_its_place_in_the_file(tui, tmp_path):
    path = tmp_path / "two.mlir"
    path.write_text(TWO_CHUNKS)
    async with tui(path, chunk=2) as user:
        line = user.here.program.functions()[0].line
        await user.press("enter")
    async with tui(path) as user:
        await user.press("enter", "w")
        assert user.here.program.functions()[0].line == line
        await user.answer(str(path))
        await user.press("down", "enter")
    assert "@one" in path.read_text()
    assert "insert_slice" in path.read_text()


async def test_a_name_is_found_whole_both_ways_and_counted(tui, tmp_path):
    path = tmp_path / "names.mlir"
    ops = [
        "%v10 = arith.negf %x",
        "%v1 = arith.negf %v10",
        "%v11 = arith.negf %v10",
        "%last = arith.negf %v1",
    ]
    path.write_text("func.func @f(%x: f32) {\n" + "".join(f"{op} : f32\n" for op in ops) + "return\n}\n")
    async with tui(path) as user:
        await user.press("slash")
        await user.answer("%v1")
        assert "%v1: 1 of 2" in user.screen
        await user.press("semicolon")
        assert (user.selected, "%v1: 2 of 2" in user.screen) == ("%last", True)
        await user.press("comma")
        assert user.selected == "%v1"
        await user.press("j")
        assert "of 2" not in user.screen


async def test_a_step_is_found_by_its_name(tui):
    async with tui() as user:
        await user.press("enter", "n", "enter", "G")
        await user.answer("lower-pad")
        assert user.session.step.line == "lower-pad %padded"


async def test_markup_and_escape_codes_in_the_file_stay_text(tui, tmp_path):
    path = tmp_path / "[bold]x.mlir"
    path.write_text('// [red]one[/] \x1b[2J\n%a = "my.op"() {s = "[/b] $x"} : () -> f32\n')
    async with tui(path) as user:
        await user.press("3")
        for literal in ("[bold]x.mlir", "// [red]one[/] \ufffd[2J", 's = "[/b] $x"'):
            assert literal in user.screen


async def test_the_palette_runs_any_action(tui):
    async with tui() as user:
        await user.press("ctrl+p", *"Next op")
        await user.until(lambda: "Next op with a match" in user.screen and "Undo" not in user.screen)
        await user.press("enter")
        await user.until(lambda: user.selected != "%padded")
        assert user.app.panes.patterns.offer.applies


async def test_no_key_is_dropped_while_one_is_held(tui, tmp_path):
    path = tmp_path / "long.mlir"
    path.write_text("".join(f"%v{n + 1} = arith.negf %v{n} : f32\n" for n in range(300)))
    async with tui(path) as user:
        for pane in (user.app.panes.source, user.app.panes.views.view):
            pane.focus()
            await user.settle()
            start = user.here.op.line
            for _ in range(100):
                user.app.post_message(Key("down", None))
            await user.until(lambda start=start: user.here.op.line >= start + 100)
            assert user.here.op.line == start + 100
