"""Runs a pair of entries on the same inputs until they differ or the evidence is enough."""

import time
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from math import prod

import numpy as np
from msgspec.structs import replace

from irscope.equivalence.assertions import assertions_of, removed_assertions_on_data
from irscope.equivalence.coverage import Coverage, Gap
from irscope.equivalence.difference import Difference, require_same_encoding
from irscope.equivalence.entries import Entry, unwrapped
from irscope.equivalence.evidence import Evidence
from irscope.equivalence.inputs.aliased_arguments import aliased
from irscope.equivalence.inputs.candidates import confirming
from irscope.equivalence.inputs.data import is_drawn
from irscope.equivalence.inputs.directed import at_corners, at_edges, reaching
from irscope.equivalence.inputs.special_values import Draw, draws, scaled_draws
from irscope.equivalence.inputs.thresholds import thresholds
from irscope.equivalence.inputs.trials import Space, Trial
from irscope.equivalence.kernels import with_interface
from irscope.equivalence.runnable import require_runnable
from irscope.equivalence.sensitivity import ROOTS
from irscope.equivalence.trial_runner import TrialRunner
from irscope.interpreter.faults import (
    AssertionFailed,
    OutOfBounds,
    Stopped,
    TooLarge,
    UndefinedBehaviour,
    Unsupported,
)
from irscope.interpreter.numbers import element_of
from irscope.ir.types import shaped
from irscope.ir.verdict import Verdict
from irscope.prover.outcome import Candidate

_ENOUGH_WORK = 10**8
_LITTLE_WORK = 1_500_000
"""About a tenth of a second, which any kind of run may take however cheap the usual ones were."""
_ENOUGH_CHOICES = 3
_FEWEST_DRAWS = 2
_FURTHER_TRIALS = 40
_SHRINKING_RUNS = 16
_CHEAP_SHRINKING_RUNS = 128
_MOST_GAPS = 64
_BLIND_TRIALS = 8
_FURTHER_SECONDS = 2.0
_HUGE = Draw("special values", "uniform", levels=(2.0**100,))
"""Its square overflows f32, which a root or a logarithm does not undo."""


def check(
    before: Entry,
    after: Entry,
    weights: Mapping[str, str],
    deadline: float,
    candidate: Candidate | None = None,
) -> Verdict:
    """`candidate` is where the prover suspects a difference."""
    before, after = unwrapped(before), unwrapped(after)
    try:
        require_runnable(before, after)
        before, after = with_interface(before, after)
        _require_same_inputs(before, after)
        _require_definitions(before, after)
        with np.errstate(all="ignore"):
            checker = _Checker(before, after, weights, deadline)
            verdict = checker.verdict()
            if candidate and (verdict.verdict != "different" or verdict.needs_aliasing):
                return checker.confirmed(candidate) or verdict
            return verdict
    except Stopped as stopped:
        return stopped.as_unknown()


def _require_same_inputs(before: Entry, after: Entry) -> None:
    if len(before.inputs) != len(after.inputs):
        raise Unsupported(f"they take {len(before.inputs)} and {len(after.inputs)} inputs")
    for old, new in zip(before.inputs, after.inputs):
        if old.type != new.type and (
            element_of(old.type).name != element_of(new.type).name
            or not (shaped(old.type) and shaped(new.type))
        ):
            raise Unsupported(f"the input {old.label} has changed from {old.type} to {new.type}")
        require_same_encoding(f"the input {old.label}", old.type, new.type)


def _require_definitions(*sides: Entry) -> None:
    """An excerpt takes callees as they are, and one may use a value that nothing defines."""
    for side in sides:
        for op in side.ops:
            if not all(operand in side.program.values for operand in op.operands):
                raise Unsupported(f"nothing defines an operand of {op.name}")


