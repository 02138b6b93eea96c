"""Finds the first step of a trace that breaks the IR, changes its values or crashes the tool."""

from contextlib import suppress
from itertools import groupby, takewhile
from typing import Literal

from msgspec.structs import replace

from irscope.history.tree import Step
from irscope.ir.addressing import find_op
from irscope.ir.finding import Finding
from irscope.ir.verdict import Verdict
from irscope.lineage.search import OneFunction
from irscope.session.values import CHECK_SECONDS, last_touched, record_verdict
from irscope.support.errors import Cancelled, UserError, WorkerLost
from irscope.tracing.blame import Blame
from irscope.tracing.checks import CheckedStep, Checks, Unchecked
from irscope.tracing.trace import Trace
from irscope.tracing.tracer import Span
from irscope.worker.client import within
from irscope.worker.outcomes import Reported

Method = Literal["auto", "every", "bisect"]

CHEAP_LINES = 1500
"""In a longer input, reading the IR of every step takes too long."""
CHEAP_WORK = 60_000
"""The most lines, over all steps, to read one step at a time."""
WHOLE_SECONDS = 5.0
"""For comparing whole programs, which bisection may do many times."""
_OPS_PER_REWRITE = 4
"""To guess the number of rewrites from the ops that they changed."""
_BISECTED = "bisection checked only where these rewrites end; `--check every` checks each"


