"""Search as you type, in a field that takes the key bar's place."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Input

from irscope.ir.listing import LEAD, Row
from irscope.ir.ops import ROOT, Op
from irscope.session.session import Session
from irscope.tui.text import printable

if TYPE_CHECKING:
    from irscope.tui.app import IrscopeApp


def _finder(session: Session, needle: str) -> re.Pattern[str]:
    """A value's whole name does not find longer ones. Capitals make it case-sensitive."""
    ending = r"(?![\w$.-])" if session.program.count_named(needle) else ""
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

    def __init__(self, app: "IrscopeApp") -> None:
        super().__init__(
            placeholder="a name, op, type or line · ↓↑ next · enter stays · esc returns",
            id="find",
            compact=True,
        )
        self.irscope = app
        self.cursor_blink = False
        self.needle = ""
        self._origin = ROOT
        self._missing = ""
        """A needle that is nowhere, and so is nothing that contains it."""

    def begin(self) -> None:
        self._origin, self._missing = self.irscope.here.op.id, ""
        self.irscope.select(self.irscope.here.op, self.irscope.here.value_id, remember=True)
        with self.prevent(Input.Changed):
            self.value = ""
        self.screen.add_class("finding")
        self.screen.set_focus(self)

    def _look(self, start: Op, direction: int, skip_start: bool) -> bool:
        app, needle = self.irscope, self.needle
        app.panes.source.painter.needle = needle
        app.panes.source.redraw()
        hopeless = not skip_start and self._missing and self._missing in needle
        named = app.here.program.values_named(needle) if not skip_start else []
        if len(named) == 1 and named[0].op != ROOT:
            op: Op | None = app.here.program.ops[named[0].op]
        else:
            op = None if hopeless else found_op(app.session, needle, start, direction, skip_start)
        if op:
            wanted = [
                value.id
                for value in app.here.program.values_named(needle)
                if value.op == op.id or value.id in op.operands
            ]
            app.select(op, wanted[0] if wanted else None)
        elif not skip_start:
            self._missing = needle
        self.styles.color = app.palette.text if op or skip_start else app.palette.error
        return op is not None

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        program = self.irscope.here.program
        if event.value == self.value:
            self.needle = event.value
            self._found = self._look(program.ops.get(self._origin, self.irscope.here.op), 1, skip_start=False)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        if self.value and not self._found:
            self.irscope.tell(f"{self.value} is not in this text.")
        self._count()
        self.screen.set_focus(self.irscope.panes.source)

    def on_blur(self) -> None:
        self.screen.remove_class("finding")

    def action_again(self, direction: int) -> None:
        if self.needle and not self._look(self.irscope.here.op, direction, skip_start=True):
            self.irscope.tell(f"{self.needle} is nowhere else.")
        self._count()

    def _count(self) -> None:
        """Not while typing, since it reads the whole text."""
        app = self.irscope
        count = tally(app.session, self.needle, app.here.op) if self.needle else ""
        app.panes.source.border_subtitle = Content(printable(f"{self.needle}: {count}")) if count else ""

    def action_leave(self) -> None:
        self.irscope.panes.source.painter.needle = ""
        self.irscope.action_perform("back")
        self.screen.set_focus(self.irscope.panes.source)


def find(app: "IrscopeApp") -> None:
    if app.panes.history.has_focus:
        app.action_perform("pick_step")
    else:
        app.panes.find.begin()


def find_again(app: "IrscopeApp") -> None:
    app.panes.find.action_again(1)


def find_previous(app: "IrscopeApp") -> None:
    app.panes.find.action_again(-1)
