"""Search as you type, in a field that takes the key bar's place."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Input

from irscope.ir.lexer import NAME_CHARACTER
from irscope.ir.listing import LEAD, Row
from irscope.ir.ops import ROOT, Op
from irscope.session.session import Session
from irscope.tui.document import OpenDocument
from irscope.tui.text import printable
from irscope.tui.widgets.source import SourceView


def _finder(session: Session, needle: str) -> re.Pattern[str]:
    """A value's whole name does not find longer ones. Capitals make it case-sensitive."""
    ending = f"(?!{NAME_CHARACTER})" if session.program.count_named(needle) else ""
    return re.compile(re.escape(needle) + ending, re.IGNORECASE if needle.islower() else 0)


def _holders(session: Session, needle: str, rows: Callable[[], Iterable[Row]]) -> Iterator[int]:
    """The op of each row that holds `needle`."""
    finds, is_written = _finder(session, needle).search, False
    for row in rows():
        if finds(row.text) and row.piece != LEAD and row.op != ROOT:
            is_written = True
            yield row.op
    # The text may spell an op or a type through an alias: `return`, `!tile`.
    for row in () if is_written else rows():
        op = session.program.ops[row.op]
        if op.id != ROOT and (needle in op.name or (op.results and needle in op.results[0].type)):
            yield op.id


def found_op(session: Session, needle: str, start: Op, direction: int, skip_start: bool) -> Op | None:
    """The nearest op whose text holds `needle`, going round the end."""
    rows, here = session.listing.rows, session.listing.first_row(start)
    if needle.isdigit() and not skip_start and (numbered := _at_line(session, needle)):
        return numbered
    ahead = range(here, here + direction * len(rows), direction)
    holders = _holders(session, needle, lambda: (rows[index % len(rows)] for index in ahead))
    return next((session.program.ops[op] for op in holders if not (skip_start and op == start.id)), None)


def tally(session: Session, needle: str, op: Op) -> str:
    """`3 of 96`, or nothing if the op does not hold the needle."""
    holders = list(dict.fromkeys(_holders(session, needle, lambda: session.listing.rows)))
    return f"{holders.index(op.id) + 1:,} of {len(holders):,}" if op.id in holders else ""


def _at_line(session: Session, number: str) -> Op | None:
    return next(
        (op for op in session.program.walk() if op.line >= int(number) and op.text and op.id != ROOT), None
    )


class FindField(Input):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "leave", show=False),
        Binding("down", "again(1)", show=False),
        Binding("up", "again(-1)", show=False),
    ]

    def __init__(self, document: OpenDocument, source: SourceView, tell: Callable[[str], None]) -> None:
        super().__init__(
            placeholder="a name, op, type or line · ↓↑ next · enter stays · esc returns",
            id="find",
            compact=True,
        )
        self._document, self._source, self._tell = document, source, tell
        self.cursor_blink = False
        self.needle = ""
        self._origin, self._found = ROOT, False
        self._missing = ""
        """A needle that is nowhere, and so is nothing that contains it."""

    def begin(self) -> None:
        here = self._document.here
        self._origin, self._missing = here.op.id, ""
        self._document.select(here.op, here.value_id, remember=True)
        with self.prevent(Input.Changed):
            self.value = ""
        self.screen.add_class("finding")
        self.screen.set_focus(self)

    def _look(self, start: Op, direction: int, skip_start: bool) -> bool:
        here, needle = self._document.here, self.needle
        self._source.painter.needle = needle
        self._source.redraw()
        hopeless = not skip_start and self._missing and self._missing in needle
        named = here.program.values_named(needle)
        if len(named) == 1 and named[0].op != ROOT and not skip_start:
            op: Op | None = here.program.ops[named[0].op]
        else:
            op = None if hopeless else found_op(here.session, needle, start, direction, skip_start)
        if op:
            wanted = (value.id for value in named if value.op == op.id or value.id in op.operands)
            self._document.select(op, next(wanted, None))
        elif not skip_start:
            self._missing = needle
        self.styles.color = here.theme.text if op or skip_start else here.theme.error
        return op is not None

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        here = self._document.here
        if event.value == self.value:
            self.needle = event.value
            self._found = self._look(here.program.ops.get(self._origin, here.op), 1, skip_start=False)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        if self.value and not self._found:
            self._tell(
                f"{self.value} is not in this text."
                + " ctrl+f searches every step." * bool(self._document.session.history.root.children)
            )
        self._count()
        self.screen.set_focus(self._source)

    def on_blur(self) -> None:
        self.screen.remove_class("finding")

    def action_again(self, direction: int) -> None:
        if self.needle and not self._look(self._document.here.op, direction, skip_start=True):
            self._tell(f"{self.needle} is nowhere else.")
        self._count()

    def _count(self) -> None:
        """Not while typing, since it reads the whole text."""
        here = self._document.here
        count = tally(here.session, self.needle, here.op) if self.needle else ""
        self._source.border_subtitle = Content(printable(f"{self.needle}: {count}")) if count else ""

    def action_leave(self) -> None:
        self._source.painter.needle = ""
        self._document.select_previous()
        self.screen.set_focus(self._source)
