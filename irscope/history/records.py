"""A step as plain data that outlives the process, for the walkthrough file and the autosave."""

import re
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct

from irscope.diff.lines import inverted
from irscope.history.exercise import ELEMENT, Exercise
from irscope.history.tree import History, Run, Step, StepKind
from irscope.ir.finding import Finding, Kind, Severity
from irscope.ir.hunks import Hunk, patch
from irscope.ir.ops import NONE
from irscope.ir.verdict import Verdict

_HEADER = re.compile(r"@@ -(\d{1,12}),(\d{1,12}) \+\d+,(\d{1,12}) @@")
_KEPT_AS_THEY_ARE = (
    *("kind", "group", "detail", "verdict", "unchanged", "comments", "flags", "flags_cover"),
    *("note", "focus", "view", "element", "sizes", "exercise"),
)


class Damaged(Exception):
    """The records do not make a history."""


class FindingRecord(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A finding without its op, since ids are given afresh whenever IR is read."""

    kind: Kind
    severity: Severity
    message: str
    explanation: str = ""
    role: str = ""
    from_end: int = 0


class StepRecord(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    line: str
    kind: StepKind = "pattern"
    parent: int | None = None
    """None for the step just before."""
    redo: bool = False
    """Redo from the parent leads here, and not to its first child."""
    run: str | None = None
    """The title of the run that it starts."""
    same_run: bool = False
    """It goes on with its parent's run."""
    attempt: bool = False
    group: str = ""
    focus: str = ""
    view: str = ""
    element: str = ""
    sizes: dict[str, Annotated[int, Meta(ge=-(2**40), le=2**40)]] = {}
    unchanged: bool | None = None
    detail: str = ""
    flags: str = ""
    flags_cover: int = 1
    note: str = ""
    ir: str | None = None
    diff: str | None = None
    exercise: Exercise | None = None
    verdict: Verdict | None = None
    finding: tuple[FindingRecord, ...] = ()
    comments: dict[str, str] = {}
    """A field of the journal. A walkthrough holds them as comments."""


def described(step: Step) -> StepRecord:
    """All of a step but its text."""
    parent = step.parent
    same_run = bool(step.run and parent and parent.run is step.run)
    return StepRecord(
        line=encodable(step.line),
        parent=parent.number if parent and parent.number != step.number - 1 else None,
        redo=bool(parent and parent.followed is step and parent.children[0] is not step),
        run=encodable(step.run.title) if step.run and not same_run else None,
        same_run=same_run,
        attempt=step.is_attempt,
        finding=tuple(
            FindingRecord(f.kind, f.severity, f.message, f.explanation, f.role, f.from_end)
            for f in step.findings
        ),
        **{name: getattr(step, name) for name in _KEPT_AS_THEY_ARE},
    )


def text_fields(history: History, step: Step) -> dict[str, str]:
    """The input's whole text, or a later step's diff."""
    return {"diff": _diff_text(history.hunks_of(step))} if step.parent else {"ir": history.text_of(step)}


def encodable(name: str) -> str:
    """A file's name need not be Unicode, but what is stored must be."""
    return name.encode(errors="replace").decode()


def _diff_text(hunks: Sequence[Hunk]) -> str:
    """A unified diff with no context lines."""
    lines, shift = [], 0
    for hunk in hunks:
        lines.append(f"@@ -{_range(hunk.start, hunk.removed)} +{_range(hunk.start + shift, hunk.added)} @@")
        lines += [f"-{line}" for line in hunk.removed] + [f"+{line}" for line in hunk.added]
        shift += len(hunk.added) - len(hunk.removed)
    return "".join(f"{line}\n" for line in lines)


def _range(index: int, lines: Sequence[str]) -> str:
    """An empty one is named by the line above it."""
    return f"{index + bool(lines)},{len(lines)}"


def history_from(records: Sequence[StepRecord], title: str, weights: dict[str, str], current: int) -> History:
    """Raises Damaged, unless every diff fits the text that it alters."""
    if not records or records[0].ir is None:
        raise Damaged("it has no first step with an `ir`")
    for number, record in enumerate(records):
        if record.exercise and (fault := record.exercise.fault):
            raise Damaged(f"in the exercise of step {number}, {fault}")
    text = records[0].ir
    history = History(_step(records[0]), title, weights)
    history.root.source = lambda: text
    for number, record in enumerate(records[1:], 1):
        parent = number - 1 if record.parent is None else record.parent
        if not 0 <= parent < number:
            raise Damaged(f"the parent of step {number} is {parent}, which is not an earlier step")
        if record.diff is None or record.ir is not None:
            raise Damaged(f"step {number} must have a `diff` and no `ir`")
        step = _step(record)
        step.run, step.is_attempt = _run(record, history.steps[parent], number), record.attempt
        history.add(history.steps[parent], step)
        step.hunks = _parsed(record.diff, number)
        if record.redo:
            history.steps[parent].followed = step
    if not 0 <= current < len(records):
        raise Damaged(f"the current step is {current}, but the last is {len(records) - 1}")
    history.current = history.steps[current]
    _replay(history.root, text.split("\n"))
    return history


def _step(record: StepRecord) -> Step:
    findings = tuple(
        Finding(f.kind, f.severity, NONE, f.message, f.explanation, role=f.role, from_end=f.from_end)
        for f in record.finding
    )
    if record.element and not ELEMENT.fullmatch(record.element):
        raise Damaged(f"the element `{record.element[:80]}` should be written as %x[2, 1] is")
    kept = {name: getattr(record, name) for name in _KEPT_AS_THEY_ARE}
    return Step(record.line, findings=findings, is_recorded=record.verdict is not None, **kept)


def _run(record: StepRecord, parent: Step, number: int) -> Run | None:
    if not record.same_run:
        return None if record.run is None else Run(record.run)
    if parent.run is None or parent.is_inside_a_run or record.run is not None:
        raise Damaged(f"step {number} has `same_run`, so it must have no `run` and follow the end of one")
    return parent.run


def _parsed(diff: str, number: int) -> tuple[Hunk, ...]:
    lines = diff.removesuffix("\n").split("\n") if diff else []
    hunks, at = [], 0
    while at < len(lines):
        if not (header := _HEADER.fullmatch(lines[at])):
            raise Damaged(f"line {at + 1} of step {number}'s diff should be a header such as @@ -3,1 +3,2 @@")
        start, removed, added = map(int, header.groups())
        body = lines[at + 1 : at + 1 + removed + added]
        if len(body) < removed + added or [line[:1] for line in body] != ["-"] * removed + ["+"] * added:
            raise Damaged(f"the hunk {header[0]} of step {number} does not have the lines that it counts")
        texts = tuple(line[1:] for line in body)
        hunks.append(Hunk(start - bool(removed), texts[:removed], texts[removed:]))
        at += 1 + len(body)
    return tuple(hunks)


def _replay(root: Step, lines: list[str]) -> None:
    """Walks the tree on one list of lines, undoing each branch, so that no text is copied."""
    pending: list[Step | list[Hunk]] = [root]
    while pending:
        step = pending.pop()
        if not isinstance(step, Step):
            patch(lines, step)
            continue
        end = 0
        for hunk in step.hunks:
            overlaps, end = hunk.start < end, hunk.start + len(hunk.removed)
            if overlaps or end > len(lines) or tuple(lines[hunk.start : end]) != hunk.removed:
                raise Damaged(f"step {step.number}'s diff does not fit the IR at line {hunk.start + 1}")
        patch(lines, step.hunks)
        pending += [inverted(step.hunks), *step.children]
