"""Each pattern's result, which must also verify and keep the values, and each of its refusals."""

import pytest

from irscope.driver.catalogue import Catalogue
from irscope.loading.load import load_text
from tests.patterns.sketch import Sketch as S
from tests.patterns.sketch import outline, refusal, stepped

PAIR, SPLIT, JOIN = [[0, 1]], [[0, 1], [2]], [[0], [1, 2]]
TWO = "%two = arith.constant 2 : index"


def insert(sketch, dest, shape, window):
    return sketch.then(f"tensor.insert_slice {sketch.value} into {dest}{window} : IN into OUT", shape)


def into_argument(sketch, shape, window):
    return insert(sketch, sketch.argument(shape), shape, window)


def into_fill(window, value="%v", earlier=None, nofold=""):
    sketch = S("2")
    sketch.line(
        f"%d = linalg.fill ins({value} : f32) outs({sketch.argument('12')} : tensor<12xf32>) -> tensor<12xf32>"
    )
    if earlier:
        sketch.line(f"%e = tensor.insert_slice %a0 into %d{earlier} : tensor<2xf32> into tensor<12xf32>")
    return insert(sketch.pad("4", [1], [1], nofold=nofold), "%e" if earlier else "%d", "12", window)


def two_slices(shape="4x2", offsets=(0, 1), sizes=(4, 2), strides=None, value="%v", nofold=""):
    first = S("8x8").slice("3x6", [1, 1], [3, 6]).pad("4x6", [0, 0], [1, 0], nofold=nofold)
    second = first.slice(shape, list(offsets), list(sizes), strides)
    if "x" not in shape:
        return second.pad("6", [0], [2])
    return second.pad(f"{sizes[0]}x{sizes[1] + 2}", [0, 0], [0, 2], value)


def slice_at_multiple(wide, factor, size, stride=1):
    sketch = S(wide).line(f"%at = affine.apply affine_map<(d0) -> (d0 * {factor})>(%n)")
    return sketch.collapse("60", [[0, 1, 2]]).slice(str(size), "[%at]", [size], [stride])


def dim(sketch, index="%two"):
    sketch.line(TWO).line(f"%dim = tensor.dim {sketch.value}, {index} : {sketch.tensor(sketch.shape)}")
    sketch.returned["%dim"] = "index"
    return sketch


def extract(sketch, indices):
    sketch.line(TWO).line(f"%x = tensor.extract {sketch.value}{indices} : {sketch.tensor(sketch.shape)}")
    return sketch.then("tensor.from_elements %x : OUT", "")


