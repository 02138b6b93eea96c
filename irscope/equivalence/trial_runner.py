"""Runs both sides on the inputs of one trial, and decides whether they differ."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from irscope.equivalence.arithmetic import Arithmetic
from irscope.equivalence.assertions import aborts_too
from irscope.equivalence.difference import Difference, Output, is_all_nan, outputs
from irscope.equivalence.entries import Entry
from irscope.equivalence.inputs.data import input_data
from irscope.equivalence.inputs.thresholds import changed_equalities
from irscope.equivalence.inputs.trials import Space, Trial
from irscope.equivalence.kernel_runs import kernel_key, observe_as_earlier
from irscope.equivalence.observation import (
    Observation,
    add_bindings,
    add_globals,
    changed_aliases,
    lost_alignments,
    observe,
)
from irscope.equivalence.sensitivity import ComparisonRecorder, MovedElements, RoundingSensitivity
from irscope.interpreter.assumptions import Assumption
from irscope.interpreter.faults import AssertionFailed, Stopped, UndefinedBehaviour, Unsupported
from irscope.interpreter.interpreter import Interpreter, Settings
from irscope.interpreter.numbers import Array
from irscope.interpreter.values import Data
from irscope.ir.verdict import Allowance

_WORK_OF_A_RUN = 3000
_IN_DOUBT = "rounding or the sign of a zero may decide its result"
_F64_SHARE = 2**-16
"""Of the usual allowance, for a run in f64 in which no constant can have been rounded."""


@dataclass
class Totals:
    """What the runs of one check have shown so far."""

    work: int = 0
    allowances: set[Allowance] = field(default_factory=set)
    assumed: set[Assumption] = field(default_factory=set)
    """By the later IR alone."""
    outcomes: tuple[set[tuple[int, bool]], ...] = field(default_factory=lambda: (set(), set()))
    """For each side, what its changed tests for equality have given."""
    is_observable: bool = False
    has_invented_data: bool = False
    externals: set[str] = field(default_factory=set)
    """The functions with no body that were called."""


class Agreement(NamedTuple):
    entered: Sequence[set[int]]
    """The blocks of each side that ran."""
    is_all_nan: bool


class _Run(NamedTuple):
    outputs: list[Output] | Difference
    interpreters: Sequence[Interpreter]
    observations: Sequence[Observation] = ()
    has_one_abort: bool = False


class TrialRunner:
    def __init__(self, space: Space, sides: tuple[Entry, Entry], weights: Mapping[str, str]) -> None:
        self.space, self.sides, self.weights = space, sides, weights
        self.arithmetic = Arithmetic(*sides)
        self.equalities = changed_equalities(*sides)
        self.totals = Totals()
        self.kernel_keys = [key for key in map(kernel_key, sides) if key]
        """Of both sides, while their runs may be those of another step."""
        self._all_computed: set[tuple[int, ...]] = set()
        """The sizes at which no element of a float result is only moved."""

    def run(self, trial: Trial, deadline: float) -> Difference | Agreement:
        """Raises UndefinedBehaviour if the earlier IR has it, and AssertionFailed if both sides abort."""
        settings = Settings(
            self.weights, self.space.vscale(trial), False, trial.small_integers, deadline, seed=trial.seed
        )
        pair, totals = _Pair(self, trial, input_data(self.space, trial), settings), self.totals
        run = (
            pair.run(ComparisonRecorder) if any(self.equalities) else pair.exactly() or pair.run(Interpreter)
        )
        if isinstance(run.outputs, Difference):
            if run.has_one_abort and self.arithmetic.has_floats:
                pair.confirm_abort(run.outputs)
            return run.outputs
        unequal = [(item, item.unequal()) for item in run.outputs]
        if any(mask.any() for _, mask in unequal):
            if found := self._difference(pair, unequal):
                return found
            totals.allowances.update(name for item, mask in unequal for name in item.allowances(mask))
        earlier, later = run.interpreters
        for seen, interp in zip(totals.outcomes, run.interpreters):
            seen.update(interp.outcomes if isinstance(interp, ComparisonRecorder) else ())
        if not trial.overlap:
            totals.assumed |= (later.assumed - earlier.assumed) | changed_aliases(*run.observations)
            totals.assumed |= lost_alignments(*run.observations)
        totals.is_observable |= any(not item.expected.mask().all() for item in run.outputs)
        return Agreement([earlier.entered, later.entered], is_all_nan(run.observations[0]))

    def _difference(self, pair: "_Pair", unequal: Sequence[tuple[Output, Array]]) -> Difference | None:
        found = pair.beyond_rounding(unequal)
        if not (found or pair.trial.has_unusual_data) and self.arithmetic.is_another_formula:
            with suppress(Unsupported):
                found = pair.beyond_rounding(unequal, is_strict=True)
        if found or pair.trial.numbers in self._all_computed:
            return found
        # A tensor may hold moved elements, such as padding, beside computed ones. Those get no allowance.
        moved = [
            (item, mask & probe.defined & probe.unequal())
            for (item, mask), probe in zip(unequal, pair.moved_elements())
            if item.is_computed and probe.defined.any()
        ]
        if not moved:
            self._all_computed.add(pair.trial.numbers)
        return next((item.described(wrong) for item, wrong in moved if wrong.any()), None)


@dataclass
class _Pair:
    """Both sides with one trial's inputs, which may be run in several ways."""

    runner: TrialRunner
    trial: Trial
    inputs: Sequence[Data | None]
    settings: Settings

    @property
    def unit(self) -> float:
        """In f64, only the rounding of a changed constant is left, which is small if they all are."""
        is_scaled = self.trial.draw and self.trial.draw.pool == "scaled values"
        return min(self.runner.arithmetic.changed_magnitudes[-1], 1.0) if is_scaled else 1.0

    def run(self, kind: type[Interpreter], wide: bool = False) -> _Run:
        runner = self.runner
        interps = [
            kind(side.program, replace(self.settings, wide=wide, is_reference=not place), side.outputs)
            for place, side in enumerate(runner.sides)
        ]
        for interp, equalities in zip(interps, runner.equalities):
            if isinstance(interp, ComparisonRecorder):
                interp.watched, interp.outcomes = {op.id for op in equalities}, set()
            elif isinstance(interp, RoundingSensitivity):
                interp.trusts_signs, interp.unit = not runner.arithmetic.may_be_reordered, self.unit
        try:
            return self._compared(interps)
        finally:
            self._count(interps)

    def exactly(self) -> _Run | None:
        """Runs both kernels as the earlier IR, for the next step's sake. None unless they agree bit for bit.

        That only leaves more of the later one undefined, so the usual run would agree as well.
        """
        runner = self.runner
        keys, runner.kernel_keys = runner.kernel_keys, []
        with suppress(UndefinedBehaviour, AssertionFailed):
            if len(keys) == len(runner.sides):
                expected, actual = (
                    observe_as_earlier(side, key, self.settings, self.inputs, self.trial)
                    for side, key in zip(runner.sides, keys)
                )
                add_globals(expected, actual)
                add_bindings(expected, actual, runner.sides[0])
                found, interps = outputs(expected, actual), (expected.interp, actual.interp)
                if isinstance(found, list) and not any(item.unequal().any() for item in found):
                    runner.kernel_keys = keys
                    self._count(interps)
                    return _Run(found, interps, (expected, actual))
        return None

    def _count(self, interps: Sequence[Interpreter]) -> None:
        totals = self.runner.totals
        totals.work += _WORK_OF_A_RUN + sum(interp.work for interp in interps)
        totals.has_invented_data |= any(interp.invented for interp in interps)
        totals.externals.update(*(interp.calls for interp in interps))
        totals.allowances.update(*(interp.allowances for interp in interps))

    def _compared(self, interps: Sequence[Interpreter]) -> _Run:
        before, after = self.runner.sides
        abort, stop = None, None
        try:
            expected = observe(before, interps[0], self.inputs, self.trial)
        except AssertionFailed as failed:
            abort = failed
        try:
            actual = observe(after, interps[1], self.inputs, self.trial)
        except (UndefinedBehaviour, AssertionFailed) as fault:
            stop = fault
        if abort and aborts_too(after, stop, abort):
            raise abort
        if abort:
            headline = f"only the earlier IR aborts: {abort.describe()}"
        elif isinstance(stop, AssertionFailed):
            headline = f"only the later IR aborts: {stop.describe()}"
        elif stop and after.interface and stop.op and stop.op.name == "util.assume.int":
            raise Unsupported(
                "the later IR assumes something of its operands that only the host can vouch for"
            )
        elif stop:
            return _Run(Difference(f"the later IR has undefined behaviour: {stop.describe()}"), interps)
        else:
            add_globals(expected, actual)
            add_bindings(expected, actual, before)
            return _Run(outputs(expected, actual), interps, (expected, actual))
        return _Run(Difference(headline), interps, has_one_abort=True)

    def confirm_abort(self, found: Difference) -> None:
        """Raises Unsupported if rounding may be why only one side fails an assertion."""
        if not self._in_f64(found, RoundingSensitivity).has_one_abort:
            raise Unsupported(_IN_DOUBT)

    def beyond_rounding(
        self, unequal: Sequence[tuple[Output, Array]], is_strict: bool = False
    ) -> Difference | None:
        """Where float arithmetic may be the cause, an element counts only if it differs in f64 as well."""
        is_drawn = self.trial.has_unusual_data
        largest = _largest(self.inputs) if is_drawn else None
        suspects: list[tuple[int, Output, Array]] = []
        for place, (item, mask) in enumerate(unequal):
            if item.is_computed and mask.any():
                mask = item.beyond(0.0 if is_strict else item.rounding, largest, unit=self.unit)
            if not mask.any():
                continue
            # On ties, a rounding error can also pick the branch that data is moved by.
            if not item.rounding and not (is_drawn and self.runner.arithmetic.has_floats):
                return item.described(mask)
            suspects.append((place, item, mask))
        if not suspects:
            return None
        first = next(item.described(mask) for _, item, mask in suspects)
        wide = self._in_f64(first, RoundingSensitivity if is_drawn else Interpreter)
        has_doubts = [isinstance(each, RoundingSensitivity) and each.has_doubts for each in wide.interpreters]
        if isinstance(wide.outputs, Difference):
            if has_doubts[1]:
                raise Unsupported(_IN_DOUBT)
            return first
        for place, item, mask in suspects:
            exact = wide.outputs[place]
            if exact.expected.shape != item.expected.shape:
                raise Unsupported("rounding may decide the shape of a result")
            error = _error(item, exact) if is_drawn else 0.0
            rounding = exact.rounding * (_F64_SHARE if is_strict else 1)
            remains = (
                exact.beyond(rounding, largest, error, self.unit) if item.is_computed else exact.unequal()
            )
            if (wrong := mask & remains & (exact.defined if has_doubts[1] else True)).any():
                return item.described(wrong)
        if any(has_doubts):
            raise Unsupported(_IN_DOUBT)
        return None

    def _in_f64(self, found: Difference, kind: type[Interpreter]) -> _Run:
        leaving_range: Any = "raise" if self.trial.has_unusual_data else "ignore"
        try:
            with np.errstate(over=leaving_range, under=leaving_range):
                return self.run(kind, wide=True)
        except FloatingPointError:
            raise Unsupported("float arithmetic on such values leaves the range of f64") from None
        except Stopped as stopped:
            doubt = f"{found.headline}, which may be rounding; a run in f64 failed"
            raise Unsupported(f"{doubt}: {stopped.describe()}") from None

    def moved_elements(self) -> list[Output]:
        """The outputs, defined only where no float arithmetic fed them. Empty if it decides a branch."""
        with suppress(Stopped):
            if isinstance(found := self.run(MovedElements).outputs, list):
                return found
        return []


def _largest(inputs: Sequence[Data | None]) -> float:
    sizes = (np.abs(data.values.astype(np.float64)) for data in inputs if data)
    return max((float(size[np.isfinite(size)].max(initial=0)) for size in sizes), default=0.0)


def _error(item: Output, exact: Output) -> Any:
    """How far rounding has moved the earlier IR itself, with room to spare."""
    gap = np.abs(item.expected.values.astype(np.float64) - exact.expected.values.astype(np.float64))
    return 4 * np.where(np.isfinite(gap), gap, 0)
