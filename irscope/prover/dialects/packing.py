"""`linalg.pack` and `linalg.unpack`."""

from collections.abc import Sequence
from typing import Any

from irscope.dialects import linalg
from irscope.ir.ops import Op
from irscope.prover.dialects.destinations import contents, delivered, require_apart
from irscope.prover.encoder import Encoder
from irscope.prover.registry import encodes
from irscope.prover.terms import Int, all_of, known
from irscope.prover.values import Element, Index, Symbolic, Tensor, chosen

_READS = ("inner_dims_pos", "outer_dims_perm", "static_inner_tiles")


def _tiling(
    e: Encoder, view: linalg.Pack[Any], plain: Sequence[Int], packed: Sequence[Int], *, is_exact: bool
) -> tuple[dict[int, Int], Sequence[int]]:
    """The tile of each tiled dim, and the plain dim that each outer dim counts."""
    require_apart(e, view.source, view.dest)
    tiles = dict(zip(view.inner_dims_pos, e.mixed(view.inner_tiles), strict=True))
    outer = view.outer_dims_perm or range(len(plain))
    e.require(*(e.math.less(0, tile) for tile in tiles.values()))
    e.require_same_sizes(packed[len(plain) :], tiles.values())
    for dim, count in zip(outer, packed[: len(plain)], strict=True):
        if is_exact or dim not in tiles:
            e.require_equal(plain[dim], e.math.mul(count, tiles.get(dim, 1)))
        else:
            e.require_equal(count, e.math.ceildiv(plain[dim], tiles[dim]))
    return tiles, outer


@encodes("linalg.pack", reads=_READS)
def pack(e: Encoder, op: Op, operands: Sequence[Any]) -> list[Symbolic]:
    view, math = linalg.Pack(op, operands), e.math
    source, padding, sizes = contents(e, view.source), view.padding_value, view.dest.sizes
    tiles, outer = _tiling(e, view, source.sizes, sizes, is_exact=padding is None)

    def at(index: Index) -> Element:
        counts, within = dict(zip(outer, index)), dict(zip(tiles, index[len(outer) :]))
        plain = [
            math.add(math.mul(counts[dim], tiles.get(dim, 1)), within.get(dim, 0))
            for dim in range(len(outer))
        ]
        if padding is None:
            return source.at(plain)
        ragged = (dim for dim, tile in tiles.items() if known(math.divmod(source.sizes[dim], tile)[1]) != 0)
        is_source = all_of(math.less(plain[dim], source.sizes[dim]) for dim in ragged)
        return chosen(is_source, lambda: source.at(plain), lambda: padding)

    return delivered(e, [view.dest], [Tensor(sizes, at)])


@encodes("linalg.unpack", reads=_READS)
def unpack(e: Encoder, op: Op, operands: Sequence[Any]) -> list[Symbolic]:
    view = linalg.Pack(op, operands)
    source = contents(e, view.source)
    tiles, outer = _tiling(e, view, view.dest.sizes, source.sizes, is_exact=False)

    def at(index: Index) -> Element:
        split = [e.math.divmod(place, tiles.get(dim, 1)) for dim, place in enumerate(index)]
        return source.at([split[dim][0] for dim in outer] + [split[dim][1] for dim in tiles])

    return delivered(e, [view.dest], [Tensor(view.dest.sizes, at)])
