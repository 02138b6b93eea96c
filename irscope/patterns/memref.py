"""Writes a memref reshape as arithmetic on its source's sizes and strides."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from irscope.ir.types import Extent, Shaped
from irscope.patterns.api import (
    ATTRIBUTES,
    Builder,
    Collapse,
    Expand,
    Reshape,
    Rewrite,
    Size,
    Sizes,
    Val,
    Valid,
    pattern,
    present,
    producer,
)
from irscope.rewrite.emitter import commas
from irscope.rewrite.reassociation import first_non_unit, flat_sizes, inner_size


class MemrefCollapse(Collapse):
    names = ("memref.collapse_shape",)


class MemrefExpand(Expand):
    names = ("memref.expand_shape",)


class Metadata(Valid):
    names = ("memref.extract_strided_metadata",)


class _Descriptor(NamedTuple):
    base: Val
    offset: Size
    sizes: Sizes
    strides: Sizes


@pattern("lower-memref-collapse", upstream="ReshapeFolder, ReassociatingReshapeOpConversion", lowers=True)
def lower_memref_collapse(collapse: MemrefCollapse) -> Rewrite:
    """collapse(m) -> reinterpret_cast; each group takes the stride of its last dim not 1 at run time."""
    return _as_reinterpret_cast(collapse)


@pattern("lower-memref-expand", upstream="ReshapeFolder, ReassociatingReshapeOpConversion", lowers=True)
def lower_memref_expand(expand: MemrefExpand) -> Rewrite:
    """expand(m) -> reinterpret_cast; a dim's stride is its group's, times the sizes after it."""
    return _as_reinterpret_cast(expand)


@pattern(
    "fold-metadata-of-reshape",
    upstream="ExtractStridedMetadataOpCollapseShapeFolder, ExtractStridedMetadataOpExpandShapeFolder",
)
def fold_metadata_of_reshape(metadata: Metadata) -> Rewrite:
    """extract_strided_metadata(reshape(m)) -> the same numbers, computed from m's."""
    reshape = producer(metadata.operands[0], MemrefCollapse, MemrefExpand)
    describe, (static_strides, _) = _described(reshape), _layout(reshape.result)

    def rewrite(b: Builder) -> list[Val]:
        base, offset, sizes, strides = describe(b)
        # Any stride would do for a dim of size 1, but the type has chosen one.
        strides = Sizes(own if typed is None else typed for own, typed in zip(strides, static_strides))
        return [base, *map(b.index, (offset, *sizes, *strides))]

    return rewrite


def _as_reinterpret_cast(reshape: Reshape) -> Rewrite:
    describe, result = _described(reshape), reshape.result
    static_strides, static_offset = _layout(result)

    def rewrite(b: Builder) -> Val:
        def as_typed(sizes: Sequence[Size], extents: Sequence[Extent]) -> str:
            entries = (b.index(size) if extent is None else extent for size, extent in zip(sizes, extents))
            return f"[{commas(entries)}]"

        base, offset, sizes, strides = describe(b)
        return b.text(
            f"memref.reinterpret_cast {base} to offset: {as_typed([offset], [static_offset])}, "
            f"sizes: {as_typed(sizes, result.shape)}, strides: {as_typed(strides, static_strides)} "
            f"{ATTRIBUTES} : {base.type} to {result.type}",
            "view",
        )

    return rewrite


def _layout(memref: Val) -> tuple[tuple[Extent, ...], Extent]:
    return present(
        memref.shaped.strides_and_offset(), f"the layout of {memref} is {memref.shaped.layout}, not strides"
    )


def _described(reshape: Reshape) -> Callable[[Builder], _Descriptor]:
    """Refuses now, if it must, and gives what builds the result's descriptor."""
    source, groups = reshape.source, reshape.groups
    static_strides, static_offset = _layout(source)

    def build(b: Builder) -> _Descriptor:
        rank = source.rank
        base_type = Shaped("memref", (), source.element, annotation=source.shaped.annotation)
        types = commas([base_type, *["index"] * (1 + 2 * rank)])
        base, *numbers = b.emit(
            f"memref.extract_strided_metadata {source} : {source.type} -> {types} {ATTRIBUTES}",
            ["base", "offset", *(f"{kind}{dim}" for kind in ("size", "stride") for dim in range(rank))],
        ).results
        static = (static_offset, *source.shape, *static_strides)
        known = Sizes(value if extent is None else extent for value, extent in zip(numbers, static))
        sizes, strides = known[1 : 1 + rank], known[1 + rank :]
        if isinstance(reshape, Expand):
            wide = reshape.output_shape
            spread = [
                stride * inner_size(wide, group, dim)
                for stride, group in zip(strides, groups)
                for dim in group
            ]
            return _Descriptor(base, known[0], wide, Sizes(spread or [1] * len(wide)))
        if source.shaped.layout:
            joined = [_group_stride(b, sizes, strides, group) for group in groups]
        else:
            joined = [strides[group[-1]] for group in groups]
        return _Descriptor(base, known[0], flat_sizes(sizes, groups), Sizes(joined))

    return build


def _group_stride(b: Builder, sizes: Sizes, strides: Sizes, group: Sequence[int]) -> Size:
    """The stride of a dim of size 1 means nothing, so a dynamic size is tested before its stride is taken."""
    outermost = first_non_unit(sizes, group)
    stride = strides[outermost]
    for dim in (dim for dim in group if dim > outermost and sizes[dim] != 1):
        if sizes[dim].is_static:
            stride = strides[dim]
        else:
            is_unit = b.text(f"arith.cmpi eq, {b.index(sizes[dim])}, {b.index(1)} : index", "is_unit")
            stride = Size.of(
                b.text(
                    f"arith.select {is_unit}, {b.index(stride)}, {b.index(strides[dim])} : index", "stride"
                )
            )
    return stride