RESULTS = [
    ("lower-pad", S("?x3").pad("?x6", "[%n, 1]", [0, 2]), "fill ?x6, insert_slice ?x6"),
    ("lower-pad", S("4").pad("7", [1], [2], value=None), "generic 7, insert_slice 7"),
    ("swap-pad-of-collapse", S("2x3x?").collapse("6x?", SPLIT).pad("6x?", [0, 1], "[0, %n]"), "pad 2x3x?, collapse 6x?"),
    ("swap-pad-of-collapse", S("1x5x1").collapse("5", [[0, 1, 2]]).pad("8", [1], [2]), "pad 1x8x1, collapse 8"),
    ("swap-pad-of-collapse", S("?x3").collapse("?", PAIR).pad("?", [3], [6], value=None), "pad ?x3, collapse ?"),
    ("swap-expand-of-pad", S("6").pad("12", [2], [4], value=None).expand("6x2", PAIR), "expand 3x2, pad 6x2"),
    ("swap-expand-of-pad", S("?x4").pad("?x7", [0, 1], [0, 2]).expand("?x3x7", SPLIT), "expand ?x3x4, pad ?x3x7"),
    ("swap-pad-of-expand", S("6").expand("2x3", PAIR).pad("5x3", [1, 0], [2, 0], value=None), "pad 15, expand 5x3"),
    ("swap-collapse-of-pad", S("1x4").pad("3x7", [1, 1], [1, 2], value=None).collapse("21", PAIR), "collapse 4, pad 21"),
    ("swap-collapse-of-pad", S("?x2").pad("?x2", "[%n, 0]", [1, 0]).collapse("?", PAIR), "collapse ?, pad ?"),
    ("drop-zero-pad", S("4").line("%no = arith.constant 0 : index").pad("?", "[%no]", [0]), "cast ?"),
    ("merge-pads", S("?").pad("?", [1], "[%n]").pad("?", [2], [0]), "pad ?"),
    ("infer-pad-shape", S("4").line(TWO).pad("?", "[%two]", [1]), "pad 7, cast ?"),
    ("fold-cast-into-pad", S("4").cast("?").pad("?", [1], [1]), "pad 6, cast ?"),
    ("fold-cast-of-pad", S("?").pad("?", [1], [1]).cast("6"), "pad 6"),
    ("fold-pad-of-fill", S("?").fill().pad("?", [1], [1]), "fill ?"),
    ("fold-pad-of-constant", S("2x1").constant("[[1.0], [2.0]]").pad("3x2", [1, 0], [0, 1], "%zero"), "constant 3x2"),
    ("drop-pad-unit-dims", S("1x4x1").pad("1x6x2", [0, 1, 0], [0, 1, 1]), "collapse 4x1, pad 6x2, expand 1x6x2"),
    ("swap-slice-of-pad", S("4").pad("9", [2], [3]).slice("4", [1], [4]), "extract_slice 3, pad 4"),
    ("swap-slice-of-pad", S("4").pad("9", [3], [2], value=None).slice("5", [0], [5], [2]), "extract_slice 2, pad 5"),
    ("swap-slice-of-pad", S("4").pad("9", [2], [3]).slice("2", [7], [2]), "fill 2"),
    ("swap-slice-of-pad", S("?").pad("?", [2], [3]).slice("2", "[%n]", [2], [1]), "extract_slice ?, pad 2"),
    ("merge-orthogonal-pads", two_slices(), "extract_slice 3x2, pad 4x4"),
    ("fold-pad-into-insert", into_fill("[1] [4] [2]"), "fill 12, insert_slice 12"),
    ("fold-pad-into-insert", into_fill("[2] [4] [1]", earlier="[0] [2] [1]"), "fill 12, insert_slice 12, insert_slice 12"),
    ("drop-identity-reshape", S("4").collapse("4", [[0]]), ""),
    ("merge-expands", S("12").expand("6x2", PAIR).expand("2x3x2", SPLIT), "expand 2x3x2"),
    ("merge-collapses", S("2x?x2").collapse("?x2", SPLIT).collapse("?", PAIR), "collapse ?"),
    ("fold-collapse-of-expand", S("12").expand("2x3x2", [[0, 1, 2]]).collapse("2x6", JOIN), "expand 2x6"),
    ("fold-collapse-of-expand", S("?").expand("?x?", PAIR).collapse("?", PAIR), ""),
    ("fold-expand-of-collapse", S("?x2x2").collapse("?", [[0, 1, 2]]).expand("?x4", PAIR), "collapse ?x4"),
    ("swap-expand-of-collapse", S("2x3x4").collapse("6x4", SPLIT).expand("6x2x2", JOIN), "expand 2x3x2x2, collapse 6x2x2"),
    ("fold-cast-into-collapse", S("2x6").cast("?x?").collapse("?", PAIR), "collapse 12, cast ?"),
    ("fold-cast-into-expand", S("12").cast("?").expand("?x4", PAIR), "expand 3x4, cast ?x4"),
    ("infer-expand-shape", S("?").line("%n2 = arith.constant 2 : index").then("tensor.expand_shape %a0 [[0, 1]] output_shape [%n2, 3] : IN into OUT", "?x3"), "cast 6, expand 2x3, cast ?x3"),
    ("fold-reshape-of-constant", S("4").constant("[1.0, 2.0, 3.0, 4.0]").expand("2x2", PAIR), "constant 2x2"),
    ("fold-reshape-of-splat", S("").then("tensor.splat %v[%n] : OUT", "?x2").collapse("?", PAIR), "splat ?"),
    ("fold-reshape-of-elements", S("").then("tensor.from_elements %v, %w : OUT", "2").expand("1x2", PAIR), "from_elements 1x2"),
    ("fold-reshape-of-empty", S("2x3").empty().collapse("6", PAIR), ""),
    ("swap-reshape-of-fill", S("6").fill().expand("2x3", PAIR), "expand 2x3, fill 2x3"),
    ("fold-reshape-of-slice", S("4x4").slice("3", [1, 0], [1, 3]).expand("1x3", PAIR), "extract_slice 1x3"),
    ("fold-reshape-into-insert", into_argument(S("3").expand("1x3", PAIR), "4x4", "[1, 0] [1, 3] [1, 1]"), "insert_slice 4x4"),
    ("fold-slice-of-expand", S("3").expand("1x3", PAIR).slice("3", [0, 0], [1, 3]), ""),
    ("swap-slice-of-expand", S("12").expand("4x3", PAIR).slice("2x3", [1, 0], [2, 3]), "extract_slice 6, expand 2x3"),
    ("swap-slice-of-collapse", S("3x4").collapse("12", PAIR).slice("2", [6], [2]), "extract_slice 1x2, collapse 2"),
    ("swap-slice-of-collapse", slice_at_multiple("2x3x10", 5, 5), "extract_slice 1x1x5, collapse 5"),
    ("swap-slice-of-collapse", slice_at_multiple("5x4x3", 6, 6), "extract_slice 1x2x3, collapse 6"),
    ("drop-identity-cast", S("4").cast("4"), ""),
    ("merge-casts", S("4x?").cast("?x?").cast("?x3"), "cast ?x3"),
    ("fold-cast-of-empty", S("").then("tensor.empty(%n) : OUT", "?").cast("3"), ""),
    ("drop-whole-slice", S("4").slice("4", [0], [4]), ""),
    ("drop-whole-slice", into_argument(S("4"), "4", "[0] [4] [1]"), ""),
    ("drop-identity-transpose", S("2x3").transpose("2x3", [0, 1]), ""),
]  # fmt: skip

