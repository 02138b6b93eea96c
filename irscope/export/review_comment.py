"""An op, a diff, a finding or the current step as Markdown, to be pasted into a review."""

from collections.abc import Iterable
from textwrap import dedent

from irscope.export.notes import fenced, note_markdown, plain
from irscope.export.pages import shown_hunks, steps_taken
from irscope.export.remarks import remarks_on
from irscope.export.source import MOST_LINES, Line, shown_lines
from irscope.ir.finding import Finding
from irscope.ir.ops import ROOT, Op
from irscope.parser.large_constants import with_weights
from irscope.session.session import Session
from irscope.support.messages import counted, without_controls

_CONTEXT = 2


def op_text(session: Session, op: Op) -> str:
    """With its regions and its weights."""
    return with_weights("\n".join(_lines_of(session, op)), session.history.weights) + "\n"


def of_op(session: Session, op: Op) -> str:
    lines = _lines_of(session, op)
    cut = [f"// {counted(len(lines) - MOST_LINES, 'more line')}"] * (len(lines) > MOST_LINES)
    return _joined([fenced("\n".join(lines[:MOST_LINES] + cut), "mlir")])


def of_diff(session: Session) -> str:
    """Of the current step, or of the folded run that it stands for."""
    history, step = session.history, session.step
    lines, hunks = history.text_of(step).removesuffix("\n").split("\n"), shown_hunks(history, step)
    if not hunks:
        return "The IR is unchanged.\n"
    return _joined([diff_fence(shown_lines(lines.__getitem__, len(lines), hunks, [], _CONTEXT))])


def of_finding(session: Session, finding: Finding) -> str:
    return _joined([fenced(session.reported(finding).text.rstrip("\n"), "text")])


def of_step(session: Session) -> str:
    step, run = session.step, session.step.folded_run
    steps, judged = step.shown_steps, step.judged
    title = f"{step.place.capitalize()}: {step.shown_line}"
    facts = [session.origin.short_name, step.group, f"ops {session.shown_change.summary() or 'unchanged'}"]
    if run:
        facts.append(steps_taken(run))
        facts.append(f"values: {run.verdicts}; the verdict below is that of step {judged.number}")
    parts = [f"**{plain(title)}**", plain(" · ".join(filter(None, facts)))]
    parts += [note_markdown(each.note) for each in steps if each.note.strip()]
    parts.append(of_diff(session))
    # A step that was never visited has only the findings that were stored with it.
    brought = (found for each in steps for found in (*session.new_findings(each), *each.findings))
    for remark in remarks_on(judged, tuple(dict.fromkeys(brought))):
        parts.append(f"**{plain(remark.headline)}**")
        parts += [fenced(remark.explanation, "text")] * bool(remark.explanation)
    return _joined(parts)


def diff_fence(lines: Iterable[Line]) -> str:
    signed = (f"@@ {line.text} @@" if line.sign == "gap" else line.sign + line.text for line in lines)
    return fenced("\n".join(signed), "diff")


def _lines_of(session: Session, op: Op) -> list[str]:
    listing = session.listing
    own = range(len(listing.rows)) if op.id == ROOT else list(listing.indexes_of(op))
    rows = listing.rows[listing.first_row(op) if op.id != ROOT else 0 : own[-1] + 1] if own else []
    return dedent("\n".join(row.text.rstrip("\r") for row in rows)).split("\n")


def _joined(parts: Iterable[str]) -> str:
    return without_controls("\n\n".join(part.strip("\n") for part in parts).replace("\r\n", "\n")) + "\n"
