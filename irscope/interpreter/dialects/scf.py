"""The scf dialect. Parallel loops run in order, and note whether another order could matter."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod
from typing import Any

import numpy as np

from irscope.interpreter.assumptions import RACE_FREE
from irscope.interpreter.dialects.tensor import insert_slice, slice_of, spans
from irscope.interpreter.faults import UndefinedBehaviour, Unsupported
from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.numbers import element_of
from irscope.interpreter.operands import grouped, is_set, mixed, numbers
from irscope.interpreter.overlap import RaceDetector
from irscope.interpreter.registry import Operands, impl
from irscope.interpreter.values import Data, reserve
from irscope.ir.ops import Op


def steps(lower: int, upper: int, step: int) -> range:
    if step <= 0:
        raise UndefinedBehaviour(f"its step is {step}")
    return range(lower, upper, step)


def _trips(counter: range) -> int:
    """`len` stops at 2^63."""
    return max(0, -((counter.start - counter.stop) // counter.step))


def _bounds(op: Op, operands: Operands) -> list[int]:
    bits = element_of(op.operand_types[0]).bits
    return [bound % (1 << bits) if is_set(op, "unsignedCmp") else bound for bound in numbers(operands)]


def looped(interp: Interpreter, op: Op, counter: range, carried: Sequence[Any]) -> list[Any]:
    element = element_of(op.blocks[0].arguments[0].type)
    for count in interp.paced(counter, _trips(counter)):
        carried = interp.run_region(op.regions[0], [Data(element.cast(count)), *carried])
    return list(carried)


def branched(interp: Interpreter, op: Op, region: int) -> list[Any]:
    return list(interp.run_region(op.regions[region])) if op.regions[region] else []


@impl("scf.for", reads="unsignedCmp")
def for_loop(interp: Interpreter, op: Op, operands: Operands) -> list[Any]:
    counter = steps(*_bounds(op, operands[:3]))
    limit = 1 << (element_of(op.operand_types[0]).bits - (not is_set(op, "unsignedCmp")))
    # Only for the earlier IR: tiling takes for granted that a larger step does not overflow either.
    if interp.settings.is_reference and counter.start + _trips(counter) * counter.step >= limit:
        raise UndefinedBehaviour("its induction variable overflows")
    return looped(interp, op, counter, operands[3:])


@impl("scf.if")
def if_else(interp: Interpreter, op: Op, operands: Operands) -> list[Any]:
    return branched(interp, op, 0 if operands[0].integer() else 1)


@impl("scf.index_switch", reads="cases")
def index_switch(interp: Interpreter, op: Op, operands: Operands) -> list[Any]:
    cases, flag = op.integers("cases"), operands[0].integer()
    return branched(interp, op, 1 + cases.index(flag) if flag in cases else 0)


@impl("scf.execute_region", "memref.alloca_scope", ignores="no_inline")
def execute_region(interp: Interpreter, op: Op, operands: Operands) -> list[Any]:
    return branched(interp, op, 0)


@impl("scf.while")
def while_loop(interp: Interpreter, op: Op, operands: Operands) -> list[Any]:
    while True:
        condition, *carried = interp.run_region(op.regions[0], operands)
        if not condition.integer():
            return carried
        operands = interp.run_region(op.regions[1], carried)


def _iterations(
    interp: Interpreter, op: Op, bounds: Sequence[Sequence[int]], shared: Operands
) -> Iterator[Op]:
    """Runs the body up to its terminator for each point, and yields the terminator."""
    *body, terminator = interp.program.ops_in(op.blocks[0].id)
    counters = list(map(steps, *bounds))
    count = prod(reserve([_trips(counter) for counter in counters]))
    outside = (value for inner in interp.program.walk(op) for value in map(interp.values.get, inner.operands))
    races = RaceDetector()
    with races.watching([*filter(None, outside), *interp.globals.values()] if count > 1 else ()):
        for point in interp.paced(product(*counters) if count else (), count):
            races.iteration += 1
            interp.bind(op.blocks[0], [*map(Data.index, point), *shared])
            for inner in body:
                interp.run(inner)
            yield terminator
    if races.found:
        interp.assumed.add(RACE_FREE)


@impl("scf.forall", reads="staticLowerBound staticUpperBound staticStep", ignores="mapping")
def forall(interp: Interpreter, op: Op, operands: Operands) -> list[Any]:
    first = len(operands) - len(op.results)
    bounds = mixed(op, ["staticLowerBound", "staticUpperBound", "staticStep"], numbers(operands[:first]))
    shared = op.blocks[0].arguments[len(bounds[0]) :]
    results = {argument.id: value for argument, value in zip(shared, operands[first:])}
    writers = {key: np.zeros(value.shape, np.int32) for key, value in results.items()}
    for iteration, terminator in enumerate(_iterations(interp, op, bounds, operands[first:]), 1):
        interp.bind(terminator.blocks[0], ())
        for insert in interp.program.children(terminator):
            if insert.name != "tensor.parallel_insert_slice":
                raise Unsupported(f"{insert.name} is not supported")
            source, _, *rest = map(interp.read, insert.operands)
            dest = insert.operands[1]
            results[dest] = insert_slice(interp, insert, [source, results[dest], *rest])
            where: Any = (*spans(*slice_of(insert, results[dest].shape, rest)), ...)
            written = writers[dest][where]
            if ((written != 0) & (written != iteration)).any():
                interp.assumed.add(RACE_FREE)
            written[...] = iteration
    return list(results.values())


@impl("scf.parallel", reads="unsignedCmp")
def parallel(interp: Interpreter, op: Op, operands: Operands) -> list[Any]:
    *bounds, initial = grouped(op, operands)
    results = list(initial)
    for reduce in _iterations(interp, op, [_bounds(op, bound) for bound in bounds], ()):
        for place, (region, operand) in enumerate(zip(reduce.regions, reduce.operands)):
            (results[place],) = interp.run_region(region, [results[place], interp.read(operand)])
    return results
