"""Finds sizes that satisfy the constraints, by min-conflicts search."""

from collections.abc import Sequence
from random import Random
from typing import Any, Literal, NamedTuple

import numpy as np

from irscope.equivalence.inputs.constraint import Constraint, compiled, variables_in
from irscope.interpreter.numbers import Array

Kind = Literal["size", "index", "flag", "vscale"]
_RANGES = (48, 4096)
_VSCALES = np.array([1, 2, 4, 8, 16])
_LARGEST = 1 << 26


class Variable(NamedTuple):
    kind: Kind
    lowest: int


def solve(
    variables: Sequence[Variable],
    constraints: Sequence[Constraint],
    preferred: Sequence[int],
    random: Random,
    moves: int,
) -> tuple[list[int], bool]:
    """Numbers near the preferred ones, and whether they meet every constraint."""
    numbers = list(preferred)
    # A constraint weighs more each time it is found broken, which gets the search out of dead ends.
    weights = [1] * len(constraints)
    for _ in range(moves):
        broken = [place for place, item in enumerate(constraints) if not item.holds(numbers)]
        if not broken:
            return numbers, True
        chosen = random.choice(broken)
        weights[chosen] += 1
        target = constraints[chosen]
        far = weights[chosen] > 2
        options = []
        for place in sorted(target.variables):
            if (candidates := _satisfying(variables[place], place, target, numbers, far)).size:
                trial: list[Any] = [*numbers[:place], candidates, *numbers[place + 1 :]]
                cost = np.zeros(candidates.size)
                for other, item in enumerate(constraints):
                    if place in item.variables:
                        cost += weights[other] * (int(other not in broken) - item.holds(trial))
                distance = np.abs(candidates - preferred[place])
                best = int(np.argmin(cost + 0.5 * distance / (distance + 8)))
                options.append((cost[best], random.random(), place, int(candidates[best])))
        if options:
            _, _, place, number = min(options)
        else:
            place = random.choice(sorted(target.variables))
            number = _factor(variables[place], place, target, numbers, random)
        numbers[place] = number
    return numbers, all(item.holds(numbers) for item in constraints)


def _satisfying(variable: Variable, place: int, target: Constraint, numbers: list[int], far: bool) -> Array:
    """The values of one variable that meet the constraint, the others staying as they are."""

    def fitting(candidates: Array) -> Array:
        return np.asarray(candidates[target.holds([*numbers[:place], candidates, *numbers[place + 1 :]])])

    if variable.kind in ("flag", "vscale"):
        return fitting(_VSCALES if variable.kind == "vscale" else np.arange(2))
    for limit in _RANGES[far:]:
        if (found := fitting(np.arange(variable.lowest, limit))).size:
            return found
    (left, right), now = _sides(target, numbers), numbers[place]
    gap = abs(left - right)
    guesses = (now + gap, now + gap + 1, now - gap, now * left // (right or 1), now * right // (left or 1))
    return fitting(np.array([guess for guess in guesses if variable.lowest <= guess <= _LARGEST], int))


def _factor(variable: Variable, place: int, target: Constraint, numbers: list[int], random: Random) -> int:
    """No one variable can mend it, as in `a * b == 35`: a divisor of the other side opens a way."""
    if variable.kind in ("flag", "vscale"):
        return variable.lowest
    other = _sides(target, numbers)[place in variables_in(target.condition.left)]
    return random.choice([variable.lowest, *(number for number in range(1, 17) if other % number == 0)])


def _sides(target: Constraint, numbers: list[int]) -> list[int]:
    return [int(compiled(side)(numbers)) for side in (target.condition.left, target.condition.right)]
