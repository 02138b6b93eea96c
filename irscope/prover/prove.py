"""Proves refinement: no new undefined behaviour, and equal shapes, defined elements and memory."""

import ctypes
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from time import monotonic

import z3

from irscope.prover import memory
from irscope.prover.arithmetic import Arithmetic
from irscope.prover.counterexample import inputs_in, integers_in, smallest
from irscope.prover.encoder import Encoder, Problem
from irscope.prover.outcome import Candidate, NoProof, NotModelled, Outcome, Proved, Undecided, Violation
from irscope.prover.refinement import Refinement
from irscope.prover.sides import Side, declare_globals, encoded, parameters, symbolic_inputs
from irscope.prover.solver import QUICK, Model, Solver
from irscope.prover.terms import (
    TRUE,
    Bool,
    all_of,
    any_of,
    implies,
    is_false,
    is_true,
    known,
    negated,
)
from irscope.prover.values import Element, MemRef, Symbolic, Tensor

Premise = Callable[[Encoder, Sequence[Symbolic | None]], Bool]
"""Assumes something more of the inputs, and gives what some input on which the IR is defined must satisfy."""

_FEW_OPS = 60
_STACK_FRAMES = 50_000
_STACK_BYTES = 256 << 20


def prove(
    before: Side, after: Side, seconds: float, premise: Premise | None = None, wants_example: bool = True
) -> Outcome:
    """Only running out of time can make two calls answer differently.

    Without `wants_example`, little is spent on making a candidate small or exact.
    """
    work = partial(_outcome, before, after, monotonic() + seconds, premise, wants_example)
    if max(len(side.program.ops) for side in (before, after)) <= _FEW_OPS:
        return work()
    return _on_a_deep_stack(work)


def _on_a_deep_stack(work: Callable[[], Outcome]) -> Outcome:
    """An element is asked of each op in turn, so calls nest as deeply as the ops chain."""
    depth, size = sys.getrecursionlimit(), threading.stack_size(_STACK_BYTES)
    sys.setrecursionlimit(_STACK_FRAMES)
    try:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(work).result()
    finally:
        sys.setrecursionlimit(depth)
        threading.stack_size(size)


def _outcome(
    before: Side, after: Side, deadline: float, premise: Premise | None, wants_example: bool
) -> Outcome:
    problem = Problem(Arithmetic(deadline), wants_example=wants_example)
    outcome = _attempt(problem, before, after, premise)
    if isinstance(outcome, Candidate) and problem.has_single_steps and problem.folds:
        problem = Problem(Arithmetic(deadline), wants_example=wants_example, inlines_single_steps=False)
        if isinstance(second := _attempt(problem, before, after, premise), Proved):
            return second
    return outcome


def _attempt(problem: Problem, before: Side, after: Side, premise: Premise | None) -> Outcome:
    try:
        proof = _Proof(problem, before, after, premise)
        with closing(proof.solver):
            return proof.outcome()
    except NotModelled as stop:
        return stop.outcome
    except (RecursionError, ctypes.ArgumentError):
        # A very long chain of ops overflows the stack, which ctypes reports in its own way.
        return Undecided().outcome
    except (LookupError, ValueError, TypeError, AttributeError, z3.Z3Exception):
        # Encodings take the verifier's rules for granted, and IR that breaks them can fail in any way.
        return NoProof("invalid")


