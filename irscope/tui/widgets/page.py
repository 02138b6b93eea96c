"""Scrollable text that is wrapped to the pane."""

from collections.abc import Sequence
from typing import ClassVar

from rich.console import RenderableType
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.strip import Strip

from irscope.support.theme import Theme
from irscope.tui.text import wrapped
from irscope.tui.widgets.scroller import Scroller


class Page(Scroller):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "lines(-1)", show=False),
        Binding("down,j", "lines(1)", show=False),
        Binding("pageup", "pages(-1)", show=False),
        Binding("pagedown", "pages(1)", show=False),
    ]

    def __init__(self, theme: Theme, paragraphs: Sequence[RenderableType] = ()) -> None:
        super().__init__(theme)
        self.paragraphs = paragraphs
        self._laid_out: dict[tuple[int, int], list[Strip]] = {}

    def fill(self, paragraphs: Sequence[RenderableType]) -> None:
        self.paragraphs, self._laid_out, self.top = paragraphs, {}, (0, 0)
        self.redraw()

    @property
    def count(self) -> int:
        return len(self.paragraphs)

    def item_lines(self, index: int, width: int) -> list[Strip]:
        if (index, width) not in self._laid_out:
            paragraph, console = self.paragraphs[index], self.app.console
            if isinstance(paragraph, Text):
                lines = wrapped(paragraph, width, indent=2)
            else:
                options = console.options.update(width=width, height=None)
                lines = [Strip(line) for line in console.render_lines(paragraph, options, pad=False)]
            self._laid_out[index, width] = lines
        return self._laid_out[index, width]

    def action_lines(self, lines: int) -> None:
        self.scroll_lines(lines)

    def action_pages(self, pages: int) -> None:
        self.scroll_lines(pages * max(self.size.height - 1, 1))
