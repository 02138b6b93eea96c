"""Gives a reshape more static types. The op is built anew and cast back, so no user sees a stale type."""

from irscope.patterns.api import Collapse, Expand, Rewrite, Val, pattern, require
from irscope.rewrite.casts import before_hiding_cast, require_castable
from irscope.rewrite.reassociation import fitted
from irscope.shapes import static_types


@pattern("fold-cast-into-collapse", upstream="FoldCollapseOfCastOp, CollapseShapeOpMemRefCastFolder")
def fold_cast_into_collapse(collapse: Collapse) -> Rewrite:
    """collapse(cast(x)) -> cast(collapse(x)), when the cast only hides sizes or strides."""
    source = _strided(before_hiding_cast(collapse.source))
    for pair in static_types.stride_conditions(source.shaped, collapse.groups):
        require(
            not static_types.conflict(pair.needed, pair.found),
            f"{source} is not contiguous: dim {pair.dim} has stride {pair.found}, not {pair.needed}",
        )
    require_castable(static_types.collapsed_type(source.shaped, collapse.groups), collapse.result.shaped)
    return lambda b: b.collapse(source, collapse.groups)


@pattern("fold-cast-into-expand", upstream="ConvertToStaticExpandShape, ExpandShapeOpMemRefCastFolder")
def fold_cast_into_expand(expand: Expand) -> Rewrite:
    """expand(cast(x)) -> cast(expand(x)), when the cast only hides sizes or strides."""
    return _expanding_instead(expand, before_hiding_cast(expand.source))


@pattern("infer-expand-shape", upstream="ConvertToStaticExpandShape")
def infer_expand_shape(expand: Expand) -> Rewrite:
    """Constant output sizes become literals, and the types as static as they make them."""
    require(
        any(size.is_static and size.value for size in expand.output_shape),
        f"no output size of {expand} is an operand with a constant value",
    )
    return _expanding_instead(expand, expand.source)


def _expanding_instead(expand: Expand, source: Val) -> Rewrite:
    sizes = fitted(expand.output_shape, expand.groups, _strided(source).shape)
    needed = source.shaped.with_shape(static_types.collapsed_shape(sizes.shape, expand.groups))
    require(
        static_types.compatible(source.shape, needed.shape),
        f"{source}, {source.type}, cannot expand to {sizes}",
    )
    require(
        sizes.shape != expand.result.shape or needed != expand.source.shaped or source.shaped == needed,
        f"the output sizes {sizes} need a source of type {needed}, so the cast would stay",
    )
    require_castable(static_types.expanded_type(needed, expand.groups, sizes.shape), expand.result.shaped)
    return lambda b: b.expand(source, expand.groups, sizes)


def _strided(source: Val) -> Val:
    require(
        source.shaped.strides_and_offset(), f"the layout of {source} is {source.shaped.layout}, not strides"
    )
    return source
