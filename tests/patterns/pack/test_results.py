"""What each pattern leaves. `after` also verifies it and compares its values."""

import pytest

from irscope.loading.load import load_text
from tests.patterns.sketch import Sketch as S
from tests.patterns.sketch import outline, stepped

SCALABLE = "%vscale = vector.vscale\n%c2 = arith.constant 2 : index\n%tile = arith.muli %vscale, %c2 : index"

# fmt: off
RESULTS = [
    ("lower-pack", S("7x6").pack("6x2x4", [0], [4], [1, 0], "%v"), "pad 8x6, expand 2x4x6, transpose 6x2x4"),
    ("lower-pack", S("?x6").pack("2x6x4", [0], [4], value="%v"), "pad 8x6, expand 2x4x6, transpose 2x6x4"),
    ("lower-pack", S("7x6").pack("?x6x?", [0], "[%n]", value="%v"), "pad ?x6, expand ?x?x6, transpose ?x6x?"),
    ("lower-pack", S("?x6").pack("?x6x4", [0], [4], value="%v"), "pad ?x6, expand ?x4x6, transpose ?x6x4"),
    ("lower-pack", S("7x6").line(SCALABLE).pack("?x6x?", [0], "[%tile]", value="%v"), "pad ?x6, expand ?x?x6, transpose ?x6x?"),
    ("lower-pack", S("8x6").pack("2x6x4", [0], [4]), "expand 2x4x6, transpose 2x6x4"),
    ("lower-unpack", S("6x2x4").unpack("7x6", [0], [4], [1, 0]), "transpose 2x4x6, collapse 8x6, extract_slice 7x6, copy 7x6"),
    ("lower-unpack", S("?x6x?").unpack("?x6", [0], "[%n]"), "transpose ?x?x6, collapse ?x6, extract_slice ?x6, copy ?x6"),
    ("decompose-pack", S("3x2").pack("1x1x2x4", [1, 0], [2, 4], value="%v"), "pad 4x2, transpose 2x4, insert_slice 1x1x2x4"),
    ("decompose-pack", S("?x1").pack("1x1x?x1", [0, 1], "[%n, 1]"), "insert_slice 1x1x?x1"),
    ("decompose-unpack", S("1x1x2x4").unpack("3x2", [1, 0], [2, 4]), "extract_slice 2x4, transpose 4x2, extract_slice 3x2, insert_slice 3x2"),
    ("pack-to-expand", S("8x3").pack("2x1x4x3", [0, 1], [4, 3]), "expand 2x1x4x3"),
    ("pack-to-expand", S("4x1").pack("1x1x4", [0], [4]), "collapse 4, expand 1x1x4"),
    ("unpack-to-collapse", S("?x2x4").unpack("?x8", [1], [4]), "collapse ?x8"),
    ("unpack-to-collapse", S("1x1x4").unpack("4x1", [0], [4]), "collapse 4, expand 4x1"),
    ("infer-pack-shape", S("?x8x3").pack("?x5x?x4", [1], [4], [2, 0, 1]), "cast 5x8x3, cast 3x5x2x4, pack 3x5x2x4, cast ?x5x?x4"),
    ("infer-unpack-shape", S("3x2x4").unpack("?x8", [1], [4]), "cast 3x8, unpack 3x8, cast ?x8"),
    ("fold-cast-into-pack", S("3x8").cast("?x8").pack("?x2x4", [1], [4]), "pack ?x2x4"),
    ("fold-cast-into-unpack", S("3x2x4").cast("3x2x?").unpack("3x8", [1], "[%n]"), "unpack 3x8"),
    ("fold-unpack-of-pack", S("7").pack("2x4", [0], [4], value="%v").unpack("7", [0], [4]), ""),
    ("fold-unpack-of-pack", S("8").pack("2x4", [0], [4]).unpack("6", [0], [4]), "extract_slice 6"),
    ("fold-pack-of-unpack", S("?x4").unpack("?", [0], [4]).pack("?x4", [0], [4]), ""),
    ("fold-pad-into-pack", S("?x5").pad("?x8", [0, 0], [0, 3]).pack("?x2x4", [1], [4]), "pack ?x2x4"),
    ("fold-pad-into-pack", S("?").pad("?", [0], [3]).pack("?x4", [0], [4]), "pack ?x4"),
    ("fold-slice-into-unpack", S("2x4").unpack("8", [0], [4]).slice("5", [0], [5]), "extract_slice 5, unpack 5"),
    ("fold-pack-of-fill", S("7").fill().pack("2x4", [0], [4], value="%v"), "fill 2x4"),
    ("fold-unpack-of-fill", S("2x4").fill().unpack("7", [0], [4]), "fill 7"),
    ("fold-pack-of-constant", S("7").constant("0.0").pack("2x4", [0], [4], value="%zero"), "constant 2x4"),
    ("fold-unpack-of-constant", S("2x4").constant("3.0").unpack("7", [0], [4]), "constant 7"),
    ("fold-pack-of-empty", S("8").empty().pack("2x4", [0], [4]), ""),
    ("fold-unpack-of-empty", S("2x4").empty().unpack("7", [0], [4]), ""),
    ("fold-transpose-of-pack", S("4x9").pack("2x3x2x3", [0, 1], [2, 3]).transpose("3x2x3x2", [1, 0, 3, 2]), "pack 3x2x3x2"),
    ("fold-transpose-of-pack", S("3x8").pack("3x2x4", [1], [4]).generic("2x3x4", "j, i, k -> i, j, k", "%x0"), "pack 2x3x4"),
    ("fold-pack-of-transpose", S("2x3x8").transpose("8x2x3", [2, 0, 1]).pack("2x2x3x4", [0], [4]), "pack 2x2x3x4"),
    ("fold-transpose-of-unpack", S("2x3x2x4").unpack("2x3x7", [2], [4]).transpose("7x2x3", [2, 0, 1]), "unpack 7x2x3"),
    ("fold-unpack-of-transpose", S("2x3x5x4").transpose("5x2x3x4", [2, 0, 1, 3]).unpack("5x2x12", [2], [4]), "unpack 5x2x12"),
    ("transpose-pack order=1,0,2", S("3x8").pack("3x2x4", [1], [4]), "pack 2x3x4, transpose 3x2x4"),
    ("swap-pack-of-pad", S("3x8").pad("5x16", [1, 4], [1, 4]).pack("4x5x4", [1], [4], [1, 0]), "pack 2x3x4, pad 4x5x4"),
    ("swap-pack-of-pad", S("3x7").pad("4x7", [1, 0], [0, 0]).pack("4x2x4", [1], [4], value="%v"), "pack 3x2x4, pad 4x2x4"),
    ("swap-pad-of-unpack", S("3x2x4").unpack("3x8", [1], [4]).pad("4x15", [1, 4], [0, 3]), "pad 4x4x4, unpack 4x15"),
    ("swap-pack-of-collapse", S("?x4x1x3").collapse("?x3", [[0, 1, 2], [3]]).pack("3x?x2", [0], [2], [1, 0]), "pack 3x?x2x1x2, collapse 3x?x2"),
    ("swap-expand-of-unpack", S("6x2").unpack("12", [0], [2]).expand("3x4", [[0, 1]]), "expand 3x2x2, unpack 3x4"),
    ("swap-pack-of-expand", S("12").expand("3x4", [[0, 1]]).pack("2x3x2", [1], [2], [1, 0]), "pack 6x2, expand 3x2x2, transpose 2x3x2"),
    ("swap-collapse-of-unpack", S("3x2x2").unpack("3x4", [1], [2]).collapse("12", [[0, 1]]), "collapse 6x2, unpack 12"),
]
# fmt: on


