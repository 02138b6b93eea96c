"""The tree of steps. A branch is indented under the step that it leaves."""

from collections.abc import Callable, Iterator
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.strip import Strip

from irscope.history.tree import History, Run, Step
from irscope.ir.finding import Finding, gravest
from irscope.lineage.wording import op_counts
from irscope.session.session import Session
from irscope.support.theme import Theme
from irscope.tui import glyphs
from irscope.tui.text import as_strip, fitted, plain, printable
from irscope.tui.widgets.scroller import Menu


class HistoryView(Menu):
    """A folded run is listed as its last step."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "fold", show=False),
        Binding("left,h", "fold(True)", show=False),
        Binding("right,l", "fold(False)", show=False),
    ]
    wraps = False

    def __init__(self, theme: Theme, go_to: Callable[[Step], None], on_fold: Callable[[], None]) -> None:
        super().__init__(theme, id="history")
        self.session: Session | None = None
        self.listed: list[Step] = []
        self.shown_step: Step | None = None
        self.indents: dict[Step, int] = {}
        """Every step, in the order of the outline."""
        self._brought: dict[Step, list[Finding]] = {}
        self.go_to, self._on_fold = go_to, on_fold

    def show(self, session: Session, theme: Theme, follow: bool = True) -> None:
        steps = session.history.steps
        if session is not self.session or len(steps) < len(self.indents):
            self.indents, self._brought = {}, {}
        self.session, self.palette, self.shown_step = session, theme, session.step
        for step in steps[len(self.indents) :]:
            last = next(reversed(self.indents), None)
            if not last or last.children[:1] != [step]:
                self.indents = _outline(session.history)
                break
            self.indents[step] = self.indents[last]
        under_cursor = self.listed[self.cursor : self.cursor + 1]
        if narrowing := session.narrowing:
            self.listed = [step for step in self.indents if step in narrowing.remarks or step is session.step]
        else:
            self.listed = list(self._rows())
        self.border_title = Content(printable(f"History: {narrowing.title}" if narrowing else "History"))
        if not follow and under_cursor and under_cursor[0] in self.listed:
            self.cursor = self.listed.index(under_cursor[0])
        else:
            self.place_cursor(self.listed.index(session.step))
        self.redraw()

    def _rows(self) -> Iterator[Step]:
        """Under a folded run stay its steps that are current, at fault, noted or left by a branch."""
        for step in self.indents:
            if step.is_hidden and step is not self.shown_step:  # An export visits them all.
                continue
            if not (step.run and step.run.is_folded and not step.run.steps[-1].is_hidden):
                yield step
                continue
            if step is step.run.steps[0]:
                yield step.run.steps[-1]
            if step.is_inside_a_run:
                is_at_fault = any(found.is_error for found in self._own(step))
                if is_at_fault or step is self.shown_step or step.note or step.exercise or step.children[1:]:
                    yield step

    def _own(self, step: Step) -> list[Finding]:
        """The findings that a step brought, though a later one may have mended them."""
        assert self.session
        if step not in self._brought and self.session.change_at(step) is not None:
            new = self.session.new_findings(step)
            self._brought[step] = [found for found in new if found not in step.findings]
        return [*self._brought.get(step, ()), *step.findings]

    def redraw_step(self, step: Step) -> None:
        if self.session and step.run and step.run.is_folded and step.findings:
            self.show(self.session, self.palette, follow=False)
        elif step.run or step in self.listed[self.top[0] : self.top[0] + self.size.height]:
            self.redraw()

    @property
    def count(self) -> int:
        return len(self.listed)

    def item_lines(self, index: int, width: int) -> list[Strip]:
        self._width = width - 1
        lines = super().item_lines(index, width)
        step, heading = self.listed[index], ""
        if remark := self._remark(step):
            lines = [*lines, fitted(plain(f"     {remark}", self.palette.muted), width)]
        if (run := _run_of(step)) and not run.is_folded and step is run.steps[0]:
            heading = f"{run.numbers} {run.title}"
        elif _is_grouped(step) and (index == 0 or self.listed[index - 1].group != step.group):
            heading = step.group
        return [fitted(plain(f" ▾ {heading}", f"bold {self.palette.muted}"), width)] * bool(heading) + lines

    def _remark(self, step: Step) -> str:
        """What a step has to do with the question, or how the current one changed the counts of ops."""
        assert self.session
        if (narrowing := self.session.narrowing) and step in narrowing.remarks:
            return narrowing.remarks[step]
        if step is self.shown_step and step.is_traced:
            return op_counts(self.session.change.op_counts())
        return ""

    def item_text(self, index: int) -> Text:
        step, theme = self.listed[index], self.palette
        run = step.folded_run
        first = step.shown_steps[0]
        status = self._status(step)
        forks = first.parent is not None and first.parent.children[0] is not first
        is_a_member = not run and bool(_is_grouped(step) or _run_of(step))
        branch = "│" * min(self.indents[first] - forks, 6) + "├" * forks + "  " * is_a_member
        style = theme.muted if step.unchanged and step.parent and not run else ""
        number = f"▸ {run.numbers}" if run else step.number
        name = Text.assemble((f"{branch}{number} ", theme.muted), plain((run or step).title, style))
        name.truncate(max(self._width - as_strip(status).cell_length, 4), overflow="ellipsis", pad=True)
        return name + status

    def _status(self, step: Step) -> Text:
        """A folded run has the gravest finding and the least sure verdict of its steps."""
        assert self.session
        session, theme, run = self.session, self.palette, step.folded_run
        findings = session.findings_at(step)
        change = session.change_of_run(run) if run else session.change_at(step)
        judged = step.judged
        size = "no change" if judged.unchanged and step.parent else change.summary() if change else ""
        cost = History.cost_of(step.shown_steps)
        size = "" if cost and cost.brief else size
        sign = "★ " if step.exercise else "✎ " * bool(step.note)
        status = Text(f" {sign}{size if self._width > 36 + 20 * bool(run) else ''} ", theme.muted)
        if cost and cost.brief:
            status.append(glyphs.cost_text(f"{cost.brief} ", cost, theme))
        own = [found for each in run.steps for found in self._own(each)] if run else step.findings
        if findings or own:
            status.append(*glyphs.finding_glyph(gravest((*(findings or ()), *own)), theme))
        else:
            status.append(*(("·", theme.muted) if findings is None else (glyphs.FINE, theme.ok)))
        if judged.verdict and not judged.unchanged:
            return status.append(*glyphs.verdict_glyph(judged.verdict, theme))
        return status.append(" ")

    def moved(self) -> None:
        if self.listed:
            self.go_to(self.listed[self.cursor])

    def clicked(self, index: int, event: events.Click) -> None:
        if index == self.cursor and event.chain > 1:
            self.action_fold()
        else:
            self.action_move(index - self.cursor)

    def action_fold(self, fold: bool | None = None) -> None:
        """Folding goes to the run's end, for which its one row stands."""
        if not (self.session and self.listed and (run := _run_of(self.listed[self.cursor]))):
            return
        run.is_folded = not run.is_folded if fold is None else fold
        if run.is_folded and self.listed[self.cursor] is not run.steps[-1]:
            self.go_to(run.steps[-1])
        self._on_fold()
        self.reveal(self.cursor, margin=1)


def _run_of(step: Step) -> Run | None:
    """A run of one step shows as that step."""
    return step.run if step.run and len(step.run.steps) > 1 else None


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
