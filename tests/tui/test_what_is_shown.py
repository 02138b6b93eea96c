import pytest

IN_PLACE = """\
#id = affine_map<(i) -> (i)>
func.func @f(%src: memref<4xf32>, %dst: memref<4xf32>) {
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%src : memref<4xf32>) outs(%dst : memref<4xf32>) {
  ^bb0(%a: f32, %b: f32):
    linalg.yield %a : f32
  }
  return
}
"""
SUBTRACTION = """\
func.func @f(%a: f32, %b: f32) -> f32 {
  %d = arith.subf %b, %a : f32
  return %d : f32
}
"""


async def test_an_op_with_no_result_is_drawn_with_its_operands(tui, tmp_path):
    (tmp_path / "f.mlir").write_text(IN_PLACE)
    async with tui(tmp_path / "f.mlir") as user:
        assert "┃ linalg.generic" in user.screen
        assert "%src argument" in user.screen
        assert "%dst argument" in user.screen


@pytest.mark.parametrize("size", [(120, 36), (80, 24)])
async def test_operands_whose_order_matters_are_labelled(tui, tmp_path, size):
    (tmp_path / "f.mlir").write_text(SUBTRACTION)
    async with tui(tmp_path / "f.mlir", size) as user:
        scene = user.app.query_one("GraphView").layout_shown.scene
        values = user.here.program.values
        assert {values[edge.value].name: edge.role for edge in scene.edges} == {
            "%b": "lhs",
            "%a": "rhs",
            "%d": "",
        }
        assert "lhs" in user.screen


@pytest.mark.parametrize("op", ['%r = "acme.pad"(%a) : (f32) -> f32', "%r = acme.pad %a : f32"])
async def test_no_tick_stands_over_an_unchecked_op(tui, tmp_path, op):
    (tmp_path / "f.mlir").write_text(f"func.func @f(%a: f32) -> f32 {{\n  {op}\n  return %r : f32\n}}\n")
    async with tui(tmp_path / "f.mlir") as user:
        await user.press("2")
        assert "? 1 unchecked" in user.screen.splitlines()[0]
        assert "✓" not in user.screen
