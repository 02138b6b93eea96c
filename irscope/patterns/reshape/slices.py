"""Reshapes beside extract_slice and insert_slice."""

from collections.abc import Sequence

from irscope.dialects import tensor
from irscope.patterns.api import (
    ATTRIBUTES,
    Builder,
    Collapse,
    Expand,
    ExtractSlice,
    InsertSlice,
    Refused,
    Reshape,
    Rewrite,
    Size,
    Sizes,
    Val,
    pattern,
    producer,
    require,
)
from irscope.patterns.reshape.producers import TensorReshape
from irscope.rewrite.reassociation import (
    first_non_unit,
    flat_indices,
    flat_sizes,
    inner_size,
    one_unless_empty,
    wide_indices,
)
from irscope.shapes import static_types


class AnyInsert(InsertSlice):
    names = ("tensor.insert_slice", "tensor.parallel_insert_slice")


@pattern(
    "fold-reshape-of-slice", upstream="FoldExpandOfRankReducingExtract, FoldUnPaddingCollapseIntoExtract"
)
def fold_reshape_of_slice(reshape: TensorReshape) -> Rewrite:
    """reshape(extract_slice(x)) -> extract_slice(x), when the reshape only adds or removes its unit dims."""
    window = producer(reshape.source, ExtractSlice)
    _require_same_window(reshape, window, reshape.result)
    types = f"{window.source.type} to {reshape.result.type}"
    return lambda b: b.text(f"{window.name} {window.source}{window.spelled} {ATTRIBUTES} : {types}", "slice")


@pattern("fold-reshape-into-insert", upstream="FoldInsertOfRankReducingInsert, FoldPaddingExpandIntoInsert")
def fold_reshape_into_insert(insert: AnyInsert) -> Rewrite:
    """insert_slice(reshape(x)) -> insert_slice(x), when the reshape only adds or removes its unit dims."""
    reshape = producer(insert.source, Reshape)
    source, dest = reshape.source, insert.dest
    _require_same_window(reshape, insert, source)
    text = f"{insert.name} {source} into {dest}{insert.spelled} {ATTRIBUTES} : {source.type} into {dest.type}"
    return lambda b: b.emit(text, ["inserted"]).results


@pattern("fold-slice-of-expand", upstream="FoldExtractSliceOfExpandShape")
def fold_slice_of_expand(window: ExtractSlice) -> Rewrite:
    """extract_slice(expand(x)) -> x, when the slice only drops the unit dims that the expand added."""
    expand = producer(window.source, Expand)
    require(
        window.is_whole(expand.result), f"{window} takes {window.spelled}, not all of {expand.result.sizes}"
    )
    _require_only_unit_dims(expand)
    require(
        window.result.shape == expand.source.shape,
        f"{window} is {window.result.type}, and {expand.source} is {expand.source.type}",
    )
    return lambda b: expand.source


@pattern("swap-slice-of-expand", upstream="BubbleUpExtractSliceThroughExpandShape")
def swap_slice_of_expand(window: ExtractSlice) -> Rewrite:
    """extract_slice(expand(x)) -> expand(extract_slice(x)), when the slice is one run in each group."""
    expand = producer(window.source, Expand)
    groups, wide, sizes = expand.groups, expand.result.sizes, window.sizes
    require(groups, f"{expand.source} has rank 0")
    strides = []
    for group in groups:
        outer = first_non_unit(sizes, group)
        for dim in (dim for dim in group if dim > outer):
            require(
                sizes[dim] == wide[dim]
                and window.offsets[dim] == 0
                and (window.strides[dim] == 1 or sizes[dim] == 1),
                f"{window} takes {sizes[outer]} of dim {outer} but not all {wide[dim]} of dim {dim}, "
                f"so it is not one run of the group {list(group)}",
            )
        strides.append(window.strides[outer])
        require(
            strides[-1] == 1 or inner_size(wide, group, outer) == 1,
            f"{window} has stride {strides[-1]} in dim {outer}, so it skips rows of the group {list(group)}",
        )

    def rewrite(b: Builder) -> Val:
        offsets = flat_indices(window.offsets, wide, groups)
        piece = b.extract_slice(expand.source, offsets, flat_sizes(sizes, groups), strides)
        return b.drop_dims(b.expand(piece, groups, sizes), window.dropped)

    return rewrite


