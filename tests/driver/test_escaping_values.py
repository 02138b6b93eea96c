"""A step must not erase a value that an op still uses, as broken IR can from outside its region."""

import pytest

from irscope.driver.greedy import order_matters, to_fixed_point
from irscope.ir.addressing import find_op
from irscope.jobs.workspace import Workspace
from irscope.support.errors import StepRefused

LEAKY = """\
func.func @f(%x: tensor<4xf32>, %v: f32) -> (tensor<9xf32>, index) {
  %a = tensor.pad %x low[1] high[0] {
  ^bb0(%leak: index):
    tensor.yield %v : f32
  } : tensor<4xf32> to tensor<5xf32>
  %b = tensor.pad %a low[1] high[3] {
  ^bb0(%i: index):
    tensor.yield %v : f32
  } : tensor<5xf32> to tensor<9xf32>
  %n = arith.addi %leak, %leak : index
  return %b, %n : tensor<9xf32>, index
}
"""
REASON = "it would erase %leak with %a, but %n still uses it"


@pytest.fixture
def workspace():
    workspace = Workspace()
    workspace.open(LEAKY, "leaky", None)
    return workspace


@pytest.mark.parametrize("step", ["lower-pad %a", "merge-pads %b"])
def test_the_root_or_a_dead_producer_is_not_erased_under_a_use(workspace, step):
    name, place = step.split()
    with pytest.raises(StepRefused, match=REASON):
        workspace.pattern_step(step)
    offers = {offer.pattern: offer for offer in workspace.offers_at(find_op(workspace.program, place).id)}
    assert offers[name].reason == REASON
    assert workspace.program.text() == LEAKY


def test_searches_pass_over_such_a_step(workspace):
    program, catalogue = workspace.program, workspace.catalogue
    a, b = (find_op(program, name) for name in ("%a", "%b"))
    assert [offer.step for offer in workspace.all_matches()] == ["lower-pad %b"]
    assert workspace.next_match(None).step == workspace.pattern_step("lower-pad").line == "lower-pad %b"
    assert workspace.ops_with_a_match([a.id, b.id]) == {a.id: False, b.id: True}
    assert order_matters(catalogue, program, b).ends == [["lower-pad %b"]]
    [run] = to_fixed_point(catalogue, program, ["merge-pads", "lower-pad"])
    assert ([step.line for step in run.steps], run.stopped) == (["lower-pad %b"], None)


def test_an_unused_op_is_not_dead_while_its_region_leaks(workspace):
    workspace.open(LEAKY.replace("%b, %n : tensor<9xf32>,", "%n :"), "leaky", None)
    with pytest.raises(StepRefused, match=REASON):
        workspace.pattern_step("remove-dead-op %b")
    assert "remove-dead-op %b" not in [offer.step for offer in workspace.all_matches()]


def test_an_op_in_a_cycle_is_not_replaced_by_itself(workspace):
    casts = "%a = tensor.cast %b : T to T\n%b = tensor.cast %a : T to T\nreturn %b : T"
    workspace.open(f"func.func @f() -> T {{\n{casts}\n}}".replace("T", "tensor<4xf32>"), "cycle", None)
    assert "merge-casts %b" not in [offer.step for offer in workspace.all_matches()]
    with pytest.raises(StepRefused, match="it would erase %b"):
        workspace.pattern_step("merge-casts %b")


def test_an_op_can_take_the_op_around_it_along(workspace):
    inner = "    %in = tensor.cast %b : tensor<9xf32> to tensor<?xf32>\n"
    text = LEAKY.replace("%i: index):\n", f"%i: index):\n{inner}").replace("%leak, %leak", "%k, %k")
    text = text.replace("%b, %n : tensor<9xf32>,", "%n :").replace("%v: f32", "%v: f32, %k: index")
    workspace.open(text, "nested", None)
    outcome = workspace.pattern_step("remove-dead-op %in")
    assert (outcome.change.summary(), workspace.program.ops[outcome.focus].label) == ("-5", "@f")