REFUSALS = [
    ("lower-pad", S("4").line("%less = arith.constant -1 : index").pad("?", "[%less]", [0]), "negative amount: low[-1]"),
    ("swap-pad-of-collapse", S("4").pad("6", [1], [1]), "%a0 is an argument, not the result of tensor.collapse_shape"),
    ("swap-pad-of-collapse", S("4").cast("?").pad("?", [1], [1]), "comes from tensor.cast, not from tensor.collapse_shape"),
    ("swap-pad-of-collapse", S("2x3").collapse("6", PAIR).pad("8", [2], [0]), "low by 2, which is not known to be whole rows: that dim is [2, 3]"),
    ("swap-expand-of-pad", S("5").pad("6", [0], [1]).expand("2x3", PAIR), "high by 1, which is not known to be whole rows"),
    ("swap-pad-of-expand", S("4").expand("4x1", PAIR).pad("4x2", [0, 0], [0, 1]), "pads dim 1 by 0 and 1 inside dim 0, of size 4"),
    ("swap-pad-of-expand", S("").expand("1", []).pad("2", [0], [1]), "rank 0"),
    ("swap-collapse-of-pad", S("?x2").pad("?x3", [0, 1], [0, 0]).collapse("?", PAIR), "inside dim 0, of size dim(%a0, 0)"),
    ("drop-zero-pad", S("4").pad("4", [0], [0], nofold="nofold"), "marked nofold"),
    ("drop-zero-pad", S("4").pad("?", [0], "[%n]"), "low[0] high[%n]"),
    ("merge-pads", S("4").pad("5", [1], [0], nofold="nofold").pad("6", [1], [0]), "%t1 is marked nofold"),
    ("merge-pads", S("4").pad("5", [1], [0]).pad("6", [1], [0], "%w"), "pads with %w, which is not known to equal %v"),
    ("merge-pads", S("4").pad("5", [1], [0], None).pad("6", [1], [0]), "%t1 computes its padding value"),
    ("infer-pad-shape", S("4").pad("?", "[%n]", [1]), "no amount of %t1 is an operand with a constant value"),
    ("infer-pad-shape", S("4").line(TWO).pad("9", "[%two]", [1]), "cannot be tensor<9xf32>"),
    ("fold-cast-into-pad", S("?").cast("4").pad("6", [1], [1]), "has 4 where %a0, tensor<?xf32>, has ?"),
    ("fold-cast-of-pad", S("?").pad("?", [1], [1]).keep().cast("6"), "has 2 uses"),
    ("fold-cast-of-pad", S("4").pad("6", [1], [1]).cast("?"), "has 6 where"),
    ("fold-pad-of-fill", S("4").fill("%w").pad("6", [1], [1]), "not known to equal %w"),
    ("fold-pad-of-fill", S("4").fill().pad("6", [1], [1], nofold="nofold"), "nofold"),
    ("fold-pad-of-constant", S("2").constant("1.0").pad("3", [1], [0]), "%v, which is not a constant"),
    ("fold-pad-of-constant", S("2").constant("1.0").pad("?", "[%n]", [0], "%zero"), "not all constant"),
    ("fold-pad-of-constant", S("2").constant("1.0").pad("9002", [9000], [0], "%zero"), "the limit is 8191"),
    ("fold-pad-of-constant", S("101").constant([at + 0.5 for at in range(101)]).pad("102", [1], [0], "%zero"), "packed as hex"),
    ("drop-pad-unit-dims", S("1x4").pad("2x4", [1, 0], [0, 0]), "no unit dim that is left unpadded"),
    ("swap-slice-of-pad", S("4").pad("9", [2], [3]).slice("2", [0], [2], "[%n]"), "stride of padded dim 0 is %n"),
    ("merge-orthogonal-pads", two_slices(nofold="nofold"), "nofold"),
    ("merge-orthogonal-pads", two_slices(value="%w"), "not known to equal %v"),
    ("merge-orthogonal-pads", two_slices(strides=[1, 2]), "strides [1, 2]"),
    ("merge-orthogonal-pads", two_slices("4", sizes=(4, 1)), "drops the dims [1]"),
    ("merge-orthogonal-pads", two_slices("3x2", (1, 1), (3, 2)), "pads dim 0 to 4, and %t3 takes 3 of it from 1"),
    ("fold-pad-into-insert", into_fill("[1] [4] [1]", "%w"), "not known to equal %w"),
    ("fold-pad-into-insert", into_fill("[1] [4] [1]", nofold="nofold"), "nofold"),
    ("fold-pad-into-insert", into_fill("[1] [4] [1]", earlier="[0] [2] [1]"), "%e may have written where the padding goes"),
    ("drop-identity-reshape", S("2x2").collapse("4", PAIR), "from 2 to 1"),
    ("merge-expands", S("2x2").collapse("4", PAIR).expand("1x4", PAIR), "not from tensor.expand_shape"),
    ("merge-collapses", S("4").expand("2x2", PAIR).collapse("4", PAIR), "not from tensor.collapse_shape"),
    ("fold-collapse-of-expand", S("6x2").expand("2x3x2", SPLIT).collapse("2x6", JOIN), "turn [6, 2] into [2, 6]"),
    ("fold-expand-of-collapse", S("2x3").collapse("6", PAIR).expand("3x2", PAIR), "turn [2, 3] into [3, 2]"),
    ("fold-expand-of-collapse", S("?x?").collapse("?", PAIR).expand("?x?", PAIR), "into [%n, %n]"),
    ("swap-expand-of-collapse", S("2x3").collapse("6", PAIR).expand("3x2", PAIR), "both reshape dim 0: from [2, 3], and to [3, 2]"),
    ("swap-expand-of-collapse", S("2x3").collapse("6", PAIR).expand("2x3", PAIR), "nothing is left to swap"),
    ("swap-expand-of-collapse", S("1").collapse("", []).expand("1x1", []), "rank 0"),
    ("fold-cast-into-collapse", S("?x6").cast("2x6").collapse("12", PAIR), "has 2 where"),
    ("fold-cast-into-expand", S("12").cast("?").expand("?x?", PAIR), "the cast would stay"),
    ("fold-cast-into-expand", S("12").cast("?").line(TWO).then("tensor.expand_shape %t1 [[0, 1]] output_shape [%two, 3] : IN into OUT", "?x3"), "cannot expand to [2, 3]"),
    ("infer-expand-shape", S("?").expand("?x2", PAIR), "no output size"),
    ("fold-reshape-of-constant", S("").then("arith.constant dense_resource<blob> : OUT", "4").expand("2x2", PAIR), "not written out"),
    ("fold-reshape-of-splat", S("4").expand("2x2", PAIR), "tensor.splat"),
    ("fold-reshape-of-elements", S("4").expand("2x2", PAIR), "tensor.from_elements"),
    ("fold-reshape-of-empty", S("4").expand("2x2", PAIR), "tensor.empty"),
    ("swap-reshape-of-fill", S("4").expand("2x2", PAIR), "linalg.fill"),
    ("fold-reshape-of-slice", S("4x4").slice("2x2", [0, 0], [2, 2]).collapse("4", PAIR), "changes more than unit dims"),
    ("fold-reshape-of-slice", S("4x4").slice("3", [1, 0], [1, 3]).expand("3x1", PAIR), "sizes [1, 3] cannot have the type tensor<3x1xf32>"),
    ("fold-reshape-into-insert", into_argument(S("4").expand("2x2", PAIR), "4x4", "[0, 0] [2, 2] [1, 1]"), "more than unit dims"),
    ("fold-slice-of-expand", S("3").expand("1x3", PAIR).slice("2", [0, 0], [1, 2]), "not all of [1, 3]"),
    ("fold-slice-of-expand", S("3").expand("1x3", PAIR).slice("1x3", [0, 0], [1, 3]), "and %a0 is tensor<3xf32>"),
    ("swap-slice-of-expand", S("12").expand("4x3", PAIR).slice("2x2", [0, 0], [2, 2]), "takes 2 of dim 0 but not all 3 of dim 1"),
    ("swap-slice-of-expand", S("12").expand("4x3", PAIR).slice("2x3", [0, 0], [2, 3], [2, 1]), "stride 2 in dim 0"),
    ("swap-slice-of-expand", S("").expand("1", []).slice("1", [0], [1]), "rank 0"),
    ("swap-slice-of-collapse", slice_at_multiple("2x3x10", 4, 4), "4 elements from %at, with stride 1, are not known to be a box"),
    ("swap-slice-of-collapse", slice_at_multiple("2x3x10", 3, 5), "5 elements from %at, with stride 1, are not known to be a box"),
    ("swap-slice-of-collapse", slice_at_multiple("2x3x10", 5, 5, 2), "5 elements from %at, with stride 2, are not known to be a box"),
    ("swap-slice-of-collapse", S("3x4").collapse("12", PAIR).slice("3", [2], [3]), "3 elements from 2, with stride 1, are not known to be a box of [3, 4]"),
    ("drop-identity-cast", S("4").cast("?"), "turns tensor<4xf32> into tensor<?xf32>"),
    ("merge-casts", S("4").cast("?").cast("5"), "no cast turns tensor<4xf32> into tensor<5xf32>"),
    ("fold-cast-of-empty", S("4").empty().cast("?"), "has 4 where"),
    ("fold-cast-of-empty", S("").line(TWO).then("tensor.empty(%two, %n) : OUT", "?x?").cast("?x3"), "would stay"),
    ("drop-whole-slice", S("4").slice("3", [0], [3]), "covers [0] [3] [1], not all of [4]"),
    ("drop-whole-slice", S("1x4").slice("4", [0, 0], [1, 4]), "changes the rank"),
    ("drop-identity-transpose", S("2x3").transpose("3x2", [1, 0]), "permutation [1, 0]"),
    ("remove-dead-op", S("4").cast("?"), "%t1 is used"),
]  # fmt: skip


