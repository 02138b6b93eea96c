"""A review's table of faults and cases, over the details of the one under the cursor."""

from collections.abc import Callable
from typing import ClassVar

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.events import Click
from textual.screen import ModalScreen

from irscope.review import wording
from irscope.review.records import ReviewedCase
from irscope.review.side_by_side import Row
from irscope.review.wording import Block, Cell, Code, Note
from irscope.support.theme import Theme
from irscope.tui.running_review import Entry, RunningReview
from irscope.tui.text import highlighted, plain, printable
from irscope.tui.widgets.bars import Bar, KeyBar
from irscope.tui.widgets.page import Page
from irscope.tui.widgets.scroller import Menu

_WIDEST_NAME = 44


class _Entries(Menu):
    wraps = False

    def __init__(self, theme: Theme, moved: Callable[[], None]) -> None:
        super().__init__(theme, id="entries")
        self.rows: list[tuple[Entry, Text]] = []
        self._moved = moved

    @property
    def count(self) -> int:
        return len(self.rows)

    def item_text(self, index: int) -> Text:
        return self.rows[index][1]

    def moved(self) -> None:
        self._moved()

    def chosen(self) -> None:
        self.call_next(self.screen.run_action, "open(False)")


class _Keys(KeyBar):
    def on_click(self, event: Click) -> None:
        event.prevent_default()
        if action := event.style.meta.get("action"):
            self.call_next(self.screen.run_action, action)


