"""The scf dialect. Parallel loops run in order, and note whether another order could matter."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod
from typing import Any

import numpy as np

from irscope.dialects import scf, tensor
from irscope.interpreter.assumptions import RACE_FREE
from irscope.interpreter.dialects.tensor import insert_slice, slice_of, spans
from irscope.interpreter.faults import UndefinedBehaviour, Unsupported
from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.numbers import element_of
from irscope.interpreter.operands import numbers
from irscope.interpreter.overlap import RaceDetector
from irscope.interpreter.registry import Operands, impl
from irscope.interpreter.values import Data, MemRef, reserve
from irscope.ir.ops import Op


def steps(lower: int, upper: int, step: int) -> range:
    if step <= 0:
        raise UndefinedBehaviour(f"its step is {step}")
    return range(lower, upper, step)


def _trips(counter: range) -> int:
    """`len` stops at 2^63."""
    return max(0, -((counter.start - counter.stop) // counter.step))


def _bounds(loop: scf.For[Any] | scf.Parallel[Any], operands: Operands) -> list[int]:
    if not loop.is_unsigned:
        return numbers(operands)
    return [bound % (1 << element_of(loop.op.operand_types[0]).bits) for bound in numbers(operands)]


def looped(interp: Interpreter, op: Op, counter: range, carried: Sequence[Any]) -> list[Any]:
    element = element_of(op.blocks[0].arguments[0].type)
    for count in interp.paced(counter, _trips(counter)):
        carried = interp.run_region(op.regions[0], [Data(element.cast(count)), *carried])
    return list(carried)


def branched(interp: Interpreter, op: Op, region: int) -> list[Any]:
    return list(interp.run_region(op.regions[region])) if op.regions[region] else []


@impl(reads="unsignedCmp")
def for_loop(interp: Interpreter, loop: scf.For[Any]) -> list[Any]:
    counter = steps(*_bounds(loop, (loop.lower, loop.upper, loop.step)))
    limit = 1 << (element_of(loop.op.operand_types[0]).bits - (not loop.is_unsigned))
    # Only for the earlier IR: tiling takes for granted that a larger step does not overflow either.
    if interp.settings.is_reference and counter.start + _trips(counter) * counter.step >= limit:
        raise UndefinedBehaviour("its induction variable overflows")
    return looped(interp, loop.op, counter, loop.inits)


@impl()
def if_else(interp: Interpreter, view: scf.If[Data]) -> list[Any]:
    return branched(interp, view.op, 0 if view.condition.integer() else 1)


@impl(reads="cases")
def index_switch(interp: Interpreter, switch: scf.IndexSwitch[Data]) -> list[Any]:
    cases, flag = switch.cases, switch.flag.integer()
    return branched(interp, switch.op, 1 + cases.index(flag) if flag in cases else 0)


@impl("flow.dispatch.region")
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


def iterations(
    interp: Interpreter, op: Op, bounds: Sequence[Sequence[int]], shared: Operands
) -> Iterator[Op]:
    """Runs the body up to its terminator for each point, and yields the terminator."""
    *body, terminator = interp.program.ops_in(op.blocks[0].id)
    counters = list(map(steps, *bounds))
    count = prod(reserve([_trips(counter) for counter in counters]))
    outside = (value for inner in interp.program.walk(op) for value in map(interp.values.get, inner.operands))
    watched, races = [*filter(None, outside), *interp.globals.values()], RaceDetector()
    if "workgroup_mapping" in (op.attribute("mapping") or ""):
        # Each of IREE's workgroups will run the whole function, on a stack of its own.
        watched = [value for value in watched if isinstance(value, MemRef) and not value.buffer.on_stack]
    with races.watching(watched if count > 1 else ()):
        for point in interp.paced(product(*counters) if count else (), count):
            races.iteration += 1
            interp.bind(op.blocks[0], [*map(Data.index, point), *shared])
            for inner in body:
                interp.run(inner)
            yield terminator
    if races.found:
        interp.assumed.add(RACE_FREE)


@impl(reads="mapping")
def forall(interp: Interpreter, loop: scf.Forall[Data]) -> list[Any]:
    bounds = [part.merged(Data.integer) for part in (loop.lower, loop.upper, loop.step)]
    shared = loop.op.blocks[0].arguments[len(bounds[0]) :]
    results = {argument.id: value for argument, value in zip(shared, loop.inits)}
    writers = {key: np.zeros(value.shape, np.int32) for key, value in results.items()}
    for iteration, terminator in enumerate(iterations(interp, loop.op, bounds, loop.inits), 1):
        interp.bind(terminator.blocks[0], ())
        for op in interp.program.children(terminator):
            if op.name != "tensor.parallel_insert_slice":
                raise Unsupported(f"{op.name} is not supported")
            source, dest, *rest = op.operands
            insert = tensor.InsertSlice(op, [interp.read(source), results[dest], *map(interp.read, rest)])
            results[dest] = insert_slice(interp, insert)
            where: Any = (*spans(*slice_of(insert, results[dest].shape)), ...)
            written = writers[dest][where]
            if ((written != 0) & (written != iteration)).any():
                interp.assumed.add(RACE_FREE)
            written[...] = iteration
    return list(results.values())


@impl(reads="unsignedCmp")
def parallel(interp: Interpreter, loop: scf.Parallel[Any]) -> list[Any]:
    bounds, results = [_bounds(loop, part) for part in (loop.lower, loop.upper, loop.step)], list(loop.inits)
    for reduce in iterations(interp, loop.op, bounds, ()):
        for place, (region, operand) in enumerate(zip(reduce.regions, reduce.operands)):
            (results[place],) = interp.run_region(region, [results[place], interp.read(operand)])
    return results
