"""What a trace's steps look like, and what it does when the tool misbehaves."""

import json
import threading

import pytest

from irscope.bindings.opt_tool import run_opt
from irscope.cli.main import main
from irscope.history.walkthrough import read_walkthrough
from irscope.ir.verdict import Verdict
from irscope.session.session import Session
from irscope.support.errors import Cancelled, UserError
from irscope.tracing import report
from irscope.tracing.plan import CONVERSION, Plan
from irscope.tracing.runner import Runner
from irscope.tracing.tracer import FOLDING, Tracer
from tests.tracing.support import CLEAN

BRANCHING = """\
func.func @f(%flag: i1, %n: index) -> (index, index) {
  %one = arith.constant 1 : index
  %pair:2 = scf.if %flag -> (index, index) {
    %two = arith.addi %one, %one : index
    scf.yield %two, %n : index, index
  } else {
    %two = arith.muli %n, %n : index
    scf.yield %two, %n : index, index
  }
  %small = arith.cmpi slt, %n, %one : index
  cf.cond_br %small, ^side, ^next(%pair#0 : index)
^side:
  vector.print %n : index
  cf.br ^next(%one : index)
^next(%given: index):
  return %given, %pair#1 : index, index
}
"""


def printed(tool, text, *flags):
    return run_opt(tool, flags, text.encode()).stdout


def test_a_clean_pipeline_is_clean_and_ends_in_the_tools_output(search, tool):
    found = search(CLEAN, ["--canonicalize", "--cse"], tool)
    assert [checked.step.line for checked in found.steps[:2]] == [
        FOLDING,
        "FoldConsecutiveConstantPadding %b",
    ]
    assert found.steps[2].step.unchanged
    assert report.conclusion(found, None)[0] == "Clean: no fault found."
    last = found.session.history.text_of(found.steps[-1].step)
    assert printed(tool, last) == printed(tool, CLEAN, "--canonicalize", "--cse")


def test_a_step_keeps_the_users_names_comments_and_spacing(search):
    found = search(CLEAN, ["--canonicalize"])
    folded, merged = (found.session.history.text_of(checked.step) for checked in found.steps)
    assert folded == CLEAN.replace("  %unused = arith.mulf %fill, %fill : f32\n", "")
    assert "  %b = tensor.pad %x low[1] high[3] {\n" in merged
    assert merged.startswith(CLEAN[: CLEAN.index("  %unused")])
    assert merged.endswith(CLEAN[CLEAN.index("  // Mine.") :])


def test_names_and_labels_last_through_regions_and_branches(search):
    flags = ["--canonicalize", "--convert-scf-to-cf"]
    found = search(BRANCHING, flags)
    texts = [found.session.history.text_of(checked.step) for checked in found.steps]
    assert all("%flag: i1" in text and "%one" in text for text in texts)
    assert "^next(%given: index)" in texts[-2]
    assert printed(None, texts[-1]) == printed(None, BRANCHING, *flags)


def test_a_conversion_is_one_step_and_says_so(search, tool):
    (only,) = search(BRANCHING, ["--convert-scf-to-cf"], tool).steps
    assert (only.step.kind, only.step.detail) == ("pass", CONVERSION)


def test_function_passes_are_traced_for_each_function(search):
    text = CLEAN + CLEAN.replace("@f", "@g")
    found = search(text, ["--pass-pipeline=builtin.module(func.func(canonicalize))"])
    assert [checked.pattern for checked in found.steps] == [FOLDING, "FoldConsecutiveConstantPadding"] * 2


def test_listing_costs_a_few_runs_for_each_rewrite():
    filler = "".join(
        f"func.func @g{n}(%a: i32) -> i32 {{\n%b = arith.addi %a, %a : i32\nreturn %b : i32\n}}\n"
        for n in range(40)
    )
    tracer = Tracer(Runner(None), filler + CLEAN + filler.replace("@g", "@h"), ["--canonicalize"])
    assert len(list(tracer.rewrites())) == 2
    assert len(tracer.plan.patterns) > 500
    assert tracer.runner.runs <= 2 * len(tracer.plan.patterns).bit_length()


