"""Moves a pad or a reshape to the packed side of a pack or an unpack."""

from irscope.patterns.api import (
    Builder,
    Collapse,
    Expand,
    Pack,
    Pad,
    Rewrite,
    Sizes,
    Unpack,
    Val,
    pattern,
    present,
    producer,
    product,
    require,
)
from irscope.patterns.pack.building import transposed
from irscope.patterns.pack.layout import (
    Layout,
    not_a_multiple,
    packed_sizes,
    partial_dims,
    require_padding_value,
    require_whole_tiles,
)
from irscope.rewrite.reassociation import consecutive_groups
from irscope.shapes.static_types import Groups, inverse_permutation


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


@pattern("swap-pack-of-collapse", upstream="BubbleUpPackOpThroughReshapeOp")
def swap_pack_of_collapse(pack: Pack) -> Rewrite:
    """pack(collapse(x)) -> collapse(pack(x)), tiling the innermost non-unit dim of each group."""
    collapse = producer(pack.source, Collapse)
    layout, groups = _split(pack, collapse.groups, collapse.source.sizes)
    return lambda b: b.collapse(layout.pack(b, collapse.source, pack.padding_value), groups)


@pattern("swap-expand-of-unpack", upstream="PushDownUnPackOpThroughReshapeOp")
def swap_expand_of_unpack(expand: Expand) -> Rewrite:
    """expand(unpack(x)) -> unpack(expand(x)), tiling the innermost non-unit dim of each group."""
    unpack, sizes = producer(expand.source, Unpack), expand.result.sizes
    layout, groups = _split(unpack, expand.groups, sizes)

    def rewrite(b: Builder) -> Val:
        expanded = b.expand(unpack.source, groups, layout.packed_sizes(sizes))
        return layout.unpack(b, expanded, b.empty(sizes, expand.result))

    return rewrite


@pattern("swap-pack-of-expand", upstream="BubbleUpPackOpThroughReshapeOp")
def swap_pack_of_expand(pack: Pack) -> Rewrite:
    """pack(expand(x)) -> expand(pack(x)), then a transpose if the pack permutes its outer dims."""
    expand = producer(pack.source, Expand)
    layout, groups, order = _merged(pack, expand.groups)

    def rewrite(b: Builder) -> Val:
        packed = layout.pack(b, expand.source, pack.padding_value)
        return transposed(
            b, b.expand(packed, groups, packed_sizes(pack).pick(order)), inverse_permutation(order)
        )

    return rewrite


@pattern("swap-collapse-of-unpack")
def swap_collapse_of_unpack(collapse: Collapse) -> Rewrite:
    """collapse(unpack(x)) -> unpack(collapse(x)), after a transpose if the unpack permutes its outer dims."""
    unpack = producer(collapse.source, Unpack)
    layout, groups, order = _merged(unpack, collapse.groups)

    def rewrite(b: Builder) -> Val:
        collapsed = b.collapse(transposed(b, unpack.source, order), groups)
        return layout.unpack(b, collapsed, b.empty(collapse.result.sizes, collapse.result))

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


def _split(op: Pack | Unpack, groups: Groups, sizes: Sizes) -> tuple[Layout, Groups]:
    """The op's layout for a plain tensor whose dims are split into `sizes`, and the packed dims' groups."""
    require(groups, "a tensor of rank 0 has no dim to lay out")
    old, tiled = Layout.of(op), []
    for dim, tile in zip(old.tiled, old.tiles):
        *rows, inner = [at for at in groups[dim] if sizes[at] != 1] or groups[dim][-1:]
        require(
            not rows or sizes[inner].exact_quotient(tile) is not None,
            f"a tile of dim {dim} would span two rows of {sizes.pick(groups[dim])}: "
            f"{not_a_multiple(sizes[inner], tile)}",
        )
        tiled.append(inner)
    outer = [groups[dim] for dim in old.outer]
    layout = Layout(tuple(dim for group in outer for dim in group), tuple(tiled), old.tiles)
    return layout, consecutive_groups([*map(len, outer), *[1] * len(tiled)])


def _merged(op: Pack | Unpack, groups: Groups) -> tuple[Layout, Groups, list[int]]:
    """The op's layout once its plain dims are merged; the packed dims' groups, and their order for that."""
    require(groups, "a tensor of rank 0 has no dim to lay out")
    old, sizes = Layout.of(op), op.plain.sizes
    tiled: list[int] = []
    for dim in old.tiled:
        merged, group = next((merged, group) for merged, group in enumerate(groups) if dim in group)
        require(merged not in tiled, f"{op} tiles two dims of the group {list(group)}")
        inside = product(sizes[at] for at in group if at > dim)
        require(inside == 1, f"{op} tiles dim {dim}, which is not the innermost of the group {list(group)}")
        if product(sizes[at] for at in group if at < dim) != 1:
            require_whole_tiles(op, [dim])
        tiled.append(merged)
    order = [*inverse_permutation(old.outer), *range(len(sizes), len(sizes) + len(tiled))]
    layout = Layout(tuple(range(len(groups))), tuple(tiled), old.tiles)
    return layout, consecutive_groups([*map(len, groups), *[1] * len(tiled)]), order
