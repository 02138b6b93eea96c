"""The tree of steps. A branch is indented under the step that it leaves."""

from collections.abc import Callable

from rich.text import Text
from textual import events
from textual.strip import Strip

from irscope.history.tree import History, Step
from irscope.ir.finding import gravest
from irscope.session.session import Session
from irscope.support.theme import Theme
from irscope.tui import glyphs
from irscope.tui.text import as_strip, fitted, plain
from irscope.tui.widgets.scroller import Menu


class HistoryView(Menu):
    wraps = False

    def __init__(self, theme: Theme, go_to: Callable[[Step], None]) -> None:
        super().__init__(theme, id="history")
        self.session: Session | None = None
        self.listed: list[Step] = []
        self.shown_step: Step | None = None
        self._indents: dict[Step, int] = {}
        self.go_to = go_to

    def show(self, session: Session, theme: Theme, follow: bool = True) -> None:
        if session is not self.session:
            self.listed, self._indents = [], {}
        self.session, self.palette, self.shown_step = session, theme, session.step
        for step in session.history.steps[len(self.listed) :]:
            if self.listed and self.listed[-1].children[:1] == [step]:
                self._indents[step] = self._indents[self.listed[-1]]
                self.listed.append(step)
            else:
                self._indents = _outline(session.history)
                self.listed = list(self._indents)
                break
        if follow:
            self.place_cursor(self.listed.index(session.step))
        self.redraw()

    def redraw_step(self, step: Step) -> None:
        if step in self.listed[self.top[0] : self.top[0] + self.size.height]:
            self.redraw()

    @property
    def count(self) -> int:
        return len(self.listed)

    def item_lines(self, index: int, width: int) -> list[Strip]:
        self._width = width - 1
        lines = super().item_lines(index, width)
        step = self.listed[index]
        if _is_grouped(step) and (index == 0 or self.listed[index - 1].group != step.group):
            return [fitted(plain(f" ▾ {step.group}", f"bold {self.palette.muted}"), width), *lines]
        return lines

    def item_text(self, index: int) -> Text:
        step, theme = self.listed[index], self.palette
        status = self._status(step)
        indent = self._indents[step]
        forks = step.parent is not None and step.parent.children[0] is not step
        branch = "│" * min(indent - forks, 6) + "├" * forks + "  " * _is_grouped(step)
        style = theme.muted if step.unchanged and step.parent else ""
        name = Text.assemble((f"{branch}{step.depth} ", theme.muted), plain(step.title, style))
        name.truncate(max(self._width - as_strip(status).cell_length, 4), overflow="ellipsis", pad=True)
        return name + status

    def _status(self, step: Step) -> Text:
        assert self.session
        theme, findings = self.palette, self.session.findings_at(step)
        change = self.session.change_at(step)
        size = "no change" if step.unchanged and step.parent else change.summary() if change else ""
        status = Text(f" {'✎ ' * bool(step.note)}{size if self._width > 36 else ''} ", theme.muted)
        if findings or step.findings:
            status.append(*glyphs.finding_glyph(gravest((*(findings or ()), *step.findings)), theme))
        else:
            status.append(*(("·", theme.muted) if findings is None else (glyphs.FINE, theme.ok)))
        if step.verdict and not step.unchanged:
            return status.append(*glyphs.verdict_glyph(step.verdict, theme))
        return status.append(" ")

    def moved(self) -> None:
        if self.listed:
            self.go_to(self.listed[self.cursor])

    def clicked(self, index: int, event: events.Click) -> None:
        self.action_move(index - self.cursor)


def _is_grouped(step: Step) -> bool:
    return step.group not in ("", step.line)


def _outline(history: History) -> dict[Step, int]:
    """Each step with its indent, in the order shown: later branches first, then the first line goes on."""
    indents: dict[Step, int] = {}
    pending = [(history.root, 0)]
    while pending:
        step, indent = pending.pop()
        indents[step] = indent
        pending += [(child, indent) for child in step.children[:1]]
        pending += [(child, indent + 1) for child in reversed(step.children[1:])]
    return indents
