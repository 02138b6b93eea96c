"""What a step that is known by its text needs, to look as it did when it was taken."""

from irscope.diff.lines import Relation, inverted, line_edit
from irscope.history.tree import History, Step
from irscope.ir.finding import Finding
from irscope.ir.hunks import patch
from irscope.ir.listing import Listing
from irscope.session.states import new_findings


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


def place_lost_attributes(step: Step, found: tuple[Finding, ...]) -> None:
    """A stored finding has no op, since ids are given afresh whenever IR is read. One found again has."""
    step.findings = (*found, *new_findings(found, step.findings))
