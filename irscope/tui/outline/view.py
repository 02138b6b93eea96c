"""The whole file as a tree of layers and blocks. Its cursor is on the row that holds the selection."""

from asyncio import to_thread
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar

from rich.text import Text
from textual import events, work
from textual.binding import Binding, BindingType
from textual.strip import Strip

from irscope.ir.ops import NONE
from irscope.support.theme import Theme
from irscope.tui.outline import wording
from irscope.tui.outline.builder import OutlineBuilder
from irscope.tui.selection import Annotations, OpChosen, Selection
from irscope.tui.text import fitted
from irscope.tui.widgets.scroller import Menu

if TYPE_CHECKING:
    from irscope.graph.overview.outline import Outline, Row

_AFTER_A_STEP, _LONGEST_FRAME = 0.2, 2


class OutlineView(Menu):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,l,enter", "go_in", show=False),
        Binding("left,h", "go_out", show=False),
        Binding("space", "fold", show=False),
    ]

    def __init__(
        self,
        theme: Theme,
        choose: Callable[[OpChosen], None],
        on_change: Callable[[], None],
        open_view: Callable[[str], None],
    ) -> None:
        """`open_view` is asked for the graph that suits the level: `layers`, or `graph` inside an op."""
        super().__init__(theme, id="outline")
        self.add_class("pane")
        self.outline: Outline | None = None
        """Until the next is built, it is that of an earlier step."""
        self.rows: list[Row] = []
        self.path: list[int] = []
        """The keys of the groups that hold the selection, and of its op."""
        self.builder = OutlineBuilder()
        self._choose, self._on_change, self._open_view = choose, on_change, open_view
        self._selection: Selection | None = None
        self._built_for: Annotations | None = None
        self._shown: object = None
        self._is_labelling = False
        self._opened: set[int] = set()

    def clear(self) -> None:
        self.outline = self._selection = self._built_for = None
        self.builder.clear()
        self.rows, self.path, self._opened, self.cursor = [], [], set(), 0
        self._changed()

    def on_unmount(self) -> None:
        self.builder.wanted = None

    def show(self, selection: Selection) -> None:
        """Cheap: after a step the rows follow in the background."""
        earlier, self._selection, self.palette = self._selection, selection, selection.theme
        is_step = selection.annotations is not self.builder.wanted
        if is_step:
            self.builder.wanted = selection.annotations
            if kept := self.builder.kept(selection.annotations):
                self._adopt(kept)
            else:
                # The pause counts from the frame, which for a file just opened may take longer than it.
                self.builder.give_way(_LONGEST_FRAME)
                self.call_after_refresh(self.builder.give_way)
                self._build()
        if self.outline and not (earlier and earlier.op.id == selection.op.id):
            self._follow(self.outline)
        if is_step:
            # The step's own frame comes first.
            self.set_timer(_AFTER_A_STEP, self._changed)
        else:
            self._changed()

    # These take no arguments and are never cancelled: a worker would then keep an old outline alive.
    @work(group="outline")
    async def _build(self) -> None:
        if not self._selection:
            return
        annotations, ops = self._selection.annotations, list(self._selection.program.ops.values())
        built = await to_thread(self.builder.build, ops, annotations)
        if built and annotations is self.builder.wanted:
            self.builder.keep(annotations, built)
            self._adopt(built)
            self._changed()

    def _adopt(self, outline: "Outline") -> None:
        self._opened |= set() if self.outline else outline.main_regions()
        key, self.outline, self._built_for = self.key, outline, self.builder.wanted
        self.rows = outline.rows(self._opened)
        self._follow(outline, key)
        self.redraw()

    @work(group="labels")
    async def _label(self) -> None:
        if self.outline:
            await to_thread(self.outline.label, self._named_keys())
        self._is_labelling = False
        self._changed()

    def _named_keys(self) -> list[int]:
        return [*(row.key for row in self.rows), *self.path]

    def _follow(self, outline: "Outline", key: int = NONE) -> None:
        """The cursor goes to `key` if that holds the selection, or else to the innermost row that does."""
        assert self._selection
        self.path = outline.path(self._selection.op.id)
        holding = [index for index, row in enumerate(self.rows) if row.key in self.path]
        staying = [index for index in holding if self.rows[index].key == key]
        cursor = (staying or holding or [self.cursor])[-1]
        if cursor != self.cursor or key != NONE:
            self.place_cursor(cursor)

    def _changed(self) -> None:
        """Most moves stay within a row, and repaint nothing."""
        outline, theme = self.outline, self.palette
        title = wording.title(outline, not self.is_current, theme)
        track, inner = Text(), None
        if outline and self._selection:
            if not self._is_labelling and any(key not in outline.labels for key in self._named_keys()):
                self._is_labelling = True
                self._label()
            track = wording.track(outline, self._selection.op.id, self.size.width - 4, theme)
            unlabelled = sum(row.key not in outline.labels for row in self.rows)
            inner = unlabelled, [copy for key in self.path if (copy := outline.hierarchy.copy_number(key))]
        if (shown := (outline, theme, self.rows, title, track, inner)) != self._shown:
            self._shown, self.border_title, self.border_subtitle = shown, title, track
            self.redraw()
        self._on_change()

    def on_resize(self) -> None:
        self.reveal(self.cursor, margin=1)
        self._changed()

    @property
    def is_current(self) -> bool:
        return self._built_for is self.builder.wanted

    @property
    def key(self) -> int:
        """Of the row under the cursor."""
        return self.rows[self.cursor].key if self.rows else NONE

    @property
    def count(self) -> int:
        return len(self.rows)

    def item_lines(self, index: int, width: int) -> list[Strip]:
        assert self.outline
        row = self.rows[index]
        is_open = row.key in self._opened
        lines: list[Text] = [wording.heading(self.outline, row, is_open, self.path, width - 1, self.palette)]
        # Where there is room for all of them, each closed group also says what it holds.
        if not is_open and 2 * len(self.rows) - 1 <= self.size.height:
            lines += wording.details(self.outline, row, self.palette)
        return self.with_cursor([fitted(line, width - 1) for line in lines], index, width)

    def go_to(self, key: int) -> None:
        """Put the cursor on a row. A selection that it holds stays, so that going in leads back to it."""
        if not self.outline:
            return
        self.rows = self.outline.rows(self._opened)
        if key not in self.path:
            self._choose(OpChosen(self.outline.op_for(key)))
        self.place_cursor([row.key for row in self.rows].index(key))
        self._open_view("layers")
        self._changed()

    def moved(self) -> None:
        if self.rows:
            self.go_to(self.key)

    def action_go_in(self) -> None:
        if not (self.outline and self.rows):
            return
        if group := self.outline.groups.get(self.key):
            self._opened.add(group.key)
            inner = group.member_keys
            self.go_to(next((key for key in inner if key in self.path), next(iter(inner), group.key)))
        else:
            self._open_view("graph")

    def action_go_out(self) -> None:
        if not (self.outline and self.rows):
            return
        key, parent = self.key, self.outline.parent(self.key)
        if parent is self.outline.top:
            self._opened.clear()
        elif key not in self._opened:
            key = parent.key
        self._opened.discard(key)
        self.go_to(key)

    def action_fold(self) -> None:
        if self.outline and self.key in self.outline.groups:
            self._opened ^= {self.key}
            self.go_to(self.key)

    def clicked(self, index: int, event: events.Click) -> None:
        """A click on a group's arrow folds it, as does a double click."""
        row, spot = self.rows[index], event.get_content_offset(self)
        is_on_arrow = spot is not None and spot.x - 1 - row.depth in (0, 1)
        if event.chain == 1 or is_on_arrow:
            self.go_to(row.key)
        if is_on_arrow or event.chain == 2:
            (self.action_fold if self.key < NONE else self.action_go_in)()
