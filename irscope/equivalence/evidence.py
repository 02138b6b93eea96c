"""The runs of one check, and the verdict that puts them in words."""

from irscope.equivalence.difference import Difference
from irscope.equivalence.inputs.data import chosen_inputs, described
from irscope.equivalence.inputs.trials import Trial
from irscope.equivalence.signature_attributes import added_promises
from irscope.equivalence.trial_runner import TrialRunner
from irscope.interpreter.assumptions import Assumption
from irscope.interpreter.faults import AssertionFailed, Stopped, TooLarge, UndefinedBehaviour
from irscope.interpreter.literals import with_data
from irscope.ir.verdict import Allowance, Counterexample, Verdict
from irscope.support.messages import counted

_MOST_INPUTS_SHOWN = 8
_SEEDED = "Constants whose data is elided were given seeded values."
_ALLOWED: dict[Allowance, str] = {
    "rounding": "by rounding",
    "sign of zero": "in the sign of a zero",
    "NaN payload": "in the bits of a NaN",
}


class Evidence:
    def __init__(self, runner: TrialRunner) -> None:
        self.runner, self.space = runner, runner.space
        self.agreed: list[Trial] = []
        self.skipped: list[Stopped] = []
        """Why each of the usual runs that gave no answer did not."""
        self.left_out: dict[str, Stopped] = {}
        """Why a further run could not be made, by what it was to have."""
        self.too_costly = 0

    def choices(self) -> set[tuple[int, ...]]:
        return {trial.numbers for trial in self.agreed}

    def different(self, trial: Trial, difference: Difference) -> Verdict:
        invented = self.runner.totals.has_invented_data
        if invented and self._rests_on_elided_data():
            doubt = "the two hold different constants, and the data of some is elided"
            return Verdict("unknown", doubt, "unsupported")
        phrases = described(self.space, trial)
        if len(phrases) > _MOST_INPUTS_SHOWN:
            phrases[_MOST_INPUTS_SHOWN:] = [f"and {len(phrases) - _MOST_INPUTS_SHOWN} more"]
        lines = [difference.headline, difference.detail, f"Inputs: {'; '.join(phrases)}." if phrases else ""]
        if trial.overlap:
            first, second = (self.space.slots[place].value.label for place in trial.overlap[:2])
            start = f"one element after {first}" if trial.overlap.shift else f"where {first} does"
            lines[0] = f"if {first} and {second} alias, {lines[0]}"
            lines.append(f"{second} starts {start}, and shares its data. With no aliasing, every run agreed.")
        inputs = tuple(chosen_inputs(self.space, trial, self.runner.sides[1].inputs))
        example = Counterexample("", inputs, self.space.vscale(trial), difference.name, difference.at)
        text = "\n".join(filter(None, [*lines, _SEEDED if invented else ""]))
        return Verdict("different", text, counterexample=example)

    def _rests_on_elided_data(self) -> bool:
        """Whether the later IR may hold, under another name or in full, data that one side leaves out."""
        old, new = (
            {
                text
                for op in side.program.ops.values()
                if (text := op.attribute("value") or op.attribute("initial_value") or "").startswith("dense")
            }
            for side in self.runner.sides
        )
        return bool(new - old) and any(not with_data(text, self.runner.weights) for text in old ^ new)

    def untested_assumption(self) -> Verdict | None:
        """Unknown, if the later IR makes a promise of its own that the runs cannot test."""
        promises = self.runner.totals.assumed.union(map(Assumption, added_promises(*self.runner.sides)))
        if not promises:
            return None
        promise = max(promises, key=lambda item: (item.strength, item.text)).text
        doubt = f"the later IR assumes {promise}, which the earlier IR does not"
        return Verdict("unknown", doubt, "assumption")

    def same(self) -> Verdict:
        totals, has_floats = self.runner.totals, self.runner.arithmetic.has_floats
        headline = f"same on {counted(len(self.agreed), 'run')}"
        if self.space.is_open:
            headline += f", with {counted(len(self.choices()), 'choice')} of sizes and indices"
        vscales = sorted({self.space.vscale(trial) for trial in self.agreed})
        allowances = tuple(name for name in _ALLOWED if name in totals.allowances)
        allowed = " and ".join(_ALLOWED[name] for name in allowances)
        undefined = sum(isinstance(item, UndefinedBehaviour) for item in self.skipped)
        aborted = sum(isinstance(item, AssertionFailed) for item in self.skipped)
        externals = ", ".join(sorted(totals.externals))
        notes = [
            (vscales != [1], f"vscale was {', '.join(map(str, vscales))}."),
            (bool(allowed), f"Float arithmetic was allowed to differ {allowed}."),
            (has_floats and totals.is_observable and not allowed, "All was equal bit for bit."),
            (totals.has_invented_data, _SEEDED),
            (bool(totals.externals), f"The calls of {externals} were compared, and their answers seeded."),
            (not totals.is_observable, "The ops that were run return, print and write no defined value."),
            (undefined > 0, f"Skipped {counted(undefined, 'run')} on which the earlier IR is undefined."),
            (aborted > 0, f"Both fail an assertion on {counted(aborted, 'further run')}."),
            (self.too_costly > 0, f"Left out {counted(self.too_costly, 'planned run')} as too costly."),
        ]
        lines = [headline, *(note for applies, note in notes if applies)]
        # Inputs on which the earlier IR is undefined are no gap in the evidence.
        lines += [
            f"A run with {what} was left out: {why.describe()}."
            for what, why in self.left_out.items()
            if not isinstance(why, UndefinedBehaviour | AssertionFailed)
        ]
        lines += [f"Stopped early: {why.describe()}." for why in self.skipped if isinstance(why, TooLarge)]
        return Verdict("same", "\n".join(lines), allowances=allowances, runs=len(self.agreed))

    def unknown(self) -> Verdict:
        if isinstance(self.skipped[-1], TooLarge):
            return Verdict("unknown", f"too large to run: {self.skipped[-1].describe()}", "too large")
        tried, why = counted(len(self.skipped), "run"), self.skipped[0].describe()
        fate = "aborts" if isinstance(self.skipped[0], AssertionFailed) else "is undefined"
        return Verdict("unknown", f"the earlier IR {fate} on all {tried} tried: {why}", "undefined")
