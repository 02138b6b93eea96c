"""Upstream's real faults, each pinned to its rewrite."""

import shlex
import subprocess
from pathlib import Path

import pytest

from irscope.bindings.opt_tool import find_opt, run_opt
from irscope.lit.cases import cases_of
from irscope.lit.matching import check_cases
from irscope.tracing import report as trace_report
from irscope.tracing.pipeline import offered_pipelines, transform_flags
from irscope.tracing.reduce import shrink
from irscope.tracing.tracer import FOLDING
from tests.tracing.support import CLEAN, FUSE, SCRIPT, SWAP, with_fault_in_the_middle


def flags_for(driver, folder):
    if driver.startswith("--"):
        return [driver]
    (folder / "script.mlir").write_text(SCRIPT.replace("PATTERNS", driver))
    return transform_flags(folder / "script.mlir")


@pytest.mark.parametrize(
    ("case", "driver", "line", "kind"),
    [
        ("expand_pad_dominance", FUSE[0], f"{SWAP} %t2", "dominance"),
        ("insert_pad_stride", "--canonicalize", "FoldInsertPadIntoFill %t4", "value"),
        ("pack_splat_runtime_pad", "--canonicalize", FOLDING, "value"),
        (
            "collapse_runtime_unit",
            "--expand-strided-metadata",
            "ReshapeFolder<memref::CollapseShapeOp, &getCollapsedSize, &getCollapsedStride> %c",
            "value",
        ),
        ("unpack_pack_shorter", "--canonicalize", "unnamed pattern of linalg.unpack %t4", "value"),
        (
            "fake_transpose",
            "tensor.fold_into_pack_and_unpack",
            "linalg::FoldProducerPackWithConsumerLinalgTransposeOp %t4",
            "value",
        ),
        ("pad_pack_untiled", "tensor.fold_into_pack_and_unpack", "linalg::FoldPadWithPackOp %t3", "type"),
        (
            "decompose_pack_dynamic",
            "linalg.decompose_pack_unpack",
            "linalg::DecomposeOuterUnitDimsPackOpPattern %t2",
            "crash",
        ),
    ],
)
def test_the_fault_is_pinned_to_its_step(search, fault_case, tool, tmp_path, case, driver, line, kind):
    found = search(fault_case(case), flags_for(driver, tmp_path), tool)
    assert (found.fault.step.line, found.fault.errors[0].kind) == (line, kind)
    assert kind != "value" or found.fault.step.verdict.kind == "different"
    assert not found.was_bisected


def test_the_report_and_its_json_give_the_basis_and_the_guard(search, fault_case):
    sound = search(CLEAN, ["--canonicalize"])
    steps = trace_report.as_json(sound, None)["steps"]
    assert {(step["values"], step["basis"], step["guard"]) for step in steps} == {("same", "proof", None)}
    assert f"Values: {len(steps)} steps proved." in trace_report.as_text(sound)
    text = fault_case("collapse_runtime_unit").partition("memref.global")[0]
    faulty = search(text, ["--expand-strided-metadata"])
    step = trace_report.as_json(faulty, None)["steps"][-1]
    assert (step["values"], step["basis"], step["guard"]) == ("different", None, "dim 1 of %a is not 1")
    assert "right only if dim 1 of %a is not 1" in "\n".join(trace_report.as_text(faulty))


@pytest.mark.parametrize(
    ("case", "flag", "pattern"),
    [
        ("expand_pad_dominance", FUSE[0], SWAP),
        ("insert_pad_stride", "--canonicalize", "FoldInsertPadIntoFill"),
    ],
)
def test_bisection_finds_the_same_step_and_says_so(search, fault_case, case, flag, pattern):
    found = search(fault_case(case), ["--cse", flag, "--cse"], method="bisect")
    assert found.fault.pattern == pattern
    assert "was bisected" in "\n".join(trace_report.conclusion(found, None))


def test_the_report_explains_and_its_command_reproduces(search, fault_case, tool, tmp_path):
    (tmp_path / "in.mlir").write_text(fault_case("expand_pad_dominance"))
    lines = trace_report.conclusion(search(fault_case("expand_pad_dominance"), FUSE, tool), "in.mlir")
    report = "\n".join(lines)
    assert "Tried on that op first, and failed: FoldReshapeWithGenericOpByExpansion." in report
    assert "%q does not dominate" in report
    assert "\n-  %t2 = tensor.expand_shape %t1 " in report
    assert "\n+  %t2 = tensor.pad " in report
    _, *words = shlex.split(lines[lines.index("To reproduce it:") + 1])
    ran = subprocess.run([find_opt(tool), *words], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "operand #1 does not dominate this use" in ran.stderr


def test_a_wrong_value_comes_with_its_counterexample(search, fault_case):
    fault = search(fault_case("insert_pad_stride"), ["--canonicalize"]).fault
    assert fault.step.verdict.verdict == "different"
    assert "[2]" in fault.errors[0].text


def test_a_fault_that_a_later_rewrite_hides_is_found(search):
    text = (Path(__file__).parent / "hidden_fault.mlir").read_text()
    assert run_opt(None, FUSE, text.encode()).returncode == 0
    found = search(text, FUSE)
    assert (found.fault.pattern, found.fault.errors[0].kind) == (SWAP, "dominance")
    assert "A later rewrite hides this fault" in "\n".join(trace_report.conclusion(found, None))
    assert search(text, FUSE, method="bisect").fault is None


def test_a_fault_in_a_model_takes_few_runs_and_shrinks(search, shared):
    found = search(with_fault_in_the_middle((shared / "models" / "bert-packed.mlir").read_text()), FUSE)
    assert found.fault.step.line == f"{SWAP} %bug_t2"
    assert found.tracer.runner.runs <= len(found.tracer.plan.patterns).bit_length() + 10
    shrunk = shrink(found)
    assert shrunk.ops <= 10
    assert (
        b"does not dominate" in run_opt(None, offered_pipelines(shrunk.test)[0], shrunk.test.encode()).stderr
    )


PADDING = (
    " %x = arith.addi %n, %n : index\n %y = arith.muli %x, %m : index\n vector.print %y : index\n return"
)


def test_a_shrunk_crash_keeps_its_script_and_still_crashes(search, fault_case):
    text = fault_case("decompose_pack_dynamic").replace(" return", PADDING) + SCRIPT.replace(
        "PATTERNS", "linalg.decompose_pack_unpack"
    )
    text = f"module attributes {{transform.with_named_sequence}} {{\n{text}}}\n"
    test = shrink(search(text, ["--transform-interpreter"])).test
    assert "arith.muli" not in test
    assert run_opt(None, offered_pipelines(test)[0], test.encode()).returncode < 0


def test_a_shrunk_wrong_value_expects_the_ir_before_the_rewrite(search, fault_case):
    shrunk = shrink(search(fault_case("insert_pad_stride").replace(" return", PADDING), ["--canonicalize"]))
    assert shrunk.ops == 6
    assert "// CHECK-LABEL:" in shrunk.test
    for flags, answer in ((["--canonicalize"], "fail"), ([], "pass")):
        output = run_opt(None, flags, shrunk.test.encode()).stdout.decode()
        [check] = check_cases(shrunk.test, ["%s"], cases_of(shrunk.test), output, [(0, output.count("\n"))])
        assert check.answer == answer
