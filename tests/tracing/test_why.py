"""Why the tool did what it did: attempts, schedules, conflicts, refusals, hangs and casts."""

import shutil

import pytest

import irscope
from irscope.history.walkthrough import read_walkthrough
from irscope.tracing import report
from irscope.tracing.session_traces import save_search
from irscope.tracing.why.tried import tried_on
from tests.tracing.support import CLEAN, SCRIPT, case

needs_llvm_22 = pytest.mark.skipif(not shutil.which("mlir-opt-22"), reason="mlir-opt-22 is not installed")
MERGE = "FoldConsecutiveConstantPadding"
UNRANKED = """func.func @f(%a: tensor<*xf32>) -> tensor<*xf32> {
  %y = tosa.abs %a : (tensor<*xf32>) -> tensor<*xf32> loc("model.py":7:1)
  return %y : tensor<*xf32>
}
"""
INCLUDING = """module attributes {transform.with_named_sequence} {
  transform.named_sequence @find(%in: !transform.any_op {transform.readonly}) -> !transform.any_op {
    %pads = transform.structured.match ops{["tensor.pad"]} in %in : (!transform.any_op) -> !transform.any_op
    transform.yield %pads : !transform.any_op
  }
  transform.named_sequence @main(%root: !transform.any_op {transform.readonly}) {
    %p = transform.include @find failures(propagate) (%root) : (!transform.any_op) -> !transform.any_op
    %f = transform.get_parent_op %p {deduplicate, isolated_from_above} : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %f { transform.apply_patterns.canonicalization } : !transform.any_op
    transform.yield
  }
}
"""


def tried(found, name):
    session = found.session
    session.go_to(found.trace.start)
    op = next(op for op in session.program.walk() if op.label == name)
    return {each.pattern: each for each in tried_on(found.trace, op).tried}


def test_a_pattern_that_did_not_fire_has_irscopes_reason(search, tool):
    patterns = tried(search(case("why/pads_of_two_values"), ["--canonicalize"], tool), "%q")
    assert not any(each.fired for each in patterns.values())
    (own,) = patterns[MERGE].counterparts
    assert (own.pattern, own.reason) == ("merge-pads", "%q pads with %b, which is not known to equal %a")


def test_only_the_pattern_that_rewrote_the_op_fired(search):
    found = search(CLEAN, ["--canonicalize"])
    assert [name for name, each in tried(found, "%b").items() if each.fired] == [MERGE]


@needs_llvm_22
def test_a_library_steps_through_includes_and_unfolds_its_patterns(search, tmp_path):
    (library := tmp_path / "schedule.mlir").write_text(INCLUDING)
    preload = f"--transform-preload-library=transform-library-paths={library}"
    found = search(CLEAN, [preload, "--transform-interpreter=entry-point=main"], "mlir-opt-22")
    names = ["transform.structured.match", "transform.get_parent_op", "transform.apply_patterns", MERGE]
    assert [step["pattern"] for step in report.as_json(found, None)["steps"]] == names
    assert [(each.op, each.role, each.line) for each in found.steps[1].notes] == [
        ("tensor.pad", "in %pads", 4),
        ("tensor.pad", "in %pads", 8),
    ]
    save_search(found, saved := tmp_path / "steps.toml")
    steps = read_walkthrough(saved.read_bytes(), "steps").steps
    assert steps[-1].run.steps == steps[-2:]
    assert [each.role for each in steps[2].findings] == ["in %pads"] * 2


def test_a_schedule_that_runs_twice_is_not_named_after_its_patterns(search):
    text = CLEAN + SCRIPT.replace("PATTERNS", "canonicalization")
    found = search(text, ["--transform-interpreter"] * 2)
    assert [checked.pattern for checked in found.steps] == ["InterpreterPass"] * 2


def test_a_failure_names_the_transform_op_and_its_payload(search, tool):
    found = search(case("why/vectorize_fails"), ["--transform-interpreter"], tool)
    (error,) = found.fault.errors
    assert found.fault.pattern == found.fault.step.maker == "transform.structured.vectorize"
    assert (error.kind, error.op, error.line) == ("refusal", "linalg.matmul", 2)
    assert "irscope" not in found.steps[1].step.source()


def test_a_copy_has_its_definition_write_and_read(search, tool):
    (step,) = search(case("why/read_after_write"), ["--one-shot-bufferize"], tool).steps
    marked = {(each.role, each.op) for each in step.notes}
    assert {("definition", "func.func"), ("write", "memref.store"), ("read", "memref.load")} < marked
    copy = next(each for each in step.notes if each.role == "copy")
    assert (copy.op, copy.line) == ("memref.copy", 3)
    assert "%t is not writable" in copy.message