@pytest.mark.parametrize(("step", "sketch", "expected"), RESULTS, ids=[case[0] for case in RESULTS])
def test_result(step, sketch, expected):
    assert outline(sketch.after(step)) == expected


@pytest.mark.parametrize(("step", "sketch", "reason"), REFUSALS, ids=[case[0] for case in REFUSALS])
def test_refusal(step, sketch, reason):
    assert reason in sketch.refusal(step)


def test_an_extract_reads_through_either_reshape():
    for sketch, indices in (
        (extract(S("3x2").collapse("6", PAIR), "[%two]"), "[%c1, %c0]"),
        (extract(S("12").expand("3x4", PAIR), "[%two, %two]"), "[%c10]"),
    ):
        assert f"tensor.extract %a0{indices}" in stepped(sketch.program(), "fold-extract-of-reshape").text()


def test_a_dim_becomes_arithmetic_on_the_source():
    program = stepped(dim(S("1x1x?").pad("1x1x?", [0, 0, 1], "[0, 0, %n]")).program(), "fold-dim %dim")
    assert "%dim = affine.apply affine_map<(d0, d1) -> (d0 + d1 + 1)>(%dim2, %n)" in program.text()


@pytest.mark.parametrize(
    ("sketch", "reason"),
    [
        (dim(S("1x1x?")), "nothing that made %a0 tells its size in dim 2"),
        (dim(S("?"), "%n"), "the index %n is not a constant"),
        (dim(S("?")), "has rank 1, so it has no dim 2"),
    ],
)
def test_a_dim_that_stays(sketch, reason):
    assert reason in refusal(sketch.program(), "fold-dim %dim")


