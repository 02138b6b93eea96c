"""What a step that is known by its text needs, to look as it did when it was taken."""

from msgspec.structs import replace

from irscope.diagnostics.surviving_casts import surviving_casts
from irscope.diff.lines import Relation, inverted, line_edit
from irscope.history.tree import History, Step
from irscope.ir.change import Change
from irscope.ir.finding import Finding
from irscope.ir.hunks import patch
from irscope.ir.listing import Listing
from irscope.ir.program import Program
from irscope.session.states import new_findings
from irscope.session.values import last_touched


def relation_to(listing: Listing, source: bytes | str, here: Step, there: Step | None = None) -> Relation:
    """How a text differs from the rows, which are those of `here`. It is that of `there`, or a new one."""
    text = source if isinstance(source, str) else source.decode(errors="surrogateescape")
    backwards = there is not None and here.parent is there
    between = here if backwards else there if there and there.parent is here else None
    if between is None or between.kind != "pattern":
        return Relation(line_edit(listing, text), backwards=backwards)
    hunks = inverted(between.hunks) if backwards else between.hunks
    return Relation(line_edit(listing, text, hunks), between.line, backwards)


def pin_text(history: History, step: Step, listing: Listing) -> None:
    """A new step's hunks count in its parent's rows, and a dump or a stored step may have been upgraded."""
    assert step.parent
    lines = [row.text for row in listing.rows]
    patch(lines, inverted(step.hunks))
    if "\n".join((*lines, "")) != history.text_of(step.parent):
        text = listing.program.text()
        step.source = lambda: text


def place_findings(step: Step, program: Program, change: Change) -> None:
    """Gives each of a step's own findings an op of its program."""
    if step.casts:
        step.findings += surviving_casts(program, step.casts)
        step.casts = None
    if all(found.has_op for found in step.findings):
        return
    blamed = last_touched(program, change)
    walk = list(program.walk()) if any(found.from_end for found in step.findings) else []
    step.findings = tuple(
        found
        if found.has_op
        else replace(found, op=walk[-found.from_end].id if 0 < found.from_end < len(walk) else blamed)
        for found in step.findings
    )


def place_lost_attributes(step: Step, found: tuple[Finding, ...]) -> None:
    """A stored finding has no op, since ids are given afresh whenever IR is read. One found again has."""
    step.findings = (*found, *new_findings(found, step.findings))
