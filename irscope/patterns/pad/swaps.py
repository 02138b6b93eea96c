"""Moves a pad across a reshape.

Padding a group's dims is the same as padding the one dim that they flatten to exactly when the
data stays in one unbroken run. That covers unpadded groups, groups whose only non-unit dim is
padded, and whole rows.
"""

from irscope.patterns.api import (
    Collapse,
    Expand,
    Pad,
    Reshape,
    Rewrite,
    Sizes,
    pattern,
    present,
    producer,
    require,
)
from irscope.rewrite.reassociation import (
    first_non_unit,
    flat_indices,
    inner_size,
    one_unless_empty,
    wide_indices,
)
from irscope.shapes.static_types import Groups


@pattern("swap-pad-of-collapse", upstream="FoldPadWithProducerReshapeOpByExpansion")
def swap_pad_of_collapse(pad: Pad) -> Rewrite:
    """pad(collapse(x)) -> collapse(pad(x)), when each amount is a whole number of rows."""
    collapse = producer(pad.source, Collapse)
    groups, wide = _groups(collapse), collapse.source.sizes
    low, high = _wide_amounts(pad, wide, groups, is_padded=False)
    return lambda b: b.collapse(
        b.pad_like(pad, collapse.source, low, high, lambda at: flat_indices(at, wide + low + high, groups)),
        groups,
    )


@pattern("swap-expand-of-pad", upstream="FoldReshapeWithProducerPadOpByExpansion")
def swap_expand_of_pad(expand: Expand) -> Rewrite:
    """expand(pad(x)) -> pad(expand(x)), when each amount is a whole number of rows."""
    pad = producer(expand.source, Pad)
    groups, padded = _groups(expand), expand.result.sizes
    low, high = _wide_amounts(pad, padded, groups, is_padded=True)
    wide = padded - low - high
    for size, group in zip(pad.source.sizes, groups):
        if len(group) == 1:
            wide = wide.replaced(group[0], size)
    return lambda b: b.pad_like(
        pad, b.expand(pad.source, groups, wide), low, high, lambda at: flat_indices(at, padded, groups)
    )


@pattern("swap-pad-of-expand", upstream="FoldPadWithProducerReshapeOpByCollapsing")
def swap_pad_of_expand(pad: Pad) -> Rewrite:
    """pad(expand(x)) -> expand(pad(x)), when no padding falls between the elements of a group."""
    expand = producer(pad.source, Expand)
    groups, padded = _groups(expand), pad.result.sizes
    low, high = _flat_amounts(pad, groups)
    return lambda b: b.expand(
        b.pad_like(pad, expand.source, low, high, lambda at: wide_indices(at, padded, groups)), groups, padded
    )


@pattern("swap-collapse-of-pad", upstream="FoldReshapeWithProducerPadOpByCollapsing")
def swap_collapse_of_pad(collapse: Collapse) -> Rewrite:
    """collapse(pad(x)) -> pad(collapse(x)), when no padding falls between the elements of a group."""
    pad = producer(collapse.source, Pad)
    groups = _groups(collapse)
    low, high = _flat_amounts(pad, groups)
    return lambda b: b.pad_like(
        pad, b.collapse(pad.source, groups), low, high, lambda at: wide_indices(at, pad.result.sizes, groups)
    )


def _groups(reshape: Reshape) -> Groups:
    require(reshape.groups, f"one side of {reshape} has rank 0, so it has no dim to pad")
    return reshape.groups


def _wide_amounts(pad: Pad, wide: Sizes, groups: Groups, *, is_padded: bool) -> tuple[Sizes, Sizes]:
    """A flat pad's amounts, counted in rows of each group's outermost non-unit dim.

    `wide` includes the padding if `is_padded`.
    """
    lows = highs = Sizes([0] * len(wide))
    for flat_dim, group in enumerate(groups):
        dim = first_non_unit(wide, group)
        row = inner_size(wide, group, dim)
        low, high = (
            present(
                amount.exact_quotient(row),
                f"{pad} pads dim {flat_dim} {side} by {amount}, which is not known to be whole rows: "
                f"that dim is {wide.pick(group)} on the other side, with rows of {row}",
            )
            for side, amount in (("low", pad.low[flat_dim]), ("high", pad.high[flat_dim]))
        )
        fits = low.at_least(0) and high.at_least(0) and (not is_padded or wide[dim].at_least(low + high))
        scale = 1 if fits else one_unless_empty(row)
        lows, highs = lows.replaced(dim, low * scale), highs.replaced(dim, high * scale)
    return lows, highs


def _flat_amounts(pad: Pad, groups: Groups) -> tuple[Sizes, Sizes]:
    """A wide pad's amounts: how many elements come before the data, and after it, in each group."""
    wide = pad.source.sizes
    for group in groups:
        outer = first_non_unit(wide, group)
        for dim in group:
            require(
                dim <= outer or dim not in pad.padded_dims,
                f"{pad} pads dim {dim} by {pad.low[dim]} and {pad.high[dim]} inside dim {outer}, of size "
                f"{wide[outer]}: in the group {list(group)} padding would fall between the elements",
            )
    padded = wide + pad.low + pad.high
    return flat_indices(pad.low, padded, groups), flat_indices(pad.high, padded, groups)