def test_a_dead_op_goes_with_what_only_it_used_unless_it_has_effects():
    sketch = S("4").line("%b = memref.alloc() : memref<4xf32>").line("%dead = arith.negf %zero : f32")
    assert "arith" not in stepped(sketch.program(), "remove-dead-op %dead").text()
    assert "may do more than yield its results" in refusal(sketch.program(), "remove-dead-op %b")


def test_a_reshape_folds_into_a_parallel_insert():
    program = load_text("""
func.func @f(%x: tensor<3xf32>, %y: tensor<4x3xf32>) -> tensor<4x3xf32> {
  %r = scf.forall (%i) in (4) shared_outs(%o = %y) -> tensor<4x3xf32> {
    %e = tensor.expand_shape %x [[0, 1]] output_shape [1, 3] : tensor<3xf32> into tensor<1x3xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %e into %o[%i, 0] [1, 3] [1, 1] {tag} : tensor<1x3xf32> into tensor<4x3xf32>
    }
  }
  return %r : tensor<4x3xf32>
}""").program
    text = stepped(program, "fold-reshape-into-insert").text()
    assert "parallel_insert_slice %x into %o[%i, 0] [1, 3] [1, 1] {tag} : tensor<3xf32> into" in text


def test_every_pad_and_reshape_pattern_is_tested():
    names = {info.name for info in Catalogue().infos() if info.group in ("pad", "reshape", "cleanup")}
    tested_apart = {"fold-extract-of-reshape", "fold-dim", "remove-dead-op"}
    assert names - tested_apart == {case[0] for case in RESULTS}
    assert names - tested_apart <= {case[0] for case in REFUSALS}
