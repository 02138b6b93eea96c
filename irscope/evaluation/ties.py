"""Runs on data with ties, zeros and the numbers that the IR compares with, which tell `<` from `<=`."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from irscope.evaluation.entries import Entry
from irscope.evaluation.faults import Stopped
from irscope.evaluation.machine import Machine, Settings
from irscope.evaluation.numbers import element_of
from irscope.evaluation.operands import attribute
from irscope.evaluation.spreads import FEW_ELEMENTS, data_sizes, makes_promises
from irscope.evaluation.trials import Space, Trial
from irscope.model.ir import Op

_MOST_CONSTANTS = 4
_LARGEST = 2**40
_DRAWS = 4


def tie_trials(space: Space, before: Entry, after: Entry, agreed: Trial) -> Iterator[Trial]:
    """With the sizes of a run that agreed. None where no data is compared."""
    sizes = data_sizes(space, agreed)
    tests = [(side, op) for side in (before, after) for op in side.ops if _tests_data(op)]
    if not sizes or not tests:
        return
    found = () if makes_promises(before) else (number for test in tests for number in _compared_with(*test))
    constants = [number for number in dict.fromkeys(found) if 0 < abs(number) < _LARGEST][:_MOST_CONSTANTS]
    levels = tuple(dict.fromkeys([0, 1, -1, *(number + step for number in constants for step in (0, 1, -1))]))
    # The second has no zero to divide by.
    draws: list[tuple[float, ...]] = [levels, (1, 2, *(number for number in constants if number > 0))]
    if min(sizes) < FEW_ELEMENTS:
        draws += [(level,) for level in levels] + [levels] * _DRAWS
    for seed, drawn in enumerate(draws):
        yield agreed._replace(signs="mixed", seed=agreed.seed + 2 * seed, spread="ties", levels=drawn)


def _tests_data(op: Op) -> bool:
    return op.name in ("arith.cmpi", "arith.cmpf", "cf.switch") and op.operand_types[0] not in ("index", "i1")


def _compared_with(side: Entry, test: Op) -> Sequence[float]:
    numbers: list[float] = list(test.integers("case_values"))
    for producer in map(side.program.producer, test.operands):
        if producer and producer.name == "arith.constant" and "dense_resource<" not in producer.properties:
            with suppress(Stopped):
                data = Machine(side.program, Settings()).constant(
                    attribute(producer, "value"), producer.result.type
                )
                kind = float if element_of(producer.result.type).is_float else int
                numbers += map(kind, data.values.flat[:_MOST_CONSTANTS])
    return numbers
