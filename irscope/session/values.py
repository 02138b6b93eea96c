"""Checks that steps keep the values, in a worker of its own so that stepping never waits for it."""

from collections.abc import Callable, Sequence
from functools import cached_property

from irscope.engine.client import Engine
from irscope.history.tree import Step
from irscope.model.change import Change
from irscope.model.errors import Cancelled, UserError
from irscope.model.finding import Finding
from irscope.model.ir import NONE
from irscope.model.program import Program
from irscope.model.verdict import Verdict

CHECK_SECONDS = 60


class ValueChecker:
    @cached_property
    def engine(self) -> Engine:
        return Engine(preload="irscope.evaluation.compare")

    def warm_up(self) -> Engine:
        """Start the worker ahead of the first check."""
        return self.engine

    def close(self) -> None:
        if "engine" in vars(self):
            self.engine.close()

    def prepare(
        self,
        step: Step,
        program: Program,
        change: Change,
        before: Sequence[Finding],
        after: Sequence[Finding],
        weights: dict[str, str],
    ) -> Callable[[], Verdict]:
        """A call that gives the step its verdict, and a finding if that is "different"."""
        from irscope.evaluation.excerpt import excerpt

        marks = change.marks()
        known = {(found.op, found.message) for found in before if found.is_error}
        errors = {(found.op, found.message) for found in after if found.is_error}
        if errors - known or any(op in marks for op, _ in known | errors):
            return lambda: _record(step, Verdict("unknown", "IR that has errors cannot be run"), NONE)
        blamed = last_touched(program, change)
        part = excerpt(program, change)
        used = part.literals(weights)
        engine = self.engine

        def check() -> Verdict:
            try:
                verdict = engine.call(
                    "irscope.evaluation.compare:compare_excerpt", part, used, seconds=CHECK_SECONDS
                )
            except Cancelled:
                raise
            except UserError as error:
                verdict = Verdict("unknown", str(error))
            return _record(step, verdict, blamed)

        return check


def last_touched(program: Program, change: Change) -> int:
    """The op that answers for a whole step: the last of the outermost that it added or changed."""
    marks = change.marks()
    touched = [(program.position(op), op.id) for op in change.after if op.id in marks and op.text]
    return max(touched, key=lambda item: (-len(item[0]), item[0]))[1] if touched else NONE


def _record(step: Step, verdict: Verdict, blamed: int) -> Verdict:
    if verdict.verdict == "different" and step.verdict is None:
        message, _, explanation = verdict.explanation.partition("\n")
        step.findings += (Finding("value", "error", blamed, message, explanation),)
    step.verdict = verdict
    return verdict
