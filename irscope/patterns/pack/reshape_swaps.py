"""Moves a reshape to the packed side of a pack or an unpack."""

from irscope.patterns.api import (
    Builder,
    Collapse,
    Expand,
    Pack,
    Rewrite,
    Sizes,
    Unpack,
    Val,
    pattern,
    producer,
    product,
    require,
)
from irscope.patterns.pack.building import consecutive_groups, transposed
from irscope.patterns.pack.layout import (
    Layout,
    not_a_multiple,
    packed_sizes,
    plain_and_packed,
    require_whole_tiles,
)
from irscope.shapes.static import Groups, inverse_permutation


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
    old, sizes = Layout.of(op), plain_and_packed(op)[0].sizes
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
