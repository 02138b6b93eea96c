"""Removes a pad, sharpens it, or merges it with its producer."""

from itertools import product as all_indices
from math import prod

from irscope.patterns.api import (
    Builder,
    Cast,
    Constant,
    Fill,
    Pad,
    Rewrite,
    Sizes,
    Val,
    pattern,
    present,
    producer,
    require,
    same,
)
from irscope.rewrite.casts import before_hiding_cast, require_no_less_static
from irscope.rewrite.dense_elements import dense, dense_body, listed_elements, nested, require_room
from irscope.rewrite.reassociation import groups_dropping
from irscope.rewrite.values import with_its_number
from irscope.shapes import static_types


@pattern("drop-zero-pad", upstream="PadOp::fold, FoldStaticZeroPadding")
def drop_zero_pad(pad: Pad) -> Rewrite:
    """pad(x) -> x, when it adds nothing."""
    require_foldable(pad)
    require(
        not pad.padded_dims or pad.source.sizes == pad.result.sizes,
        f"{pad} pads by low{pad.low} high{pad.high}, which is not known to be nothing",
    )
    return lambda b: pad.source


@pattern("merge-pads", upstream="FoldConsecutiveConstantPadding")
def merge_pads(outer: Pad) -> Rewrite:
    """pad(pad(x)) -> pad(x), with the amounts added."""
    inner = producer(outer.source, Pad)
    require_foldable(outer, inner)
    require_value(outer, inner.value)
    return lambda b: b.pad(inner.source, inner.low + outer.low, inner.high + outer.high, outer.value)


@pattern("infer-pad-shape", upstream="FoldStaticPadding")
def infer_pad_shape(pad: Pad) -> Rewrite:
    """Constant amounts become literals, and the result type as static as they make it."""
    require(
        any(amount.is_static and amount.value for amount in (*pad.low, *pad.high)),
        f"no amount of {pad} is an operand with a constant value",
    )
    return _padding_instead(pad, pad.source, pad.result)


@pattern("fold-cast-into-pad", upstream="FoldSourceTensorCast")
def fold_cast_into_pad(pad: Pad) -> Rewrite:
    """pad(cast(x)) -> cast(pad(x)), when the cast only hides sizes."""
    return _padding_instead(pad, before_hiding_cast(pad.source), pad.result)


@pattern("fold-cast-of-pad", upstream="FoldTargetTensorCast")
def fold_cast_of_pad(cast: Cast) -> Rewrite:
    """cast(pad(x)) -> pad(x) with the cast's type, when that is more static."""
    pad = producer(cast.source, Pad)
    require(pad.result.use_count == 1, f"{pad} has {pad.result.use_count} uses, so it would be done twice")
    require_no_less_static(cast.result, pad.result)
    return _padding_instead(pad, pad.source, cast.result)


@pattern("fold-pad-of-fill", upstream="FoldFillWithPad")
def fold_pad_of_fill(pad: Pad) -> Rewrite:
    """pad(fill(v), v) -> a larger fill(v)."""
    fill = producer(pad.source, Fill)
    require_foldable(pad)
    require_value(pad, fill.value)
    return lambda b: b.fill(fill.value, b.empty(pad.result.sizes, pad.result))


@pattern("fold-pad-of-constant", upstream="PadOpToConstant")
def fold_pad_of_constant(pad: Pad) -> Rewrite:
    """pad(constant) -> a larger constant, when the value and the amounts are constant too."""
    body = dense_body(producer(pad.source, Constant).result)
    require_foldable(pad)
    require(not body.startswith('"'), f"the elements of {pad.source} are packed as hex")
    padding = present(pad.value.literal, f"{pad} pads with {pad.value}, which is not a constant")
    dynamic = f"the amounts low{pad.low} high{pad.high} are not all constant"
    low, sizes, shape = (
        [present(extent, dynamic) for extent in known.shape]
        for known in (pad.low, pad.source.sizes, pad.source.sizes + pad.low + pad.high)
    )
    require_room(prod(shape) * len(padding))
    given = iter(listed_elements(body) if body.startswith("[") else [body] * prod(sizes))
    elements = [
        next(given) if all(0 <= at - start < size for at, start, size in zip(index, low, sizes)) else padding
        for index in all_indices(*map(range, shape))
    ]
    literal = dense(nested(elements, shape))
    return lambda b: b.constant(literal, pad.result.shaped.with_shape(shape))


@pattern("drop-pad-unit-dims", upstream="DropPadUnitDims")
def drop_pad_unit_dims(pad: Pad) -> Rewrite:
    """pad(x) -> expand(pad(collapse(x))), without the unit dims that are not padded."""
    rank = pad.source.rank
    units = [dim for dim in range(rank) if pad.source.shape[dim] == 1 and dim not in pad.padded_dims]
    require(units, f"{pad.source}, {pad.source.type}, has no unit dim that is left unpadded")
    kept = [dim for dim in range(rank) if dim not in units]
    groups = groups_dropping(rank, units)

    def old_indices(indices: Sizes) -> Sizes:
        return Sizes(indices[kept.index(dim)] if dim in kept else 0 for dim in range(rank))

    def rewrite(b: Builder) -> Val:
        small = b.pad_like(
            pad, b.collapse(pad.source, groups), pad.low.pick(kept), pad.high.pick(kept), old_indices
        )
        return b.expand(small, groups, pad.result.sizes)

    return rewrite


def require_foldable(*pads: Pad) -> None:
    for pad in pads:
        require(not pad.nofold, f"{pad} is marked nofold")


def require_value(pad: Pad, value: Val) -> None:
    require(
        same(pad.value, value),
        f"{pad} pads with {with_its_number(pad.value)}, which is not known to equal {with_its_number(value)}",
    )


def _padding_instead(pad: Pad, source: Val, result: Val) -> Rewrite:
    """The same pad of `source`, with a type that knows all that `result`'s does."""
    inferred = static_types.padded_shape(source.shape, pad.low.shape, pad.high.shape)
    require(
        static_types.compatible(inferred, result.shape),
        f"{source} padded by low{pad.low} high{pad.high} cannot be {result.type}",
    )
    sharpest = result.shaped.with_shape(
        old if new is None else new for old, new in zip(result.shape, inferred)
    )
    return lambda b: b.pad_like(pad, source, pad.low, pad.high, type=sharpest)
