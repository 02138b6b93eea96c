"""The totals at the current step, and the worst ops. Moving onto an op selects it."""

from rich.text import Text

from irscope.costs.report import Row, rows
from irscope.session.session import Session
from irscope.support.theme import Theme
from irscope.tui import glyphs
from irscope.tui.selection import OpChosen, Selection
from irscope.tui.text import plain
from irscope.tui.widgets.scroller import Menu

_MOST_ROWS = 20


class CostsView(Menu):
    def __init__(self, theme: Theme) -> None:
        super().__init__(theme, id="costs")
        self.rows: list[Row] = []
        self._shown: object = None
        self._since_input = Text()

    def show(self, selection: Selection) -> None:
        if (showing := (selection.session.step, selection.theme)) != self._shown:
            self._shown, self.palette = showing, selection.theme
            self._list(selection.session)
        listed = [index for index, row in enumerate(self.rows) if row.op == selection.op.id]
        if self.has_focus and listed and self.cursor not in listed:
            self.place_cursor(listed[-1])

    def _list(self, session: Session) -> None:
        stats = session.ledger.stats(session.findings)
        self.rows = [*rows(stats, _MOST_ROWS), *(Row(f"? {notice}", "warning") for notice in stats.notices)]
        cost = session.history.cost_of(session.history.path(session.step)[1:])
        self._since_input = Text()
        if cost:
            self._since_input = Text.assemble(
                "\n", glyphs.cost_text(f"since the input: {cost}", cost, self.palette)
            )
        self.place_cursor(self.cursor)

    @property
    def count(self) -> int:
        return len(self.rows)

    def has_cursor(self) -> bool:
        return self.has_focus

    def on_focus(self) -> None:
        self.redraw()

    def on_blur(self) -> None:
        self.redraw()

    def item_text(self, index: int) -> Text:
        row, theme = self.rows[index], self.palette
        style = {"heading": "bold", "warning": theme.warning, "item": "" if row.op else theme.muted}[row.role]
        text = Text.assemble(plain(row.text, style), self._since_input if index == 0 else "")
        text.highlight_regex("█+", theme.accent)
        text.highlight_regex("·+", theme.border)
        return text

    def moved(self) -> None:
        if self.rows and (op := self.rows[self.cursor].op):
            self.post_message(OpChosen(op, None))
