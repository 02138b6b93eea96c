"""Moves a reshape through a linalg op, by splitting or merging its loops."""

from collections.abc import Sequence
from itertools import pairwise

from irscope.ir.affine import Dim, Expr
from irscope.patterns.api import (
    Builder,
    Collapse,
    Empty,
    Expand,
    Refused,
    Reshape,
    Rewrite,
    Size,
    Sizes,
    Structured,
    Val,
    maybe_producer,
    pattern,
    require,
)
from irscope.patterns.structured.nest import Feeder, Index, Nest, its_loops, renumbered
from irscope.rewrite.pattern import fed_by
from irscope.rewrite.reassociation import consecutive_groups, flat_indices, flat_sizes, wide_indices
from irscope.shapes.static_types import Groups


@pattern(
    "swap-generic-of-collapse", upstream="FoldWithProducerReshapeOpByExpansion", only_if=fed_by(Collapse)
)
def swap_generic_of_collapse(op: Structured) -> Rewrite:
    """generic(collapse(x)) -> collapse(generic(x)), with a loop for each dim of x."""
    nest = Nest(op)

    def match(operand: int, collapse: Collapse) -> Rewrite:
        splitting = _Splitting(nest, operand, collapse, collapse.source.sizes)
        return lambda b: splitting.restored(b, splitting.build(b))

    return nest.at_some_input(Collapse, match)


@pattern("swap-expand-of-generic", upstream="FoldReshapeWithGenericOpByExpansion")
def swap_expand_of_generic(expand: Expand) -> Rewrite:
    """expand(generic(x)) -> generic(expand(x)), with a loop for each dim of the result."""
    nest = Feeder(expand)
    splitting = _Splitting(nest, nest.init, expand, expand.result.sizes)
    return lambda b: nest.hand_over(b, splitting.build(b), splitting.restored)


@pattern("swap-generic-of-expand", upstream="FoldWithProducerReshapeOpByCollapsing", only_if=fed_by(Expand))
def swap_generic_of_expand(op: Structured) -> Rewrite:
    """generic(expand(x)) -> expand(generic(x)), with one loop for each group that can be merged."""
    nest = Nest(op)

    def match(operand: int, expand: Expand) -> Rewrite:
        merging = _Merging(nest, _mergeable(nest, operand, expand))
        return lambda b: merging.restored(b, merging.build(b))

    return nest.at_some_input(Expand, match)


@pattern("swap-collapse-of-generic", upstream="FoldReshapeWithGenericOpByCollapsing")
def swap_collapse_of_generic(collapse: Collapse) -> Rewrite:
    """collapse(generic(x)) -> generic(collapse(x)), with one loop for each group that can be merged."""
    nest = Feeder(collapse)
    merging = _Merging(nest, _mergeable(nest, nest.init, collapse))

    def rewrite(b: Builder) -> Val:
        results = merging.build(b)
        merged = nest.hand_over(b, results, merging.restored)
        if merged.rank == collapse.result.rank:
            return merged
        return b.collapse(merging.restored(b, results)[nest.result], collapse.groups)

    return rewrite


@pattern("collapse-loops", upstream="CollapseLinalgDimensions", hint=its_loops)
def collapse_loops(op: Structured, loops: tuple[int, ...]) -> Rewrite:
    """generic(x) -> expand(generic(collapse(x))), with the given loops merged into one."""
    nest = Nest(op)
    count = len(nest.iterators)
    require(
        len(set(loops)) == len(loops) > 1 and set(loops) <= set(range(count)),
        f"{list(loops)} does not name two or more of the {count} loops of {op}",
    )
    _require_mergeable(nest, loops)
    merging = _Merging(nest, [loops])
    return lambda b: merging.restored(b, merging.build(b))


class _Splitting:
    """Splits the loops of one operand as a reshape splits its dims into `sizes`."""

    def __init__(self, nest: Nest, operand: int, reshape: Reshape, sizes: Sizes) -> None:
        groups = _real_groups(reshape)
        self.nest = nest
        self.parts = {
            loop: sizes.pick(group) for loop, group in zip(nest.loops_of(operand, groups), groups.values())
        }
        nest.require_plain(self.parts)
        self.loops = consecutive_groups(
            [len(self.parts.get(loop, [1])) for loop in range(len(nest.iterators))]
        )
        """The new loops that each old one becomes."""

    def build(self, b: Builder) -> list[Val]:
        nest = self.nest
        operands = [self._expanded(b, operand) for operand in range(len(nest.operands))]
        indices = [[new for expr in indexing.results for new in self._split(expr)] for indexing in nest.maps]
        iterators = [kind for kind, loops in zip(nest.iterators, self.loops) for _ in loops]

        def old_index(new_index: Index, loop: int) -> Size:
            sizes = self.parts.get(loop, Sizes([1]))
            return flat_indices(Sizes(map(new_index, self.loops[loop])), sizes, [range(len(sizes))])[0]

        return nest.build(b, operands, indices, iterators, old_index)

    def restored(self, b: Builder, results: Sequence[Val]) -> list[Val]:
        return [
            result if result.rank == init.rank else b.collapse(result, self._groups(operand))
            for operand, (result, init) in enumerate(zip(results, self.nest.op.inits), self.nest.first_init)
        ]

    def _split(self, expr: Expr) -> list[Expr]:
        if isinstance(expr, Dim):
            return [Dim(loop) for loop in self.loops[expr.position]]
        return [renumbered(expr, lambda loop: self.loops[loop][0])]

    def _groups(self, operand: int) -> Groups:
        return consecutive_groups([len(self._split(expr)) for expr in self.nest.maps[operand].results])

    def _expanded(self, b: Builder, operand: int) -> Val:
        value, groups = self.nest.operands[operand], self._groups(operand)
        sizes: list[Size] = []
        for dim, expr in enumerate(self.nest.maps[operand].results):
            parts = self.parts.get(expr.position) if isinstance(expr, Dim) else None
            sizes += parts or [value.sizes[dim]]
        if len(sizes) == len(groups):
            return value
        collapse = maybe_producer(value, Collapse)
        if collapse and _alike(collapse.groups, groups) and collapse.source.sizes == sizes:
            return collapse.source
        return b.empty(sizes, value) if maybe_producer(value, Empty) else b.expand(value, groups, sizes)