def test_a_pass_that_refuses_has_not_crashed(search):
    (error,) = search(case("why/loop_swaps_tensors"), ["--one-shot-bufferize"]).fault.errors
    assert (error.kind, error.op, error.line) == ("refusal", "scf.yield", 5)


def test_an_illegal_op_has_the_patterns_that_were_tried(search):
    (error,) = search(UNRANKED, ["--pass-pipeline=builtin.module(func.func(tosa-to-linalg))"]).fault.errors
    assert (error.kind, error.op) == ("refusal", "tosa.abs")
    assert "Tried on it, and failed: PointwiseConverter<tosa::AbsOp>" in error.explanation


@needs_llvm_22
def test_a_surviving_cast_names_the_op_that_keeps_it(search):
    flags = ["--finalize-memref-to-llvm", "--convert-to-llvm", "--reconcile-unrealized-casts"]
    (warning,) = search(case("why/unconverted_subview"), flags, "mlir-opt-22").steps[-1].findings
    assert (warning.kind, warning.op) == ("cast", "memref.subview")


@needs_llvm_22
def test_a_hang_names_its_cycle_though_the_counter_crashes_the_pass(search):
    found = search(case("why/endless_pattern"), ["--test-pdl-bytecode-pass"], "mlir-opt-22", seconds=2)
    (error,) = found.fault.errors
    assert error.kind == "hang"
    assert "has had before: unnamed pattern of arith.addf" in error.explanation


@pytest.mark.parametrize("flag", ["profile-actions", "execution-count=1", "execution-count=2"])
def test_a_crash_that_irscopes_flags_cause_is_no_fault(search, wrapped_tool, flag):
    found = search(CLEAN, ["--canonicalize", "--cse"], wrapped_tool(f"if {flag!r} in flags: os.abort()"))
    assert not found.fault
    assert found.session.program.text().count("tensor.pad") == 1


def test_a_reproducer_runs_its_own_pipeline(search):
    found = search(case("why/reproducer"), [])
    assert found.tracer.flags == ["--pass-pipeline=builtin.module(cse, canonicalize)"]


@pytest.mark.skipif(not shutil.which("iree-compile"), reason="iree-compile is not on the path")
def test_iree_compile_is_traced_pass_by_pass():
    text = "func.func @f(%a: f32) -> f32 {\n  return %a : f32\n}\n"
    with irscope.trace(text, "--compile-to=input", opt="iree-compile") as traced:
        assert "IREEImportPublicPass" in [step["pattern"] for step in traced.as_json()["steps"]]


def test_a_run_that_is_slow_only_under_irscopes_flags_is_no_hang(search, wrapped_tool):
    slow = wrapped_tool("if 'profile-actions' in flags: time.sleep(60)")
    assert not search(CLEAN, ["--canonicalize"], slow, seconds=2).fault


def test_a_foreach_has_steps_for_each_iteration(search, tool):
    found = search(case("why/foreach"), ["--transform-interpreter"], tool)
    lines = [each.step.line.removeprefix("transform.structured.") for each in found.steps]
    assert lines[2:4] == [
        "generalize (line 12, iteration 1 of 2)",
        "tile_using_for (line 11, iteration 2 of 2)",
    ]
    assert [[note.line for note in each.notes] for each in found.steps[2:5:2]] == [[2], [3]]
    assert len(lines) == 6 and not found.unchecked


def test_a_mistake_in_a_foreach_is_a_finding():
    with irscope.open(case("why/foreach").replace("[4]", "[4, 4]")) as document:
        assert [each.line for each in document.findings if each.severity == "error"] == [11]


def test_an_op_can_be_asked_for_by_its_name():
    with irscope.trace(CLEAN, "--canonicalize", at="tensor.pad~2") as traced:
        assert [each["pattern"] for each in traced.as_json()["tried"] if each["fired"]] == [MERGE]


def test_a_pipeline_narrowed_to_a_function_keeps_the_numbers_of_its_steps():
    folds = "func.func @folds(%a: i32) -> i32 {\n  %r = arith.andi %a, %a : i32\n  return %r : i32\n}\n"
    flags = "'--pass-pipeline=builtin.module(func.func(canonicalize))'"
    with irscope.trace(CLEAN + folds, flags, function="folds") as traced:
        assert [(each["index"], each["values"]) for each in traced.as_json()["steps"]] == [(3, "same")]
        assert traced.status == 0
