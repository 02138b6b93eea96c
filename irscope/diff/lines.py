"""Ties a line diff to the ops whose text it alters."""

from collections.abc import Sequence

from msgspec import Struct

from irscope.ir.hunks import Hunk, hunks_between, patch
from irscope.ir.listing import LEAD, Listing, Row

_MOST_NEW_LINES = 0.25
"""The share of a text that may be new. A pass that renumbers the values leaves few lines as they were."""


class LineEdit(Struct, frozen=True):
    rows: dict[Row, tuple[str, ...]]
    """The lines that take the place of each row."""
    rewritten: frozenset[int]
    """The ops that lose a line of their own text."""


class Relation(Struct, frozen=True):
    """What is known of how a text differs from the program."""

    edit: LineEdit | None = None
    pattern: str = ""
    """The line of the pattern step between the two, if that is all there is between them."""
    backwards: bool = False
    """The text came first. Ops are still paired as they are on the way from it."""


def inverted(hunks: Sequence[Hunk]) -> list[Hunk]:
    """Those that take a step's hunks back."""
    undo, shift = [], 0
    for hunk in hunks:
        undo.append(Hunk(hunk.start + shift, hunk.added, hunk.removed))
        shift += len(hunk.added) - len(hunk.removed)
    return undo


def line_edit(listing: Listing, text: str, recorded: Sequence[Hunk] = ()) -> LineEdit | None:
    """What turns the rows into `text`; None if much of it is new.

    The `recorded` hunks are used if they fit, since only they tell which of two swapped ops moved.
    """
    old, new = [row.text for row in listing.rows], text.removesuffix("\n").split("\n")
    hunks, patched = recorded, list(old)
    patch(patched, hunks)
    if patched != new or any(hunk.start + len(hunk.removed) > len(old) for hunk in hunks):
        if len(set(new).difference(old)) > _MOST_NEW_LINES * len(new):
            return None
        hunks = hunks_between(old, new)
    rows: dict[Row, tuple[str, ...]] = {}
    rewritten: set[int] = set()
    for hunk in hunks:
        if removed := listing.rows[hunk.start : hunk.start + len(hunk.removed)]:
            rows |= dict.fromkeys(removed, ()) | {removed[0]: hunk.added}
            rewritten.update(row.op for row in removed if row.piece != LEAD)
    for hunk in (hunk for hunk in hunks if not hunk.removed):
        # New lines join the inner of the two ops around them: the outer may be the whole function.
        around = range(max(hunk.start - 1, 0), min(hunk.start + 1, len(old)))
        index = max(around, key=lambda each: len(listing.key(listing.rows[each])))
        lines = rows.get(listing.rows[index], (old[index],))
        rows[listing.rows[index]] = (*lines, *hunk.added) if index < hunk.start else (*hunk.added, *lines)
    return LineEdit(rows, frozenset(rewritten))
