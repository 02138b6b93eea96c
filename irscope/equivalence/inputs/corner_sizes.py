"""Runs at the corners of what types allow: sizes of 0 and 1, negative and extreme indexes, odd strides."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, combinations, islice, product
from random import Random

from irscope.equivalence.inputs.constraint import constraint, variables_in
from irscope.equivalence.inputs.solver import solve
from irscope.equivalence.inputs.trials import Space, Trial
from irscope.interpreter.layouts import Layout, has_free_strides
from irscope.ir.affine import Symbol
from irscope.ir.types import shaped

_MOST_VARIABLES = 16
_MOST_UNIT_SETS = 32
_MOVES = 8
_EXTREMES = (2**63 - 1, -(2**63))
_NEGATIVES = (-1, -7)
"""The second leaves a remainder by any small divisor, which tells the ways of rounding a quotient apart."""

Corner = Mapping[int, int]
"""The numbers that some variables must have."""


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
    moves = _MOVES + len(variables)
    numbers, valid = solve(variables, space.required + fixed, preferred, Random(4), moves)
    return tuple(numbers) if valid else None
