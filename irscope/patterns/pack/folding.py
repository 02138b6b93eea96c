"""Merges a pack or an unpack with its inverse, with a pad or with a slice."""

from typing import TypeVar

from irscope.patterns.api import (
    Cast,
    ExtractSlice,
    Pack,
    Pad,
    Rewrite,
    Sizes,
    Unpack,
    Val,
    maybe_producer,
    pattern,
    producer,
    refuse,
    require,
)
from irscope.patterns.pack.building import trim_high
from irscope.patterns.pack.layout import (
    Layout,
    partial_dims,
    require_padding_value,
    require_whole_tiles,
    tile_counts,
)
from irscope.patterns.pad.folding import require_foldable

Inverse = TypeVar("Inverse", Pack, Unpack)


@pattern("fold-unpack-of-pack", upstream="UnPackOp::canonicalize")
def fold_unpack_of_pack(unpack: Unpack) -> Rewrite:
    """unpack(pack(x)) -> x, or a slice of x if the unpack's dest may be shorter."""
    pack = _inverse_of(unpack, Pack)
    kept = pack.source.sizes
    for dim in partial_dims(unpack):
        had, wanted = kept[dim], unpack.dest.sizes[dim]
        require(
            dim not in partial_dims(pack) or had.at_least(wanted),
            f"{unpack} may keep padding: dim {dim} has size {had} before the pack and {wanted} after",
        )
        kept = kept.replaced(dim, wanted)
    for dim in set(partial_dims(pack)) - set(partial_dims(unpack)):
        refuse(f"{unpack} keeps the padding that {pack} may add to dim {dim}, of size {kept[dim]}")
    return lambda b: trim_high(b, pack.source, kept)


@pattern("fold-pack-of-unpack", upstream="PackOp::canonicalize")
def fold_pack_of_unpack(pack: Pack) -> Rewrite:
    """pack(unpack(x)) -> x, when the pack writes no padding."""
    unpack = _inverse_of(pack, Unpack)
    require_whole_tiles(pack, partial_dims(unpack))
    return lambda b: unpack.source


@pattern("fold-pad-into-pack", upstream="FoldPadWithPackOp")
def fold_pad_into_pack(pack: Pack) -> Rewrite:
    """pack(pad(x)) -> pack(x, padding), when the pad only fills up the last tiles."""
    pad, layout = producer(pack.source, Pad), Layout.of(pack)
    require_foldable(pad)
    require(pad.low.all_equal(0), f"{pad} pads low by {pad.low}, and a pack pads only high")
    require_padding_value(pack, pad.value)
    for dim in pad.padded_dims:
        require(dim in layout.tiled, f"{pad} pads dim {dim}, which {pack} does not tile")
        tile, high = layout.tile(dim), pad.high[dim]
        within_tile = dim not in partial_dims(pack) and tile.at_least(high + 1)
        require(
            within_tile or _fills(pack, dim, pad.source.sizes),
            f"padding dim {dim} by {high} may add a tile of {tile}",
        )
    return lambda b: layout.pack(b, pad.source, pad.value, pack.dest)


@pattern("fold-slice-into-unpack", upstream="FoldUnpackWithExtractSliceOp, UnPackOp::canonicalize")
def fold_slice_into_unpack(cut: ExtractSlice) -> Rewrite:
    """slice(unpack(x)) -> unpack(x) into a smaller dest, when the slice only trims the last tiles."""
    unpack = producer(cut.source, Unpack)
    require(not cut.dropped, f"{cut} drops the dims {list(cut.dropped)}")
    require(cut.offsets.all_equal(0), f"{cut} starts at {cut.offsets}, not at 0")
    require(cut.strides.all_equal(1), f"{cut} has the strides {cut.strides}, not 1")
    layout = Layout.of(unpack)
    for dim, size in enumerate(cut.sizes):
        if not _fills(unpack, dim, cut.sizes):
            require(dim in layout.tiled, f"{cut} cuts dim {dim}, which {unpack} does not tile")
            refuse(f"cutting dim {dim} to {size} may drop a tile of {layout.tile(dim)}")
    return lambda b: layout.unpack(b, unpack.source, b.extract_slice(unpack.dest, cut.offsets, cut.sizes))


def _fills(op: Pack | Unpack, dim: int, sizes: Sizes) -> bool:
    """Whether a plain tensor of these sizes needs as many tiles in this dim as the op has."""
    tile = Layout.of(op).tile(dim)
    return sizes[dim].ceildiv(tile) in (tile_counts(op)[dim], op.plain.sizes[dim].ceildiv(tile))


def _inverse_of(op: Pack | Unpack, kind: type[Inverse]) -> Inverse:
    inverse = producer(_before_casts(op.source), kind)
    require(
        Layout.of(op) == Layout.of(inverse),
        f"{op} tiles {Layout.of(op)}, and {inverse} tiles {Layout.of(inverse)}",
    )
    return inverse


def _before_casts(value: Val) -> Val:
    """Inferring a shape puts casts between a pair, which must still fold."""
    seen = set()
    while value not in seen and (cast := maybe_producer(value, Cast)):
        seen.add(value)
        value = cast.source
    return value
