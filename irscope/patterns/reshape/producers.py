"""Builds a reshape's producer in the new shape, or reads through the reshape."""

from irscope.patterns.api import (
    ATTRIBUTES,
    Builder,
    Collapse,
    Constant,
    Empty,
    Expand,
    Fill,
    Reshape,
    Rewrite,
    Sizes,
    Val,
    Valid,
    pattern,
    present,
    producer,
)
from irscope.rewrite.dense_elements import dense, dense_body, listed_elements, nested
from irscope.rewrite.emitter import commas
from irscope.rewrite.reassociation import flat_indices, wide_indices


class TensorReshape(Reshape):
    names = ("tensor.expand_shape", "tensor.collapse_shape")


class Splat(Valid):
    names = ("tensor.splat",)


class FromElements(Valid):
    names = ("tensor.from_elements",)


class Extract(Valid):
    names = ("tensor.extract",)


@pattern("fold-reshape-of-constant", upstream="FoldReshapeWithConstant, foldReshapeOp")
def fold_reshape_of_constant(reshape: TensorReshape) -> Rewrite:
    """reshape(constant) -> that constant in the new shape."""
    body = dense_body(producer(reshape.source, Constant).result)
    shape = _static_shape(reshape)
    # One element for all, and hex, read the same in any shape.
    literal = dense(nested(listed_elements(body), shape) if body.startswith("[") else body)
    return lambda b: b.constant(literal, reshape.result.shaped.with_shape(shape))


@pattern("fold-reshape-of-splat", upstream="FoldReshapeWithSplat")
def fold_reshape_of_splat(reshape: TensorReshape) -> Rewrite:
    """reshape(splat(v)) -> splat(v)."""
    value, sizes = producer(reshape.source, Splat).operands[0], reshape.result.sizes

    def rewrite(b: Builder) -> Val:
        dynamic = [size for size in sizes if not size.is_static]
        shaped = reshape.result.shaped.with_shape(sizes.shape)
        return b.text(
            f"tensor.splat {value}{b.listed(dynamic) if dynamic else ''} {ATTRIBUTES} : {shaped}", "splat"
        )

    return rewrite


@pattern("fold-reshape-of-elements", upstream="FoldReshapeWithFromElements")
def fold_reshape_of_elements(reshape: TensorReshape) -> Rewrite:
    """reshape(from_elements(...)) -> from_elements(...)."""
    elements = producer(reshape.source, FromElements).operands
    shaped = reshape.result.shaped.with_shape(_static_shape(reshape))
    return lambda b: b.text(f"tensor.from_elements {commas(elements)} {ATTRIBUTES} : {shaped}", "elements")


@pattern("fold-reshape-of-empty", upstream="FoldEmptyTensorWithReshapeOp")
def fold_reshape_of_empty(reshape: TensorReshape) -> Rewrite:
    """reshape(empty) -> empty."""
    producer(reshape.source, Empty)
    return lambda b: b.empty(reshape.result.sizes, reshape.result)


@pattern("swap-reshape-of-fill", upstream="FoldFillWithTensorReshape")
def swap_reshape_of_fill(reshape: TensorReshape) -> Rewrite:
    """reshape(fill(v, dest)) -> fill(v, reshape(dest))."""
    fill = producer(reshape.source, Fill)

    def rewrite(b: Builder) -> Val:
        if Expand.fits(reshape.op):
            return b.fill(fill.value, b.expand(fill.dest, reshape.groups, reshape.result.sizes))
        return b.fill(fill.value, b.collapse(fill.dest, reshape.groups))

    return rewrite


@pattern("fold-extract-of-reshape", upstream="ExtractFromCollapseShape")
def fold_extract_of_reshape(extract: Extract) -> Rewrite:
    """extract(reshape(x), i) -> extract(x, j), with the indices worked out."""
    reshape = producer(extract.operands[0], Expand, Collapse)
    source, indices = reshape.source, Sizes(extract.operands[1:])
    if isinstance(reshape, Expand):
        indices = flat_indices(indices, reshape.result.sizes, reshape.groups)
    else:
        indices = wide_indices(indices, source.sizes, reshape.groups)
    return lambda b: b.text(
        f"tensor.extract {source}[{commas(map(b.index, indices))}] {ATTRIBUTES} : {source.type}", "element"
    )


def _static_shape(reshape: Reshape) -> list[int]:
    sizes = reshape.result.sizes
    return [present(extent, f"the sizes {sizes} of {reshape} are not all static") for extent in sizes.shape]