class ReviewScreen(ModalScreen[None]):
    DEFAULT_CSS = """
    ReviewScreen { background: $background; }
    ReviewScreen #entries { height: 40%; min-height: 3; max-height: 40%; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open(False)", show=False),
        Binding("b", "open(True)", show=False),
        Binding("n", "next_notable", show=False),
        Binding("y", "copy", show=False),
        Binding("x", "export", show=False),
        Binding("escape", "stop", show=False),
        Binding("q", "leave", show=False),
    ]

    def __init__(
        self,
        running: RunningReview,
        theme: Theme,
        open_entry: Callable[[Entry, bool], None],
        copy: Callable[[], None],
        export: Callable[[], None],
        leave: Callable[[], None],
    ) -> None:
        """`open_entry` is also told whether the base is wanted."""
        super().__init__()
        self._review, self._theme, self._open_entry = running, theme, open_entry
        self.action_copy, self.action_export, self.action_leave = copy, export, leave
        self._header, self._keys, self._headings = Bar(), _Keys(), Bar()
        self._entries, self._details = _Entries(theme, self._moved), Page(theme)
        self._entries.add_class("pane")
        self._details.add_class("pane")
        self._frame, self._shown = 0, list[Block]()
        self._is_final = False

    def compose(self) -> ComposeResult:
        yield from (self._header, self._headings, self._entries, self._details, self._keys)

    def on_mount(self) -> None:
        self._update()
        self.set_interval(0.2, self._update)

    def on_resize(self) -> None:
        self._show_keys()

    def _update(self) -> None:
        if self._is_final:
            return
        self._is_final, report, theme = not self._review.is_running, self._review.report, self._theme
        title = Text.assemble((" irscope review  ", f"bold {theme.accent}"), plain(report.title))
        verdict = wording.headline(report) if self._is_final else Cell("")
        self._header.put(title, Text.assemble("  ", self._text(verdict), " "))
        self._fill_table()
        self._show_details()
        self._show_keys()

    def _text(self, cell: Cell) -> Text:
        return plain(cell.text, getattr(self._theme, cell.tone))

    def _fill_table(self) -> None:
        report, entries = self._review.report, self._entries
        cases = list(report.cases)
        headings, cells = wording.table(report)
        table = [[Cell(each, "muted") for each in headings], *cells]
        widths = [min(max(len(cell.text) for cell in column), _WIDEST_NAME) for column in zip(*table)]
        lines = []
        for row in table:
            texts = list(map(self._text, row))
            for text, width in zip(texts, widths):
                text.truncate(width, overflow="ellipsis", pad=True)
            lines.append(Text("  ").join(texts))
        self._headings.put(Text.assemble("  ", lines[0]), Text())
        entries.rows = [
            *(
                (Entry(case, fault), self._text(wording.fault_title(case, fault)))
                for case, fault in report.faults
            ),
            *zip(map(Entry, cases), lines[1:]),
            *(
                (
                    Entry(gap=gap),
                    plain(f"· no case has {gap.kind}, on which {gap.pattern} fires", self._theme.muted),
                )
                for gap in report.uncovered
            ),
        ]
        entries.styles.height = entries.count + 2
        chosen = self._review.chosen
        index = next((at for at, (entry, _) in enumerate(entries.rows) if entry == chosen), 0)
        if index != entries.cursor:
            entries.place_cursor(index)
        entries.redraw()

    @property
    def _entry(self) -> Entry | None:
        return self._entries.rows[self._entries.cursor][0] if self._entries.rows else None

    def _moved(self) -> None:
        self._review.chosen = self._entry
        self._show_details()

    def _show_details(self) -> None:
        report, entry = self._review.report, self._entry
        blocks: list[Block] = [Note(reason, "error") for reason in report.unreadable]
        title = ""
        if entry and entry.gap:
            title = f"{entry.gap.case}, if {entry.gap.variation}"
            blocks.append(Code(f"{entry.gap.pattern} fires on it", entry.gap.input.strip("\n")))
        elif entry and entry.case:
            title = f"{entry.case.name}, {entry.case.file}:{entry.case.line}"
            if entry.fault:
                blocks += [
                    Note(*wording.fault_title(entry.case, entry.fault)),
                    *wording.fault_blocks(entry.fault),
                ]
            else:
                blocks += wording.case_blocks(report, entry.case, True)
        self._details.border_title = Content(printable(title))
        if blocks != self._shown:
            self._shown = blocks
            self._details.fill([part for block in blocks for part in self._paragraphs(block)])

    def _paragraphs(self, block: Block) -> list[RenderableType]:
        theme = self._theme
        if isinstance(block, Note):
            details = [plain(f"  {line}") for line in block.detail.splitlines()]
            headline = self._text(Cell(block.headline, block.tone))
            return [Text(), plain(block.headline, "bold")] if block.tone == "text" else [headline, *details]
        if isinstance(block, Code):
            return [
                Text(),
                plain(block.title, theme.muted),
                *(highlighted(line, theme) for line in block.text.split("\n")),
            ]
        titles = _columns(Text(), plain(block.left, theme.muted), Text(), plain(block.right, theme.muted))
        return [Text(), titles, *(self._row(row, block.is_diff) for row in block.rows), Text()]

    def _row(self, row: Row, is_diff: bool) -> Table:
        theme, cells, styles = self._theme, list[Text](), list[str]()
        shades = theme.removed_background, theme.added_background if is_diff else theme.removed_background
        for line, sign, shade in zip((row.left, row.right), "-+" if is_diff else "✗>", shades):
            is_marked = row.differs and line is not None
            cells += [Text(sign * is_marked), highlighted(line or "", theme)]
            styles += [f"on {shade}" * is_marked] * 2
        return _columns(*cells, styles=styles)

    def _show_keys(self) -> None:
        running, report = self._review, self._review.report
        if running.is_running:
            self._frame += 1
            self._keys.show_progress(running.progress, self._frame, self._theme)
            return
        keys = [("enter", "open as a history", "open(False)")]
        keys += [("b", "with the base", "open(True)")] * bool(report.sides and not report.is_of_two_files)
        keys += [("n", "next to look at", "next_notable"), ("tab", "details", "app.focus_next")]
        keys += [("y", "copy as Markdown", "copy"), ("x", "export", "export")]
        self._keys.show_keys([*keys, ("q", "back" if running.start else "quit", "leave")], self._theme)

    def action_open(self, with_base: bool) -> None:
        if entry := self._entry:
            self._review.chosen = entry
            self._open_entry(entry, with_base)

    def action_next_notable(self) -> None:
        rows, cursor = self._entries.rows, self._entries.cursor
        for index in (*range(cursor + 1, len(rows)), *range(cursor)):
            case: ReviewedCase | None = rows[index][0].case
            if case and (rows[index][0].fault or wording.needs_a_look(case)):
                self._entries.action_move(index - cursor)
                return

    def action_stop(self) -> None:
        if self._review.is_running:
            self._review.stop()
        elif self._review.start:
            self.action_leave()


def _columns(*cells: Text, styles: list[str] | None = None) -> Table:
    """A sign and a line, twice."""
    table = Table.grid(expand=True)
    for index, style in enumerate(styles or [""] * 4):
        table.add_column(
            style=style, overflow="fold", ratio=1 if index % 2 else None, width=None if index % 2 else 2
        )
    table.add_row(*cells)
    return table
