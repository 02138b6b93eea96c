"""Runs a nest of loops over scalars with many iterations at once.

It is a guess that they are independent. If the accesses show otherwise, memory is put back and the nest
starts again with that loop in order, so the outcome is always that of running one iteration at a time.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from math import prod
from typing import Any, NamedTuple

import numpy as np

from irscope.interpreter.faults import Stopped, TooLarge
from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.loops.dependences import Accesses, Dependent, Loop, Sweep
from irscope.interpreter.numbers import element_of
from irscope.interpreter.values import Data, MemRef, reach
from irscope.interpreter.vectorize import is_lanewise
from irscope.ir.ops import Op
from irscope.ir.program import Program

MOST_LANES = 1 << 18
_FEWEST_LANES = 4
_MOST_CUTS = 4
_SAVED_PER_ITERATION = 1 << 13
"""Saving this many elements costs about as much as one iteration that is run alone."""
_DEEPEST = 16
_FOR = ("scf.for", "affine.for")
_PARALLEL = ("scf.parallel", "affine.parallel", "scf.forall")
_STORES = ("memref.store", "affine.store")
_OTHERS = (
    *("scf.if", "affine.if", "affine.load", "scf.yield", "affine.yield"),
    *("scf.reduce", "scf.forall.in_parallel"),
)


class Counter(NamedTuple):
    """The values of an induction variable: `start` plus each of `steps`."""

    steps: range
    start: Any = 0
    """It may have lanes."""

    @property
    def trips(self) -> int:
        """`len` stops at 2^63."""
        return max(0, -((self.steps.start - self.steps.stop) // self.steps.step))


class Plan:
    """What one run has learned of a nest."""

    def __init__(self, program: Program, root: Op) -> None:
        ops = list(program.walk(root)) if all(map(_takes_lanes, program.walk(root))) else []
        self.stored_to = {op.operands[1] for op in ops if op.name in _STORES}
        self.loops = [op for op in ops if op.name in (*_FOR, *_PARALLEL)]
        self.rank = _depth(program, root) if ops else 0
        self.is_usable = self.rank <= _DEEPEST and not all(op.results for op in self.loops)
        self.in_order: set[Loop] = set()
        self.cuts: defaultdict[Loop, set[int]] = defaultdict(set)
        """The iterations at which a branch or an inner loop's length changes."""

    def learn(self, program: Program, found: Dependent) -> None:
        cuts = self.cuts[found.loop]
        if found.cut is not None and len(cuts) < _MOST_CUTS:
            cuts.add(found.cut)
        else:
            self.in_order.add(found.loop)
            # Run op by op, a parallel loop reports its race.
            self.is_usable &= program.ops[found.loop[0]].name in _FOR


def _takes_lanes(op: Op) -> bool:
    if any("<" in result.type for result in op.results) or any(
        "vector<" in text for text in op.operand_types
    ):
        return False
    if op.name in (*_FOR, *_PARALLEL):
        return not (op.name in _PARALLEL and op.results) and "unsignedCmp" not in op.properties
    return op.name in (*_STORES, *_OTHERS) or is_lanewise([op])


def _depth(program: Program, op: Op) -> int:
    own = len(op.blocks[0].arguments) if op.name in _PARALLEL else op.name in _FOR
    return own + max((_depth(program, inner) for inner in program.children(op)), default=0)


