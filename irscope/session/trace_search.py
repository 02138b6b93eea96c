"""Finds the first step of a trace that breaks the IR, changes its values or crashes the tool."""

from contextlib import suppress
from functools import cache
from itertools import groupby, takewhile
from typing import Literal

from msgspec.structs import replace

from irscope.engine.outcomes import Reported
from irscope.history.tree import Step
from irscope.model.addressing import find_op
from irscope.model.errors import Cancelled, UserError, WorkerLost
from irscope.model.finding import Finding
from irscope.model.ir import NONE
from irscope.model.verdict import Verdict
from irscope.session.trace_checks import Checked, Checks, unverified
from irscope.session.tracing import Trace
from irscope.session.values import CHECK_SECONDS, last_touched, record_verdict
from irscope.tracing.tracer import Cause, Span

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
_UNDONE = "stopped at {}, the pass gives faulty IR, but a later rewrite takes the fault away"
_NEVER_MADE = "The fault is in a fold that the pass makes only when its patterns are cut short."
_MAY_BE_MADE = "the tool cannot show whether the whole run makes that IR, or only one that is cut short"


class Search(Checks):
    """Making one does the search. It moves the trace's session about, and adds nothing to its history."""

    def __init__(self, trace: Trace, method: Method = "auto", *, stop_at_fault: bool = False) -> None:
        super().__init__(trace.session)
        self.trace, self.tracer = trace, trace.tracer
        self.bisected_from: int | None = None
        """The index of the first step that came from bisection. All before it are single rewrites."""
        self.undone: list[Span] = []
        """Where a run that is cut short has a fault that the whole run does not show."""
        self.session.go_to(trace.start)
        given = [self._reported(found) for found in self.session.findings if found.is_unchecked]
        self.unchecked_input = [unverified(found) for found in given]
        lines = len(self.tracer.lines)
        budget = len(self.tracer.plan.cuts) if method == "every" else max(CHEAP_WORK // max(lines, 200), 2)
        one_by_one = method == "every" or (method == "auto" and lines <= CHEAP_LINES)
        if not one_by_one:
            self._bisect()
            if method == "auto" and self._skipped_few(budget):
                self.steps, self.bisected_from, one_by_one = [], None, True
        if one_by_one and not self._check_each(budget, stop_at_fault):
            self._bisect()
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
            self.tracer.runner.begin(f"checking step {len(self.steps) + 1}, {step.line}")
            checked = self._checked(step)
            if checked.errors and not self.fault:
                checked = self._blamed(checked)
            self.steps.append(checked)
            if checked.step is not step:
                steps = self.trace.rewrites(checked.step)
            budget -= not step.unchanged
            if stop_at_fault and self.fault:
                break
        return True

    def _bisect(self) -> None:
        tracer, last = self.tracer, self.tracer.plan.last
        if self.bisected_from is None:
            self.bisected_from = len(self.steps)
        base, low = (self.steps[-1].step, self.steps[-1].span.end) if self.steps else (self.trace.start, 0)
        probes: dict[int, Checked] = {}

        def up_to(cut: int) -> Checked:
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
        self.steps.append(self._blamed(checked))
        if not self.fault and self.steps[-1].step is not checked.step and self.steps[-1].span.end < last:
            self._bisect()

    def _blamed(self, faulty: Checked) -> Checked:
        """A faulty step with its cause named, or else the sound steps from it to where its fault is gone.

        Stopping the patterns does not stop the folding. So a step holds the folds that its pattern set off,
        even those that the whole run never makes, because a later pattern comes first.
        """
        trace, span = self.trace, faulty.span
        if self.tracer.state(span.end).failure:
            return faulty
        cause: Cause | None = "fold" if trace.is_folding(span) else None
        if trace.is_pattern(span):
            cause = self.tracer.causes[span] = self._cause(faulty)
            trace.identify_op(faulty.step)
            faulty.pattern = trace.maker(span)
        if cause == "pattern" or not (undone := self._undone(faulty)):
            return faulty
        self.undone.append(undone.span)
        message = _UNDONE.format(faulty.step.line)
        if cause == "fold":
            shown = f"{_NEVER_MADE}\n{faulty.errors[0].message}"
            warning = Finding("value", "warning", NONE, message, shown)
            undone.step.findings += (warning,)
            undone.record([self._reported(warning)])
        else:
            undone.skipped = f"{message}; {_MAY_BE_MADE}"
        return undone

    def _cause(self, faulty: Checked) -> Cause:
        """Whether a pattern's step is at fault without the folds that follow its rewrite."""
        tracer, span = self.tracer, faulty.span
        tracer.runner.begin(f"telling {faulty.pattern} from the folds that it set off")
        if not (alone := tracer.before_folding(span)):
            return "either"
        if alone.invalid or alone.packed == tracer.state(span.end).packed:
            return "pattern"
        try:
            verdict = self.session.value_check(self.trace.unfolded(faulty.step, alone))
        except Cancelled:
            raise
        except UserError:
            return "either"
        if any(found.is_error for found in self.new_findings(self.session.step)):
            return "pattern"
        is_sound = tracer.state(span.end).invalid or (verdict and verdict.verdict == "same")
        return "fold" if is_sound else "either"

    def _undone(self, faulty: Checked) -> Checked | None:
        """From a faulty step to the rewrite of the same pass that leaves the IR as sound as it was."""
        tracer, span, parent = self.tracer, faulty.span, faulty.step.parent
        stretch = tracer.plan.stretch_of(span.end)
        if stretch.whole or span.end == stretch.last or tracer.state(stretch.last).broken or not parent:
            return None

        @cache
        def up_to(cut: int) -> Checked:
            return self._checked(self.trace.step(Span(span.start, cut), parent))

        def is_sound(cut: int) -> bool:
            return not (up_to(cut).errors or up_to(cut).why_unknown)

        if tracer.state(span.end).invalid:
            end = tracer.first_where(lambda cut: not tracer.state(cut).broken, span.end, stretch.last).end
            # The action log is of the whole run, and prints an op in generic form if its IR is invalid.
            visit = tracer.visit(end, rerun=True)
            return up_to(end) if visit and not visit.attempt.is_generic and not up_to(end).errors else None
        if not is_sound(stretch.last):
            return None
        return up_to(tracer.first_where(is_sound, span.end, stretch.last).end)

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
                if whole.errors and self._undone(whole):
                    continue
                if whole.errors:
                    self.steps[self.steps.index(first) :] = [whole]
                    self.bisected_from = None
                    return
                stretch[-1].findings += [found for found in whole.findings if found.kind == "value"]
                for checked in stretch:
                    checked.bridged = not (whole.why_unknown or checked.unread)

    def _checked(self, step: Step) -> Checked:
        session, span = self.session, self.trace.spans[step]
        assert step.parent
        checked = Checked(step, span, self.trace.maker(span))
        if self.tracer.is_unchanged(span):
            return checked
        try:
            session.go_to(step)
            self._check_values(step)
        except Cancelled:
            raise
        except UserError as error:
            if not self.tracer.state(span.start).invalid:
                self.trace.add_tools_complaint(step)
            checked.unread = str(error)
        checked.record(map(self._reported, step.findings if checked.unread else self.new_findings(step)))
        return checked

    def _check_values(self, step: Step) -> None:
        session = self.session
        assert step.parent
        both_sides = (*session.findings, *(session.findings_at(step.parent) or ()))
        runs = not any(found.is_error and found.kind != "value" for found in both_sides)
        if runs and self.trace.is_several(self.trace.spans[step]):
            self._compare_whole(step)
        else:
            session.value_check(step)

    def _compare_whole(self, step: Step) -> None:
        """Bisection asks of each stretch whether the results changed, and cannot wait long for it."""
        session = self.session
        step.verdict = None
        before = session.program.copy()
        before.apply(session.change.inverse())
        # With a sure fault to report, an earlier wrong value is not worth a long wait.
        seconds = 1.0 if self.tracer.state(self.tracer.plan.last).broken else WHOLE_SECONDS
        arguments = before, session.program, session.history.weights, seconds
        try:
            verdict = session.values.engine.call(
                "irscope.evaluation.compare:compare_programs", *arguments, seconds=CHECK_SECONDS
            )
        except WorkerLost as error:
            verdict = Verdict("unknown", str(error))
        record_verdict(step, verdict, last_touched(session.program, session.change))

    def _reported(self, found: Finding) -> Reported:
        program, origin = self.session.program, self.session.origin
        if found.kind == "crash" and (focus := self.session.step.focus):
            # A name that several functions have does not say which op it was.
            with suppress(UserError):
                found = replace(found, op=find_op(program, focus).id)
        return Reported.of(program, found, origin.name, origin.given_text)
