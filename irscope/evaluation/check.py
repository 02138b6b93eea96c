"""Runs a pair of entries on the same inputs until they differ or the evidence is enough."""

import time
from collections.abc import Iterator, Mapping
from itertools import islice

import numpy as np

from irscope.evaluation.data import Data
from irscope.evaluation.difference import Difference, compared, first_difference, is_all_nan
from irscope.evaluation.entries import Entry
from irscope.evaluation.faults import Stopped, TooLarge, UndefinedBehaviour, Unsupported
from irscope.evaluation.inputs import described, input_data
from irscope.evaluation.literals import with_data
from irscope.evaluation.machine import Settings
from irscope.evaluation.numbers import element_of
from irscope.evaluation.observation import add_globals, observe
from irscope.evaluation.spreads import spread_trials
from irscope.evaluation.trials import Space, Trial
from irscope.model.types import shaped
from irscope.model.verdict import Verdict
from irscope.model.wording import counted

_ENOUGH_WORK = 10**8
_ENOUGH_CHOICES = 3
_FURTHER_TRIALS = 40
_SHRINKING_RUNS = 16
_SPREAD_SECONDS = 2.0
_MOST_INPUTS_SHOWN = 8


def check(before: Entry, after: Entry, weights: Mapping[str, str], deadline: float) -> Verdict:
    try:
        _require_same_inputs(before, after)
        with np.errstate(all="ignore"):
            return _Checker(before, after, weights, deadline).verdict()
    except Stopped as stopped:
        return Verdict("unknown", stopped.describe())


def _require_same_inputs(before: Entry, after: Entry) -> None:
    if len(before.inputs) != len(after.inputs):
        raise Unsupported(f"they take {len(before.inputs)} and {len(after.inputs)} inputs")
    for old, new in zip(before.inputs, after.inputs):
        if old.type != new.type and (
            element_of(old.type).name != element_of(new.type).name
            or not (shaped(old.type) and shaped(new.type))
        ):
            raise Unsupported(f"the input {old.label} has changed from {old.type} to {new.type}")


