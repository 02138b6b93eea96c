"""Runs a pair of entries on the same inputs until they differ or the evidence is enough."""

import time
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Literal

import numpy as np

from irscope.evaluation.aims import at_edges, reaching
from irscope.evaluation.corners import at_corners
from irscope.evaluation.coverage import Coverage, Gap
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
from irscope.evaluation.ties import tie_trials
from irscope.evaluation.trials import Space, Trial
from irscope.evaluation.wrappers import unwrapped
from irscope.model.types import shaped
from irscope.model.verdict import Verdict
from irscope.model.wording import counted

UNREACHED = "no run reached"
_ENOUGH_WORK = 10**8
_ENOUGH_CHOICES = 3
_FURTHER_TRIALS = 40
_SHRINKING_RUNS = 16
_MOST_GAPS = 64
_BLIND_TRIALS = 8
_FURTHER_SECONDS = 2.0
_MOST_INPUTS_SHOWN = 8


def check(before: Entry, after: Entry, weights: Mapping[str, str], deadline: float) -> Verdict:
    before, after = unwrapped(before), unwrapped(after)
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
        self.coverage = Coverage(before, after)
        self.blocks_run: dict[Trial, int] = {}
        self.left_out: dict[str, Stopped] = {}
        """Why a further run could not be made, by what it was to have."""
        self.too_costly = 0
        self.has_exact_result = False
        self.rounded = self.observable = self.invented = self.small_integers = False

    def verdict(self) -> Verdict:
        start = time.monotonic()
        for trial in self._trials():
            try:
                if verdict := self._try(trial):
                    return verdict
            except (UndefinedBehaviour, TooLarge) as stopped:
                self.skipped.append(stopped)
                if isinstance(stopped, TooLarge):
                    break
        if not self.agreed:
            return self._unknown()
        if verdict := self._further("inputs that reach more of the code", self._reaching()):
            return verdict
        # A large integer may be a loop's bound, and must not use up the time of other checks.
        now = time.monotonic()
        self.deadline = min(self.deadline, now + _FURTHER_SECONDS + 2 * (now - start))
        fullest = max(
            (trial for trial in self.agreed if not trial.pinned),
            key=lambda trial: (self.blocks_run[trial], self.space.bulk(trial.numbers)),
        )
        sides = self.space, self.before, self.after, fullest
        spreads = (
            item for item in spread_trials(*sides) if item.spread != "extreme" or self.has_exact_result
        )
        return (
            self._further("sizes or indices at an edge", at_edges(self.space, self.agreed))
            or self._further("", at_corners(self.space, self.agreed))
            or self._further("ties", tie_trials(*sides))
            or self._further("large values", spreads)
            or self._unreached()
            or self._same()
        )

    def _try(self, trial: Trial) -> Verdict | None:
        trial, difference = self._attempt(trial)
        if difference:
            return self._different(*self._shrunk(trial, difference))
        self.agreed.append(trial)
        return None

    def _further(self, what: str, trials: Iterable[Trial]) -> Verdict | None:
        """A run of these that cannot be made is reported, and does not decide the verdict."""
        for trial in trials:
            try:
                if verdict := self._try(trial):
                    return verdict
            except Stopped as stopped:
                if what:
                    self.left_out[what] = stopped
                if time.monotonic() > self.deadline:
                    break
        return None

    def _trials(self) -> Iterator[Trial]:
        planned = self.space.planned()
        for done, trial in enumerate(planned):
            if len(self.agreed) >= 2 and self.work > _ENOUGH_WORK:
                self.too_costly = len(planned) - done
                return
            yield trial
        for trial in islice(self.space.further(), _FURTHER_TRIALS if self.space.is_open else 0):
            if not self.skipped or len(self._choices()) >= _ENOUGH_CHOICES or self.work > _ENOUGH_WORK:
                return
            if trial.numbers not in self._choices():
                yield trial

    def _reaching(self) -> Iterator[Trial]:
        """Aimed at each gap in turn, then at random for those whose conditions are not understood."""
        entered, tried = self.coverage.entered, set(self.agreed)
        unreached = (gap for gap in self._gaps() if gap.block not in entered[gap.side])
        for gap in islice(unreached, _MOST_GAPS):
            for trial in reaching(self.space, gap.side, gap.block):
                if trial not in tried and gap.block not in entered[gap.side]:
                    tried.add(trial)
                    yield trial
        blind = islice(self.space.further(), _BLIND_TRIALS)
        while self.work <= _ENOUGH_WORK and self._gaps() and (guess := next(blind, None)):
            yield guess

    def _gaps(self) -> list[Gap]:
        has_inputs = self.space.variables or any(slot.is_used for slot in self.space.slots)
        return self.coverage.gaps() if has_inputs or self.invented else []

    def _unreached(self) -> Verdict | None:
        if not (gaps := self._gaps()):
            return None
        lines = [f"{UNREACHED} the {gaps[0].describe()}, which the change affects"]
        return Verdict("unknown", "\n".join([*lines, f"The rest was the {self._same().explanation}"]))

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
        vscale, is_tied = self.space.vscale(trial), trial.spread == "ties"
        settings = Settings(self.weights, vscale, wide, trial.small_integers, self.deadline, wide and is_tied)
        inputs, layout = input_data(self.space, trial), trial.layout
        expected = observe(self.before, inputs, settings, layout)
        self.work += expected.machine.work
        if is_all_nan(expected):
            raise UndefinedBehaviour("every result is NaN")
        self.invented |= bool(expected.machine.invented)
        try:
            actual = observe(self.after, inputs, settings, layout)
        except UndefinedBehaviour as fault:
            return Difference(f"the later IR has undefined behaviour: {fault.describe()}")
        self.work += actual.machine.work
        self.invented |= bool(actual.machine.invented)
        add_globals(expected, actual)
        difference = first_difference(expected, actual, trial.spread)
        if difference and difference.may_be_rounding and trial.spread == "extreme":
            raise Unsupported("float arithmetic on such values differs, which may be rounding")
        if difference and (difference.may_be_rounding or is_tied) and not wide:
            on_zero: Literal["raise", "ignore"] = "raise" if is_tied else "ignore"
            try:
                with np.errstate(over="raise" if trial.spread else "ignore", divide=on_zero, invalid=on_zero):
                    return self._run(trial, wide=True) and difference
            except FloatingPointError:
                raise Unsupported("float arithmetic on such values has no finite result") from None
            except Stopped as stopped:
                doubt = f"{difference.headline}, which may be rounding; a run in f64 failed"
                raise Unsupported(f"{doubt}: {stopped.describe()}") from None
        if not difference:
            self.coverage.add(expected.machine.entered, actual.machine.entered)
            self.blocks_run[trial] = len(expected.machine.entered) + len(actual.machine.entered)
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
        notes.append(
            (self.too_costly > 0, f"Left out {counted(self.too_costly, 'planned run')} as too costly.")
        )
        notes += [
            (True, f"A run with {what} was left out: {why.describe()}.")
            for what, why in self.left_out.items()
        ]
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
