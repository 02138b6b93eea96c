"""What a search has checked, what it has not, and the exit status that follows."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum

from msgspec import Struct

from irscope.history.tree import Step
from irscope.ir.verdict import Verdict
from irscope.session.session import Session
from irscope.session.status import Status
from irscope.tracing.tracer import Span
from irscope.worker.outcomes import Reported


class Gap(Enum):
    """What a check can leave out, with the remark that a listing gives it."""

    UNREAD = "not read"
    UNVERIFIED = "not all verified"
    VALUES = "values unchecked"
    SKIPPED = "checked only at its end"


class Unchecked(Struct, frozen=True):
    kind: Gap
    reason: str
    step: str | None = None
    """None for the input."""
    op: str | None = None
    line: int | None = None

    @staticmethod
    def unverified(found: Reported, step: str | None = None) -> "Unchecked":
        return Unchecked(Gap.UNVERIFIED, found.message, step, found.op or None, found.line or None)

    def as_json(self) -> dict[str, object]:
        return {"step": self.step, "reason": self.reason, "op": self.op, "line": self.line}


@dataclass(eq=False)
class CheckedStep:
    step: Step
    span: Span
    pattern: str
    findings: list[Reported] = field(default_factory=list)
    """The errors and warnings that the IR before it did not have."""
    unverified: list[Reported] = field(default_factory=list)
    """Likewise, the ops that could not be verified."""
    notes: list[Reported] = field(default_factory=list)
    """The ops of its handles, of a conflict that made it copy, and the like."""
    unread: str = ""
    """Why its IR could not be checked, if it could not."""
    skipped: str = ""
    """Why the IR within it was not checked, if it is several rewrites."""
    bridged: bool = False
    """Its values are unknown, but those before and after the stretch that it is in are the same."""
    handles: list[str] | None = None
    """For a transform op's own step, a line for each of its handles."""
    is_left_out: bool = False
    """It does not change the function that was asked about."""

    def record(self, findings: Iterable[Reported]) -> None:
        for found in findings:
            {"unchecked": self.unverified, "note": self.notes}.get(found.severity, self.findings).append(
                found
            )

    @property
    def why_unknown(self) -> str:
        """Empty if its values have a verdict, or need none."""
        step = self.step
        if self.unread or self.is_left_out or step.unchanged or not step.parent:
            return self.unread
        if not step.verdict:
            return "its values were not compared"
        return step.verdict.headline if step.verdict.verdict == "unknown" else ""

    @property
    def unchecked(self) -> list[Unchecked]:
        """The gravest first."""
        line = self.step.line
        found = [Unchecked.unverified(each, line) for each in self.unverified]
        if self.unread:
            found.insert(0, Unchecked(Gap.UNREAD, self.unread, line))
        elif self.why_unknown and not self.bridged:
            found.append(Unchecked(Gap.VALUES, self.why_unknown, line))
        return [*found, Unchecked(Gap.SKIPPED, self.skipped, line)] if self.skipped else found

    @property
    def errors(self) -> list[Reported]:
        return [found for found in self.findings if found.severity == "error"]


class Checks:
    """The steps that a search has looked at, in order."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.steps: list[CheckedStep] = []
        self.unchecked_input: list[Unchecked] = []
        self.is_narrowed = False
        """Only some steps were asked for."""

    @property
    def fault(self) -> CheckedStep | None:
        return next((checked for checked in self.steps if checked.errors), None)

    @property
    def sound_steps(self) -> list[CheckedStep]:
        """Those before the first fault."""
        return self.steps[: self.steps.index(fault)] if (fault := self.fault) else self.steps

    @property
    def unchecked(self) -> list[Unchecked]:
        """All that could hide a fault, or an earlier one than was found."""
        return self.unchecked_input + [each for checked in self.sound_steps for each in checked.unchecked]

    @property
    def status(self) -> Status:
        return Status.FAULT if self.fault else Status.UNCHECKED if self.unchecked else Status.CLEAN


def clear_value_fault(step: Step, verdict: Verdict | None) -> None:
    """For a step that differs from the IR before it only because the run was cut short there."""
    step.verdict = verdict
    step.findings = tuple(found for found in step.findings if not (found.kind == "value" and found.is_error))
