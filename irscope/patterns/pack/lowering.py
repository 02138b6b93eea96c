"""Writes a pack or an unpack with pads, reshapes, transposes and slices."""

from itertools import combinations, pairwise

from irscope.patterns.api import Builder, Pack, Rewrite, Sizes, Unpack, Val, pattern, require
from irscope.patterns.pack.building import pad_high, transposed, trim_high
from irscope.patterns.pack.layout import Layout, packed_sizes, partial_dims, require_whole_tiles, tile_counts
from irscope.rewrite.reassociation import consecutive_groups
from irscope.shapes.static_types import Groups, inverse_permutation


@pattern("lower-pack", upstream="linalg::lowerPack", lowers=True)
def lower_pack(pack: Pack) -> Rewrite:
    """pack(x) -> transpose(expand(pad(x))), without the pad if the tiles are whole."""
    order, groups = _strips(Layout.of(pack))

    def rewrite(b: Builder) -> Val:
        strips = b.expand(_padded(b, pack), groups, packed_sizes(pack).pick(order))
        return b.transpose(strips, inverse_permutation(order), pack.dest)

    return rewrite


@pattern("lower-unpack", upstream="linalg::lowerUnPack", lowers=True)
def lower_unpack(unpack: Unpack) -> Rewrite:
    """unpack(x) -> copy(slice(collapse(transpose(x)))), without the slice if the tiles are whole."""
    order, groups = _strips(Layout.of(unpack))

    def rewrite(b: Builder) -> Val:
        whole = b.collapse(b.transpose(unpack.source, order), groups)
        return b.copy(_trimmed(b, whole, unpack), unpack.dest)

    return rewrite


@pattern("decompose-pack", upstream="DecomposeOuterUnitDimsPackOpPattern", lowers=True)
def decompose_pack(pack: Pack) -> Rewrite:
    """pack(x) -> insert_slice(transpose(pad(x))), when each tiled dim fits in one tile."""
    kept, origins = _dims_of_one_tile(pack), Layout.of(pack).origins

    def rewrite(b: Builder) -> Val:
        sizes = packed_sizes(pack)
        tile = transposed(b, _padded(b, pack), [origins[dim] for dim in kept])
        return b.insert_slice(
            b.cast_to_shape(tile, sizes.pick(kept).shape), pack.dest, [0] * len(sizes), sizes
        )

    return rewrite


@pattern("decompose-unpack", upstream="DecomposeOuterUnitDimsUnPackOpPattern", lowers=True)
def decompose_unpack(unpack: Unpack) -> Rewrite:
    """unpack(x) -> insert_slice(slice(transpose(slice(x)))), when each tiled dim fits in one tile."""
    kept, origins = _dims_of_one_tile(unpack), Layout.of(unpack).origins

    def rewrite(b: Builder) -> Val:
        sizes = packed_sizes(unpack)
        dropped = [dim for dim in range(len(sizes)) if dim not in kept]
        tile = b.extract_slice(unpack.source, [0] * len(sizes), sizes, dropped=dropped)
        plain = transposed(b, tile, inverse_permutation([origins[dim] for dim in kept]))
        return b.insert_slice(_trimmed(b, plain, unpack), unpack.dest, [0] * plain.rank)

    return rewrite


@pattern("pack-to-expand", upstream="SimplifyPackToExpandShape")
def pack_to_expand(pack: Pack) -> Rewrite:
    """pack(x) -> expand(x), when it adds no padding and moves only unit dims."""
    groups, sizes = _groups_in_place(pack), packed_sizes(pack)
    if groups is None:
        return lambda b: b.expand(
            b.collapse(pack.source, _all_dims(pack.source)), _all_dims(pack.dest), sizes
        )
    return lambda b: b.expand(pack.source, groups, sizes)


@pattern("unpack-to-collapse", upstream="SimplifyUnPackToCollapseShape")
def unpack_to_collapse(unpack: Unpack) -> Rewrite:
    """unpack(x) -> collapse(x), when it drops no padding and moves only unit dims."""
    groups, source, dest = _groups_in_place(unpack), unpack.source, unpack.dest
    if groups is None:
        return lambda b: b.expand(b.collapse(source, _all_dims(source)), _all_dims(dest), dest.sizes)
    return lambda b: b.collapse(source, groups)


def _strips(layout: Layout) -> tuple[list[int], Groups]:
    """The packed dims with each tile dim right after its outer dim, and their grouping into plain dims."""
    parts = [layout.packed_dims(dim) for dim in range(layout.rank)]
    require(parts, "a tensor of rank 0 has no dim to lay out")
    return [dim for part in parts for dim in part], consecutive_groups([len(part) for part in parts])


def _padded(b: Builder, pack: Pack) -> Val:
    target, counts = pack.source.sizes, tile_counts(pack)
    for dim in partial_dims(pack):
        target = target.replaced(dim, counts[dim] * Layout.of(pack).tile(dim))
    return pad_high(b, pack.source, target, pack.padding_value) if pack.padding_value else pack.source


def _trimmed(b: Builder, whole: Val, unpack: Unpack) -> Val:
    partial = partial_dims(unpack)
    sizes = ((unpack.dest if dim in partial else whole).sizes[dim] for dim in range(whole.rank))
    return trim_high(b, whole, Sizes(sizes))


def _dims_of_one_tile(op: Pack | Unpack) -> list[int]:
    """The packed dims other than the tile counts. Refuses unless those are all 1."""
    layout, counts = Layout.of(op), tile_counts(op)
    for dim in layout.tiled:
        require(counts[dim] == 1, f"dim {dim} has {counts[dim]} tiles, not 1")
    return [at for at, dim in enumerate(layout.origins) if at >= layout.rank or dim not in layout.tiled]


def _groups_in_place(op: Pack | Unpack) -> Groups | None:
    """Refuses if any element moves. None if the unit dims lie so that no single reshape will do."""
    require_whole_tiles(op)
    layout, sizes = Layout.of(op), packed_sizes(op)
    order = [dim for dim in _strips(layout)[0] if sizes[dim] != 1]
    for first, second in pairwise(order):
        require(
            first < second,
            f"it swaps the packed dims {second} and {first}, of sizes {sizes[second]} and {sizes[first]}",
        )
    for cuts in combinations(range(1, len(sizes)), op.plain.rank - 1):
        groups = [range(start, end) for start, end in pairwise([0, *cuts, len(sizes)])]
        if all(dim in groups[layout.origins[dim]] for dim in order):
            return groups
    return None


def _all_dims(value: Val) -> Groups:
    return [range(value.rank)]
