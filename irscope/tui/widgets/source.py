"""The source pane: the user's text, with the last step's diff and the findings in line."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.strip import Strip

from irscope.ir.lexer import value_tokens
from irscope.ir.listing import Row
from irscope.ir.ops import ROOT, Op
from irscope.ir.removed_rows import removed_rows
from irscope.support.theme import Theme
from irscope.tui.selection import OpChosen, Selection, values_at
from irscope.tui.widgets.scroller import Scroller
from irscope.tui.widgets.source_rows import RowPainter


class SourceView(Scroller):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)", show=False),
        Binding("down,j", "move(1)", show=False),
        Binding("left,h", "value(-1)", show=False),
        Binding("right,l", "value(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("home", "edge(0)", show=False),
        Binding("end", "edge(-1)", show=False),
        Binding("space", "wrap", show=False),
    ]

    def __init__(
        self, theme: Theme, choose: Callable[[OpChosen], None], find_matches: Callable[[], None]
    ) -> None:
        """`choose` is called rather than posted to, so that the next key already sees the new selection."""
        super().__init__(theme, id="source")
        self.selection: Selection | None = None
        self.painter = RowPainter()
        self._choose, self._find_matches = choose, find_matches
        self._removed: list[tuple[int, Row]] = []
        self._removed_items: list[int] = []
        self._announced: list[int] = []

    def show(self, selection: Selection) -> None:
        earlier, self.selection, self.palette = self.selection, selection, selection.theme
        stepped = not earlier or earlier.annotations.change is not selection.annotations.change
        if stepped:
            self._removed = removed_rows(selection.session.listing, selection.annotations.change)
            self._removed_items = [index + count for count, (index, _) in enumerate(self._removed)]
            self.forget_matches()
        self.painter.show(selection, earlier)
        here = self._item_of(selection.session.listing.first_row(selection.op))
        if stepped and selection.annotations.marks and self.size.height:
            self._frame_the_diff(here)
        if stepped or not earlier or earlier.op.id != selection.op.id:
            self.reveal(here, margin=2)
            if self.border_subtitle:
                self.border_subtitle = ""
        self.redraw()

    def _frame_the_diff(self, here: int) -> None:
        """Scroll so that the run of changed rows around the selection starts on screen."""
        start = here
        while start > 0 and here - start < self.size.height and self._is_in_diff(start - 1):
            start -= 1
        end = here
        while end + 1 < self.count and end - start < self.size.height and self._is_in_diff(end + 1):
            end += 1
        self._bring_into_view(end, 1)
        self._bring_into_view(start, 1)

    def _is_in_diff(self, item: int) -> bool:
        assert self.selection
        row, is_removed = self._row_at(item)
        return is_removed or row.op in self.selection.annotations.marks

    @property
    def rows(self) -> list[Row]:
        return self.selection.session.listing.rows if self.selection else []

    @property
    def count(self) -> int:
        return len(self.rows) + len(self._removed)

    def _item_of(self, row: int) -> int:
        return row + bisect_right(self._removed, row, key=lambda placed: placed[0])

    def _row_at(self, item: int) -> tuple[Row, bool]:
        above = bisect_left(self._removed_items, item)
        if above < len(self._removed) and self._removed_items[above] == item:
            return self._removed[above][1], True
        return self.rows[item - above], False

    def item_lines(self, index: int, width: int) -> list[Strip]:
        return self.painter.lines(*self._row_at(index), width, self.size.height)

    def forget_matches(self) -> None:
        self.painter.matches, self._announced = {}, []
        self.redraw()

    def unmatched_ops(self) -> list[int]:
        """The ops on screen that have not been tried against the patterns."""
        rows = [self._row_at(item) for item, _ in self.screenful()]
        return list(
            {
                row.op: None
                for row, is_removed in rows
                if not is_removed and row.op not in self.painter.matches
            }
        )

    def render_line(self, y: int) -> Strip:
        if y == 0 and (unknown := self.unmatched_ops()) and unknown != self._announced:
            self._announced = unknown
            self._find_matches()
        return super().render_line(y)

    def _op_from(self, start: int, direction: int) -> Op | None:
        """The first op that starts at or beyond a row."""
        assert self.selection
        rows, ops = self.rows, self.selection.program.ops
        for index in range(start, len(rows) if direction > 0 else -1, direction):
            row = rows[index]
            if row.piece == row.offset == 0 and row.op != ROOT and (op := ops[row.op]).line:
                return op
        return None

    def action_move(self, by: int) -> None:
        if not self.selection:
            return
        direction = 1 if by > 0 else -1
        here = self.selection.session.listing.first_row(self.selection.op)
        target = max(0, min(here + by, len(self.rows) - 1))
        op = self._op_from(target, direction) or self._op_from(target, -direction)
        if op and op.id != self.selection.op.id:
            self._choose(OpChosen(op.id))
        else:
            self.scroll_lines(by)

    def action_page(self, direction: int) -> None:
        lines = direction * max(self.size.height - 2, 1)
        self.scroll_lines(lines)
        self.action_move(lines)

    def action_edge(self, end: int) -> None:
        self.action_move(len(self.rows) if end else -len(self.rows))

    def action_value(self, by: int) -> None:
        if self.selection and (values := values_at(self.selection.program, self.selection.op)):
            here = values.index(self.selection.value) if self.selection.value in values else -(by > 0)
            self._choose(OpChosen(self.selection.op.id, values[(here + by) % len(values)].id))

    def action_wrap(self) -> None:
        self.painter.wrap_all = not self.painter.wrap_all
        if self.selection:
            self.reveal(self._item_of(self.selection.session.listing.first_row(self.selection.op)), margin=2)

    def clicked(self, index: int, event: events.Click) -> None:
        row, is_removed = self._row_at(index)
        spot = event.get_content_offset(self)
        if is_removed or row.op == ROOT or not self.selection or not spot:
            return
        line = self.screenful()[spot.y][1].text
        name = next((token[0] for token in value_tokens(line) if token.start() <= spot.x < token.end()), None)
        op = self.selection.program.ops[row.op]
        named = [
            value.id for value in values_at(self.selection.program, op) if value.name in (name, f"{name}#0")
        ]
        self._choose(OpChosen(op.id, named[0] if named else None))
