"""Finds the first dump of a log that has an error or computes other values."""

from collections.abc import Callable, Container

from msgspec.structs import replace

from irscope.history.tree import Step
from irscope.ir.finding import Finding
from irscope.ir.ops import NONE
from irscope.session.session import Session
from irscope.support.errors import Cancelled, UserError
from irscope.tracing.checks import CheckedStep, Checks, Gap, Unchecked
from irscope.tracing.tracer import Span
from irscope.worker.outcomes import Reported


class LogSearch(Checks):
    """Making one visits the dumps in turn, and leaves the session at the faulty one."""

    def __init__(
        self, session: Session, progress: Callable[[str], None], only: Container[Step] | None = None
    ) -> None:
        """`progress` may raise Cancelled. The dumps that are not among `only` are left out."""
        super().__init__(session)
        assert session.origin.log
        self.dumps = session.origin.log.all_dumps()
        self.is_narrowed = only is not None
        for number, step in enumerate(self.dumps):
            if only is not None and step not in only:
                continue
            progress(f"checking dump {number} of {len(self.dumps) - 1}, {step.line}")
            self.steps.append(checked := CheckedStep(step, Span(number - 1, number), step.line))
            if step.findings or step.casts or not step.unchanged:
                self._check(checked)
            if checked.errors:
                break
        if len(self.dumps) == 1:
            reason = "the log has one dump, so no values could be compared"
            self.unchecked_input = [Unchecked(Gap.VALUES, reason)]

    def _check(self, checked: CheckedStep) -> None:
        session, step = self.session, checked.step
        try:
            session.go_to(step)
            if not step.unchanged:
                session.value_check(step)
        except Cancelled:
            raise
        except UserError as error:
            checked.unread = str(error)
        found = step.findings if checked.unread else session.new_findings(step)
        checked.record(self._reported(step, each) for each in found)

    def _reported(self, step: Step, found: Finding) -> Reported:
        """The lines of a log mean nothing to the IR, so it is placed in the dump as irscope shows it."""
        session = self.session
        op = session.program.ops.get(found.op) if session.step is step else None
        reported = Reported.of(session.program, replace(found, op=NONE, mends=()), f"dump {step.depth}", None)
        return replace(reported, line=session.listing.first_row(op) + 1, op=op.name) if op else reported
