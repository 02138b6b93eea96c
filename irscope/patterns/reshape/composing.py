"""Merges a reshape with the reshape before it."""

from irscope.patterns.api import (
    Collapse,
    Expand,
    Reshape,
    Rewrite,
    Sizes,
    Val,
    pattern,
    present,
    producer,
    product,
    refuse,
    require,
)
from irscope.rewrite.casts import require_castable
from irscope.rewrite.reassociation import flat_sizes, groups_between, solved
from irscope.shapes.static_types import Groups


@pattern("drop-identity-reshape", upstream="foldReshapeOp")
def drop_identity_reshape(reshape: Reshape) -> Rewrite:
    """reshape(x) -> x, when every group has one dim."""
    source, result = reshape.source, reshape.result
    require(source.rank == result.rank, f"{reshape} changes the rank from {source.rank} to {result.rank}")
    return lambda b: source


@pattern("merge-expands", upstream="ComposeReassociativeReshapeOps")
def merge_expands(outer: Expand) -> Rewrite:
    """expand(expand(x)) -> expand(x)."""
    inner = _earlier(outer, Expand)
    return lambda b: b.expand(inner.source, _composed(inner.groups, outer.groups), outer.result.sizes)


@pattern("merge-collapses", upstream="ComposeReassociativeReshapeOps")
def merge_collapses(outer: Collapse) -> Rewrite:
    """collapse(collapse(x)) -> collapse(x)."""
    inner = _earlier(outer, Collapse)
    return lambda b: b.collapse(inner.source, _composed(outer.groups, inner.groups))


@pattern("fold-collapse-of-expand", upstream="ComposeCollapseOfExpandOp, foldReshapeOp")
def fold_collapse_of_expand(collapse: Collapse) -> Rewrite:
    """collapse(expand(x)) -> x or one reshape of it, when the groups do not cross."""
    expand = producer(collapse.source, Expand)
    middle = expand.result.sizes
    return _one_reshape(
        expand.source, flat_sizes(middle, expand.groups), collapse, flat_sizes(middle, collapse.groups)
    )


@pattern("fold-expand-of-collapse", upstream="ComposeExpandOfCollapseOp, foldReshapeOp")
def fold_expand_of_collapse(expand: Expand) -> Rewrite:
    """expand(collapse(x)) -> x or one reshape of it, when one shape is a grouping of the other."""
    collapse = producer(expand.source, Collapse)
    before, after = _ends(collapse, expand)
    return _one_reshape(collapse.source, before, expand, after)


@pattern("swap-expand-of-collapse", upstream="BubbleUpExpandThroughParallelCollapse")
def swap_expand_of_collapse(expand: Expand) -> Rewrite:
    """expand(collapse(x)) -> collapse(expand(x)), when they reshape different groups."""
    collapse = _earlier(expand, Collapse)
    require(expand.groups, f"{collapse} has rank 0")
    before, after = _ends(collapse, expand)
    sizes, splits, joins = Sizes(()), list[range](), list[range]()
    for dim, (joined, split) in enumerate(zip(collapse.groups, expand.groups)):
        if len(joined) > 1 and len(split) > 1 and before.pick(joined) != after.pick(split):
            refuse(f"both reshape dim {dim}: from {before.pick(joined)}, and to {after.pick(split)}")
        part = collapse.source.sizes.pick(joined) if len(joined) > 1 else expand.result.sizes.pick(split)
        whole = range(len(sizes), len(sizes) + len(part))
        singles = [range(at, at + 1) for at in whole]
        splits += singles if len(joined) > 1 else [whole]
        joins += singles if len(split) > 1 else [whole]
        sizes = Sizes([*sizes, *part])
    require(
        len(splits) < len(sizes) > len(joins),
        f"{expand} and {collapse} make one reshape, so nothing is left to swap",
    )
    return lambda b: b.collapse(b.expand(collapse.source, splits, sizes), joins)


def _earlier(reshape: Reshape, kind: type[Reshape]) -> Reshape:
    inner = producer(reshape.source, kind)
    _require_plain_layout(inner.source)
    return inner


def _require_plain_layout(source: Val) -> None:
    require(not source.shaped.layout, f"{source} has the layout {source.shaped.layout}, not the identity")


def _require_known_strides(source: Val, result: Val) -> None:
    """Reshaping forgets the stride of a dim of size 1, so a cast to the result's stride could fail."""
    before, after = source.shaped.strides_and_offset(), result.shaped.strides_and_offset()
    for dim, (had, claimed) in enumerate(zip(before[0], after[0]) if before and after else ()):
        require(
            not source.shaped.layout or had is not None or claimed is None or source.sizes[dim].at_least(2),
            f"dim {dim} of {source} may have size 1, and then need not have the stride {claimed} of {result}",
        )


def _composed(coarse: Groups, fine: Groups) -> Groups:
    return [[dim for member in group for dim in fine[member]] for group in coarse]


def _ends(collapse: Reshape, expand: Reshape) -> tuple[Sizes, Sizes]:
    """The sizes before and after both, using that each group has the same product at either end."""
    before, after = collapse.source.sizes, expand.result.sizes
    for joined, split in zip(collapse.groups, expand.groups):
        after = solved(after, split, product(before.pick(joined)))
        before = solved(before, joined, product(after.pick(split)))
    return before, after


def _one_reshape(source: Val, before: Sizes, last: Reshape, after: Sizes) -> Rewrite:
    if before == after:
        require_castable(source.shaped, last.result.shaped)
        _require_known_strides(source, last.result)
        return lambda b: source
    _require_plain_layout(source)
    wide, flat = (before, after) if len(before) > len(after) else (after, before)
    groups = present(groups_between(wide, flat), f"no one reshape is known to turn {before} into {after}")
    if wide is before:
        return lambda b: b.collapse(source, groups)
    return lambda b: b.expand(source, groups, last.result.sizes)
