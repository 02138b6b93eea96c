"""`after` also verifies each result and compares its values."""

import pytest

from irscope.loading.load import load_text
from tests.patterns.sketch import Sketch as S
from tests.patterns.sketch import outline, refusal, stepped

INDEXED = """%i = linalg.index 0 : index
%whole = arith.index_cast %i : index to i32
%at = arith.sitofp %whole : i32 to f32
%y = arith.addf %x0, %at : f32"""
BOTH = "%y = arith.subf %x0, %x1 : f32"
SUM = "%y = arith.addf %out, %x0 : f32"
HORNER = "%twice = arith.addf %out, %out : f32\n%y = arith.addf %twice, %x0 : f32"
SCALED_SUM = "%term = arith.mulf %x0, %v : f32\n%y = arith.addf %out, %term : f32"
PRINTING = "vector.print %x0 : f32\n%y = arith.negf %x0 : f32"
WINDOW = "%term = arith.mulf %x0, %x1 : f32\n%y = arith.addf %out, %term : f32"


def convolution():
    return S("1x3x4x4").named("conv_2d_nchw_fchw", "1x5x3x3", "5x3x2x2")


def sliding(sketch):
    return sketch.generic("6", "i + j | j -> i", WINDOW, ["3"])


# fmt: off
RESULTS = [
    ("swap-generic-of-collapse", S("?x3x4").collapse("?x4", [[0, 1], [2]]).generic("4x?", "i, j | j -> j, i", BOTH, ["4"]), "expand 4x?x3, generic 4x?x3, collapse 4x?"),
    ("swap-generic-of-collapse", S("2x3").collapse("6", [[0, 1]]).generic("6", "i -> i", INDEXED), "expand 2x3, generic 2x3, collapse 6"),
    ("swap-generic-of-collapse", S("5x2x3").collapse("5x6", [[0], [1, 2]]).named("matmul", "5x4", "6x4"), "expand 2x3x4, generic 5x4"),
    ("swap-expand-of-generic", S("6x4").transpose("4x6", [1, 0]).expand("4x2x3", [[0], [1, 2]]), "expand 2x3x4, expand 4x2x3, generic 4x2x3"),
    ("swap-expand-of-generic", S("6").generic("6", "i -> i").keep().expand("2x3", [[0, 1]]), "expand 2x3, expand 2x3, generic 2x3, collapse 6"),
    ("swap-generic-of-expand", S("?").expand("?x3", [[0, 1]]).generic("?x3", "i, j -> i, j", INDEXED), "collapse ?, generic ?, expand ?x3"),
    ("swap-generic-of-expand", S("6").expand("2x3", [[0, 1]]).generic("", "i, j -> ", HORNER), "generic "),
    ("swap-collapse-of-generic", S("2x3").named("copy", "2x3").collapse("6", [[0, 1]]), "collapse 6, collapse 6, generic 6"),
    ("swap-collapse-of-generic", S("2x3x5x4").generic("2x3x4x5", "i, j, l, k -> i, j, k, l").collapse("6x20", [[0, 1], [2, 3]]), "collapse 6x5x4, collapse 6x4x5, generic 6x4x5, expand 2x3x4x5, collapse 6x20"),
    ("collapse-loops loops=1,2", S("2x3x4").generic("2x3x4", "i, j, k -> i, j, k"), "collapse 2x12, collapse 2x12, generic 2x12, expand 2x3x4"),
    ("swap-pack-of-generic", S("8x3").generic("8x3", "i, j | j -> i, j", BOTH, ["3"]).pack("3x2x4", [0], [4], [1, 0]), "pack 3x2x4, pack 3x2x4, generic 3x2x4"),
    ("swap-pack-of-generic", S("?").generic("?", "i -> i", INDEXED).pack("?x4", [0], [4]), "pack ?x4, pack ?x4, generic ?x4"),
    ("swap-generic-of-unpack", S("2x4").unpack("7", [0], [4]).generic("7", "i | i -> i", BOTH, ["7"]), "pack 2x4, pack 2x4, generic 2x4, unpack 7"),
    ("swap-generic-of-unpack", S("2x4").unpack("8", [0], [4]).generic("", "i -> ", HORNER), "generic "),
    ("pack-operands tiles=2,4,3", S("5x7").named("matmul", "5x6", "7x6"), "pack 3x3x2x3, pack 3x2x4x3, pack 3x2x2x4, generic 3x2x2x4, unpack 5x6"),
    ("pack-operands tiles=2,0,2", S("?x?").named("matmul", "?x3", "?x3"), "pack ?x?x2x2, pack ?x3x2, pack ?x3x2, generic ?x3x2, unpack ?x3"),
    ("pack-operands tiles=0,4,0,0,2,0,0", convolution(), "pack 1x2x4x4x2, pack 2x2x2x2x4x2, pack 1x2x3x3x4, generic 1x2x3x3x4, unpack 1x5x3x3"),
    ("pad-operands multiples=2,4,3", S("5x7").named("matmul", "5x6", "7x6"), "pad 6x9, pad 9x8, pad 6x8, matmul 6x8, extract_slice 5x6"),
    ("pad-operands multiples=4,0,0", S("?x2").named("matmul", "?x3", "2x3"), "pad ?x2, pad ?x3, matmul ?x3, extract_slice ?x3"),
    ("pad-operands multiples=0,0,4,0,4,0,0", convolution(), "pad 1x4x5x4, pad 5x4x2x2, pad 1x5x4x3, conv_2d_nchw_fchw 1x5x4x3, extract_slice 1x5x3x3"),
    ("fuse-pad-into-generic", S("?").generic("?", "i -> i", INDEXED).pad("?", [1], [2]), "fill ?, extract_slice ?, generic ?, insert_slice ?"),
    ("swap-generic-of-slice", S("8").slice("5", [2], [5]).generic("5", "i -> i", INDEXED), "pad 8, generic 8, extract_slice 5"),
]

