import random

import pytest

from irscope.ir.types import Shaped
from irscope.shapes import static_types
from tests.diagnostics.breaking import mlir_errors
from tests.diagnostics.support import checked, faults, function, only

ARGUMENTS = "%t: tensor<4x6xf32>, %p: tensor<2x3x2x2xf32>, %m: memref<4x6xf32>, %z: f32, %i: i32, %c: i1"
TILES = "inner_dims_pos = [0, 1] inner_tiles = [2, 2]"


def pad(amounts, result, value="%z : f32"):
    return f"%r = tensor.pad %t {amounts} {{\n^bb0(%a: index, %b: index):\ntensor.yield {value}\n}} : tensor<4x6xf32> to {result}"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (pad("low[1, 0] high[2, 0]", "tensor<6x6xf32>"), "Dim 0: low 1 + size 4 + high 2 = 7, but the result has 6"),
        (pad("low[0, 0] high[0, 0]", "tensor<4x6xf32>", "%i : i32"), "The body yields i32, but the source holds f32"),
        (f"%r = linalg.pack %t outer_dims_perm = [1, 0] {TILES} into %p : tensor<4x6xf32> -> tensor<2x3x2x2xf32>", "ceil(6 / 2) = 3 tiles, but the result has 2 in dim 0, where outer_dims_perm puts it"),
        (f"%r = linalg.pack %t padding_value(%i : i32) {TILES} into %p : tensor<4x6xf32> -> tensor<2x3x2x2xf32>", "The padding value is i32"),
        ("%n = arith.constant 4 : index\n%d = tensor.empty(%n, %n) : tensor<4x?x?xf32>\n%r = linalg.pack %t inner_dims_pos = [1] inner_tiles = [%n] into %d : tensor<4x6xf32> -> tensor<4x?x?xf32>", "Dim 1: 6 = 1 x 4 + 2"),
        ("%r = linalg.unpack %p inner_dims_pos = [0] inner_tiles = [2] into %t : tensor<2x3x2x2xf32> -> tensor<4x6xf32>", "2 outer dims + 1 tile = 3"),
        ("%r = tensor.collapse_shape %t [[0, 1]] : tensor<4x6xf32> into tensor<20xf32>", "makes 4 x 6 = 24, but dim 0 of the result is 20"),
        ("%r = tensor.expand_shape %t [[0], [1, 2]] output_shape [4, 2, 2] : tensor<4x6xf32> into tensor<4x2x2xf32>", "makes 2 x 2 = 4, but dim 1 of the source is 6"),
        ("%r = tensor.extract_slice %t[1, 0] [3, 6] [2, 1] : tensor<4x6xf32> to tensor<3x6xf32>", "offset 1 + (size 3 - 1) x stride 2 = 5, but the source has only 4"),
        ("%r = tensor.extract_slice %t[0, 0] [2, 6] [1, 1] : tensor<4x6xf32> to tensor<6xf32>", "Dropping 1s from the sizes [2, 6]"),
        ("%r = tensor.insert_slice %t into %t[0, 0] [4, 5] [1, 1] : tensor<4x6xf32> into tensor<4x6xf32>", "Dim 1: the size is 5, but the source has 6"),
        ("%r = memref.subview %m[1, 2] [2, 2] [1, 1] : memref<4x6xf32> to memref<2x2xf32>", "Stride of dim 0: 6 is needed, but the result has 2.\nOffset: 8 is needed"),
        ("%r = tensor.cast %t : tensor<4x6xf32> to tensor<?x5xf32>", "Dim 1: the source has 6, but the result has 5"),
        ("%r = memref.cast %m : memref<4x6xf32> to memref<4x6xf32, strided<[8, 1]>>", "Stride of dim 0: 6 is needed, but the result has 8"),
        ("%r = scf.if %c -> f32 {\nscf.yield %z : f32\n} else {\nscf.yield %i : i32\n}", "%i, the yielded value, is i32, but the scf.if gives f32"),
        ("cf.br ^next(%z : f32)\n^next(%x: i32):", "is f32, but ^next takes i32"),
        ("func.call @f(%z) : (f32) -> ()", "func.call passes 1 value, but @f takes 6"),
        ("return %z : f32\n^dead:", "passes 1 value, but @f returns 0"),
        ("%r = linalg.matmul ins(%t, %t : tensor<4x6xf32>, tensor<4x6xf32>) outs(%t : tensor<4x6xf32>) -> tensor<4x6xf32>", "Loop d2 runs 6 times by dim 1 of %t, but 4 times by dim 0 of %t"),
        ("%r = linalg.conv_2d ins(%t, %t : tensor<4x6xf32>, tensor<4x6xf32>) outs(%t : tensor<4x6xf32>) -> tensor<4x6xf32>", "It reaches 3 + 3 = 6, so that dim needs size 7, but has 4: pad it by 3"),
        ("%r = linalg.transpose ins(%t : tensor<4x6xf32>) outs(%t : tensor<4x6xf32>) permutation = [1, 0]", "turns [4, 6] into [6, 4], but the outs value has [4, 6]"),
        ("%e = tensor.empty() : tensor<2x2x3x2xf32>\n%r = linalg.transpose ins(%p : tensor<2x3x2x2xf32>) outs(%e : tensor<2x2x3x2xf32>) permutation = [1, 2, 0, 3]", "Its inverse, [2, 0, 1, 3], gives that"),
        ("%r = tensor.concat dim(0) %t, %t : (tensor<4x6xf32>, tensor<4x6xf32>) -> tensor<9x6xf32>", "Dim 0: the inputs make 4 + 4 = 8, but the result has 9"),
        ("%r = tensor.concat dim(0) %t, %t : (tensor<4x6xf32>, tensor<4x6xf32>) -> tensor<8x5xf32>", "the inputs have [6, 6], and the result has 5"),
        ("%r = tensor.extract_slice %t[1] [2] [1] : tensor<4x6xf32> to tensor<2x6xf32>", "The source has rank 2, but the slice has 1 offset"),
        ('%r = "arith.addf"(%z, %i) : (f32, i32) -> f32', "It takes %z: f32, %i: i32, and gives f32"),
    ],
)  # fmt: skip
def test_the_arithmetic_is_shown_under_mlirs_words(body, words):
    text = function(ARGUMENTS, body)
    finding = only(text)
    assert (finding.kind, finding.message) == ("type", mlir_errors(text)[0][1])
    assert words in finding.explanation


