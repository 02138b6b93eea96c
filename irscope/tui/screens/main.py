"""The main screen: its panes, and how one selection reaches each of them."""

from collections.abc import Callable
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.screen import Screen
from textual.widget import Widget

from irscope.exercises.progress import asked_at
from irscope.history.tree import Step
from irscope.ir.addressing import address
from irscope.ir.finding import Finding
from irscope.ir.offers import Offer
from irscope.ir.ops import ROOT
from irscope.ir.program import Program
from irscope.support.errors import UserError
from irscope.support.theme import Theme
from irscope.tui.document import OpenDocument
from irscope.tui.job_queue import GO_TO, JobQueue
from irscope.tui.outline.view import OutlineView
from irscope.tui.outline.wording import place
from irscope.tui.selection import OpChosen, Selection
from irscope.tui.ui import Ui
from irscope.tui.widgets.bars import KeyBar, StatusBar
from irscope.tui.widgets.findings import FindingsView
from irscope.tui.widgets.history import HistoryView
from irscope.tui.widgets.note import NoteView
from irscope.tui.widgets.op import OpView
from irscope.tui.widgets.patterns import PatternsView
from irscope.tui.widgets.search import FindField
from irscope.tui.widgets.source import SourceView
from irscope.tui.widgets.tabs import Tabs


def _graph() -> Widget:
    from irscope.tui.widgets.graph import GraphView

    return GraphView()


def _layers(outline: OutlineView, document: OpenDocument) -> Widget:
    from irscope.tui.outline.layers import LayersView

    return LayersView(outline, document)


def _elements() -> Widget:
    from irscope.tui.widgets.elements import ElementsView

    return ElementsView()


def _control_flow(theme: Theme) -> Widget:
    from irscope.tui.widgets.control_flow import ControlFlowView

    return ControlFlowView(theme)


def _costs(theme: Theme) -> Widget:
    from irscope.tui.widgets.costs import CostsView

    return CostsView(theme)


