"""A list that renders only what is on screen, however many items it has and however tall each is."""

from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from irscope.support.theme import Theme
from irscope.tui.text import fitted, wrapped

_WHEEL_LINES = 3


class Scroller(Widget, can_focus=True):
    """Subclasses give `count` and `item_lines`."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "Scroller { width: 1fr; height: 1fr; }"

    def __init__(self, theme: Theme, id: str | None = None) -> None:
        super().__init__(id=id)
        self.palette = theme
        self.top = (0, 0)
        """The first item on screen, and how many of its lines are above the edge."""
        self._screenful: list[tuple[int, Strip]] | None = None
        self._lines: dict[tuple[int, int], list[Strip]] = {}
        """By item and width. To scroll asks for an item's height several times."""
        self._wanted: tuple[int, int] | None = None

    @property
    def count(self) -> int:
        raise NotImplementedError

    def item_lines(self, index: int, width: int) -> list[Strip]:
        raise NotImplementedError

    def clicked(self, index: int, event: events.Click) -> None:
        """An item was clicked."""

    @property
    def text_width(self) -> int:
        return max(self.size.width - 1, 8)

    def redraw(self) -> None:
        self._screenful, self._lines = None, {}
        self.refresh()

    def reveal(self, index: int, margin: int = 0) -> None:
        """Scroll just enough to show an item and `margin` around it. A far one goes near the middle."""
        self._wanted = index, margin
        self.redraw()

    def screenful(self) -> list[tuple[int, Strip]]:
        """The item and the content of each line on screen."""
        if self._screenful is None:
            if self._wanted and self.size.height and self.count:
                self._bring_into_view(min(self._wanted[0], self.count - 1), self._wanted[1])
                self._wanted = None
            self.top = min(self.top, (max(self.count - 1, 0), self.top[1]))
            lines: list[tuple[int, Strip]] = []
            (index, hidden), width, height = self.top, self.text_width, self.size.height
            while index < self.count and len(lines) < height + hidden:
                lines += [(index, line) for line in self._lines_of(index, width)]
                index += 1
            self._screenful = lines[hidden : hidden + height]
        return self._screenful

    def _lines_of(self, index: int, width: int) -> list[Strip]:
        if (index, width) not in self._lines:
            self._lines[index, width] = self.item_lines(index, width)
        return self._lines[index, width]

    def _height(self, index: int) -> int:
        return len(self._lines_of(index, self.text_width))

    def _top_ending_at(self, last: int, height: int) -> tuple[int, int]:
        """The top that makes `last` end `height` lines down."""
        width = self.text_width
        for index in range(last, -1, -1):
            height -= len(self._lines_of(index, width))
            if height <= 0:
                return index, -height
        return 0, 0

    def _bring_into_view(self, index: int, margin: int) -> None:
        height = self.size.height
        margin = min(margin, height // 4)
        if not self.top[0] - height <= index <= self.top[0] + 2 * height:
            self.top = self._top_ending_at(index, 2 * height // 3)
        lowest = self._top_ending_at(min(index + margin, self.count - 1), height)
        self.top = max(min(self.top, (max(index - margin, 0), 0)), min(lowest, (index, 0)))
        if index + height >= self.count:
            self.top = min(self.top, self._top_ending_at(self.count - 1, height))

    def scroll_lines(self, lines: int) -> None:
        index, hidden = self.top
        hidden += lines
        while hidden < 0 < index:
            index -= 1
            hidden += self._height(index)
        while index < self.count - 1 and hidden >= (height := self._height(index)):
            index, hidden = index + 1, hidden - height
        self.top = index, max(hidden, 0)
        if index + self.size.height >= self.count:
            self.top = min(self.top, self._top_ending_at(self.count - 1, self.size.height))
        self.redraw()

    def render_lines(self, crop: Region) -> list[Strip]:
        # Textual works both out anew each time that it is asked.
        self._base, self._line_width = self.rich_style, self.text_width
        self._thumb = self._thumb_lines()
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        lines = self.screenful()
        content = lines[y][1] if y < len(lines) else Strip.blank(self._line_width)
        bar = Segment("▐", Style(color=self.palette.border)) if y in self._thumb else Segment(" ")
        return Strip([*content.adjust_cell_length(self._line_width), bar]).apply_style(self._base)

    def _thumb_lines(self) -> range:
        lines, height = self.screenful(), self.size.height
        if not lines or (self.top == (0, 0) and (len(lines) < height or self._shows_end())):
            return range(0)
        size = min(max(1, height * (lines[-1][0] - lines[0][0] + 1) // self.count), height - 1)
        start = height - size if self._shows_end() else (height - size) * self.top[0] // self.count
        return range(start, start + size)

    def _shows_end(self) -> bool:
        last = self.count - 1
        hidden = self.top[1] if self.top[0] == last else 0
        return sum(index == last for index, _ in self.screenful()) + hidden >= self._height(last)

    def on_resize(self) -> None:
        self._lines = {}
        # A pane that has grown may have room for what was scrolled away.
        self.top = min(self.top, (max(self.count - 1, 0), self.top[1]))
        self.scroll_lines(0)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self.scroll_lines(_WHEEL_LINES)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self.scroll_lines(-_WHEEL_LINES)

    def on_click(self, event: events.Click) -> None:
        spot = event.get_content_offset(self)
        if spot and spot.x >= self.text_width and self.count:
            self.top = spot.y * (self.count - 1) // max(self.size.height - 1, 1), 0
            self.scroll_lines(0)
        elif spot and spot.y < len(self.screenful()):
            self.clicked(self.screenful()[spot.y][0], event)


class Menu(Scroller):
    """A scroller with a cursor. Subclasses give `count`, `item_text`, and what the keys do."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "line(-1)", show=False),
        Binding("down,j", "line(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("home", "move(-1000000000)", show=False),
        Binding("end", "move(1000000000)", show=False),
    ]
    cursor = 0
    wraps = True

    def item_text(self, index: int) -> Text:
        raise NotImplementedError

    def moved(self) -> None:
        """The user moved the cursor."""

    def chosen(self) -> None:
        """The user clicked the item under the cursor again."""

    def has_cursor(self) -> bool:
        return True

    def item_lines(self, index: int, width: int) -> list[Strip]:
        text = self.item_text(index)
        lines = wrapped(text, width - 1, indent=2) if self.wraps else [fitted(text, width - 1)]
        return self.with_cursor(lines, index, width)

    def with_cursor(self, lines: list[Strip], index: int, width: int) -> list[Strip]:
        if index != self.cursor or not self.has_cursor():
            return [Strip([Segment(" "), *line]) for line in lines]
        bar, shade = Segment("▌", Style(color=self.palette.accent)), Style(bgcolor=self.palette.selection)
        return [Strip([bar, *line]).adjust_cell_length(width, shade).apply_style(shade) for line in lines]

    def place_cursor(self, index: int) -> None:
        self.cursor = max(0, min(index, self.count - 1))
        self.reveal(self.cursor, margin=1)

    def action_line(self, direction: int) -> None:
        """An item taller than the pane is scrolled through before the cursor leaves it."""
        lines = self.screenful()
        shown = sum(index == self.cursor for index, _ in lines)
        if shown and shown < self._height(self.cursor):
            hidden_above = self.top[1] if self.top[0] == self.cursor else 0
            if hidden_above if direction < 0 else hidden_above + shown < self._height(self.cursor):
                self.scroll_lines(direction)
                return
        if 0 <= self.cursor + direction < self.count:
            self.action_move(direction)

    def action_move(self, by: int) -> None:
        self.place_cursor(self.cursor + by)
        self.moved()

    def action_page(self, direction: int) -> None:
        self.action_move(direction * max(len({index for index, _ in self.screenful()}) - 1, 1))

    def clicked(self, index: int, event: events.Click) -> None:
        if index == self.cursor and event.chain > 1:
            self.chosen()
        else:
            self.action_move(index - self.cursor)
