"""Runs that aim at one thing: a block that has not run, or the edge of a comparison or a loop."""

import operator
from collections.abc import Iterator, Sequence
from itertools import islice, product
from random import Random

from irscope.equivalence.inputs.collector import Route
from irscope.equivalence.inputs.constraint import Constraint, constraint
from irscope.equivalence.inputs.solver import solve
from irscope.equivalence.inputs.trials import Space, Trial
from irscope.ir.affine import Symbol

_MOST_ROUTES = 4
_MOST_FLAGS = 4
_MOST_EDGES = 24
_MOVES = 12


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
    edges = [(side, route) for side, found in enumerate(space.sides) for route in found.edges]
    # In turn from each side, so that one with many edges leaves the other its share.
    places = [place for found in space.sides for place in range(len(found.edges))]
    edges = [edge for _, edge in sorted(zip(places, edges), key=operator.itemgetter(0))]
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
        moves = _MOVES + 2 * len(route.guards)
        numbers, valid = solve(variables, [*constraints, *route.guards], space.small, random, moves)
        if valid:
            pinned = _needs_pinning(space, route.guards)
            return Trial(tuple(numbers), "mixed", sum(map(abs, numbers)), pinned=pinned)
    return None