class _Checker:
    def __init__(self, before: Entry, after: Entry, weights: Mapping[str, str], deadline: float) -> None:
        self.sides, self.deadline, self.seconds_a_run = (before, after), deadline, np.inf
        self.space = Space(before, after)
        self.runner = TrialRunner(self.space, self.sides, weights)
        self.totals, self.evidence = self.runner.totals, Evidence(self.runner)
        self.coverage = Coverage(before, after)
        self.blocks_run: dict[Trial, int] = {}
        self.small_integers = False

    def verdict(self) -> Verdict:
        start, evidence = time.monotonic(), self.evidence
        for trial in self._usual():
            try:
                if verdict := self._try(trial):
                    return verdict
            except (UndefinedBehaviour, AssertionFailed, TooLarge) as stopped:
                evidence.skipped.append(stopped)
                if isinstance(stopped, TooLarge):
                    break
        if not evidence.agreed:
            return evidence.unknown()
        work = self.totals.work
        if verdict := self._further(self._reaching(), "inputs that reach more of the code"):
            return verdict
        # A large integer may be a loop's bound, and must not use up the time of other runs.
        self.seconds_a_run = _FURTHER_SECONDS + time.monotonic() - start
        fullest = max(
            (trial for trial in evidence.agreed if not trial.pinned),
            key=lambda trial: (self.blocks_run[trial], self.space.bulk(trial.numbers)),
        )
        corners = self._within(at_corners(self.space, evidence.agreed), work, _LITTLE_WORK)
        floor = _LITTLE_WORK if self.runner.arithmetic.is_changed else 0
        # A kernel goes through scores of steps that only change how data gets to the same arithmetic.
        draws_work = 0 if self.sides[0].interface and not floor else work
        overlaps = self._within(aliased(self.space, *self.sides, fullest), work, _LITTLE_WORK)
        return (
            self._further(at_edges(self.space, evidence.agreed), "sizes or indices at an edge")
            or self._further(corners, "unusual sizes, indices or strides")
            or self._further(self._within(self._drawn(fullest), draws_work, floor), "")
            or self._further(self._within(self._scaled(fullest), work, _LITTLE_WORK), "")
            or self._further(self._within(self._mismatched(fullest), work, _LITTLE_WORK), "mismatched sizes")
            or evidence.untested_assumption()
            or self._unreached()
            or self._further(overlaps, "arguments that alias")
            or evidence.same()
        )

    def confirmed(self, candidate: Candidate) -> Verdict | None:
        self.seconds_a_run = min(self.seconds_a_run, _FURTHER_SECONDS)
        for trial in confirming(self.space, candidate):
            try:
                if difference := self._run(trial):
                    return self.evidence.different(*self._shrunk(trial, difference))
            except TooLarge:
                break
            except Stopped:
                continue
        return None

    def _try(self, trial: Trial) -> Verdict | None:
        try:
            difference = self._run(trial)
        except (OutOfBounds, AssertionFailed):
            # Integer data that indexes a table has to be small.
            if not self._has_integer_data(trial):
                raise
            difference = self._run(trial := trial._replace(small_integers=True))
        if difference:
            verdict = self.evidence.different(*self._shrunk(trial, difference))
            return replace(verdict, needs_aliasing=bool(trial.overlap) and verdict.verdict == "different")
        self.evidence.agreed.append(trial)
        return None

    def _has_integer_data(self, trial: Trial) -> bool:
        elements = (element_of(slot.value.type) for slot in self.space.slots if is_drawn(slot, trial))
        return (
            self.totals.has_invented_data
            or bool(self.totals.externals)
            or not all(element.is_float for element in elements)
        )

    def _run(self, trial: Trial) -> Difference | None:
        found = self.runner.run(trial, min(self.deadline, time.monotonic() + self.seconds_a_run))
        if isinstance(found, Difference):
            return found
        if found.is_all_nan and not trial.has_unusual_data:
            raise UndefinedBehaviour("every result is NaN")
        for entered, blocks in zip(self.coverage.entered, found.entered):
            entered.update(blocks)
        self.blocks_run[trial] = sum(map(len, found.entered))
        return None

    def _further(self, trials: Iterable[Trial], what: str) -> Verdict | None:
        """A run of these that cannot be made is reported, and does not decide the verdict."""
        for trial in trials:
            try:
                if verdict := self._try(trial):
                    return verdict
            except Stopped as stopped:
                self.evidence.left_out[trial.draw.pool if trial.draw else what] = stopped
                self.small_integers |= bool(trial.draw) and isinstance(stopped, TooLarge)
                if time.monotonic() > self.deadline:
                    break
        return None

    def _within(self, trials: Iterable[Trial], usual_work: int, floor: int) -> Iterator[Trial]:
        """As many as cost what the usual runs did, or `floor`, counted in work so that a verdict repeats."""
        limit = self.totals.work + max(usual_work if usual_work <= _ENOUGH_WORK else 0, floor)
        for done, trial in enumerate(trials):
            if done >= _FEWEST_DRAWS and self.totals.work > limit:
                return
            yield trial

    def _usual(self) -> Iterator[Trial]:
        planned, evidence = self.space.planned(), self.evidence
        for done, trial in enumerate(planned):
            if len(evidence.agreed) >= 2 and self.totals.work > _ENOUGH_WORK:
                evidence.too_costly = len(planned) - done
                return
            yield trial
        for trial in islice(self.space.further(), _FURTHER_TRIALS if self.space.is_open else 0):
            has_enough = not evidence.skipped or len(evidence.choices()) >= _ENOUGH_CHOICES
            if has_enough or self.totals.work > _ENOUGH_WORK:
                return
            if trial.numbers not in evidence.choices():
                yield trial

    def _drawn(self, agreed: Trial) -> Iterator[Trial]:
        """With the sizes of a run that agreed. None where data is only moved, since any values show that."""
        slots = (slot for slot in self.space.slots if is_drawn(slot, agreed))
        sizes = [size for slot in slots if (size := prod(self.space.shape(slot, agreed.numbers)))]
        switches = any(op.name == "cf.switch" for side in self.sides for op in side.ops)
        if sizes and (self.runner.arithmetic.exists or switches):
            chosen = draws(sizes, thresholds(*self.sides))
            if self.runner.arithmetic.is_changed and any(op.name in ROOTS for op in self.sides[1].ops):
                chosen.append(_HUGE)
            for draw in chosen:
                is_small = agreed.small_integers or (self.small_integers and draw.pool != "ties")
                yield agreed._replace(draw=draw, signs="mixed", small_integers=is_small)

    def _scaled(self, agreed: Trial) -> Iterator[Trial]:
        """A changed epsilon passes for rounding on all data but that of its own size."""
        arithmetic = self.runner.arithmetic
        for draw in scaled_draws(arithmetic.changed_magnitudes) if arithmetic.has_floats else ():
            yield agreed._replace(draw=draw, signs="mixed", small_integers=True)

    def _mismatched(self, agreed: Trial) -> Iterator[Trial]:
        """Each number off by one, then 0. The ops may rule that out, but an earlier assertion aborts."""
        numbers = agreed.numbers if assertions_of(self.sides[0]) else ()
        others = [(at, n + 1) for at, n in enumerate(numbers)] + [
            (at, 0) for at, n in enumerate(numbers) if n
        ]
        for at, other in others:
            yield agreed._replace(numbers=(*numbers[:at], other, *numbers[at + 1 :]))

    def _reaching(self) -> Iterator[Trial]:
        """Aimed at each gap in turn, then at random for those whose conditions are not understood."""
        entered, tried = self.coverage.entered, set(self.evidence.agreed)
        unreached = (gap for gap in self._gaps() if gap.block not in entered[gap.side])
        for gap in islice(unreached, _MOST_GAPS):
            for trial in reaching(self.space, gap.side, gap.block):
                if trial not in tried and gap.block not in entered[gap.side]:
                    tried.add(trial)
                    yield trial
        blind = islice(self.space.further(), _BLIND_TRIALS)
        while self.totals.work <= _ENOUGH_WORK and self._gaps() and (guess := next(blind, None)):
            yield guess

    def _gaps(self) -> list[Gap]:
        has_inputs = self.space.variables or any(slot.is_used for slot in self.space.slots)
        return (
            self.coverage.gaps()
            if has_inputs or self.totals.has_invented_data or self.totals.externals
            else []
        )

    def _unreached(self) -> Verdict | None:
        missed = [f"reached the {gap.describe()}" for gap in self._gaps()[:1]]
        missed += [
            f"made the {Gap(side, op.block, op).describe()} {str(outcome).lower()}"
            for side, (equalities, seen) in enumerate(zip(self.runner.equalities, self.totals.outcomes))
            for op in equalities
            for outcome in (True, False)
            if (op.id, outcome) not in seen and (op.id, not outcome) in seen
        ]
        missed += [
            f"failed the {Gap(0, op.block, op).describe()}"
            for op in removed_assertions_on_data(*self.sides)
            if op.block in self.coverage.entered[0]
        ]
        if not missed:
            return None
        rest = f"The rest was the {self.evidence.same().explanation}"
        return Verdict("unknown", f"no run {missed[0]}, which the change affects\n{rest}", "unreached")

    def _shrunk(self, trial: Trial, difference: Difference) -> tuple[Trial, Difference]:
        candidates, limit = self.space.smaller(trial), _ENOUGH_WORK
        for done in range(_CHEAP_SHRINKING_RUNS):
            if done == _SHRINKING_RUNS:
                limit = min(limit, self.totals.work + _LITTLE_WORK)
            if self.totals.work > limit or (candidate := next(candidates, None)) is None:
                break
            try:
                if found := self._run(candidate):
                    trial, difference, candidates = candidate, found, self.space.smaller(candidate)
            except Stopped:
                continue
        return trial, difference
