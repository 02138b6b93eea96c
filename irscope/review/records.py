"""What a review is asked for, and has found so far. A screen may read that while it is filled in."""

from dataclasses import dataclass, field

from irscope.ir.verdict import Verdict
from irscope.lit.records import Check, gravest
from irscope.lit.run_lines import is_for_reading
from irscope.session.status import Status
from irscope.tracing.runner import RUN_SECONDS
from irscope.variations.records import Case, Fault, FiresIf, Rewriter, Tally, Uncovered

_SURENESS = ("different", "unknown", "same", "proved")
NOT_REACHED = Verdict("unknown", "the review has not got this far")
UNCHANGED = Verdict("same", "the IR is unchanged", basis="proof")


@dataclass(frozen=True)
class Settings:
    rewriter: Rewriter
    """With no flags and no patterns, each file's RUN lines are used."""
    base: str | None = None
    vary: int | None = None
    seed: int = 0
    shrink: bool = False
    why: str | None = None
    """Part of a pattern's name, or empty for any: look for where it fires, and not for faults."""
    seconds: float = RUN_SECONDS


@dataclass
class Base:
    """A case's output before the patch, or the case in the first of two files."""

    output: str = ""
    error: str = ""
    changed: bool | None = None
    """None if the two could not be compared."""
    values: Verdict | None = None
    """Of this output against the other, where both exist and differ."""
    fired_before: list[str] | None = None
    fired_after: list[str] | None = None
    """The patterns and passes that changed the IR, in order. None if they were not traced."""


@dataclass
class Result:
    """One case, put through one RUN line, the user's flags, or the user's patterns."""

    rewriter: Rewriter
    label: str
    input: str = ""
    """As the tool prints it."""
    output: str = ""
    error: str = ""
    """Why there is no output. With neither, the case expects an error."""
    died: bool = False
    values: Verdict = NOT_REACHED
    check: Check | None = None
    base: Base | None = None
    tally: Tally | None = None
    expects_error: bool = False

    @property
    def is_faulty(self) -> bool:
        return self.values.is_fault or self.died or bool(self.check and self.check.answer == "fail")

    @property
    def can_be_varied(self) -> bool:
        has_work = self.rewriter.is_of_patterns or not all(map(is_for_reading, self.rewriter.flags))
        return bool(has_work and self.input) and not self.expects_error

    @property
    def unchecked(self) -> list[str]:
        check, base, tally, reasons = self.check, self.base, self.tally, []
        if self.values.verdict == "unknown" and not self.expects_error:
            reasons.append(f"values: {self.values.headline}")
        if check and check.answer == "unchecked":
            reasons.append(f"check: {check.headline}")
        if base and base.changed is None and not self.error:
            reasons.append(f"base: {base.error or NOT_REACHED.headline}")
        elif base and base.values and base.values.verdict == "unknown" and base.values != self.values:
            reasons.append(f"values against the base: {base.values.headline}")
        if tally and tally.unchecked:
            reasons.append(f"{tally.unchecked} of {tally.tried} variations: {tally.reason}")
        elif tally and tally.reason:
            reasons.append(f"variations: {tally.reason}")
        return reasons


@dataclass(eq=False)
class ReviewedCase:
    file: str
    name: str
    line: int
    text: str = field(repr=False)
    function: str = ""
    """Its function, where the text holds others that belong to other cases."""
    results: list[Result] = field(default_factory=list, repr=False)
    faults: list[Fault] = field(default_factory=list, repr=False)
    fires_if: list[FiresIf] | None = field(default=None, repr=False)
    """None unless that was asked."""
    why_not: str = ""
    """Why `fires_if` has no answer."""

    @property
    def to_vary(self) -> list[Result]:
        """RUN lines may differ only in how they print or check."""
        return [*{each.rewriter: each for each in self.results if each.can_be_varied}.values()]

    def through(self, result: Result) -> Case:
        return Case(self.name, self.text, result.rewriter, self.function)

    @property
    def check(self) -> Check | None:
        return gravest(each.check for each in self.results)

    @property
    def values(self) -> Verdict:
        verdicts = [each.values for each in self.results if not each.expects_error]
        verdicts = verdicts or [each.values for each in self.results] or [NOT_REACHED]
        return least_sure(verdicts)

    @property
    def changed(self) -> bool | None:
        answers = [each.base.changed for each in self.results if each.base]
        return True if any(answers) else None if None in answers or not answers else False

    @property
    def status(self) -> Status:
        if any(each.is_faulty for each in self.results) or any(map(is_error, self.faults)):
            return Status.FAULT
        is_whole = self.results and not any(each.unchecked for each in self.results)
        return Status.CLEAN if is_whole else Status.UNCHECKED


def least_sure(verdicts: list[Verdict]) -> Verdict:
    """A difference that needs aliasing must not hide one that does not."""
    return min(verdicts, key=lambda each: (not each.is_fault, _SURENESS.index(each.kind), each is UNCHANGED))


def is_error(fault: Fault) -> bool:
    """A lost discardable attribute is a warning."""
    return fault.kind != "attribute"


@dataclass
class Review:
    title: str
    sides: tuple[str, str] | None = None
    """What the base and the patch are called, if there is a base."""
    base: str | None = None
    """The tool from before the patch."""
    cases: list[ReviewedCase] = field(default_factory=list)
    uncovered: list[Uncovered] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    """Why each file that could not be reviewed could not."""
    is_finished: bool = False
    is_of_two_files: bool = False

    @property
    def faults(self) -> list[tuple[ReviewedCase, Fault]]:
        """The warnings last."""
        found = [(case, fault) for case in self.cases for fault in case.faults]
        return sorted(found, key=lambda each: not is_error(each[1]))

    @property
    def status(self) -> Status:
        statuses = [case.status for case in self.cases]
        statuses += [Status.UNREADABLE] * bool(self.unreadable) + [Status.UNCHECKED] * (not self.is_finished)
        return Status.gravest(statuses)
