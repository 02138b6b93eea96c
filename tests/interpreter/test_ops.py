import math

import numpy as np
import pytest

from irscope.interpreter.faults import UndefinedBehaviour
from irscope.loading.load import load_text
from tests.equivalence.support import compared, optimised
from tests.interpreter.support import run_function, run_op


def run(arguments, body, result, *inputs):
    program = load_text(f"func.func @f({arguments}) -> {result} {{\n{body}\nreturn %r : {result}\n}}").program
    return run_function(program, program.functions()[0], inputs)[0]


def test_one_op_runs_on_given_arrays_and_finds_the_rest_itself():
    program = load_text("""func.func @f(%x: tensor<3xf32>) {
      %v = ub.poison : f32
      %e = tensor.empty() : tensor<2x2xf32>
      %p = linalg.pack %x padding_value(%v : f32) inner_dims_pos = [0] inner_tiles = [2] into %e : tensor<3xf32> -> tensor<2x2xf32>
      return
    }""").program
    pack = next(op for op in program.walk() if op.name == "linalg.pack")
    (packed,) = run_op(program, pack, {pack.operands[0]: np.array([10, 11, 12])})
    assert packed.undefined.tolist() == [[False, False], [False, True]]
    assert packed.values[~packed.undefined].tolist() == [10, 11, 12]


def test_erf_is_good_to_double_precision():
    values = np.linspace(-7, 7, 1001)
    got = run("%x: tensor<?xf64>", "%r = math.erf %x : tensor<?xf64>", "tensor<?xf64>", values).values
    np.testing.assert_allclose(got, [math.erf(value) for value in values], rtol=0, atol=1e-13)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("%c = memref.collapse_shape %m [[0, 1]] : M into memref<?xf32, strided<[?]>>", "not contiguous"),
        ("%c = memref.cast %m : M to memref<?x?xf32>", r"strides \[4, 1\]"),
        (
            "%c = memref.subview %m[1, 0] [2, 1] [1, 1] : M to memref<2x1xf32, strided<[4, 1], offset: 4>>",
            "do not fit dim 0",
        ),
        ("memref.dealloc %a : memref<2x4xf32>\nmemref.copy %m, %m : M to M", "deallocated"),
    ],
)
def test_undefined_behaviour_of_views(body, reason):
    view = (
        "%n = arith.constant 2 : index\n%m = memref.subview %a[0, 0] [%n, %n] [1, 1] : memref<2x4xf32> to M\n"
    )
    body = (view + body).replace("M", "memref<?x?xf32, strided<[4, 1]>>") + "\n%r = arith.constant 0.0 : f32"
    with pytest.raises(UndefinedBehaviour, match=reason):
        run("%a: memref<2x4xf32>", body, "f32", np.zeros((2, 4), np.float32))


WINDOW = "{strides = dense<[2, 1]> : tensor<2xi64>, dilations = dense<[1, 2]> : tensor<2xi64>}"


@pytest.mark.parametrize(
    ("op", "shapes"),
    [
        ("dot", "3x 3x "),
        ("matvec", "2x3x 3x 2x"),
        ("vecmat", "3x 3x2x 2x"),
        ("batch_matvec", "4x2x3x 4x3x 4x2x"),
        ("batch_vecmat", "4x3x 4x3x2x 4x2x"),
        ("mmt4d", "2x3x4x5x 6x3x7x5x 2x6x4x7x"),
        ("batch_mmt4d", "2x2x3x4x5x 2x6x3x7x5x 2x2x6x4x7x"),
        ("conv_2d", "5x6x 2x3x 4x4x"),
        ("conv_1d_nwc_wcf", "2x5x3x 2x3x4x 2x4x4x"),
        (f"conv_2d_nchw_fchw {WINDOW}", "1x2x7x7x 4x2x3x2x 1x4x3x5x"),
        (f"conv_2d_nhwgc_gfhwc {WINDOW}", "1x7x7x2x3x 2x4x3x2x3x 1x3x5x2x4x"),
        (f"depthwise_conv_2d_nhwc_hwcm {WINDOW}", "1x7x7x2x 3x2x2x4x 1x3x5x2x4x"),
        (f"depthwise_conv_2d_nchw_chw {WINDOW}", "1x2x7x7x 2x3x2x 1x2x3x5x"),
        (f"pooling_nchw_max {WINDOW}", "1x2x7x7x 3x2x 1x2x3x5x"),
        ("pooling_ndhwc_sum", "1x3x4x5x2x 2x2x3x 1x2x3x3x2x"),
    ],
)
def test_named_ops_run_in_a_file_that_does_not_verify(op, shapes):
    a, b, c = (f"tensor<{shape}f32>" for shape in shapes.split(" "))
    text = f"func.func @f(%a: {a}, %b: {b}, %c: {c}) -> {c} {{\n%r = linalg.{op} ins(%a, %b : {a}, {b}) outs(%c : {c}) -> {c}\nreturn %r : {c}\n}}"
    broken = "func.func private @broken() -> f32 {\nreturn\n}\n" + text
    assert not any("memoized" in op.attributes for op in load_text(broken).program.walk())
    assert compared(broken, optimised(text, "--linalg-generalize-named-ops")).verdict == "same"