class _Merging:
    """Makes one loop of each of these runs of loops."""

    def __init__(self, nest: Nest, runs: Sequence[Sequence[int]]) -> None:
        self.nest = nest
        alone = [[loop] for loop in range(len(nest.iterators)) if not any(loop in run for run in runs)]
        self.runs = sorted([*map(list, runs), *alone])
        self.new_loop = {loop: new for new, run in enumerate(self.runs) for loop in run}

    def build(self, b: Builder) -> list[Val]:
        nest = self.nest
        operands = [self._collapsed(b, operand) for operand in range(len(nest.operands))]
        indices = [
            [
                renumbered(indexing.results[group[0]], self.new_loop.__getitem__)
                for group in self._groups(operand)
            ]
            for operand, indexing in enumerate(nest.maps)
        ]

        def old_index(new_index: Index, loop: int) -> Size:
            run = self.runs[self.new_loop[loop]]
            flat = Sizes([new_index(self.new_loop[loop])])
            return wide_indices(flat, nest.sizes.pick(run), [range(len(run))])[run.index(loop)]

        return nest.build(b, operands, indices, [nest.iterators[run[0]] for run in self.runs], old_index)

    def restored(self, b: Builder, results: Sequence[Val]) -> list[Val]:
        return [
            result if result.rank == init.rank else b.expand(result, self._groups(operand), init.sizes)
            for operand, (result, init) in enumerate(zip(results, self.nest.op.inits), self.nest.first_init)
        ]

    def _groups(self, operand: int) -> Groups:
        followers = [Dim(loop) for run in self.runs for loop in run[1:]]
        indices = self.nest.maps[operand].results
        starts = [dim for dim, expr in enumerate(indices) if expr not in followers]
        return [range(start, end) for start, end in pairwise([*starts, len(indices)])]

    def _collapsed(self, b: Builder, operand: int) -> Val:
        value, groups = self.nest.operands[operand], self._groups(operand)
        if all(len(group) == 1 for group in groups):
            return value
        if (expand := maybe_producer(value, Expand)) and _alike(expand.groups, groups):
            return expand.source
        if maybe_producer(value, Empty):
            return b.empty(flat_sizes(value.sizes, groups), value)
        return b.collapse(value, groups)


def _real_groups(reshape: Reshape) -> dict[int, Sequence[int]]:
    groups = {dim: group for dim, group in enumerate(reshape.groups) if len(group) > 1}
    require(groups, f"{reshape} has no group of two or more dims")
    return groups


def _mergeable(nest: Nest, operand: int, reshape: Reshape) -> list[list[int]]:
    """The loops of each of a reshape's groups that can be merged. Refuses if none can."""
    runs, refusals = [], []
    for group in _real_groups(reshape).values():
        try:
            run = nest.loops_of(operand, group)
            _require_mergeable(nest, run)
        except Refused as refusal:
            refusals.append(refusal)
        else:
            runs.append(run)
    if not runs:
        raise refusals[0]
    return runs


def _require_mergeable(nest: Nest, run: Sequence[int]) -> None:
    nest.require_plain(run)
    named = f"the loops {', '.join(f'd{loop}' for loop in run)}"
    require(
        len({nest.iterators[loop] for loop in run}) == 1, f"{named} are not all parallel or all reductions"
    )
    if run[0] in nest.reductions:
        require(_is_run(run, nest.reductions), f"merging {named} would reorder the reduction")
    wanted = [Dim(loop) for loop in run]
    for operand, indexing in zip(nest.operands, nest.maps):
        found = [expr for expr in indexing.results if expr in wanted]
        require(
            not found or (found == wanted and _is_run(wanted, indexing.results)),
            f"{named} do not index {operand} side by side and in that order",
        )


def _is_run(run: Sequence[object], among: Sequence[object]) -> bool:
    start = among.index(run[0])
    return list(among[start : start + len(run)]) == list(run)


def _alike(first: Groups, second: Groups) -> bool:
    return list(map(len, first)) == list(map(len, second))
