"""Refusals at ops that the patterns are not meant for: buffers, unranked types and broken text."""

import pytest
from msgspec.structs import replace

from irscope.ir.program import Program
from irscope.loading.load import load_text
from tests.patterns.sketch import refusal

ARGUMENTS = (
    "%m: memref<8xf32>, %t: tensor<8xf32>, %one: tensor<1xf32>, "
    "%any: tensor<*xf32>, %coded: tensor<8xf32, 1>, %n: index, %v: f32"
)

# fmt: off
REFUSALS = [
    ("lower-pack", "%d = memref.alloc() : memref<2x4xf32>\nlinalg.pack %m inner_dims_pos = [0] inner_tiles = [4] into %d : memref<8xf32> -> memref<2x4xf32>", "this linalg.pack works on memrefs"),
    ("drop-identity-transpose", "linalg.transpose ins(%m : memref<8xf32>) outs(%m : memref<8xf32>) permutation = [0]", "this transpose works on memrefs"),
    ("fold-dim", "%c0 = arith.constant 0 : index\n%r = tensor.dim %any, %c0 : tensor<*xf32>", "%any is tensor<*xf32>, which has no ranked shape"),
    ("drop-identity-cast", "%r = tensor.cast %t : tensor<?xf32> to tensor<?xf32>", "%r uses %t as tensor<?xf32>, but it is tensor<8xf32>"),
    ("correct-use-type %r", "%r = arith.addf %n, %v : f32", "%r cannot be respelled as a valid op on its operands' real types"),
    ("swap-slice-of-collapse", "%c = tensor.collapse_shape %one [] : tensor<1xf32> into tensor<f32>\n%r = tensor.extract_slice %c[] [] [] : tensor<f32> to tensor<f32>", "%c has rank 0"),
    ("fold-cast-into-pad", "%c = tensor.cast %coded : tensor<8xf32, 1> to tensor<?xf32>\n%r = tensor.pad %c low[1] high[0] {\n^bb0(%i: index):\ntensor.yield %v : f32\n} : tensor<?xf32> to tensor<?xf32>", "the cast changes the encoding"),
]
# fmt: on


@pytest.mark.parametrize(("step", "text", "reason"), REFUSALS, ids=[row[0] for row in REFUSALS])
def test_refusal(step, text, reason):
    program = load_text(f"func.func @f({ARGUMENTS}) {{\n{text}\nreturn\n}}\n").program
    assert reason in refusal(program, step)


def test_an_opaque_op_is_not_trusted():
    ops = load_text("%r = tensor.cast %t : tensor<8xf32> to tensor<8xf32>\n").program.walk()
    program = Program(replace(op, opaque=op.name == "tensor.cast") for op in ops)
    assert refusal(program, "drop-identity-cast") == "the syntax of %r could not be read"
