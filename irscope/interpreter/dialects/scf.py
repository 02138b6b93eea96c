"""The scf dialect. Parallel loops run in order, and note whether another order could matter."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from math import prod
from typing import Any

import numpy as np

from irscope.dialects import scf, tensor
from irscope.interpreter.assumptions import RACE_FREE
from irscope.interpreter.dialects.tensor import insert_slice, slice_of, spans
from irscope.interpreter.faults import UndefinedBehaviour, Unsupported
from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.loops.nest import Counter, Nest, ran_at_once
from irscope.interpreter.numbers import element_of
from irscope.interpreter.operands import numbers
from irscope.interpreter.overlap import RaceDetector
from irscope.interpreter.registry import Operands, impl
from irscope.interpreter.values import Data, MemRef, extremes, reserve
from irscope.ir.ops import Op


def uniform(interp: Interpreter, lanes: Any) -> int:
    return interp.nest.uniform(lanes) if interp.nest else int(lanes)


def plain(operand: Data) -> Any:
    """A number, or an array if it has lanes."""
    values = operand.defined()
    return values.astype(np.int64) if values.size > 1 else values.item()


def counter(interp: Interpreter, lower: Any, upper: Any, step: Any) -> Counter:
    if (step := uniform(interp, step)) <= 0:
        raise UndefinedBehaviour(f"its step is {step}")
    if np.ndim(lower) == np.ndim(upper) == 0:
        return Counter(range(lower, upper, step))
    # The difference must not wrap.
    if max(map(abs, (*extremes(lower), *extremes(upper)))) >= 2**62:
        raise Unsupported("its bounds are too large to run at once")
    return Counter(range(0, step * uniform(interp, np.maximum(-((lower - upper) // step), 0)), step), lower)


def _bounds(loop: scf.For[Any] | scf.Parallel[Any], operands: Operands) -> list[Any]:
    if not loop.is_unsigned:
        return list(map(plain, operands))
    return [bound % (1 << element_of(loop.op.operand_types[0]).bits) for bound in numbers(operands)]


def looped(interp: Interpreter, op: Op, counted: Counter, inits: Sequence[Any]) -> list[Any]:
    def run(points: Iterable[list[Data]]) -> list[Any]:
        carried = inits
        for point in points:
            carried = interp.run_region(op.regions[0], [*point, *carried])
        return list(carried)

    if (
        results := ran_at_once(interp, op, [counted], lambda nest: run(nest.points(op, [counted])))
    ) is not None:
        return results
    element = element_of(op.blocks[0].arguments[0].type)
    return run([Data(element.cast(count))] for count in interp.paced(counted.steps, counted.trips))


def branched(interp: Interpreter, op: Op, region: int) -> list[Any]:
    return list(interp.run_region(op.regions[region])) if op.regions[region] else []


@impl(reads="unsignedCmp")
def for_loop(interp: Interpreter, loop: scf.For[Any]) -> list[Any]:
    counted = counter(interp, *_bounds(loop, (loop.lower, loop.upper, loop.step)))
    end = extremes(counted.start)[1] + counted.steps.start + counted.trips * counted.steps.step
    limit = 1 << (element_of(loop.op.operand_types[0]).bits - (not loop.is_unsigned))
    # Only for the earlier IR: tiling takes for granted that a larger step does not overflow either.
    if interp.settings.is_reference and end >= limit:
        raise UndefinedBehaviour("its induction variable overflows")
    return looped(interp, loop.op, counted, loop.inits)


@impl()
def if_else(interp: Interpreter, view: scf.If[Data]) -> list[Any]:
    return branched(interp, view.op, 0 if uniform(interp, plain(view.condition)) else 1)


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
    interp: Interpreter, op: Op, bounds: Sequence[Sequence[Any]], shared: Operands
) -> Iterator[Op]:
    """Runs the body up to its terminator for each point, and yields the terminator if it has work to do."""
    *body, terminator = interp.program.ops_in(op.blocks[0].id)
    counters = [counter(interp, *each) for each in zip(*bounds, strict=True)]

    def run(nest: Nest) -> list[Any]:
        for lanes in nest.points(op, counters):
            interp.bind(op.blocks[0], lanes)
            for inner in body:
                interp.run(inner)
            # A forall's terminator has a block, which counts as run.
            for block in terminator.blocks:
                interp.bind(block, ())
        return []

    if ran_at_once(interp, op, counters, run) is not None:
        return
    count = prod(reserve([each.trips for each in counters]))
    outside = (value for inner in interp.program.walk(op) for value in map(interp.values.get, inner.operands))
    watched, races = [*filter(None, outside), *interp.globals.values()], RaceDetector()
    if "workgroup_mapping" in (op.attribute("mapping") or ""):
        # Each of IREE's workgroups will run the whole function, on a stack of its own.
        watched = [value for value in watched if isinstance(value, MemRef) and not value.buffer.on_stack]
    with races.watching(watched if count > 1 else ()):
        for point in interp.paced(product(*(each.steps for each in counters)) if count else (), count):
            races.iteration += 1
            interp.bind(op.blocks[0], [*map(Data.index, point), *shared])
            for inner in body:
                interp.run(inner)
            yield terminator
    if races.found:
        interp.assumed.add(RACE_FREE)


@impl(reads="mapping")
def forall(interp: Interpreter, loop: scf.Forall[Data]) -> list[Any]:
    bounds = [part.merged(plain) for part in (loop.lower, loop.upper, loop.step)]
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
