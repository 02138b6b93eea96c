"""Runs that aim at one thing: a block that has not run, the edge of a comparison or a loop, or a corner.

The corners of what types allow are sizes of 0 and 1, negative and extreme indexes, and odd strides.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, combinations, islice, product, zip_longest
from random import Random

from irscope.equivalence.inputs.collector import Route
from irscope.equivalence.inputs.constraint import Constraint, constraint, variables_in
from irscope.equivalence.inputs.solver import solve
from irscope.equivalence.inputs.trials import Space, Trial
from irscope.interpreter.layouts import Layout, has_free_strides
from irscope.ir.affine import Symbol
from irscope.ir.types import shaped

_MOST_ROUTES = 4
_MOST_FLAGS = 4
_MOST_EDGES = 24
_ROUTE_MOVES = 12
_MOST_VARIABLES = 16
_MOST_UNIT_SETS = 32
_CORNER_MOVES = 8
_EXTREMES = (2**63 - 1, -(2**63))
_NEGATIVES = (-1, -7)
"""The second leaves a remainder by any small divisor, which tells the ways of rounding a quotient apart."""

Corner = Mapping[int, int]
"""The numbers that some variables must have."""


def reaching(space: Space, side: int, block: int) -> Iterator[Trial]:
    routes = space.sides[side].routes.get(block, []) if space.sides else []
    for route in routes[:_MOST_ROUTES]:
        if trial := _aimed(space, side, route):
            yield trial


def at_edges(space: Space, agreed: Sequence[Trial]) -> Iterator[Trial]:
    """For each edge that no run has met. `agreed` may grow meanwhile."""
    flags = [place for place, item in enumerate(space.variables) if item.kind == "flag"][:_MOST_FLAGS]
    settings = [
        (0, Route([item for at, bit in zip(flags, bits) for item in constraint(Symbol(at), "==", bit)]))
        for bits in product((0, 1), repeat=len(flags))
    ]
    # In turn from each side, so that one with many edges leaves the other its share.
    turns = zip_longest(*(found.edges for found in space.sides))
    edges = [(side, route) for turn in turns for side, route in enumerate(turn) if route]
    for routes in (settings, edges):
        unmet = (item for item in routes if not any(_meets(space, trial, item[1]) for trial in agreed))
        for side, route in islice(unmet, _MOST_EDGES):
            if trial := _aimed(space, side, route):
                yield trial


def _meets(space: Space, trial: Trial, route: Route) -> bool:
    is_chosen = trial.pinned or not _needs_pinning(space, route.guards)
    return is_chosen and all(item.holds(trial.numbers) for item in route.guards)


def _needs_pinning(space: Space, guards: Sequence[Constraint]) -> bool:
    return any(item.variables & space.loose for item in guards)


def _aimed(space: Space, side: int, route: Route) -> Trial | None:
    if not route.guards:
        return None
    random = Random(3)
    # What the later IR needs is not granted to it: that would hide undefined behaviour which it adds.
    needs = [item for group in route.needs for item in group] if side == 0 else []
    # The usual constraints have every loop run and no shape empty, which the route may rule out.
    for variables, constraints in (
        (space.variables, space.constraints + needs),
        (space.from_zero, space.required),
    ):
        moves = _ROUTE_MOVES + 2 * len(route.guards)
        numbers, valid = solve(variables, [*constraints, *route.guards], space.small, random, moves)
        if valid:
            pinned = _needs_pinning(space, route.guards)
            return Trial(tuple(numbers), "mixed", sum(map(abs, numbers)), pinned=pinned)
    return None


def at_corners(space: Space, agreed: Sequence[Trial]) -> Iterator[Trial]:
    """For each corner that the earlier IR allows and that no run has met."""
    seen = {trial.numbers for trial in agreed}
    for corner in _corners(space):
        if (numbers := _nearest(space, corner)) is not None and numbers not in seen:
            seen.add(numbers)
            yield Trial(numbers, "mixed", len(seen))
    yield from _strided(space)
    bound = {place for item in space.constraints for place in item.variables} | space.loose
    free = [at for at, item in enumerate(space.variables) if item.kind == "index" and at not in bound]
    for place, number in product(free[:_MOST_VARIABLES], _EXTREMES):
        yield Trial((*space.small[:place], number, *space.small[place + 1 :]), "mixed", place)


def _corners(space: Space) -> Iterator[Corner]:
    sizes, indexes = (
        [at for at, item in enumerate(space.variables) if item.kind == kind and at not in space.loose]
        for kind in ("size", "index")
    )
    both = (sizes + indexes)[:_MOST_VARIABLES]
    yield from ({place: 0} for place in both)
    yield from (dict.fromkeys(group, 0) for group in (sizes, both) if len(group) > 1)
    yield from ({place: number} for number in _NEGATIVES for place in indexes[:_MOST_VARIABLES])
    if len(indexes) > 1:
        yield {place: _NEGATIVES[1] + place % 5 for place in indexes}
    yield from ({place: 1} for place in both)


def _strided(space: Space) -> Iterator[Trial]:
    """A unit dim's stride is free, so each set of a memref's dims is given size 1 in turn."""
    slots = [slot for slot in space.slots if slot.is_used and has_free_strides(shaped(slot.value.type))]
    corners: list[Corner] = []
    for slot in slots:
        dims = [place for size in slot.shape for place in variables_in(size)]
        sets = chain.from_iterable(combinations(dims, count) for count in range(len(dims) + 1))
        corners += [dict.fromkeys(units, 1) for units in islice(sets, _MOST_UNIT_SETS)]
    choices = dict.fromkeys(_nearest(space, corner) for corner in corners[: 2 * _MOST_UNIT_SETS])
    for seed, numbers in enumerate(item for item in choices if item is not None):
        layouts: tuple[Layout, ...] = ("stepped", "gaps") if seed else ("stepped", "gaps", "transposed")
        yield from (Trial(numbers, "mixed", seed, layout=layout) for layout in layouts)


def _nearest(space: Space, corner: Corner) -> tuple[int, ...] | None:
    """Valid numbers with that corner. The other sizes stay above 1 if they can, so that it stands alone."""
    preferred = [
        corner.get(place, max(number, 2) if item.kind == "size" else number)
        for place, (item, number) in enumerate(zip(space.variables, space.small))
    ]
    # A variable with this floor and this ceiling is one that the search cannot move.
    variables = [
        item._replace(lowest=corner.get(place, item.lowest)) for place, item in enumerate(space.from_zero)
    ]
    fixed = [item for at, number in corner.items() for item in constraint(Symbol(at), "<=", number)]
    moves = _CORNER_MOVES + len(variables)
    numbers, valid = solve(variables, space.required + fixed, preferred, Random(4), moves)
    return tuple(numbers) if valid else None
