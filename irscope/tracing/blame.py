"""Decides whether a faulty step is its pattern's fault, a fold's, or only that of stopping there.

Stopping the patterns does not stop the folding. So a step holds the folds that its pattern set off, even
those that the whole run never makes, because a later pattern comes first.
"""

from collections.abc import Callable
from functools import cache

from msgspec.structs import replace

from irscope.history.tree import Step
from irscope.ir.finding import Finding
from irscope.ir.ops import NONE
from irscope.ir.verdict import Verdict
from irscope.support.errors import Cancelled, UserError
from irscope.tracing.checks import CheckedStep, clear_value_fault
from irscope.tracing.cut_runner import PRINTING, State
from irscope.tracing.pipeline import plugin_flags
from irscope.tracing.plan import Cut, Plan
from irscope.tracing.trace import Cause, Trace
from irscope.tracing.tracer import Span, Tracer
from irscope.worker.outcomes import Reported

_ONE_REWRITE = "--canonicalize=max-num-rewrites=1 max-iterations=1"
_UNDONE = "stopped at {}, the pass gives faulty IR, but a later rewrite takes the fault away"
_NEVER_MADE = "The fault is in a fold that the pass makes only when its patterns are cut short."
_MAY_BE_MADE = "the tool cannot show whether the whole run makes that IR, or only one that is cut short"
_DIFFERS_ONLY_HERE = (
    "it agrees with its pass's input, but not with the IR before it, which the whole run may never make"
)
_AGAINST_INPUT = "This is against the input of its pass, since the whole run may never make the IR before it."


class Blame:
    def __init__(self, trace: Trace, check: Callable[[Step], CheckedStep]) -> None:
        self.trace, self.tracer, self.session = trace, trace.tracer, trace.session
        self.check = check
        self.undone: list[Span] = []
        """Where a run that is cut short has a fault that the whole run does not show."""

    def settle(self, faulty: CheckedStep) -> CheckedStep:
        """The step with its cause named, or cleared, or joined with those up to where its fault is gone."""
        trace, span = self.trace, faulty.span
        if self.tracer.state(span.end).failure:
            return faulty
        cause: Cause | None = "fold" if self.tracer.is_folding(span) else None
        if self.tracer.is_pattern(span):
            cause = self._cause(faulty)
            if cause == "either" and self._clear_if_sound(faulty):
                return faulty
            trace.causes[span] = cause
            trace.identify_op(faulty.step)
            faulty.pattern = trace.maker(span)
        if cause == "pattern" or not (undone := self.until_undone(faulty)):
            return faulty
        self.undone.append(undone.span)
        message = _UNDONE.format(faulty.step.line)
        if cause == "fold":
            shown = f"{_NEVER_MADE}\n{faulty.errors[0].message}"
            warning = Finding("value", "warning", NONE, message, shown)
            undone.step.findings += (warning,)
            name = self.session.origin.name
            undone.record([Reported.of(self.session.program, warning, name, None)])
        else:
            undone.skipped = f"{message}; {_MAY_BE_MADE}"
        return undone

    def _cause(self, faulty: CheckedStep) -> Cause:
        """Whether a pattern's step is at fault without the folds that follow its rewrite."""
        tracer, span = self.tracer, faulty.span
        tracer.runner.begin(f"telling {faulty.pattern} from the folds that it set off")
        if not (alone := _before_folding(tracer, span)):
            return "either"
        if alone.invalid or alone.packed == tracer.state(span.end).packed:
            return "pattern"
        try:
            verdict = self.session.value_check(self.trace.unfolded(faulty.step, alone))
        except Cancelled:
            raise
        except UserError:
            return "either"
        if any(found.is_error for found in self.session.new_findings(self.session.step)):
            return "pattern"
        is_sound = tracer.state(span.end).invalid or (verdict and verdict.verdict == "same")
        return "fold" if is_sound else "either"

    def _clear_if_sound(self, faulty: CheckedStep) -> bool:
        """Takes the blame off a step that differs from the IR before it, but not from its pass's input.

        A fold may make IR more defined than it was. A step that comes before that fold seems to undo this.
        """
        trace, tracer, span, step = self.trace, self.tracer, faulty.span, faulty.step
        given = tracer.plan.stretch_of(span.end).first - 1
        is_first = tracer.is_unchanged(Span(given, span.start))
        if is_first or any(error.kind != "value" for error in faulty.errors):
            return False
        start = trace.step(Span(0, given), trace.start) if given else trace.start
        whole = self.check(trace.step(Span(given, span.end), start))
        visit = trace.identify_op(step)
        is_sure = visit is not None and tracer.has_folded_away(span.start, visit.attempt)
        if whole.errors or (whole.why_unknown and not is_sure):
            return False
        if not is_sure:
            faulty.skipped = f"{_DIFFERS_ONLY_HERE}: {faulty.errors[0].message}"
        verdict = whole.step.verdict or Verdict("same", "It is the pass's input again.", basis="proof")
        clear_value_fault(step, replace(verdict, explanation=f"{verdict.explanation}\n{_AGAINST_INPUT}"))
        faulty.findings = [found for found in faulty.findings if found.kind != "value"]
        return True

    def until_undone(self, faulty: CheckedStep) -> CheckedStep | None:
        """From a faulty step to the rewrite of the same pass that leaves the IR as sound as it was."""
        tracer, span, parent = self.tracer, faulty.span, faulty.step.parent
        stretch = tracer.plan.stretch_of(span.end)
        if stretch.whole or span.end == stretch.last or tracer.state(stretch.last).broken or not parent:
            return None

        @cache
        def up_to(cut: int) -> CheckedStep:
            return self.check(self.trace.step(Span(span.start, cut), parent))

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


def _before_folding(tracer: Tracer, span: Span) -> State | None:
    """The IR right after a pattern's rewrite. Only the canonicalizer can be stopped there."""
    before, after = tracer.state(span.start), tracer.state(span.end)
    if before.broken or not tracer.plan.stretch_of(span.end).name.startswith("Canonicalizer"):
        return None
    flags = [*plugin_flags(tracer.flags), *PRINTING]
    alone = State.of(tracer.runner.run([*flags, _ONE_REWRITE], before.text.encode()))
    if alone.packed == after.packed:
        return alone
    # A fresh run may start with another rewrite. It is this one if folding leads to the same IR.
    # Invalid IR cannot be given back to be folded, so there the pattern's name must do.
    if alone.broken:
        observing = [*flags, _ONE_REWRITE, "--mlir-disable-threading"]
        tried = Plan(tracer.runner.run(observing, before.text.encode(), "--profile-actions-to").output)
        is_same = tried.patterns[-1:] == [tracer.plan.cuts[span.end].pattern]
        return alone if alone.invalid and after.invalid and is_same else None
    folded = tracer.runner.run([*flags, "--canonicalize", *Cut(1, 0, 0).flags()], alone.text.encode())
    return alone if folded.output == after.text else None
