"""A verdict on screen and in the Elements view."""

from tests.tui.test_stepping import edit_with

PADS = """\
func.func @f(%x: tensor<?xf32>, %v: f32) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %size = tensor.dim %x, %c0 : tensor<?xf32>
  %low = affine.apply affine_map<(d0) -> (0)>(%size)
  %high = affine.apply affine_map<(d0) -> (8 - d0)>(%low)
  %r = tensor.pad %x low[%low] high[%high] {
  ^bb0(%i: index):
    tensor.yield %v : f32
  } : tensor<?xf32> to tensor<?xf32>
  return %r : tensor<?xf32>
}
"""


async def test_elements_opens_on_the_counterexample(tui, monkeypatch, tmp_path):
    (tmp_path / "in.mlir").write_text(PADS)
    edit_with(monkeypatch, tmp_path, "(d0) -> (0)", "(d0) -> (d0 mod 4)")
    async with tui(tmp_path / "in.mlir") as user:
        await user.press("E")
        for shown in ("≠ values different", "right only if dim 0 of %x is a multiple of 4", "e shows it"):
            assert shown in user.screen
        await user.press("e")
        view = user.app.panes.views.view
        assert (user.selected, view.chain.free_sizes) == ("%r", {"%x dim 0": 1})
        assert view.chain.stages[view.stage].at(view.index) == "%r[0]"
        assert "≠ @f: the result differs at [0]" in user.pane(view)
        # At other sizes the picture is no longer of the counterexample.
        await user.press("e", "plus")
        assert view.chain.free_sizes == {"%x dim 0": 2} and "≠" not in user.pane(view)


COMPUTED = """func.func @f(%x: tensor<?x3xi32>) -> tensor<?x3xi32> {
  %r = linalg.map ins(%x : tensor<?x3xi32>) outs(%x : tensor<?x3xi32>) (%a: i32, %o: i32) {
    %j = linalg.index 1 : index
    %k = affine.apply affine_map<(d0) -> (d0)>(%j)
    %n = arith.index_cast %k : index to i32
    %s = arith.addi %a, %n : i32
    linalg.yield %s : i32
  }
  return %r : tensor<?x3xi32>
}
"""


async def test_elements_opens_on_a_computed_tensor_that_differs(tui, monkeypatch, tmp_path):
    (tmp_path / "in.mlir").write_text(COMPUTED)
    edit_with(monkeypatch, tmp_path, "(d0) -> (d0)", "(d0) -> (d0 mod 2)")
    async with tui(tmp_path / "in.mlir") as user:
        await user.press("E")
        assert "e shows it" in user.screen
        await user.press("e")
        view = user.app.panes.views.view
        assert (user.selected, view.chain.free_sizes, view.index) == ("%r", {"%x dim 0": 1}, (0, 2))
        for shown in ("linalg.map computes %r", "≠ @f: the result differs at [0, 2]", "%r[0, 2]"):
            assert shown in user.pane(view)
        await user.press("e", "plus", "down", "right", "space", "v")
        assert "%r[1, 1]" in user.pane(view) and "≠" not in user.pane(view)