class Panes(Screen[None]):
    AUTO_FOCUS = "#source"
    HORIZONTAL_BREAKPOINTS: ClassVar = [(0, "-narrow"), (110, "-wide")]  # type: ignore[misc]

    def __init__(self, document: OpenDocument, jobs: JobQueue, ui: Ui, apply: Callable[[], None]) -> None:
        super().__init__()
        self._document, self._jobs, theme = document, jobs, ui.theme
        self.status, self.keys = StatusBar(), KeyBar()
        self.source = SourceView(theme, self.on_op_chosen, self._mark_matches)
        self.patterns = PatternsView(theme, apply)
        self.history = HistoryView(theme, self.go_to, document.refresh)
        self.find = FindField(document, self.source, ui.tell)
        self.outline = OutlineView(theme, self.on_op_chosen, self._outline_changed, self._open_level)
        views = {
            "graph": ("Def-use", _graph),
            "layers": ("Layers", lambda: _layers(self.outline, document)),
            "elements": ("Elements", _elements),
            "control-flow": ("Flow", lambda: _control_flow(theme)),
        }
        self.views = Tabs(views, id="views")
        self.views.offer("layers", False)
        self.details = Tabs(
            {
                "patterns": ("Patterns", lambda: self.patterns),
                "findings": ("Findings", lambda: FindingsView(theme)),
                "op": ("Op", lambda: OpView(theme)),
                "note": ("Note", lambda: NoteView(theme)),
                "costs": ("Costs", lambda: _costs(theme)),
            },
            id="details",
        )
        for pane, title in ((self.source, "Source"), (self.history, "History")):
            pane.add_class("pane")
            pane.border_title = title

    def compose(self) -> ComposeResult:
        yield self.status
        yield Horizontal(self.source, self.outline, self.views, id="upper")
        yield Horizontal(self.details, self.history, id="lower")
        yield self.find
        yield self.keys

    def show(self, selection: Selection) -> None:
        """Only the views on screen do any work."""
        program, op, theme = selection.program, selection.op, selection.theme
        findings = selection.annotations.findings
        self.source.show(selection)
        if self.has_class("outlined"):
            self.outline.show(selection)
        view: Any = self.views.view
        if self.views.active == "graph":
            view.show(program, op, selection.value_id, selection.annotations.change, findings, theme)
        elif self.views.active == "elements":
            view.show(program, op, theme, self._document.difference, selection.session.step)
        elif self.views.active == "control-flow":
            view.show(program, op, findings, theme)
        self.patterns.palette = theme
        detail: Any = self.details.view
        if detail is not self.patterns:
            detail.show(selection)
        self.details.badge("findings", str(len(findings) or ""))
        step = selection.session.step
        self.details.badge("note", "★" if asked_at(step) else "✎" if step.note else "")
        self._show_status(selection)
        if self.patterns.about != (selection.session.step, op.id):
            self.list_offers()

    def use_outline(self, is_used: bool) -> None:
        """A narrow screen has room for the outline or the views: it starts with the outline."""
        if self.outline.has_focus and not is_used:
            self.source.focus()
        self.set_class(is_used, "outlined", "outline-first")
        self.views.offer("layers", is_used)
        self.outline.clear()

    def _outline_changed(self) -> None:
        outline, views = self.outline, self.views
        views.subtitle(lambda width: place(outline.outline, outline.path, width, outline.palette))
        if views.active == "layers":
            view: Any = views.view
            view.show()

    def _open_level(self, name: str) -> None:
        """Elements and Flow were opened on purpose, so they stay."""
        if self.views.active in ("graph", "layers") and self.views.active != name:
            self.views.open(name)
            self.show(self._document.here)

    def show_verdicts(self, selection: Selection) -> None:
        """Hundreds arrive for a run, so the other panes are left alone."""
        if isinstance(detail := self.details.view, FindingsView):
            detail.show(selection)
        self._show_status(selection)

    def _show_status(self, selection: Selection) -> None:
        path = self._document.presented.path if self._document.presented else None
        step = selection.session.step
        failing = self._document.failing_check if step.is_traced or not step.parent else None
        self.status.show(selection, path, failing)

    @property
    def focused_pane(self) -> str:
        """The name of its tab, or else its id."""
        for tabs in (self.views, self.details):
            if self.focused in tabs.made.values():
                return tabs.active
        return (self.focused and self.focused.id) or "source"

    @property
    def highlighted_finding(self) -> Finding | None:
        return view.finding if isinstance(view := self.details.view, FindingsView) else None

    @property
    def highlighted_offer(self) -> Offer | None:
        """The highlighted mend or pattern, unless the pane still shows those of another op."""
        here, finding = self._document.here, self.highlighted_finding
        if finding and finding.mends:
            mend, op = finding.mends[0], here.program.ops[finding.op]
            return Offer(mend, op.id, f"{mend} {address(here.program, op)}")
        return self.patterns.offer if self.patterns.about == (here.session.step, here.op.id) else None

    def action_open_tab(self, name: str) -> None:
        if name in self.views.views:
            self.remove_class("outline-first")
        (self.views if name in self.views.views else self.details).open(name)
        if self._document.selection:
            self.show(self._document.selection)

    def on_op_chosen(self, message: OpChosen) -> None:
        here = self._document.selection
        if here and (op := here.program.ops.get(message.op)) and op.id != ROOT:
            self._document.select(op, message.value)

    def go_to(self, step: Step) -> None:
        document = self._document
        self._jobs.submit(f"Reading step {step.number}", lambda: document.session.go_to(step), replaces=GO_TO)

    def list_offers(self) -> None:
        """Try the patterns at the selected op, for the patterns pane."""

        def work() -> tuple[object, list[Offer], str, Program]:
            session, op, patterns = self._document.session, self._document.here.op, self.patterns
            try:
                patterns.infos = patterns.infos or {info.name: info for info in session.pattern_infos()}
                offers = session.offers_at(op.id)
                remark = f"No pattern starts at {op.name}. n finds one that does."
            except UserError as error:
                offers, remark = [], f"The patterns were not tried: {error}"
            return (session.step, op.id), offers, remark, session.program

        self._jobs.submit("Trying the patterns", work, lambda found: self.patterns.show(*found), "offers")

    def _mark_matches(self) -> None:
        """Find which of the ops on screen have a pattern that applies."""

        def work() -> dict[int, bool]:
            ops = self._jobs.on_main(self.source.unmatched_ops) if self._document.selection else []
            try:
                return self._document.session.ops_with_a_match(ops) if ops else {}
            except UserError:
                # The patterns pane reports the failure, for the op where it happens.
                return dict.fromkeys(ops, False)

        def mark(matches: dict[int, bool]) -> None:
            self.source.painter.matches.update(matches)
            if any(matches.values()):
                self.source.redraw()

        self._jobs.submit("Trying the patterns", work, mark, "marks")
