"""Runs both sides on the inputs of one trial, and decides whether they differ."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from irscope.equivalence.arithmetic import Arithmetic
from irscope.equivalence.difference import Difference, Output, is_all_nan, outputs
from irscope.equivalence.entries import Entry
from irscope.equivalence.inputs.data import input_data
from irscope.equivalence.inputs.thresholds import changed_equalities
from irscope.equivalence.inputs.trials import Space, Trial
from irscope.equivalence.observation import add_globals, observe
from irscope.equivalence.sensitivity import ComparisonRecorder, MovedElements, RoundingSensitivity
from irscope.interpreter.faults import Stopped, UndefinedBehaviour, Unsupported
from irscope.interpreter.interpreter import Interpreter, Settings
from irscope.interpreter.numbers import Array
from irscope.interpreter.values import Data
from irscope.ir.verdict import Allowance

_WORK_OF_A_RUN = 3000
_IN_DOUBT = "rounding or the sign of a zero may decide its result"
_F64_SHARE = 2**-16
"""Of the usual allowance, for a run in f64 in which no constant can have been rounded."""


class Run(NamedTuple):
    outputs: list[Output] | Difference
    interpreters: Sequence[Interpreter]
    is_all_nan: bool = False


class Agreement(NamedTuple):
    entered: Sequence[set[int]]
    """The blocks of each side that ran."""
    is_all_nan: bool


class TrialRunner:
    def __init__(self, space: Space, sides: tuple[Entry, Entry], weights: Mapping[str, str]) -> None:
        self.space, self.sides, self.weights = space, sides, weights
        self.arithmetic = Arithmetic(*sides)
        self.equalities = changed_equalities(*sides)
        self.outcomes: list[set[tuple[int, bool]]] = [set(), set()]
        """What those equalities have given."""
        self.allowances: set[Allowance] = set()
        self.assumed: set[str] = set()
        """What the later IR alone promises, and no run can hold it to."""
        self.work = 0
        self.observable = self.invented = False
        self._all_computed: set[tuple[int, ...]] = set()

    def __call__(self, trial: Trial, deadline: float) -> Difference | Agreement:
        """Raises UndefinedBehaviour if the earlier IR gives this trial no meaning."""
        inputs = input_data(self.space, trial)
        settings = Settings(self.weights, self.space.vscale(trial), False, trial.small_integers, deadline)
        kind = ComparisonRecorder if any(self.equalities) else Interpreter
        run = self._run(kind, trial, inputs, settings)
        if isinstance(run.outputs, Difference):
            return run.outputs
        unequal = [item.unequal() for item in run.outputs]
        if any(mask.any() for mask in unequal):
            found = self._beyond_rounding(trial, inputs, settings, run.outputs, unequal)
            if not (found or trial.draw) and self.arithmetic.is_another_formula:
                with suppress(Unsupported):
                    found = self._beyond_rounding(
                        trial, inputs, settings, run.outputs, unequal, is_strict=True
                    )
            if found := found or self._only_moved(trial, inputs, settings, run.outputs, unequal):
                return found
            for item, mask in zip(run.outputs, unequal):
                self.allowances.update(item.allowances(mask))
        for seen, interp in zip(self.outcomes, run.interpreters):
            seen.update(interp.outcomes if isinstance(interp, ComparisonRecorder) else ())
        if not trial.overlap:
            self.assumed |= run.interpreters[1].assumed - run.interpreters[0].assumed
        self.observable = self.observable or any(not item.expected.mask().all() for item in run.outputs)
        return Agreement([interp.entered for interp in run.interpreters], run.is_all_nan)

    def _run(
        self, kind: type[Interpreter], trial: Trial, inputs: Sequence[Data | None], settings: Settings
    ) -> Run:
        interpreters = [
            kind(side.program, replace(settings, is_reference=not place), side.outputs)
            for place, side in enumerate(self.sides)
        ]
        for interp, equalities in zip(interpreters, self.equalities):
            if isinstance(interp, ComparisonRecorder):
                interp.watched, interp.outcomes = {op.id for op in equalities}, set()
        try:
            expected = observe(self.sides[0], interpreters[0], inputs, trial)
            try:
                actual = observe(self.sides[1], interpreters[1], inputs, trial)
            except UndefinedBehaviour as fault:
                return Run(
                    Difference(f"the later IR has undefined behaviour: {fault.describe()}"), interpreters
                )
        finally:
            self.work += _WORK_OF_A_RUN + sum(interp.work for interp in interpreters)
            self.invented |= any(interp.invented for interp in interpreters)
        add_globals(expected, actual)
        return Run(outputs(expected, actual), interpreters, is_all_nan(expected))

    def _beyond_rounding(
        self,
        trial: Trial,
        inputs: Sequence[Data | None],
        settings: Settings,
        found: list[Output],
        unequal: list[Array],
        is_strict: bool = False,
    ) -> Difference | None:
        """Where float arithmetic may be the cause, an element counts only if it differs in f64 as well."""
        largest = _largest(inputs) if trial.draw else None
        suspects: dict[int, Array] = {}
        for place, (item, mask) in enumerate(zip(found, unequal)):
            if item.is_computed and mask.any():
                mask = item.beyond(0.0 if is_strict else item.rounding, largest)
            if not mask.any():
                continue
            # On ties, a rounding error can also pick the branch that data is moved by.
            if not item.rounding and not (trial.draw and self.arithmetic.has_floats):
                return item.described(mask)
            suspects[place] = mask
        if not suspects:
            return None
        first = next(found[place].described(mask) for place, mask in suspects.items())
        wide = self._in_f64(trial, inputs, settings, first)
        has_doubts = [
            isinstance(interp, RoundingSensitivity) and interp.has_doubts for interp in wide.interpreters
        ]
        if isinstance(wide.outputs, Difference):
            if has_doubts[1]:
                raise Unsupported(_IN_DOUBT)
            return first
        for place, mask in suspects.items():
            item, exact = found[place], wide.outputs[place]
            if exact.expected.shape != item.expected.shape:
                raise Unsupported("rounding may decide the shape of a result")
            error = _error(item, exact) if trial.draw else 0.0
            rounding = exact.rounding * (_F64_SHARE if is_strict else 1)
            remains = exact.beyond(rounding, largest, error) if item.is_computed else exact.unequal()
            if (wrong := mask & remains & (exact.defined if has_doubts[1] else True)).any():
                return item.described(wrong)
        if any(has_doubts):
            raise Unsupported(_IN_DOUBT)
        return None

    def _in_f64(
        self, trial: Trial, inputs: Sequence[Data | None], settings: Settings, found: Difference
    ) -> Run:
        leaving_range: Any = "raise" if trial.draw else "ignore"
        try:
            with np.errstate(over=leaving_range, under=leaving_range):
                return self._run(
                    RoundingSensitivity if trial.draw else Interpreter,
                    trial,
                    inputs,
                    replace(settings, wide=True),
                )
        except FloatingPointError:
            raise Unsupported("float arithmetic on such values leaves the range of f64") from None
        except Stopped as stopped:
            doubt = f"{found.headline}, which may be rounding; a run in f64 failed"
            raise Unsupported(f"{doubt}: {stopped.describe()}") from None

    def _only_moved(
        self,
        trial: Trial,
        inputs: Sequence[Data | None],
        settings: Settings,
        found: list[Output],
        unequal: list[Array],
    ) -> Difference | None:
        """A tensor may hold moved elements, such as padding, beside computed ones. Those get no allowance."""
        if trial.numbers in self._all_computed:
            return None
        try:
            moved = self._run(MovedElements, trial, inputs, settings).outputs
        except Stopped:
            moved = []
        is_all_computed = True
        # It stops, on either side, where a computed value decides the way.
        for item, mask, probe in zip(found, unequal, () if isinstance(moved, Difference) else moved):
            if item.is_computed and probe.defined.any():
                is_all_computed = False
                if (wrong := mask & probe.defined & probe.unequal()).any():
                    return item.described(wrong)
        if is_all_computed:
            self._all_computed.add(trial.numbers)
        return None


def _largest(inputs: Sequence[Data | None]) -> float:
    sizes = (np.abs(data.values.astype(np.float64)) for data in inputs if data)
    return max((float(size[np.isfinite(size)].max(initial=0)) for size in sizes), default=0.0)


def _error(item: Output, exact: Output) -> Any:
    """How far rounding has moved the earlier IR itself, with room to spare."""
    gap = np.abs(item.expected.values.astype(np.float64) - exact.expected.values.astype(np.float64))
    return 4 * np.where(np.isfinite(gap), gap, 0)