REFUSALS = [
    ("swap-generic-of-collapse", S("6").generic("6", "i -> i"), "no input of %t1 comes from tensor.collapse_shape"),
    ("swap-generic-of-collapse", S("1").collapse("", []).generic("6", " -> i"), "has no group of two or more dims"),
    ("swap-generic-of-collapse", sliding(S("2x4").collapse("8", [[0, 1]])), "dim 0 of %t1 is indexed by d0 + d1, not by a loop of its own"),
    ("swap-expand-of-generic", sliding(S("8")).expand("2x3", [[0, 1]]), "loop d0 indexes %a0 through d0 + d1"),
    ("swap-expand-of-generic", S("6").fill().expand("2x3", [[0, 1]]), "is a fill, which folds instead"),
    ("swap-expand-of-generic", S("6").generic("6", "i -> i", PRINTING).expand("2x3", [[0, 1]]), "may have side effects"),
    ("swap-expand-of-generic", S("6").generic("6", "i -> i").line("%early = arith.negf %t1 : tensor<6xf32>").expand("2x3", [[0, 1]]), "%early also uses %t1, and does not come after %t3"),
    ("swap-generic-of-expand", S("6").expand("2x3", [[0, 1]]).generic("2", "i, j -> i", SUM), "d0, d1 are not all parallel or all reductions"),
    ("swap-generic-of-expand", S("6").expand("3x2", [[0, 1]]).generic("", "j, i -> ", HORNER), "merging the loops d1, d0 would reorder the reduction"),
    ("swap-collapse-of-generic", S("3x2").transpose("2x3", [1, 0]).collapse("6", [[0, 1]]), "do not index %a0 side by side and in that order"),
    ("collapse-loops loops=0,2", S("2x3").named("copy", "2x3"), "[0, 2] does not name two or more of the 2 loops"),
    ("swap-pack-of-generic", S("7").generic("7", "i -> i").pack("2x4", [0], [4], value="%v"), "7 is not a multiple of 4"),
    ("swap-pack-of-generic", S("7").generic("7", "i -> i").pack("7", [], []), "tiles no dim"),
    ("swap-generic-of-unpack", S("2x4").unpack("7", [0], [4]).generic("", "i -> ", SUM), "7 is not a multiple of 4"),
    ("swap-generic-of-unpack", S("2x4", "i32").unpack("7", [0], [4]).generic("7", "i -> i", "%y = arith.divsi %v, %x0 : i32"), "arith.divsi in the body of %t2 is not safe to run on padding"),
    ("pack-operands tiles=2,2", S("4x4").named("matmul", "4x4", "4x4"), "has 3 loops, and tiles has 2 numbers"),
    ("pack-operands tiles=0,0,0", S("4x4").named("matmul", "4x4", "4x4"), "tiles must be 0 or more, and not all 0"),
    ("pack-operands tiles=2,-1,0", S("4x4").named("matmul", "4x4", "4x4"), "tiles must be 0 or more"),
    ("pack-operands tiles=0,0,3,0,0,0,0", convolution(), "loop d2 indexes %a0 through d2 + d5"),
    ("pack-operands tiles=4", S("7").generic("", "i -> ", HORNER), "does not reduce by a single sum, product, minimum, maximum or bitwise op"),
    ("pack-operands tiles=2,0", S("4x4").generic("", "i, j -> ", HORNER), "does not reduce by a single sum"),
    ("pad-operands multiples=4", S("7").generic("", "i -> ", SCALED_SUM), "no padding of the inputs is neutral"),
    ("pad-operands multiples=4", S("7", "f8E4M3FN").generic("", "i -> ", "%y = arith.maximumf %out, %x0 : f8E4M3FN"), "no infinity of f8E4M3FN is known"),
    ("pad-operands multiples=4", S("7", "index").generic("", "i -> ", "%y = arith.maxsi %out, %x0 : index"), "the width of index is not known"),
    ("pad-operands multiples=4", S("8").named("copy", "8"), "have the sizes [8], which need no padding"),
    ("pad-operands multiples=0,2", sliding(S("8")), "loop d1 indexes %a0 through d0 + d1"),
    ("pad-operands multiples=4", S("3").generic("6", "i floordiv 2 -> i"), "d0 floordiv 2, which does not grow in step with its loops"),
    ("fuse-pad-into-generic", S("2x3").generic("2", "i, j -> i", SUM).pad("3", [0], [1]), "is a reduction, so it needs its own init"),
    ("fuse-pad-into-generic", S("2").generic("2", "i -> i", SUM).pad("3", [0], [1]), "reads its init %a1"),
    ("fuse-pad-into-generic", S("2").generic("2", "i -> i").pad("3", [0], [1], value=None), "computes its padding value"),
    ("swap-generic-of-slice", S("2x4").slice("3", [0, 0], [1, 3]).generic("3", "i -> i"), "drops the dims [0]"),
    ("swap-generic-of-slice", S("8").slice("3", [0], [3], [2]).generic("3", "i -> i"), "has the strides [2], not 1"),
    ("swap-generic-of-slice", S("8").slice("3", [0], [3]).generic("", "i -> ", SUM), "cuts dim 0, which %t2 reduces"),
]
# fmt: on


