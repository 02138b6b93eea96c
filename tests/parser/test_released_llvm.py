"""What LLVM 22 prints, at each stage from tosa to llvm, must get no error."""

import shutil
import subprocess

import pytest

from irscope.diagnostics.findings import all_findings
from irscope.ir.addressing import find_op
from irscope.jobs.check import InputFile
from irscope.loading.load import load, load_text
from irscope.support.errors import UserError

pytestmark = pytest.mark.skipif(not shutil.which("mlir-opt-22"), reason="needs LLVM 22's mlir-opt")

MODEL = """\
func.func @main(%x: tensor<1x3x3x2xf32>, %w: tensor<2x1x1x2xf32>, %b: tensor<2xf32>) -> tensor<1x8xf32> {
  %z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %c = tosa.conv2d %x, %w, %b, %z, %z {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<1x3x3x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x2xf32>
  %m = tosa.maximum %c, %c {nan_mode = IGNORE} : (tensor<1x2x2x2xf32>, tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  %s = tosa.const_shape {values = dense<[1, 8]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %r = tosa.reshape %m, %s : (tensor<1x2x2x2xf32>, !tosa.shape<2>) -> tensor<1x8xf32>
  return %r : tensor<1x8xf32>
}
"""
MASKED = """\
func.func @f(%m: memref<?xf32>, %n: index, %v: vector<4xf32>) -> vector<4xindex> {
  %mask = vector.create_mask %n : vector<4xi1>
  %read = vector.maskedload %m[%n], %mask, %v : memref<?xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.maskedstore %m[%n], %mask, %read : memref<?xf32>, vector<4xi1>, vector<4xf32>
  %steps = arith.constant dense<[1, 2, 3, 4]> : vector<4xindex>
  return %steps : vector<4xindex>
}
"""
TO_BUFFERS = [
    "--pass-pipeline=builtin.module(func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor))",
    "--one-shot-bufferize=bufferize-function-boundaries",
]
TO_BRANCHES = "--expand-strided-metadata --lower-affine --convert-scf-to-cf"
TO_KERNELS = "--gpu-map-parallel-loops --convert-parallel-loops-to-gpu --gpu-kernel-outlining"


def printed(text, *flags):
    return subprocess.run(["mlir-opt-22", *flags], input=text, capture_output=True, check=True).stdout


@pytest.mark.parametrize(
    ("source", "stages"),
    [
        (MODEL, ["", *TO_BUFFERS, "--convert-linalg-to-affine-loops", TO_BRANCHES, "--convert-to-llvm"]),
        (MODEL, [*TO_BUFFERS, "--convert-linalg-to-parallel-loops", TO_KERNELS, TO_BRANCHES, "--convert-gpu-to-nvvm"]),
        (MASKED, ["--convert-vector-to-llvm", "--convert-to-llvm"]),
    ],
    ids=["cpu", "gpu", "vector"],
)  # fmt: skip
def test_each_stage_is_read_whole_and_verifies(source, stages):
    text = source.encode()
    for stage in stages:
        text = printed(text, *stage.split())
        for form in (text, printed(text, "--mlir-print-op-generic")):
            program = load(form).program
            assert (all_findings(program, verified=False), program.opaque_count) == ((), 0), stage


def test_upgraded_tosa_means_the_same_to_the_tool_that_printed_it():
    assert printed(load_text(MODEL).program.text().encode()) == printed(MODEL.encode())


@pytest.mark.parametrize("fault", ["", "%y = math.exp %nowhere : f32\n"])
def test_what_the_users_tool_accepts_is_not_faulted_by_todays_rules(fault):
    text = (
        "func.func @f(%t: tensor<4xf32>) {\n%one = llvm.mlir.constant(1 : index) : i64\n"
        f"%e = linalg.exp ins(%t : tensor<4xf32>) outs(%t : tensor<4xf32>) -> tensor<4xf32>\n{fault}return\n}}\n"
    )
    program = load_text(text, opt="mlir-opt-22").program
    assert [finding.kind for finding in all_findings(program, verified=False)] == ["dominance"] * bool(fault)
    assert program.text() == text
    assert find_op(program, "%e").attribute("indexing_maps").count("(d0) -> (d0)") == 2


def test_a_real_fault_in_tosa_is_found_and_the_version_is_mentioned():
    [finding], notices = InputFile(MODEL.replace("<[1, 8]>", "<[1, 9]>").encode(), "a", None).read(None)
    assert finding.line == 6
    assert "The rules of tosa are those of the bundled MLIR" in notices[-1]


def test_bytecode_that_only_its_producer_reads_names_it():
    with pytest.raises(UserError, match=r"written by MLIR22\..*--opt"):
        load(printed(MODEL.encode(), "--emit-bytecode")[:-20])