@pytest.mark.parametrize(("step", "sketch", "expected"), RESULTS, ids=[row[0] for row in RESULTS])
def test_result(step, sketch, expected):
    assert outline(sketch.after(step)) == expected


def test_an_unneeded_padding_value_is_dropped():
    program = S("?x8").pack("?x2x1x4", [0, 1], [1, 4], value="%v").after("drop-padding-value")
    assert [len(op.operands) for op in program.walk() if op.name == "linalg.pack"] == [2]


def test_an_unpack_skips_the_op_that_filled_its_dest():
    sketch = S("8").fill()
    source = sketch.argument("2x4")
    sketch.then(
        f"linalg.unpack {source} inner_dims_pos = [0] inner_tiles = [4] into {sketch.value} : tensor<2x4xf32> -> OUT",
        "8",
    )
    assert outline(sketch.after("bypass-unpack-dest")) == "unpack 8"


@pytest.mark.parametrize("first", ["infer-pack-shape", "infer-unpack-shape"])
@pytest.mark.parametrize(
    ("fold", "sketch"),
    [
        ("fold-unpack-of-pack", S("3x7").pack("?x2x4", [1], [4], value="%v").unpack("3x7", [1], [4])),
        ("fold-pack-of-unpack", S("3x2x4").unpack("?x8", [1], [4]).pack("3x2x4", [1], [4])),
    ],
)
def test_a_pair_still_folds_after_a_shape_is_inferred(first, fold, sketch):
    assert outline(stepped(sketch.program(), first, fold)) == ""


@pytest.mark.parametrize(
    ("file", "step", "expected"),
    [
        ("unpack_pack_shorter", "fold-unpack-of-pack", "extract_slice ?"),
        ("pad_unpack_dynamic", "swap-pad-of-unpack", "pad ?x2x4, unpack ?x8"),
        ("lower_unpack_unit", "lower-unpack", "transpose 1x4x1, collapse 4x1, copy 4x1"),
        ("decompose_pack_dynamic", "decompose-pack", "insert_slice ?x1x2"),
    ],
)
def test_inputs_that_upstream_gets_wrong(cases, file, step, expected):
    program = load_text((cases / "upstream-faults" / f"{file}.mlir").read_text()).program
    assert outline(stepped(program, step)) == expected
