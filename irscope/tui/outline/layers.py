"""The graph of the level that the outline's cursor is on."""

from asyncio import to_thread
from typing import ClassVar

from textual import events, work
from textual.binding import Binding, BindingType
from textual.strip import Strip

from irscope.graph.layout.geometry import Layout, Point
from irscope.graph.overview.outline import Outline
from irscope.graph.render.cells import Run, painted
from irscope.graph.viewport import box_at, selected_box
from irscope.session import graphs
from irscope.support.messages import counted
from irscope.tui.document import OpenDocument
from irscope.tui.outline.view import OutlineView
from irscope.tui.selection import OpChosen
from irscope.tui.text import fitted, plain
from irscope.tui.widgets.graph_canvas import GraphCanvas


class LayersView(GraphCanvas, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)", show=False),
        Binding("down,j", "move(1)", show=False),
        Binding("right,l,enter,space", "go_in", show=False),
        Binding("left,h", "go_out", show=False),
        Binding("shift+left,less_than_sign", "pan(-8, 0)", show=False),
        Binding("shift+right,greater_than_sign", "pan(8, 0)", show=False),
        Binding("shift+up,left_square_bracket", "pan(0, -3)", show=False),
        Binding("shift+down,right_square_bracket", "pan(0, 3)", show=False),
        Binding("full_stop", "centre", show=False),
    ]

    def __init__(self, tree: OutlineView, document: OpenDocument) -> None:
        super().__init__()
        self._tree, self._document = tree, document
        self._drawn: object = None
        self._shaded: object = None
        self._edges_left_out = 0
        self._is_drawing = self._was_on_box = False

    def show(self) -> None:
        """Cheap. Requests that arrive during a layout merge into one."""
        self.use_theme(self._tree.palette)
        if not self._is_drawing and self.is_mounted and self.size:
            self._is_drawing = True
            self._draw()

    @work(exclusive=True, group="layout")
    async def _draw(self) -> None:
        tree = self._tree
        try:
            while (outline := tree.outline) and tree.is_current and self.size:
                measure = self._document.shading
                if (wanted := (outline, tree.key, self.size, measure)) == self._drawn:
                    break
                if (outline, measure) != self._shaded:
                    outline.overlay.shades = graphs.shades(self._document.session, measure) or {}
                self._drawn, self._shaded = wanted, (outline, measure)
                layout, rows, self._edges_left_out = await to_thread(_drawn, outline, tree.key, self.size)
                self.present(layout, rows, is_final=True)
                self.refresh()
        finally:
            self._is_drawing = False

    def render_line(self, y: int) -> Strip:
        """The last line, or the first if the selection is on that, counts the edges that had no room."""
        box, last = selected_box(self.layout_shown) if self.layout_shown else None, self.size.height - 1
        is_taken = box is not None and box.y <= last + self.corner[1] < box.y + box.height
        if not self._edges_left_out or y != (0 if is_taken else last):
            return super().render_line(y)
        remark = plain(f" {counted(self._edges_left_out, 'edge')} not drawn", self._tree.palette.muted)
        return (
            fitted(remark, self.size.width).adjust_cell_length(self.size.width).apply_style(self.rich_style)
        )

    def on_resize(self) -> None:
        self.show()

    def on_show(self) -> None:
        self.show()

    def action_move(self, by: int) -> None:
        tree = self._tree
        if tree.outline and tree.rows:
            level = tree.outline.siblings(tree.key)
            tree.go_to(level[max(0, min(level.index(tree.key) + by, len(level) - 1))])

    def action_go_in(self) -> None:
        self._tree.action_go_in()

    def action_go_out(self) -> None:
        self._tree.action_go_out()

    def on_click(self, event: events.Click) -> None:
        """The first click of two may have moved the boxes, so the second goes into what it selected."""
        tree, cell = self._tree, self.cell_under(event)
        box = box_at(self.layout_shown, *cell) if cell and self.layout_shown else None
        if event.chain > 1:
            if event.chain == 2 and self._was_on_box:
                tree.action_go_in()
            return
        self._was_on_box = box is not None and any(row.key == box.node.key for row in tree.rows)
        if box and self._was_on_box:
            tree.go_to(box.node.key)
        elif box and box.node.kind == "connector":
            self.post_message(OpChosen(box.node.link))


def _drawn(outline: Outline, key: int, size: Point) -> tuple[Layout, list[list[Run]], int]:
    # Graphviz loads here, in the layout thread.
    from irscope.graph.overview.level import level_layout

    layout, left_out = level_layout(outline.scene(key), size)
    return layout, painted(layout), left_out
