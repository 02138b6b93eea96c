"""Locations and comments outlive the ops that a step removes."""

import pytest

from irscope.bindings.parse import is_valid
from irscope.loading.load import load_text
from irscope.rewrite.locations import location_of
from tests.driver.support import after, without_ids

TEXT = """\
func.func @f(%x: tensor<4xf32>, %e: tensor<4xf32>, %v: f32) -> tensor<6xf32> {
  %g = linalg.map ins(%x : tensor<4xf32>) outs(%e : tensor<4xf32>)
    (%in: f32, %out: f32) {
      // Squared.
      %sq = arith.mulf %in, %in : f32 loc("own.py":1:1) // Twice.
      linalg.yield %sq : f32
    } LOCATION
  // Above.
  %p = tensor.pad %g low[1] high[1] { // Head.
  ^bb0(%i: index):
    tensor.yield %v : f32
  } {url = "a//b"} : tensor<4xf32> to tensor<6xf32> LOCATION // Tail, not loc(this)
  return %p : tensor<6xf32>
}
#late = loc("m.py":9:1)
"""
LOCATIONS = ['loc("m.py":3:1)', "loc(#late)", 'loc(fused["a)"("m.py":1:1), callsite("f" at "g")])']


@pytest.mark.parametrize("location", LOCATIONS)
@pytest.mark.parametrize("step", ["lower-pad", "pack-operands %g tiles=2"])
def test_new_ops_come_from_where_the_root_did(step, location):
    program = after(TEXT.replace("LOCATION", location), step)
    new = [op for op in program.walk() if op.text and not op.text[0].line and op.parent > 0]
    assert len(new) >= 3
    for op in new:
        assert location_of(op) == ('loc("own.py":1:1)' if op.name == "arith.mulf" else location)
    assert is_valid(program.text())
    assert without_ids(load_text(program.text()).program) == without_ids(program)


def test_every_comment_on_a_removed_op_is_kept_once():
    text = after(TEXT.replace(" LOCATION", ""), "lower-pad", "pack-operands %g tiles=2").text()
    assert "  // Above.\n  // Head.\n  // Tail, not loc(this)\n  %empty" in text
    assert [text.count(comment) for comment in ("// Squared.", "// Twice.", "//b", "loc(this)")] == [1] * 4
    assert ":1:1) // Twice." in text