class _Checker:
    def __init__(self, before: Entry, after: Entry, weights: Mapping[str, str], deadline: float) -> None:
        self.before, self.after, self.weights, self.deadline = before, after, weights, deadline
        self.space = Space(before, after)
        self.agreed: list[Trial] = []
        self.skipped: list[Stopped] = []
        self.work = 0
        self.spread_failure: Stopped | None = None
        self.has_exact_result = False
        self.rounded = self.observable = self.invented = self.small_integers = False

    def verdict(self) -> Verdict:
        start = time.monotonic()
        for trial in self._trials():
            try:
                trial, difference = self._attempt(trial)
            except (UndefinedBehaviour, TooLarge) as stopped:
                self.skipped.append(stopped)
                if isinstance(stopped, TooLarge):
                    break
                continue
            if difference:
                return self._different(*self._shrunk(trial, difference))
            self.agreed.append(trial)
        if not self.agreed:
            return self._unknown()
        # A large integer may be a loop's bound, and must not use up the time of other checks.
        now = time.monotonic()
        self.deadline = min(self.deadline, now + _SPREAD_SECONDS + 2 * (now - start))
        return self._spread_difference() or self._same()

    def _spread_difference(self) -> Verdict | None:
        """These runs can only find a difference: one that cannot be made leaves the verdict as it is."""
        largest = max(self.agreed, key=lambda trial: self.space.bulk(trial.numbers))
        for trial in spread_trials(self.space, self.before, self.after, largest):
            if trial.spread == "extreme" and not self.has_exact_result:
                break
            try:
                trial, difference = self._attempt(trial)
            except Stopped as stopped:
                self.spread_failure = stopped
                if isinstance(stopped, TooLarge):
                    break
                continue
            if difference:
                return self._different(*self._shrunk(trial, difference))
            self.agreed.append(trial)
        return None

    def _trials(self) -> Iterator[Trial]:
        for trial in self.space.planned():
            if len(self.agreed) >= 2 and self.work > _ENOUGH_WORK:
                return
            yield trial
        for trial in islice(self.space.further(), _FURTHER_TRIALS if self.space.is_open else 0):
            if not self.skipped or len(self._choices()) >= _ENOUGH_CHOICES or self.work > _ENOUGH_WORK:
                return
            if trial.numbers not in self._choices():
                yield trial

    def _choices(self) -> set[tuple[int, ...]]:
        return {trial.numbers for trial in self.agreed}

    def _attempt(self, trial: Trial) -> tuple[Trial, Difference | None]:
        try:
            return trial, self._run(trial)
        except UndefinedBehaviour as fault:
            # Integer data that indexes a table has to be small.
            if fault.op is None or fault.op.name not in ("tensor.extract", "memref.load", "cf.assert"):
                raise
        trial = trial._replace(small_integers=True)
        return trial, self._run(trial)

    def _run(self, trial: Trial, wide: bool = False) -> Difference | None:
        """Raises UndefinedBehaviour if the earlier IR gives this trial no meaning."""
        settings = Settings(self.weights, self.space.vscale(trial), wide, trial.small_integers, self.deadline)
        inputs, gap = input_data(self.space, trial), trial.gap
        expected = observe(self.before, inputs, settings, gap)
        self.work += expected.machine.work
        if is_all_nan(expected):
            raise UndefinedBehaviour("every result is NaN")
        self.invented |= bool(expected.machine.invented)
        try:
            actual = observe(self.after, inputs, settings, gap)
        except UndefinedBehaviour as fault:
            return Difference(f"the later IR has undefined behaviour: {fault.describe()}")
        self.work += actual.machine.work
        self.invented |= bool(actual.machine.invented)
        add_globals(expected, actual)
        difference = first_difference(expected, actual, coarse=bool(trial.spread))
        if difference and difference.may_be_rounding and trial.spread == "extreme":
            raise Unsupported("float arithmetic on such values differs, which may be rounding")
        if difference and difference.may_be_rounding and not wide:
            try:
                with np.errstate(over="raise" if trial.spread else "ignore"):
                    return self._run(trial, wide=True) and difference
            except FloatingPointError:
                raise Unsupported("float arithmetic on such values overflows") from None
            except Stopped as stopped:
                doubt = f"{difference.headline}, which may be rounding; a run in f64 failed"
                raise Unsupported(f"{doubt}: {stopped.describe()}") from None
        for seen, _ in compared(expected, actual):
            if isinstance(data := seen.value, Data):
                self.rounded |= data.rounding > 0
                self.has_exact_result |= not data.rounding
                self.observable |= data.undefined is None or not data.undefined.all()
        return difference

    def _shrunk(self, trial: Trial, difference: Difference) -> tuple[Trial, Difference]:
        candidates = self.space.smaller(trial)
        for _ in range(_SHRINKING_RUNS):
            if self.work > _ENOUGH_WORK or (candidate := next(candidates, None)) is None:
                break
            try:
                if found := self._run(candidate):
                    trial, difference, candidates = candidate, found, self.space.smaller(candidate)
            except Stopped:
                continue
        return trial, difference

    def _different(self, trial: Trial, difference: Difference) -> Verdict:
        if self.invented and self._rests_on_elided_data():
            return Verdict("unknown", "the two hold different constants, and the data of some is elided")
        phrases = described(self.space, trial)
        if len(phrases) > _MOST_INPUTS_SHOWN:
            phrases[_MOST_INPUTS_SHOWN:] = [f"and {len(phrases) - _MOST_INPUTS_SHOWN} more"]
        lines = [difference.headline, difference.detail, f"Inputs: {'; '.join(phrases)}." if phrases else ""]
        lines += ["Constants whose data is elided were given seeded values."] if self.invented else []
        return Verdict("different", "\n".join(filter(None, lines)))

    def _rests_on_elided_data(self) -> bool:
        """Whether the later IR may hold, under another name or in full, data that one side leaves out."""
        old, new = (
            {
                text
                for op in side.program.ops.values()
                if (text := op.attribute("value") or op.attribute("initial_value") or "").startswith("dense")
            }
            for side in (self.before, self.after)
        )
        return bool(new - old) and any(not with_data(text, self.weights) for text in old ^ new)

    def _same(self) -> Verdict:
        headline = f"same on {counted(len(self.agreed), 'run')}"
        if self.space.is_open:
            headline += f", with {counted(len(self._choices()), 'choice')} of sizes and indices"
        vscales = sorted({self.space.vscale(trial) for trial in self.agreed})
        notes = [
            (vscales != [1], f"vscale was {', '.join(map(str, vscales))}."),
            (self.rounded, "Float arithmetic was allowed to differ by rounding."),
            (self.invented, "Constants whose data is elided were given seeded values."),
            (not self.observable, "The earlier IR returns, prints and writes no defined value."),
        ]
        if undefined := sum(isinstance(item, UndefinedBehaviour) for item in self.skipped):
            notes.append((True, f"Skipped {counted(undefined, 'run')} on which the earlier IR is undefined."))
        if self.spread_failure:
            notes.append((True, f"A run with large values was left out: {self.spread_failure.describe()}."))
        notes += [
            (True, f"Stopped early: {item.describe()}.")
            for item in self.skipped
            if isinstance(item, TooLarge)
        ]
        return Verdict("same", "\n".join([headline, *(note for applies, note in notes if applies)]))

    def _unknown(self) -> Verdict:
        if isinstance(self.skipped[-1], TooLarge):
            return Verdict("unknown", f"too large to run: {self.skipped[-1].describe()}")
        tried = counted(len(self.skipped), "run")
        return Verdict(
            "unknown", f"the earlier IR is undefined on all {tried} tried: {self.skipped[0].describe()}"
        )
