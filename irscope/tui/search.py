"""Search as you type, in a field that takes the key bar's place."""

from itertools import chain
from typing import TYPE_CHECKING, ClassVar

from textual.binding import Binding, BindingType
from textual.widgets import Input

from irscope.model.ir import ROOT, Op
from irscope.model.listing import LEAD
from irscope.session.session import Session

if TYPE_CHECKING:
    from irscope.tui.app import IrscopeApp


def found_op(session: Session, needle: str, start: Op, direction: int, skip_start: bool) -> Op | None:
    """The nearest op whose text holds `needle`, going round the end. Capitals make it case-sensitive."""
    program, listing = session.program, session.listing
    rows, here = listing.rows, listing.first_row(start)
    if needle.isdigit() and not skip_start and (numbered := _at_line(session, needle)):
        return numbered
    around = (rows[here:], rows[:here]) if direction > 0 else (rows[here::-1], rows[:here:-1])
    folds, skipped = needle.islower(), (ROOT, start.id if skip_start else ROOT)
    for row in chain(*around):
        holds_it = needle in (row.text.lower() if folds else row.text)
        if holds_it and row.piece != LEAD and row.op not in skipped:
            return program.ops[row.op]
    # The text may spell an op or a type through an alias: `return`, `!tile`.
    for row in chain(*around):
        op = program.ops[row.op]
        if row.op not in skipped and (needle in op.name or (op.results and needle in op.results[0].type)):
            return op
    return None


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
        self.screen.set_focus(self.irscope.panes.source)

    def on_blur(self) -> None:
        self.screen.remove_class("finding")

    def action_again(self, direction: int) -> None:
        if self.needle and not self._look(self.irscope.here.op, direction, skip_start=True):
            self.irscope.tell(f"{self.needle} is nowhere else.")

    def action_leave(self) -> None:
        self.irscope.panes.source.painter.needle = ""
        self.irscope.action_perform("back")
        self.screen.set_focus(self.irscope.panes.source)


def find(app: "IrscopeApp") -> None:
    app.panes.find.begin()


def find_again(app: "IrscopeApp") -> None:
    app.panes.find.action_again(1)
