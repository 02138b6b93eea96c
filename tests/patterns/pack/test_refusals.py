import pytest

from irscope.loading.load import load_text
from tests.patterns.sketch import Sketch as S
from tests.patterns.sketch import refusal

PARTIAL = "has a partial tile in dim 0: 7 is not a multiple of 4"
RANK_0 = "a tensor of rank 0 has no dim to lay out"

# fmt: off
REFUSALS = [
    ("lower-pack", S("").pack("", [], []), RANK_0),
    ("lower-pack", S("7").line("%c0 = arith.constant 0 : index").pack("1x?", [0], "[%c0]", value="%v"), "has the tiles [0]"),
    ("lower-unpack", S("").unpack("", [], []), RANK_0),
    ("decompose-pack", S("8").pack("2x4", [0], [4]), "dim 0 has 2 tiles, not 1"),
    ("decompose-unpack", S("?x4").unpack("?", [0], [4]), "dim 0 has dim(%a0, 0) tiles, not 1"),
    ("pack-to-expand", S("7").pack("2x4", [0], [4], value="%v"), PARTIAL),
    ("pack-to-expand", S("8x3").pack("2x3x4", [0], [4]), "it swaps the packed dims 1 and 2, of sizes 3 and 4"),
    ("unpack-to-collapse", S("2x4").unpack("7", [0], [4]), PARTIAL),
    ("unpack-to-collapse", S("2x4").unpack("?", [0], [4]), "dim(%a1, 0) is not known to be a multiple of 4"),
    ("unpack-to-collapse", S("2x3x4").unpack("8x3", [0], [4]), "it swaps the packed dims 1 and 2"),
    ("infer-pack-shape", S("?").pack("2x4", [0], [4], value="%v"), "neither tensor<?xf32> nor tensor<2x4xf32> fixes a size"),
    ("infer-unpack-shape", S("2x4").unpack("?", [0], [4]), "neither tensor<2x4xf32> nor tensor<?xf32> fixes a size"),
    ("fold-cast-into-pack", S("?").cast("8").pack("2x4", [0], [4]), "comes from a cast that only hides sizes"),
    ("fold-cast-into-pack", S("12").cast("?").pack("2x4", [0], [4]), "is undefined: [12] in tiles of [4] is not [2, 4]"),
    ("fold-cast-into-pack", S("7").cast("?").pack("2x4", [0], [4]), "is undefined without a padding value: 7 is not a multiple of 4"),
    ("fold-cast-into-unpack", S("2x4").unpack("8", [0], [4]), "neither %a0 nor %a1 comes from a cast"),
    ("drop-padding-value", S("8").pack("2x4", [0], [4]), "has no padding value"),
    ("drop-padding-value", S("7").pack("2x4", [0], [4], value="%v"), PARTIAL),
    ("bypass-unpack-dest", S("2x4").unpack("8", [0], [4]), "%a1 is an argument"),
    ("fold-unpack-of-pack", S("2x4").unpack("8", [0], [4]), "%a0 is an argument"),
    ("fold-unpack-of-pack", S("4x4").pack("2x4x2", [0], [2]).unpack("2x8", [1], [2]), "tiles dims [1] by [2], and %t1 tiles dims [0] by [2]"),
    ("fold-unpack-of-pack", S("6").pack("2x4", [0], [4], value="%v").unpack("7", [0], [4]), "dim 0 has size 6 before the pack and 7 after"),
    ("fold-unpack-of-pack", S("6").pack("2x4", [0], [4], value="%v").unpack("8", [0], [4]), "keeps the padding that %t1 may add to dim 0"),
    ("fold-pack-of-unpack", S("2x4").unpack("7", [0], [4]).pack("2x4", [0], [4], value="%v"), PARTIAL),
    ("fold-pack-of-unpack", S("2x4").unpack("8", [0], [4]).pack("4x2", [0], [2]), "tiles dims [0] by [2], and %t1 tiles dims [0] by [4]"),
    ("fold-pad-into-pack", S("7").pad("8", [0], [1], nofold="nofold").pack("2x4", [0], [4]), "is marked nofold"),
    ("fold-pad-into-pack", S("7").pad("8", [1], [0]).pack("2x4", [0], [4]), "pads low by [1]"),
    ("fold-pad-into-pack", S("7").pad("8", [0], [1], value=None).pack("2x4", [0], [4]), "computes its padding value"),
    ("fold-pad-into-pack", S("6").pad("7", [0], [1]).pack("2x4", [0], [4], value="%w"), "pads with %w, not with %v"),
    ("fold-pad-into-pack", S("4").pad("8", [0], [4]).pack("2x4", [0], [4]), "padding dim 0 by 4 may add a tile of 4"),
    ("fold-slice-into-unpack", S("1x2x4").unpack("1x8", [1], [4]).slice("7", [0, 0], [1, 7]), "drops the dims [0]"),
    ("fold-slice-into-unpack", S("2x4").unpack("8", [0], [4]).slice("7", [1], [7]), "starts at [1], not at 0"),
    ("fold-slice-into-unpack", S("1x8").unpack("8", [0], [8]).slice("4", [0], [4], [2]), "has the strides [2], not 1"),
    ("fold-slice-into-unpack", S("2x4").unpack("8", [0], [4]).slice("4", [0], [4]), "cutting dim 0 to 4 may drop a tile of 4"),
    ("fold-pack-of-fill", S("7").fill().pack("2x4", [0], [4], value="%w"), "pads with %w, not with %v"),
    ("fold-unpack-of-fill", S("2x4").empty().unpack("8", [0], [4]), "comes from tensor.empty"),
    ("fold-pack-of-constant", S("2").constant("[1.0, 2.0]").pack("1x2", [0], [2]), "is not a splat"),
    ("fold-unpack-of-constant", S("2x4").constant("1.0").unpack("?", [0], [4]), "cannot have the dynamic type tensor<?xf32>"),
    ("fold-pack-of-empty", S("7").empty().pack("2x4", [0], [4], value="%v"), PARTIAL),
    ("fold-unpack-of-empty", S("2x4").fill().unpack("8", [0], [4]), "comes from linalg.fill"),
    ("fold-transpose-of-pack", S("8").pack("2x4", [0], [4]).transpose("4x2", [1, 0]), "mixes the 1 outer dims with the tile dims"),
    ("fold-transpose-of-unpack", S("2x4").unpack("8", [0], [4]).generic("8x2", "i -> i, j", "%x0"), "not both permutations"),
    ("fold-pack-of-transpose", S("8").generic("8", "i -> i").pack("2x4", [0], [4]), "does not just yield its one input"),
    ("fold-unpack-of-transpose", S("4x2").transpose("2x4", [1, 0]).unpack("8", [0], [4]), "mixes the 1 outer dims"),
    ("transpose-pack order=0,0", S("8").pack("2x4", [0], [4]), "[0, 0] is no order of 2 dims"),
    ("swap-pack-of-pad", S("7").pad("8", [1], [0]).pack("2x4", [0], [4]), "shifts the tiles: 1 is not a multiple of 4"),
    ("swap-pack-of-pad", S("3").pad("7", [4], [0]).pack("2x4", [0], [4], value="%w"), "pads with %w, not with %v"),
    ("swap-pack-of-pad", S("4").pad("8", [4], [0], value=None).pack("2x4", [0], [4]), "computes its padding value"),
    ("swap-pad-of-unpack", S("2x4").unpack("7", [0], [4]).pad("11", [0], [4]), PARTIAL),
    ("swap-pad-of-unpack", S("2x4").unpack("8", [0], [4]).pad("10", [2], [0]), "shifts the tiles: 2 is not a multiple of 4"),
    ("swap-pack-of-collapse", S("4x3").collapse("12", [[0, 1]]).pack("6x2", [0], [2]), "would span two rows of [4, 3]: 3 is not a multiple of 2"),
    ("swap-pack-of-collapse", S("1").collapse("", []).pack("", [], []), RANK_0),
    ("swap-expand-of-unpack", S("6x2").unpack("12", [0], [2]).expand("4x3", [[0, 1]]), "would span two rows of [4, 3]"),
    ("swap-pack-of-expand", S("16").expand("4x4", [[0, 1]]).pack("2x2x2x2", [1, 0], [2, 2]), "tiles two dims of the group [0, 1]"),
    ("swap-pack-of-expand", S("16").expand("4x4", [[0, 1]]).pack("2x4x2", [0], [2]), "tiles dim 0, which is not the innermost of the group [0, 1]"),
    ("swap-pack-of-expand", S("6").expand("2x3", [[0, 1]]).pack("2x2x2", [1], [2], value="%v"), "3 is not a multiple of 2"),
    ("swap-collapse-of-unpack", S("2x2x2").unpack("2x3", [1], [2]).collapse("6", [[0, 1]]), "3 is not a multiple of 2"),
    ("swap-collapse-of-unpack", S("1x1").unpack("1", [0], [1]).collapse("", []), RANK_0),
]
# fmt: on


@pytest.mark.parametrize(("step", "sketch", "reason"), REFUSALS, ids=[row[0] for row in REFUSALS])
def test_refusal(step, sketch, reason):
    assert reason in sketch.refusal(step)


@pytest.mark.parametrize(
    ("file", "step", "reason"),
    [
        (
            "pack_splat_runtime_pad",
            "fold-pack-of-constant",
            "%t3 pads with %v, not with the constant 5.000000e+00",
        ),
        (
            "fake_transpose",
            "fold-transpose-of-pack",
            "%t4 is no transpose: its body does not just yield its one input",
        ),
        ("pad_pack_untiled", "fold-pad-into-pack", "%t1 pads dim 0, which %t3 does not tile"),
        ("slice_unpack_untiled", "fold-slice-into-unpack", "%t3 cuts dim 0, which %t2 does not tile"),
    ],
)
def test_inputs_that_upstream_wrongly_rewrites(cases, file, step, reason):
    program = load_text((cases / "upstream-faults" / f"{file}.mlir").read_text()).program
    assert refusal(program, step) == reason