@pytest.mark.parametrize(
    ("name", "flags", "message"),
    [
        ("no-such-opt", ["--cse"], "cannot run no-such-opt: no such program"),
        (None, ["--no-such-pass"], "Unknown command line argument '--no-such-pass'. If another tool"),
        (None, ["--allow-unregistered-dialect"], "ran no pass"),
    ],
)
def test_a_tool_that_starts_no_pass_gets_one_message(name, flags, message):
    with pytest.raises(UserError, match=message):
        Tracer(Runner(name), CLEAN, flags)


def test_a_hang_is_called_a_hang_and_earlier_steps_are_kept(search, wrapped_tool):
    stall_in_the_second_pass = """
if "profile" in flags:
    import subprocess
    subprocess.run([real, *sys.argv[1:]])
    result.write_text(result.read_text().rpartition("\\n")[0])
if "--cse" in flags and "counter" not in flags:
    time.sleep(60)
"""
    found = search(CLEAN, ["--canonicalize", "--cse"], wrapped_tool(stall_in_the_second_pass), seconds=3)
    assert [checked.pattern for checked in found.steps] == [
        FOLDING,
        "FoldConsecutiveConstantPadding",
        "CSEPass",
    ]
    assert found.fault.errors[0].kind == "hang"
    assert "did not finish" in found.fault.errors[0].message


def test_endless_rewriting_names_the_patterns():
    def event(tag, phase, description=""):
        return json.dumps(
            {
                "name": tag,
                "cat": "PERF",
                "ph": phase,
                **({"args": {"desc": description}} if description else {}),
            }
        )

    both = "".join(
        f"{event('apply-pattern', 'B', f'pattern: {name}')}\n{event('apply-pattern', 'E')}\n"
        for name in ("Up", "Down")
    )
    plan = Plan(
        event("pass-execution", "B", "running `Mine` on Operation `builtin.module`") + "\n" + both * 50_001
    )
    plan.shorten_runaway()
    assert (plan.repeating, plan.cycle, plan.last) == (["Up", "Down"], range(2, 6), 6)


def test_a_pass_that_fails_when_cut_short_is_one_step(search, wrapped_tool):
    needs_its_patterns = 'if "execution-count=1" in flags and flags.split("pattern-count=")[1].startswith("0"): sys.exit("error: no")'
    (only,) = search(CLEAN, ["--canonicalize"], wrapped_tool(needs_its_patterns)).steps
    assert "cut short" in only.step.detail
    assert not only.findings


def test_output_that_cannot_be_read_is_not_called_clean(search, wrapped_tool):
    tool = wrapped_tool('if "execution-count=2" in flags: result.write_text("}} (((( \\0"); sys.exit()')
    found = search(CLEAN, ["--canonicalize", "--cse"], tool)
    assert [bool(checked.unread) for checked in found.steps] == [False, False, True]
    assert report.conclusion(found, None)[0] == "No fault found in what could be read."


def test_cancelling_stops_a_running_tool(wrapped_tool):
    runner = Runner(wrapped_tool("time.sleep(600)"))
    threading.Timer(0.1, runner.cancel).start()
    with pytest.raises(Cancelled):
        Tracer(runner, CLEAN, ["--cse"])


def test_the_command_prints_json_and_saves_the_steps_and_a_test(cases, tmp_path, capfd):
    file = cases / "upstream-faults" / "expand_pad_dominance.mlir"
    outputs = ["--save", str(tmp_path / "w.toml"), "--shrink", str(tmp_path / "t.mlir")]
    assert main(["trace", str(file), "--json", *outputs, "--", "--linalg-fuse-elementwise-ops"]) == 1
    result = json.loads(capfd.readouterr().out)
    step = result["steps"][result["first_fault"]]
    assert (step["pattern"], step["findings"][0]["kind"]) == (
        "FoldReshapeWithProducerPadOpByExpansion",
        "dominance",
    )
    history = read_walkthrough((tmp_path / "w.toml").read_bytes(), "w.toml")
    assert history.current.line == "FoldReshapeWithProducerPadOpByExpansion %t2"
    assert (tmp_path / "t.mlir").read_text().startswith("// RUN: iree-opt %s --linalg-fuse-elementwise-ops\n")


