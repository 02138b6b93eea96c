"""Moves a pad to the packed side of a pack or an unpack."""

from irscope.patterns.api import Builder, Pack, Pad, Rewrite, Sizes, Unpack, Val, pattern, present, producer
from irscope.patterns.pack.layout import (
    Layout,
    not_a_multiple,
    partial_dims,
    require_padding_value,
    require_whole_tiles,
)


@pattern("swap-pack-of-pad", upstream="BubbleUpPackThroughPadOp")
def swap_pack_of_pad(pack: Pack) -> Rewrite:
    """pack(pad(x)) -> pad(pack(x)), when the low padding is whole tiles."""
    pad, layout = producer(pack.source, Pad), Layout.of(pack)
    require_padding_value(pack, pad.value)
    low, sizes = _low_in_tiles(pad, layout), pad.source.sizes
    high = layout.packed_sizes(sizes + pad.high) - layout.packed_sizes(sizes)
    # A tile that the pad completed is left for the new pack to complete.
    unfinished = partial_dims(pack) or any(pad.high[dim] % layout.tile(dim) != 0 for dim in layout.tiled)

    def rewrite(b: Builder) -> Val:
        return b.pad_like(pad, layout.pack(b, pad.source, pad.value if unfinished else None), low, high)

    return rewrite


@pattern("swap-pad-of-unpack", upstream="PushDownUnPackThroughPadOp")
def swap_pad_of_unpack(pad: Pad) -> Rewrite:
    """pad(unpack(x)) -> unpack(pad(x)), when the padding starts on the edges of tiles."""
    unpack = producer(pad.source, Unpack)
    layout, value = Layout.of(unpack), pad.value
    require_whole_tiles(unpack, [dim for dim, amount in enumerate(pad.high) if amount != 0])
    low = _low_in_tiles(pad, layout)
    high = [*layout.packed_sizes(pad.high)[: layout.rank], *[0] * len(layout.tiled)]

    def rewrite(b: Builder) -> Val:
        padded = b.pad(unpack.source, low, high, value, nofold=pad.nofold)
        return layout.unpack(b, padded, b.empty(pad.result.sizes, pad.result))

    return rewrite


def _low_in_tiles(pad: Pad, layout: Layout) -> Sizes:
    counts = [
        present(
            pad.low[dim].exact_quotient(layout.tile(dim)),
            f"padding dim {dim} low shifts the tiles: {not_a_multiple(pad.low[dim], layout.tile(dim))}",
        )
        for dim in layout.outer
    ]
    return Sizes([*counts, *[0] * len(layout.tiled)])
