"""Who is blamed when a step holds more than a pattern's rewrite, and what bisection may claim."""

import pytest

from irscope.tracing import first_fault as trace_search
from irscope.tracing import report
from irscope.tracing.tracer import FOLDING
from tests.tracing.support import CLEAN, FUSE, SWAP, case


def test_a_fold_is_blamed_and_not_the_pattern_that_set_it_off(search, tool):
    fault = search(case("pattern_sets_off_a_fold"), ["--canonicalize"], tool).fault
    assert fault.pattern == FOLDING
    assert fault.step.line.startswith("folding after ")


def test_the_report_says_whether_the_pattern_itself_is_at_fault(search, fault_case):
    assert (
        "in the pattern's own rewrite"
        in search(fault_case("insert_pad_stride"), ["--canonicalize"]).fault.step.detail
    )
    assert "in the pattern or in a fold" in search(fault_case("expand_pad_dominance"), FUSE).fault.step.detail


@pytest.fixture
def folds_when_cut_short(wrapped_tool):
    """A tool that makes a wrong change, unless a pattern that merges two pads comes first."""

    def make(wrong, pads):
        return wrapped_tool(f"""
if "execution-count=1" in flags:
    import subprocess
    subprocess.run([real, *sys.argv[1:]])
    text = result.read_text()
    if text.count("tensor.pad") == {pads}:
        result.write_text({wrong})
    sys.exit()
""")

    return make


@pytest.mark.parametrize("pads", [4, 3], ids=["before any pattern", "after one"])
@pytest.mark.parametrize(
    "wrong",
    [
        "text.replace('arith.addf', 'arith.subf')",
        "subprocess.run([real, '--mlir-print-op-generic', result], capture_output=True, text=True)"
        ".stdout.replace('low = array<i64: 1>', 'low = array<i64: 2>')",
    ],
    ids=["values", "invalid"],
)
def test_a_fold_that_the_whole_run_never_makes_is_no_fault(search, folds_when_cut_short, wrong, pads):
    found = search(CLEAN + CLEAN.replace("@f", "@g"), ["--canonicalize"], folds_when_cut_short(wrong, pads))
    assert found.status == 0
    assert bool(found.blame.undone) or "cut short" in found.steps[0].step.detail


def test_a_pattern_is_not_blamed_for_coming_before_a_fold(search, tool):
    """Folding alone returns %slice, which is defined at sizes at which the slices are not."""
    text = """\
func.func @f(%x: tensor<?xf32>, %slice: tensor<?xf32>, %n: index) -> tensor<?xf32> {
  %zero = arith.constant 0 : index
  %in = tensor.insert_slice %slice into %x[%zero] [%n] [1] : tensor<?xf32> into tensor<?xf32>
  %out = tensor.extract_slice %in[%zero] [%n] [1] : tensor<?xf32> to tensor<?xf32>
  return %out : tensor<?xf32>
}
"""
    found = search(text, ["--cse", "--canonicalize"], tool)
    assert found.status == 0
    assert "against the input of its pass" in found.steps[2].step.verdict.explanation


def test_rewrites_that_undo_each_other_are_steps(search):
    steps = search(case("rewrites_undo_each_other"), ["--transform-interpreter"]).steps
    there, back = (checked for checked in steps if checked.step.source)
    assert "vector.shape_cast" not in there.step.source()
    assert "vector.shape_cast" in back.step.source()


def test_bisection_that_finds_nothing_is_not_clean(search):
    found = search(case("hidden_fault"), FUSE, method="bisect")
    assert found.status == 3
    assert "Clean" not in "\n".join(report.conclusion(found, None))


def test_a_few_rewrites_in_a_long_input_are_each_checked(search, monkeypatch):
    monkeypatch.setattr(trace_search, "CHEAP_LINES", 1)
    assert search(case("hidden_fault"), FUSE).fault.pattern == SWAP
    assert search(CLEAN, ["--canonicalize"]).status == 0


def test_a_resource_that_a_pass_creates_is_compared(search):
    text = """\
func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %w = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %sum = arith.addf %x, %w : tensor<2xf32>
  return %sum : tensor<2xf32>
}
"""
    found = search(text, ["--iree-util-import-resources", "--convert-elementwise-to-linalg"])
    assert "dense_resource" in found.steps[0].step.source()
    assert [checked.step.verdict.verdict for checked in found.steps] == ["same", "same"]