def test_the_command_offers_the_run_line_but_does_not_run_it(tmp_path, capfd):
    (tmp_path / "in.mlir").write_text(f"// RUN: other-opt %s --canonicalize | FileCheck %s\n{CLEAN}")
    assert main(["trace", str(tmp_path / "in.mlir"), "--report"]) == 2
    assert "the file's RUN line has -- --canonicalize" in capfd.readouterr().err
    assert main(["trace", str(tmp_path / "in.mlir"), "--shrink", str(tmp_path / "t.mlir")]) == 2
    assert "the file's RUN line has -- --canonicalize" in capfd.readouterr().err
    assert main(["trace", str(tmp_path / "in.mlir"), "--report", "--", "--canonicalize"]) == 0


def test_comments_and_locations_of_replaced_ops_are_kept(search):
    text = """\
func.func @f(%x: tensor<4xf32>, %y: f32) -> tensor<4xf32> {
  // Doubled.
  %sum = arith.addf %x, %x : tensor<4xf32> loc("model.py":3:1)
  // Negated.
  %minus = arith.negf %sum : tensor<4xf32>
  return %minus : tensor<4xf32>
}
"""
    [checked] = search(text, ["--convert-elementwise-to-linalg"]).steps
    after = checked.step.source()
    assert "{\n  // Doubled.\n  %0 = linalg.generic" in after
    assert "  // Negated.\n  %minus = linalg.generic" in after
    assert '} -> tensor<4xf32> loc("model.py":3:1)\n  // Negated.' in after
    assert "stdin" not in after


def test_a_resource_keeps_its_data_through_the_tool(search):
    text = """\
func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %w = arith.constant dense_resource<weights> : tensor<2xf32>
  %sum = arith.addf %x, %w : tensor<2xf32>
  return %sum : tensor<2xf32>
}
{-#
  dialect_resources: { builtin: { weights: "0x040000000000803F00000040" } }
#-}
"""
    found = search(text, ["--convert-elementwise-to-linalg"])
    assert found.steps[0].step.verdict.verdict == "same"
    assert not any(
        "%w =" in line
        for hunk in found.session.history.hunks_of(found.steps[0].step)
        for line in hunk.removed
    )


@pytest.fixture
def no_step_runs_alone(monkeypatch):
    def give_up(_, step):
        step.verdict = Verdict("unknown", "this op is not supported")

    monkeypatch.setattr(Session, "value_check", give_up)


def test_steps_that_cannot_be_run_are_checked_together(search, no_step_runs_alone):
    found = search(CLEAN, ["--canonicalize"])
    assert [checked.bridged for checked in found.steps] == [True, True]
    assert report.conclusion(found, None)[0] == "Clean: no fault found."


def test_a_stretch_that_changes_the_values_is_the_fault(search, fault_case, no_step_runs_alone):
    found = search(fault_case("insert_pad_stride"), ["--canonicalize", "--linalg-generalize-named-ops"])
    assert found.fault.pattern == "CanonicalizerPass to LinalgGeneralizeNamedOpsPass"
    assert [error.kind for error in found.fault.errors] == ["value"]


def test_unchecked_values_are_not_called_clean(search, no_step_runs_alone):
    lines = report.conclusion(search(CLEAN, ["--cse"]), None)
    assert lines[0] == "No fault found, but not all values could be compared."


def test_a_long_run_lists_the_steps_that_changed_something(search):
    lines = report.listing(search(CLEAN, ["--cse"] * 45))
    assert (lines[0], len(lines)) == ("45 steps, of which 1 changed the IR:", 4)


def test_a_fragment_is_refused(search):
    with pytest.raises(UserError, match=r"a fragment cannot be traced: .* %x"):
        search("%y = arith.negf %x : f32\n", ["--cse"])