class _Proof:
    def __init__(self, problem: Problem, before: Side, after: Side, premise: Premise | None) -> None:
        self.problem, self.math = problem, problem.math
        problem.shares_ids = before.shares_ids and after.shares_ids
        self.earlier = Encoder(problem, before.program, "assume")
        self.inputs = symbolic_inputs(self.earlier, before, after)
        shaped = (each for each in self.inputs if isinstance(each, Tensor | MemRef))
        dynamic = [size for each in shaped for size in each.sizes if known(size) is None]
        self.witness = premise(self.earlier, self.inputs) if premise else TRUE
        self.witness = all_of((self.witness, *(self.math.less(0, size) for size in dynamic)))
        declare_globals(self.earlier, before, after)
        self.buffers = list(self.earlier.memory)
        self.later = Encoder(problem, after.program, "prove", memory=dict(self.earlier.memory))
        old, new = encoded(self.earlier, before, self.inputs), encoded(self.later, after, self.inputs)
        if [text for _, text in old] != [text for _, text in new]:
            raise NotModelled("signature")
        self.results = [(first, second) for (first, _), (second, _) in zip(old, new)]
        self.observations = list(self._observations())
        self.solver = Solver(problem.math, problem.shows_nan_bits)
        self.solver.parameters = parameters(problem, self.inputs)
        for parameter in self.solver.parameters:
            self.math.assume_fits(parameter)
        self.refinement = Refinement(problem, self.solver)
        self.passes_on_nans = before.passes_on_nans or after.passes_on_nans

    def outcome(self) -> Outcome:
        if candidate := self._undefined_behaviour():
            return candidate
        for kind, old, new in self.observations:
            if candidate := self._other_shape(old, new) or self._other_element(kind, old, new):
                return candidate
        # An encoding may have required something only when one of its elements was asked for.
        if candidate := self._undefined_behaviour():
            return candidate
        # Last, since comparing elements adds instances of what the earlier side requires.
        if self.solver.example(self.witness) is None:
            return NoProof("vacuous")
        return Proved(tuple(sorted(self.refinement.allowances)))

    def _observations(self) -> Iterator[tuple[Violation, Tensor, Tensor]]:
        for old, new in self.results:
            if isinstance(old, Element) and isinstance(new, Element):
                yield "element", _as_tensor(old), _as_tensor(new)
            elif isinstance(old, Tensor) and isinstance(new, Tensor) and old is not new:
                yield "element", old, new
            elif isinstance(old, MemRef) and isinstance(new, MemRef):
                yield from (("element", *pair) for pair in self._views(old, new))
        for buffer in self.buffers:
            if self.earlier.memory[buffer] is not self.later.memory[buffer]:
                first, second = (memory.buffer_of(e, buffer) for e in (self.earlier, self.later))
                self.later.require(implies(first.state.is_live, second.state.is_live))
                yield "memory", first, second

    def _views(self, old: MemRef, new: MemRef) -> Iterator[tuple[Tensor, Tensor]]:
        """A caller sees what a returned memref holds, and where."""
        returned = [value.buffer for value, _ in self.results if isinstance(value, MemRef)]
        returned_later = [value.buffer for _, value in self.results if isinstance(value, MemRef)]
        is_argument = old.buffer in self.buffers or new.buffer in self.buffers
        is_shared = returned.count(old.buffer) > 1 or returned_later.count(new.buffer) > 1
        if old.buffer != new.buffer if is_argument else is_shared:
            raise NotModelled("signature")
        buffers = memory.buffer_of(self.earlier, old.buffer), memory.buffer_of(self.later, new.buffer)
        if any(buffer.allocation.is_on_stack for buffer in buffers):
            raise NotModelled("op", "memref.alloca")
        if buffers[1].allocation.alignment < buffers[0].allocation.alignment:
            raise NotModelled("signature")
        yield self._addresses(old), self._addresses(new)
        # An argument's contents are compared whole.
        contents = memory.read(self.earlier, old), memory.read(self.later, new)
        if not is_argument:
            yield contents

    def _addresses(self, view: MemRef) -> Tensor:
        math = self.math
        return Tensor(view.sizes, lambda at: Element(math.add(view.offset, *map(math.mul, at, view.strides))))

    def _violated(self, conditions: Sequence[Bool]) -> tuple[Bool, Model] | None:
        """Tries all at once, which is quick if they are easy. Those that are shown become facts."""
        given = {fact.get_id() for fact in self.math.facts}
        conditions = [each for each in conditions if not is_true(each) and each.get_id() not in given]
        try:
            goal = any_of(map(negated, conditions))
            model = self.solver.example(goal, QUICK if conditions[1:] else None)
            return None if model is None else (goal, model)
        except Undecided:
            for condition in conditions:
                if (model := self.solver.example(negated(condition))) is not None:
                    return negated(condition), model
                self.math.assume(condition)
        return None

    def _undefined_behaviour(self) -> Candidate | None:
        obligations, self.problem.obligations = self.problem.obligations, []
        found = self._violated(obligations)
        return self._candidate("undefined behaviour", *found) if found else None

    def _other_shape(self, old: Tensor, new: Tensor) -> Candidate | None:
        if len(old.sizes) != len(new.sizes):
            raise NotModelled("signature")
        if found := self._violated([*map(self.math.equal, old.sizes, new.sizes)]):
            return self._candidate("shape", *found)
        for sizes in zip(old.sizes, new.sizes):
            self.math.assume_equal(*sizes)
        return None

    def _other_element(self, kind: Violation, old: Tensor, new: Tensor) -> Candidate | None:
        index, is_inside = self.math.point(old.sizes)
        expected = old.at(index)
        if is_false(expected.defined) and not z3.is_const(expected.term):
            # Anything refines it, though what it computes from undefined operands may not depend on them.
            raise NotModelled("vacuous")
        goal = self.refinement.violation(is_inside, expected, new.at(index), keeps_nans=self.passes_on_nans)
        found = self.refinement.unrefuted(goal)
        return self._candidate(kind, *found) if found else None

    def _candidate(self, kind: Violation, goal: Bool, model: Model) -> Candidate:
        model = smallest(self.solver, goal, model) if self.problem.wants_example else model
        vscale = None if self.problem.vscale is None else integers_in(model, [self.problem.vscale])[0]
        inputs = inputs_in(model, self.inputs, all_of((goal, *self.math.facts)))
        return Candidate(kind, inputs, vscale)


def _as_tensor(element: Element) -> Tensor:
    return Tensor((), lambda _: element)
