"""Real miscompiles are found, and correct folds are not blamed."""

import json
import shutil
from pathlib import Path

import pytest

from irscope.cli.main import main
from irscope.tracing.tracer import FOLDING

CASES = Path(__file__).parent / "verdicts"
PRINTING = f"--transform-preload-library=transform-library-paths={CASES}/printing_script.mlir"


def traced(capfd, name, *arguments):
    if "mlir-opt-19" in arguments and not shutil.which("mlir-opt-19"):
        pytest.skip("mlir-opt-19 is not installed")
    status = main(["trace", str(CASES / name), "--json", *arguments])
    return status, json.loads(capfd.readouterr().out)


@pytest.mark.parametrize(
    ("name", "arguments", "pattern", "kind"),
    [
        ("collapse_with_dynamic_strides.mlir", ["--", "--expand-strided-metadata"], "Collapse", "value"),
        (
            "collapse_of_a_column.mlir",
            ["--check=every", "--", "--expand-strided-metadata"],
            "Collapse",
            "value",
        ),
        ("minnumf_of_infinity.mlir", ["--opt", "mlir-opt-19", "--", "--canonicalize"], FOLDING, "value"),
        (
            "slice_of_a_broadcast.mlir",
            ["--opt", "mlir-opt-19", "--", "--canonicalize"],
            "StridedSlice",
            "type",
        ),
        (
            "strided_insert_of_a_pad.mlir",
            ["--", PRINTING, "--transform-interpreter", "--canonicalize"],
            "FoldInsertPadIntoFill",
            "value",
        ),
        ("swapped_fma.log", [], "Bad", "value"),
    ],
)
def test_a_miscompile_is_found(capfd, name, arguments, pattern, kind):
    status, result = traced(capfd, name, *arguments)
    assert status == 1
    fault = result["steps"][result["first_fault"]]
    assert pattern in fault["pattern"]
    assert fault["findings"][0]["kind"] == kind


@pytest.mark.parametrize(
    "name", ["violated_nuw", "switch_printed_as_hex", "four_bit_float", "maximum_of_zeros"]
)
def test_a_correct_fold_is_clean(capfd, name):
    assert traced(capfd, f"{name}.mlir", "--", "--canonicalize")[0] == 0


def test_swapped_operands_of_a_contraction_are_not_clean(capfd):
    status, result = traced(capfd, "swapped_contract.log")
    assert status in (1, 3)
    assert result["steps"][0]["findings"][0]["kind"] == "value"


def test_a_difference_that_needs_aliasing_is_a_warning(tmp_path, capfd):
    load, store = "  %v = memref.load %a[] : memref<f32>\n", "  memref.store %x, %b[] : memref<f32>\n"
    (log := tmp_path / "run.log").write_text(
        "".join(
            "// -----// IR Dump After Hoist (hoist) //----- //\n"
            f"func.func @f(%a: memref<f32>, %b: memref<f32>, %x: f32) -> f32 {{\n{body}  return %v : f32\n}}\n"
            for body in (store + load, load + store)
        )
    )
    status, result = traced(capfd, log)
    assert (status, [found["severity"] for found in result["steps"][0]["findings"]]) == (0, ["warning"])