class Nest:
    def __init__(self, interp: Interpreter, plan: Plan, written: Sequence[MemRef]) -> None:
        self.interp, self.plan = interp, plan
        self.accesses = Accesses({view.buffer for view in written}, plan.rank)
        self.sweeps = self.accesses.sweeps

    def uniform(self, lanes: Any) -> int:
        """The one number that every lane must have, for all to go the same way."""
        for sweep in self.sweeps if np.size(lanes) > 1 else ():
            if lanes.ndim >= -sweep.axis:
                along = lanes.swapaxes(sweep.axis, 0)
                if (changes := np.nonzero(along[1:] != along[:-1])[0]).size:
                    raise Dependent(sweep.loop, sweep.numbers.item(changes[0]))
        return int(np.ravel(lanes)[0])

    def points(self, op: Op, counters: Sequence[Counter], outer: Sequence[Data] = ()) -> Iterator[list[Data]]:
        """The induction variables for each pass over the body."""
        if (dim := len(outer)) == len(counters):
            self.interp.spend(self._lanes() * len(self.interp.program.ops_in(op.blocks[0].id)) // 4)
            yield list(outer)
            return
        loop, counter, is_parallel = (op.id, dim), counters[dim], op.name in _PARALLEL
        element, axis = element_of(op.blocks[0].arguments[dim].type), len(self.sweeps) - self.plan.rank
        width = max(MOST_LANES // self._lanes(), 1)
        is_in_order = op.results or loop in self.plan.in_order or min(width, counter.trips) < _FEWEST_LANES
        if is_in_order and not is_parallel:
            for step in self.interp.paced(counter.steps, counter.trips):
                yield from self.points(op, counters, [Data(element.cast(counter.start + step))])
            return
        ends = sorted({0, counter.trips, *(cut for cut in self.plan.cuts[loop] if cut < counter.trips)})
        chunks = (
            (low, min(low + width, end)) for start, end in pairwise(ends) for low in range(start, end, width)
        )
        sweep = None
        for low, high in self.interp.paced(chunks, counter.trips, width):
            numbers = np.arange(low, high).reshape(-1, *[1] * (-axis - 1))
            # The chunks of a parallel loop must be independent of each other too.
            if sweep is None or not is_parallel:
                sweep = Sweep(loop, axis, is_parallel, numbers)
            sweep.numbers = numbers + 1
            self.sweeps.append(sweep)
            values = counter.start + counter.steps.start + numbers * counter.steps.step
            yield from self.points(op, counters, [*outer, Data(element.cast(values))])
            self.accesses.leave()

    def _lanes(self) -> int:
        return prod(sweep.numbers.size for sweep in self.sweeps)


def ran_at_once(
    interp: Interpreter, op: Op, counters: Sequence[Counter], run: Callable[[Nest], list[Any]]
) -> list[Any] | None:
    """What `run` gives for a loop, in the nest that it is in or starts. None if it must be run op by op."""
    if interp.nest:
        return run(interp.nest)
    if (plan := interp.plans.get(op.id)) is None:
        plan = interp.plans[op.id] = Plan(interp.program, op)
    if not plan.is_usable:
        return None
    written = list(map(interp.read, plan.stored_to))
    parts = [(view.buffer, slice(*_reach(view))) for view in written]
    trips = prod(counter.trips for counter in counters)
    size = sum(span.stop - span.start for _, span in parts)
    if len(plan.loops) == 1 and (trips < _FEWEST_LANES or trips * _SAVED_PER_ITERATION < size):
        return None
    saved = [
        (array, span, array[span].copy())
        for buffer, span in parts
        for array in (buffer.values, buffer.undefined)
    ]
    entered, assumed = set(interp.entered), set(interp.assumed)
    while plan.is_usable:
        interp.nest = nest = Nest(interp, plan, written)
        try:
            return run(nest)
        except Dependent as found:
            plan.learn(interp.program, found)
        except Stopped as stopped:
            # A lane may have read what an earlier iteration was yet to write.
            if isinstance(stopped, TooLarge) or not nest.sweeps:
                raise
            plan.learn(interp.program, Dependent(nest.sweeps[0].loop))
        finally:
            interp.nest = None
        for array, span, old in saved:
            array[span] = old
        interp.entered &= entered
        interp.assumed &= assumed
    return None


def _reach(view: MemRef) -> tuple[int, int]:
    low, high = reach(view.base + view.offset, view.shape, view.strides)
    return max(low, 0), max(high + 1, 0)
