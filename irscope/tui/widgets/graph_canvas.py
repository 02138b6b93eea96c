"""Shows a painted layout, and pans it by key, wheel and drag."""

from functools import lru_cache

from rich.segment import Segment
from rich.style import Style
from textual import events, on
from textual.strip import Strip
from textual.widget import Widget

from irscope.graph import viewport
from irscope.graph.layout.geometry import Layout, Point
from irscope.graph.render.cells import Ink, Run, cropped
from irscope.support.theme import Theme


class GraphCanvas(Widget):
    DEFAULT_CSS = "GraphCanvas { width: 1fr; height: 1fr; }"
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self.layout_shown: Layout | None = None
        self.corner: Point = (0, 0)
        """The layout's cell at the pane's top left."""
        self._rows: list[list[Run]] = []
        self._theme: Theme | None = None
        self._kept_place: Point | None = None
        self._drag_from: Point | None = None
        self._was_dragged = False

    def use_theme(self, theme: Theme) -> None:
        if theme != self._theme:
            self._theme = theme
            self.refresh()

    def keep_place(self, keep: bool, cell: Point | None = None) -> None:
        """Whether the next selected node appears where the present one, or `cell`, is on the screen."""
        self._kept_place = None
        box = viewport.selected_box(self.layout_shown) if self.layout_shown else None
        if keep and box:
            x, y = cell or viewport.anchor_of(box)
            place = (x - self.corner[0], y - self.corner[1])
            self._kept_place = place if self.size.contains(*place) else None

    def present(self, layout: Layout, rows: list[list[Run]], *, is_final: bool) -> None:
        """`is_final` is false if another layout is on its way."""
        old = self.layout_shown
        is_same_picture = old is not None and old.scene == layout.scene
        shown = (self._rows, self.corner)
        self.layout_shown, self._rows = layout, rows
        if self._kept_place and (box := viewport.selected_box(layout)):
            (x, y), (left, top) = viewport.anchor_of(box), self._kept_place
            self.corner = viewport.revealing(layout, box, (x - left, y - top), self.size)
        elif not is_same_picture:
            self.action_centre()
        if is_final:
            self._kept_place = None
        if shown != (rows, self.corner):
            self.refresh()

    def on_resize(self) -> None:
        self.action_centre()

    def action_centre(self) -> None:
        if (layout := self.layout_shown) and (box := viewport.selected_box(layout)):
            self.corner = viewport.revealing(layout, box, viewport.centred(layout, box, self.size), self.size)
            self.refresh()

    def action_pan(self, right: int, down: int) -> None:
        if self.layout_shown:
            corner = (self.corner[0] + right, self.corner[1] + down)
            self.corner = viewport.within_reach(self.layout_shown, corner, self.size)
            self.refresh()

    def cell_under(self, event: events.Click) -> Point | None:
        """None on the border, and for the release that ends a drag."""
        offset = event.get_content_offset(self)
        if offset is None or self._was_dragged:
            return None
        return offset.x + self.corner[0], offset.y + self.corner[1]

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._drag_from, self._was_dragged = (event.screen_x, event.screen_y), False
        self.capture_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._drag_from and self._drag_from != (to := (event.screen_x, event.screen_y)):
            self.action_pan(self._drag_from[0] - to[0], self._drag_from[1] - to[1])
            self._drag_from, self._was_dragged = to, True

    def on_mouse_up(self) -> None:
        self._drag_from = None
        self.release_mouse()

    @on(events.MouseScrollUp)
    @on(events.MouseScrollDown)
    @on(events.MouseScrollLeft)
    @on(events.MouseScrollRight)
    def _roll(self, event: events.MouseEvent) -> None:
        event.stop()
        sign = 1 if isinstance(event, events.MouseScrollDown | events.MouseScrollRight) else -1
        sideways = event.shift or isinstance(event, events.MouseScrollLeft | events.MouseScrollRight)
        self.action_pan(*((4 * sign, 0) if sideways else (0, 2 * sign)))

    def render_line(self, y: int) -> Strip:
        width, theme = self.size.width, self._theme
        if theme is None:
            return Strip.blank(width, self.rich_style)
        blank = _style(theme, Ink())
        left, row = self.corner[0], y + self.corner[1]
        if not 0 <= row < len(self._rows):
            return Strip.blank(width, blank)
        runs = cropped(self._rows[row], left, width)
        return Strip([Segment(text, _style(theme, ink)) for text, ink in runs], width)


@lru_cache(maxsize=512)
def _style(theme: Theme, ink: Ink) -> Style:
    return Style(color=getattr(theme, ink.tone), bgcolor=theme.colour(ink.fill), bold=ink.bold)