@pytest.mark.parametrize(("step", "sketch", "expected"), RESULTS, ids=[row[0] for row in RESULTS])
def test_result(step, sketch, expected):
    assert outline(sketch.after(step)) == expected


@pytest.mark.parametrize(("step", "sketch", "reason"), REFUSALS, ids=[row[0] for row in REFUSALS])
def test_refusal(step, sketch, reason):
    assert reason in sketch.refusal(step)


@pytest.mark.parametrize("step", ["pad-operands multiples=4", "pack-operands tiles=4"])
@pytest.mark.parametrize(
    ("combiner", "element", "neutral"),
    [
        ("addf", "f32", "-0.000000e+00"),
        ("mulf", "f32", "1.000000e+00"),
        ("maximumf", "f32", "0xFF800000"),
        ("minimumf", "f16", "0x7C00"),
        ("maxnumf", "f32", "0x7FC00000"),
        ("maxsi", "i8", "-128"),
        ("minsi", "i8", "127"),
        ("minui", "i8", "-1"),
        ("andi", "i32", "-1"),
    ],
)
def test_a_padded_reduction_gets_its_neutral_value(step, combiner, element, neutral):
    program = S("7", element).generic("", "i -> ", f"%y = arith.{combiner} %out, %x0 : {element}").after(step)
    used = [
        op.attribute("value")
        for op in program.walk()
        if op.name == "arith.constant" and program.use_count(op.result.id)
    ]
    assert used == [f"{neutral} : {element}"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("linalg.copy ins(%m : memref<7xf32>) outs(%m : memref<7xf32>)", "this linalg.copy works on memrefs"),
        (
            "%r = linalg.copy ins(%c : tensor<7xcomplex<f32>>) outs(%c : tensor<7xcomplex<f32>>) -> tensor<7xcomplex<f32>>",
            "arith.constant cannot spell a complex<f32> to pad with",
        ),
    ],
)
def test_operands_that_cannot_be_padded(text, reason):
    program = load_text(
        f"func.func @f(%m: memref<7xf32>, %c: tensor<7xcomplex<f32>>) {{\n{text}\nreturn\n}}"
    ).program
    assert refusal(program, "pad-operands multiples=4") == reason


@pytest.mark.parametrize("wide", ["1x24", "4x6", "2x3x4", "2x1x12"])
@pytest.mark.parametrize("first", [0, 1])
def test_splitting_and_merging_loops_in_turn_does_not_grow_the_body(wide, first):
    loops = ", ".join("ijk"[: wide.count("x") + 1])
    groups = [list(range(wide.count("x") + 1))]
    sketch = (
        S(wide).generic(wide, f"{loops} -> {loops}", INDEXED)
        if first
        else S("24").generic("24", "i -> i", INDEXED)
    )
    steps = [
        ("swap-expand-of-generic", "swap-collapse-of-generic")[turn % 2] for turn in range(first, first + 6)
    ]
    for step in steps:
        sketch.collapse("24", groups) if "collapse" in step else sketch.expand(wide, groups)
    program, lengths = sketch.program(), []
    for step in steps:
        program = stepped(program, step)
        lengths += [len(program.children(op)) for op in program.walk() if op.name == "linalg.generic"]
    assert lengths[4:] == lengths[2:4]