@pytest.mark.parametrize(
    "text",
    [
        function("", "func.call @missing() : () -> ()"),
        function("", "") * 2,
        function("", "%i = linalg.index 0 : index"),
        function("", '%i = "arith.constant"() : () -> i32'),
        function("", "return"),
    ],
)
def test_other_errors_pass_through(text):
    finding = only(text)
    assert (finding.kind, finding.message) == ("verifier", mlir_errors(text)[0][1])


def test_a_broken_op_hides_no_other_and_causes_none():
    text = """func.func @callee(%t: tensor<4xf32>, %u: tensor<5xf32>) -> i32 {
      %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%t : tensor<4xf32>) outs(%u : tensor<5xf32>) {
      ^bb0(%a: f32, %b: f32):
        %i = linalg.index 0 : index
        %s = arith.addi %a, %b : f32
        linalg.yield %s : f32
      } -> tensor<5xf32>
      return %r : tensor<5xf32>
    }
    "func.func"() <{function_type = (i32) -> (), sym_name = "odd"}> ({
    ^bb0(%x: f32):
      %y = arith.addi %x, %x : f32
      func.call @odd(%y) : (f32) -> ()
      func.return
    }) : () -> ()"""
    program, findings = checked(text)
    assert [program.ops[finding.op].line for finding in findings] == [2, 5, 8, 10, 12, 13]
    assert [finding.is_error for finding in findings] == [True] * 5 + [False]


def test_a_misspelled_use_is_one_fault_though_it_breaks_the_op():
    finding = only(function("%t: tensor<4x6xf32>", "%r = tensor.collapse_shape %t [[0, 1]] : tensor<4x5xf32> into tensor<24xf32>"))  # fmt: skip
    assert (finding.operand, finding.mends) == (0, ("correct-use-type",))


def test_an_opaque_op_causes_no_error():
    assert faults(function("%z: f32", "%r = my.thing %z <odd syntax> : f32\n%s = arith.negf %r : f32")) == []


def test_an_attribute_with_no_python_class_is_still_verified():
    constant = '%c = "arith.constant"() <{value = dense<(1, 2)> : tensor<complex<i32>>}> : () -> '
    assert faults(function("", constant + "tensor<complex<i32>>")) == []
    assert "same type" in only(function("", constant + "i32")).message


@pytest.mark.parametrize(
    ("arguments", "body", "words"),
    [
        (ARGUMENTS, "%n = arith.constant -1 : index\n" + pad("low[%n, 0] high[0, 0]", "tensor<?x6xf32>"), "the low pad of dim 0 is negative: -1"),
        (ARGUMENTS, "%n = arith.constant 2 : index\n" + pad("low[%n, 0] high[0, 0]", "tensor<9x6xf32>"), "give dim 0 size 6, but the result type says 9"),
        ("%m: memref<?x?xf32, strided<[?, 1]>>", "%r = memref.collapse_shape %m [[0, 1]] : memref<?x?xf32, strided<[?, 1]>> into memref<?xf32, strided<[?]>>", "trusted to be contiguous"),
        ("%t: tensor<?xf32>", "%n = arith.constant -2 : index\n%r = tensor.expand_shape %t [[0, 1]] output_shape [%n, 2] : tensor<?xf32> into tensor<?x2xf32>", "negative: -2"),
    ],
)  # fmt: skip
def test_what_is_legal_but_suspect_is_a_warning(arguments, body, words):
    text = function(arguments, body)
    finding = only(text)
    assert mlir_errors(text) == []
    assert finding.severity == "warning"
    assert words in finding.message


def test_inferred_memref_types_are_mlirs():
    rng = random.Random(0)
    for _ in range(200):
        sizes, strides = (rng.choices(options, k=3) for options in ((1, 2, 3, None), (1, 2, 3, 6, None)))
        source = Shaped("memref", tuple(sizes), "f32").with_strides(strides, rng.choice((0, 5, None)))
        groups = rng.choice(([[0, 1, 2]], [[0], [1, 2]], [[0, 1], [2]]))
        result = static_types.collapsed_type(source, groups)
        has_gap = any(
            static_types.conflict(condition.needed, condition.found)
            for condition in static_types.stride_conditions(source, groups)
        )
        collapse = f"%r = memref.collapse_shape %m {groups} : {source} into {result}"
        assert bool(mlir_errors(function(f"%m: {source}", collapse))) == has_gap, collapse
        listed = ", ".join(str(size or "%n") for size in sizes)
        expand = f"%r = memref.expand_shape %m {groups} output_shape [{listed}] : {result} into {static_types.expanded_type(result, groups, sizes)}"
        view = f"%v = memref.subview %s[0, %n, 0] [1, %n, 1] [2, 1, %n] : {source} to {static_types.subview_type(source, (0, None, 0), (1, None, 1), (2, 1, None))}"
        assert mlir_errors(function(f"%m: {result}, %s: {source}, %n: index", f"{expand}\n{view}")) == []