class Search(Checks):
    """Making one does the search. It moves the trace's session about, and adds nothing to its history."""

    def __init__(
        self, trace: Trace, method: Method = "auto", *, stop_at_fault: bool = False, function: str = ""
    ) -> None:
        """With a `function`, each step that changes it is checked, and no other."""
        super().__init__(trace.session)
        self._function = OneFunction(function) if function else None
        self.is_narrowed, method = bool(function), "every" if function else method
        self.trace, self.tracer = trace, trace.tracer
        self.bisected_from: int | None = None
        """The index of the first step that came from bisection. All before it are single rewrites."""
        self.blame = Blame(trace, self._checked)
        self.session.go_to(trace.start)
        given = [self._reported(found) for found in self.session.findings if found.is_unchecked]
        self.unchecked_input = [Unchecked.unverified(found) for found in given]
        lines = len(self.tracer.lines)
        budget = len(self.tracer.plan.cuts) if method == "every" else max(CHEAP_WORK // max(lines, 200), 2)
        one_by_one = method == "every" or (method == "auto" and lines <= CHEAP_LINES)
        if not one_by_one:
            self._bisect()
            if method == "auto" and self._skipped_few(budget):
                self.steps, self.bisected_from, one_by_one = [], None, True
        if one_by_one and not self._check_each(budget, stop_at_fault):
            self._bisect()
        if self._function and not self.fault:
            self._function.require_found()
        self._bridge()

    @property
    def was_bisected(self) -> bool:
        """Whether the answer rests on bisection, which can miss a fault that a later rewrite hides."""
        first = self.bisected_from
        return first is not None and not any(checked.errors for checked in self.steps[:first])

    def _skipped_few(self, budget: int) -> bool:
        """Whether bisection found nothing, in a run that changes so little that each step can be read."""
        last = self.steps[-1]
        if self.fault or last.unread or not last.skipped:
            return False
        change = self.session.change_at(last.step)
        return not change or len(change.marks()) <= _OPS_PER_REWRITE * budget

    def _check_each(self, budget: int, stop_at_fault: bool) -> bool:
        """False if the budget ran out."""
        steps = self.trace.rewrites()
        while step := next(steps, None):
            if budget == 0 and not step.unchanged:
                return False
            if self._is_left_out(step):
                self.steps.append(CheckedStep(step, self.trace.spans[step], step.maker, is_left_out=True))
                continue
            self.tracer.runner.begin(f"checking step {len(self.steps) + 1}, {step.line}")
            checked = self._checked(step)
            if checked.errors:
                checked = self.blame.settle(checked)
            self.steps.append(checked)
            if checked.step is not step:
                steps = self.trace.rewrites(checked.step)
            budget -= not step.unchanged
            if stop_at_fault and self.fault:
                break
        return True

    def _is_left_out(self, step: Step) -> bool:
        """A step at which the tool fails never is: the function does not get past it either."""
        span = self.trace.spans[step]
        before, after = self.tracer.state(span.start), self.tracer.state(span.end)
        if not self._function or after.broken:
            return False
        return not self._function.is_changed(step, before.text, after.text)

    def _bisect(self) -> None:
        tracer, last = self.tracer, self.tracer.plan.last
        if self.bisected_from is None:
            self.bisected_from = len(self.steps)
        base, low = (self.steps[-1].step, self.steps[-1].span.end) if self.steps else (self.trace.start, 0)
        probes: dict[int, CheckedStep] = {}

        def up_to(cut: int) -> CheckedStep:
            if cut not in probes:
                tracer.runner.begin(f"checking the IR after {tracer.plan.cuts[cut].attempts} attempts")
                probes[cut] = self._checked(self.trace.step(Span(low, cut), base))
                probes[cut].skipped = _BISECTED if self.trace.is_several(Span(low, cut)) else ""
            return probes[cut]

        # The tool's own verdict needs no reading of IR, so it goes first.
        culprit = None
        if not self.fault and tracer.state(last).broken:
            tracer.runner.begin("bisecting for the step that breaks the IR")
            culprit = tracer.first_where(lambda cut: tracer.state(cut).broken, low, last)
        sound_until = culprit.start if culprit else last
        if not self.fault and sound_until > low and up_to(sound_until).errors:
            culprit = tracer.first_where(lambda cut: bool(up_to(cut).errors), low, sound_until)
        if culprit is None:
            self.steps.append(up_to(last))
            return
        if not tracer.is_unchanged(Span(low, culprit.start)):
            self.steps.append(up_to(culprit.start))
        checked = self._checked(self.trace.step(culprit, self.steps[-1].step if self.steps else base))
        if not checked.errors:
            # Only the longer stretch could be run, and it first differs here.
            faulty = [cut for cut, probe in probes.items() if probe.errors]
            checked.findings += up_to(min(faulty, default=culprit.end)).errors
        self.steps.append(self.blame.settle(checked) if checked.errors else checked)
        if not self.fault and self.steps[-1].span.end < last:
            self._bisect()

    def _bridge(self) -> None:
        """IR that cannot be run may stand between two that can: compare the ends of each such stretch."""
        sound = takewhile(lambda checked: not checked.errors, self.steps[: self.bisected_from])
        changing = [checked for checked in sound if not checked.step.unchanged]
        runs = groupby(changing, lambda checked: bool(checked.why_unknown))
        stretches = [list(run) for is_unchecked, run in runs if is_unchecked]
        # A step in the midst of such IR has a verdict if its own ops can be run.
        together = [[checked for stretch in stretches for checked in stretch]] if stretches[1:] else []
        for stretch in (*together, *stretches):
            first = stretch[0]
            if len(stretch) > 1 and first.step.parent and not first.bridged:
                self.tracer.runner.begin(f"comparing the IR before and after {len(stretch)} steps")
                span = Span(first.span.start, stretch[-1].span.end)
                whole = self._checked(self.trace.step(span, first.step.parent))
                if whole.errors and self.blame.until_undone(whole):
                    continue
                if whole.errors:
                    self.steps[self.steps.index(first) :] = [whole]
                    self.bisected_from = None
                    return
                stretch[-1].findings += [found for found in whole.findings if found.kind == "value"]
                for checked in stretch:
                    checked.bridged = not (whole.why_unknown or checked.unread)

    def _checked(self, step: Step) -> CheckedStep:
        session, span = self.session, self.trace.spans[step]
        checked = CheckedStep(step, span, self.trace.maker(span), handles=self.trace.handles.get(span))
        if (is_unchanged := self.tracer.is_unchanged(span)) and not (step.findings or step.casts):
            return checked
        try:
            session.go_to(step)
            if not is_unchanged:
                self._check_values(step)
        except Cancelled:
            raise
        except UserError as error:
            if not self.tracer.state(span.start).invalid:
                self.trace.add_tools_complaint(step)
            checked.unread = str(error)
        checked.record(map(self._reported, step.findings if checked.unread else session.new_findings(step)))
        return checked

    def _check_values(self, step: Step) -> None:
        session = self.session
        assert step.parent
        both_sides = (*session.findings, *(session.findings_at(step.parent) or ()))
        runs = not any(found.is_error and found.kind != "value" for found in both_sides)
        if step.source:
            # It was left unknown if only a search can tell whether a difference counts.
            step.verdict = None
        if runs and self.trace.is_several(self.trace.spans[step]):
            self._compare_whole(step)
        else:
            session.value_check(step)

    def _compare_whole(self, step: Step) -> None:
        """Bisection asks of each stretch whether the results changed, and cannot wait long for it."""
        session = self.session
        assert step.parent
        before = session.program_at(step.parent)
        # With a sure fault to report, an earlier wrong value is not worth a long wait.
        seconds = 1.0 if self.tracer.state(self.tracer.plan.last).broken else WHOLE_SECONDS
        jobs = within(CHECK_SECONDS, session.worker.for_values().jobs).values
        try:
            verdict = jobs.compare_programs(before, session.program, session.history.weights, seconds)
        except WorkerLost as error:
            verdict = Verdict("unknown", str(error))
        record_verdict(step, verdict, last_touched(session.program, session.change))

    def _reported(self, found: Finding) -> Reported:
        if (
            found.kind in ("crash", "hang", "refusal")
            and not found.from_end
            and (focus := self.session.step.focus)
        ):
            # A name that several functions have does not say which op it was.
            with suppress(UserError):
                found = replace(found, op=find_op(self.session.program, focus).id)
        return self.session.reported(found)