@pattern("swap-slice-of-collapse", upstream="BubbleUpExtractSliceThroughCollapseShape")
def swap_slice_of_collapse(window: ExtractSlice) -> Rewrite:
    """extract_slice(collapse(x)) -> collapse(extract_slice(x)), when the range is a box in each group."""
    collapse = producer(window.source, Collapse)
    groups, wide = collapse.groups, collapse.source.sizes
    require(groups, f"{collapse} has rank 0")
    box = [
        span
        for group, offset, size, stride in zip(groups, window.offsets, window.sizes, window.strides)
        for span in _box(wide.pick(group), offset, size, stride)
    ]
    offsets, sizes, strides = (Sizes(span[part] for span in box) for part in range(3))
    return lambda b: b.drop_dims(
        b.collapse(b.extract_slice(collapse.source, offsets, sizes, strides), groups), window.dropped
    )


def _box(wide: Sizes, offset: Size, size: Size, stride: Size) -> Sequence[tuple[Size, Size, Size]]:
    """The offset, size and stride in each dim of one group that select a flat range."""
    group, zero, one = range(len(wide)), Size.of(0), Size.of(1)
    outermost = first_non_unit(wide, group)
    for dim in group[outermost:]:
        row = inner_size(wide, group, dim)
        first, count = offset.exact_quotient(row), size.exact_quotient(row)
        if first is None or count is None or (stride != 1 and row != 1):
            continue
        starts = wide_indices(Sizes([first]), wide[: dim + 1], [group[: dim + 1]])
        if (
            dim == outermost
            or count == 1
            or (stride == 1 and _is_aligned(first, count, wide[dim]))
            or (stride.at_least(1) and wide[dim].at_least(starts[dim] + (count - 1) * stride + 1))
        ):
            fits = row.at_least(1) or (
                first.at_least(0) and count.at_least(0) and wide[dim].at_least(first + count)
            )
            # An empty range says nothing of the sizes, which may be 0, so its box is put at the origin.
            scale = one if dim == outermost and fits else one_unless_empty(size)
            divisors = wide if scale == 1 else Sizes(extent.max(1) for extent in wide)
            starts = wide_indices(Sizes([first * scale]), divisors[: dim + 1], [group[: dim + 1]])
            outer = [(starts[at], one if wide[at] == 1 else scale, one) for at in group[:dim]]
            inner = [(zero, whole, one) for whole in wide[dim + 1 :]]
            return [*outer, (starts[dim], count * scale, stride), *inner]
    raise Refused(f"{size} elements from {offset}, with stride {stride}, are not known to be a box of {wide}")


def _is_aligned(first: Size, count: Size, row: Size) -> bool:
    """A run cannot cross the end of a row if its length divides both its start and the row."""
    return (count.number or 0) > 0 and all(size.exact_quotient(count) is not None for size in (first, row))


def _require_only_unit_dims(reshape: Reshape) -> None:
    wide = max(reshape.source.shape, reshape.result.shape, key=len)
    for group in reshape.groups:
        require(
            sum(wide[dim] != 1 for dim in group) <= 1,
            f"{reshape} changes more than unit dims: {reshape.source.type} to {reshape.result.type}",
        )


def _require_same_window(reshape: Reshape, window: ExtractSlice | InsertSlice, piece: Val) -> None:
    _require_only_unit_dims(reshape)
    require(
        static_types.reduces_to(tensor.ExtractSlice(window.op, ()).sizes.static, piece.shaped),
        f"a slice of sizes {window.sizes} cannot have the type {piece.type}",
    )
