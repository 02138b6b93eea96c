"""Pads beside extract_slice and insert_slice."""

from typing import NamedTuple

from irscope.patterns.api import (
    Builder,
    ExtractSlice,
    Fill,
    InsertSlice,
    Pad,
    Rewrite,
    Size,
    Sizes,
    Val,
    maybe_producer,
    pattern,
    producer,
    require,
)
from irscope.patterns.pad.folding import require_foldable, require_value
from irscope.patterns.pad.lowering import only_padding
from irscope.rewrite.reassociation import one_unless_empty


class _Cut(NamedTuple):
    """What a slice of a pad reads along one dim: padding, then a run of the source, then padding."""

    low: Size
    offset: Size
    size: Size
    high: Size


@pattern("swap-slice-of-pad", upstream="ExtractSliceOfPadTensorSwapPattern")
def swap_slice_of_pad(window: ExtractSlice) -> Rewrite:
    """extract_slice(pad(x)) -> pad(extract_slice(x)), or a fill if only padding is read."""
    pad = producer(window.source, Pad)
    cuts = [_cut(window, pad, dim) for dim in range(pad.source.rank)]
    low, offsets, sizes, high = (Sizes(cut[part] for cut in cuts) for part in range(4))

    def old_indices(indices: Sizes) -> Sizes:
        return window.offsets + (index * stride for index, stride in zip(indices, window.strides))

    def rewrite(b: Builder) -> Val:
        if 0 in sizes:
            return b.drop_dims(b.heir(only_padding(b, pad, window.sizes, old_indices)), window.dropped)
        piece = b.extract_slice(pad.source, offsets, sizes, window.strides)
        whole = window.result.shaped.with_shape(window.sizes.shape)
        return b.drop_dims(b.pad_like(pad, piece, low, high, old_indices, type=whole), window.dropped)

    return rewrite


def _cut(window: ExtractSlice, pad: Pad, dim: int) -> _Cut:
    offset, count, stride = window.offsets[dim], window.sizes[dim], window.strides[dim]
    zero = Size.of(0)
    if dim not in pad.padded_dims:
        return _Cut(zero, offset, count, zero)
    require((stride.number or 0) > 0, f"the stride of padded dim {dim} is {stride}, not a positive constant")

    def clamped(size: Size, limit: Size) -> Size:
        return zero if zero.at_least(size) else size.max(0).min(limit)

    low, source = pad.low[dim], pad.source.sizes[dim]
    before = zero if low == 0 else clamped((low - offset).ceildiv(stride), count)
    through = count if pad.high[dim] == 0 else clamped((low + source - offset).ceildiv(stride), count)
    return _Cut(before, clamped(offset + before * stride - low, source), through - before, count - through)


@pattern("merge-orthogonal-pads", upstream="FoldOrthogonalPaddings")
def merge_orthogonal_pads(outer: Pad) -> Rewrite:
    """pad(slice(pad(slice(x)))) -> pad(slice(x)), when the later slice cuts no padded dim."""
    second = producer(outer.source, ExtractSlice)
    inner = producer(second.source, Pad)
    first = producer(inner.source, ExtractSlice)
    require_foldable(inner)
    require_value(outer, inner.value)
    for window in (first, second):
        require(not window.dropped, f"{window} drops the dims {list(window.dropped)}")
        require(window.strides.all_equal(1), f"{window} has the strides {window.strides}")
    sizes = second.sizes
    for dim in inner.padded_dims:
        require(
            second.offsets[dim] == 0 and second.sizes[dim] == inner.result.sizes[dim],
            f"{inner} pads dim {dim} to {inner.result.sizes[dim]}, and {second} takes {second.sizes[dim]} "
            f"of it from {second.offsets[dim]}",
        )
        sizes = sizes.replaced(dim, first.sizes[dim])

    def rewrite(b: Builder) -> Val:
        piece = b.extract_slice(first.source, first.offsets + second.offsets, sizes)
        return b.pad_like(outer, piece, inner.low + outer.low, inner.high + outer.high)

    return rewrite


@pattern("fold-pad-into-insert", upstream="FoldInsertPadIntoFill")
def fold_pad_into_insert(insert: InsertSlice) -> Rewrite:
    """insert_slice(pad(x, v), fill(v)) -> insert_slice(x, fill(v)), further in."""
    pad = producer(insert.source, Pad)
    require_foldable(pad)
    dest, passed = insert.dest, set()
    while (earlier := maybe_producer(dest, InsertSlice)) and dest not in passed:
        require(_apart(insert, earlier), f"{earlier} may have written where the padding goes")
        passed.add(dest)
        dest = earlier.dest
    require_value(pad, producer(dest, Fill).value)
    offsets, sizes = insert.offsets, insert.sizes
    for dim, low, size in zip(insert.kept, pad.low, pad.source.sizes):
        stride = insert.strides[dim]
        # With no element to insert, a longer stride past the low padding could leave the dest.
        offsets = offsets.replaced(
            dim, offsets[dim] + low * stride * (1 if stride == 1 else one_unless_empty(size))
        )
        sizes = sizes.replaced(dim, size)
    if 0 in sizes:
        return lambda b: insert.dest
    return lambda b: b.insert_slice(pad.source, insert.dest, offsets, sizes, insert.strides)


def _apart(first: InsertSlice, second: InsertSlice) -> bool:
    """Whether, along some dim, one provably ends before the other starts."""
    return any(
        (one.strides[dim].number or 0) > 0
        and (other.strides[dim].number or 0) > 0
        and other.offsets[dim].at_least(one.offsets[dim] + (one.sizes[dim] - 1) * one.strides[dim] + 1)
        for one, other in ((first, second), (second, first))
        for dim in range(len(first.sizes))
    )
