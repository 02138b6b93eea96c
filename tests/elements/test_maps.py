import numpy as np
import pytest

from irscope.elements.chain import element_chain
from irscope.elements.sizes import NoElements
from irscope.loading.load import load_text

PAD = "{\n^bb0(%i: index, %j: index):\n tensor.yield %v : f32\n}"
SPARSE = "memref<?x?xf32, strided<[?, 1], offset: ?>>"


def chain_of(arguments, body, chosen=None):
    program = load_text(f"func.func @f({arguments}, %v: f32, %n: index) {{\n{body}\nreturn\n}}\n").program
    last = program.children(program.functions()[0])[-2]
    return element_chain(program, last, chosen)


def arrived(chain):
    """The last tensor, if the first counts up from 0 and all else is -1."""
    counted = np.arange(np.prod(chain.stages[0].shape, dtype=int)).reshape(chain.stages[0].shape)
    result = np.full(chain.stages[-1].shape, -1)
    for index in np.ndindex(result.shape):
        trail = chain.trail(len(chain.moves), index)
        if trail[0] is not None:
            assert chain.trail(0, trail[0]) == trail
            result[index] = counted[trail[0]]
    return counted, result


def padded(array, *amounts):
    return np.pad(array, amounts, constant_values=-1)


CASES = {
    "pad": ("%x: tensor<2x?xf32>", f"%r = tensor.pad %x low[2, %n] high[0, 3] {PAD} : tensor<2x?xf32> to tensor<4x?xf32>", lambda x: padded(x, (2, 0), (1, 3))),
    "pack": ("%x: tensor<5x2x7xf32>, %d: tensor<2x3x3x3x2xf32>", "%r = linalg.pack %x padding_value(%v : f32) outer_dims_perm = [1, 2, 0] inner_dims_pos = [2, 0] inner_tiles = [3, 2] into %d : tensor<5x2x7xf32> -> tensor<2x3x3x3x2xf32>", lambda x: padded(x, (0, 1), (0, 0), (0, 2)).reshape(3, 2, 2, 3, 3).transpose(2, 3, 0, 4, 1)),
    "unpack": ("%x: tensor<2x3x3x3x2xf32>, %d: tensor<5x2x7xf32>", "%r = linalg.unpack %x outer_dims_perm = [1, 2, 0] inner_dims_pos = [2, 0] inner_tiles = [3, 2] into %d : tensor<2x3x3x3x2xf32> -> tensor<5x2x7xf32>", lambda x: x.transpose(2, 4, 0, 1, 3).reshape(6, 2, 9)[:5, :, :7]),
    "pack that must divide": ("%x: tensor<?xf32>, %d: tensor<?x4xf32>", "%r = linalg.pack %x inner_dims_pos = [0] inner_tiles = [4] into %d : tensor<?xf32> -> tensor<?x4xf32>", lambda x: x.reshape(2, 4)),
    "expand": ("%x: tensor<?x?xf32>, %m: index", "%r = tensor.expand_shape %x [[0, 1], [2, 3]] output_shape [%n, 3, 7, %m] : tensor<?x?xf32> into tensor<?x3x7x?xf32>", lambda x: x.reshape(-1, 3, 7, x.shape[1] // 7)),
    "collapse to rank 0": ("%x: tensor<1x1xf32>", "%r = tensor.collapse_shape %x [] : tensor<1x1xf32> into tensor<f32>", lambda x: x.reshape(())),
    "reshape": ("%x: tensor<3x4xf32>", "%s = arith.constant dense<[2, 6]> : tensor<2xindex>\n%r = tensor.reshape %x(%s) : (tensor<3x4xf32>, tensor<2xindex>) -> tensor<?x?xf32>", lambda x: x.reshape(2, 6)),
    "transpose": ("%x: tensor<2x3x4xf32>, %d: tensor<3x4x2xf32>", "%r = linalg.transpose ins(%x : tensor<2x3x4xf32>) outs(%d : tensor<3x4x2xf32>) permutation = [1, 2, 0]", lambda x: x.transpose(1, 2, 0)),
    "rank-reducing slice": ("%x: tensor<4x3x7xf32>", "%r = tensor.extract_slice %x[1, 2, 0] [2, 1, 3] [2, 1, 3] : tensor<4x3x7xf32> to tensor<2x3xf32>", lambda x: x[1::2, 2, ::3]),
    "insert": ("%x: tensor<2xf32>, %d: tensor<2x4xf32>", "%r = tensor.insert_slice %x into %d[1, 1] [1, 2] [1, 2] : tensor<2xf32> into tensor<2x4xf32>", lambda x: np.array([[-1] * 4, [-1, 0, -1, 1]])),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_elements_land_where_numpy_puts_them(case):
    arguments, body, reference = CASES[case]
    source, result = arrived(chain_of(arguments, body))
    assert result.tolist() == reference(source).tolist()


def test_pad_expand_transpose_arrive_where_the_pack_did(moves):
    lowered = element_chain(*moves("lowered"))
    assert [stage.name for stage in lowered.stages] == ["%x", "%padded", "%split", "%r"]
    assert arrived(lowered)[1].tolist() == arrived(element_chain(*moves("pack")))[1].tolist()
    assert element_chain(moves("lowered")[0], lowered.moves[0].op).stages == lowered.stages


def test_a_large_pack_explains_an_element_and_its_padding(moves):
    chain = element_chain(*moves("large"))
    assert chain.explain(chain.corners()[0], 0)[:3] == [
        "%x[4089, 4092] → %r[511, 255, 1, 12]",
        "dim 0: 4089 = tile 511 × 8 + place 1",
        "dim 1: 4092 = tile 255 × 16 + place 12",
    ]
    headline, _, past, _ = chain.explain(chain.trail(1, (0, 255, 0, 13)), 0)
    assert (headline, past) == (
        "%r[0, 255, 0, 13] is padding, %pad",
        "dim 1: 4093 = tile 255 × 16 + place 13, past the last (4092)",
    )


def test_only_what_the_ir_leaves_open_is_a_free_size(moves):
    chain = element_chain(*moves("dynamic"), {"vscale": 2, "%x dim 1": 17})
    assert chain.free_sizes == {"%x dim 0": 5, "%x dim 1": 17, "vscale": 2}
    assert chain.stages[1].shape == (3, 3, 2, 8)


def test_views_have_the_addresses_that_their_types_state(moves):
    chain = element_chain(*moves("view"))
    assert [chain.address(2, index) for index in np.ndindex(3, 3)] == [
        7 + 2 * i + 6 * j for i, j in np.ndindex(3, 3)
    ]


def test_a_collapse_needs_contiguity_except_across_a_dim_of_one():
    collapse = (
        f"%m: {SPARSE}",
        f"%r = memref.collapse_shape %m [[0, 1]] : {SPARSE} into memref<?xf32, strided<[?], offset: ?>>",
    )
    with pytest.raises(NoElements, match="not contiguous"):
        chain_of(*collapse, {"%m dim 0": 3, "%m dim 1": 2, "%m stride 0": 8})
    column = chain_of(*collapse, {"%m dim 0": 3, "%m dim 1": 1, "%m stride 0": 8, "%m offset": 1})
    assert [column.address(1, (i,)) for i in range(3)] == [1, 9, 17]


@pytest.mark.parametrize(
    ("arguments", "body", "reason"),
    [
        ("%x: f32", "%r = arith.addf %x, %x : f32", "arith.addf has no element map: it is not a pad"),
        ("%x: tensor<2x2xf32>", f"%r = tensor.pad %x low[1, 1] high[0, 0] {PAD} : tensor<2x2xf32> to tensor<3x4xf32>", "%r is 3x4, but the op gives 3x3"),
        ("%x: tensor<0x2xf32>", "%r = tensor.collapse_shape %x [[0, 1]] : tensor<0x2xf32> into tensor<0xf32>", "holds no elements"),
        ("%x: tensor<*xf32>", "%r = tensor.cast %x : tensor<*xf32> to tensor<2xf32>", "not a ranked tensor"),
        ("%x: tensor<2x2xf32>", "%r = linalg.transpose ins(%x : tensor<2x2xf32>) outs(%x : tensor<2x2xf32>) permutation = [0, 5]", "not a permutation"),
        ("%x: tensor<4xf32>", "%r = tensor.extract_slice %x[3] [2] [1] : tensor<4xf32> to tensor<2xf32>", "reach outside 4"),
    ],
)  # fmt: skip
def test_what_cannot_be_drawn_says_why(arguments, body, reason):
    with pytest.raises(NoElements, match=reason):
        chain_of(arguments, body)
