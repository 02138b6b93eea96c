"""The main screen: its panes, and how one selection reaches each of them."""

from typing import TYPE_CHECKING, Any, ClassVar

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.screen import Screen
from textual.widget import Widget

from irscope.support.theme import Theme
from irscope.tui.selection import Selection
from irscope.tui.widgets.bars import KeyBar, StatusBar
from irscope.tui.widgets.findings import FindingsView
from irscope.tui.widgets.history import HistoryView
from irscope.tui.widgets.note import NoteView
from irscope.tui.widgets.op import OpView
from irscope.tui.widgets.patterns import PatternsView
from irscope.tui.widgets.search import FindField
from irscope.tui.widgets.source import SourceView
from irscope.tui.widgets.tabs import Tabs

if TYPE_CHECKING:
    from irscope.tui.app import IrscopeApp


def _graph() -> Widget:
    from irscope.tui.widgets.graph import GraphView

    return GraphView()


def _elements() -> Widget:
    from irscope.tui.widgets.elements import ElementsView

    return ElementsView()


def _control_flow(theme: Theme) -> Widget:
    from irscope.tui.widgets.control_flow import ControlFlowView

    return ControlFlowView(theme)


class Panes(Screen[None]):
    AUTO_FOCUS = "#source"
    HORIZONTAL_BREAKPOINTS: ClassVar = [(0, "-narrow"), (110, "-wide")]  # type: ignore[misc]

    def __init__(self, app: "IrscopeApp") -> None:
        super().__init__()
        theme = app.palette
        self.status, self.keys = StatusBar(), KeyBar()
        self.source = SourceView(theme, app.on_op_chosen, app.ask_for_matches)
        self.patterns = PatternsView(theme, lambda: app.action_perform("apply_chosen"))
        self.history = HistoryView(theme, app.go_to)
        self.find = FindField(app)
        views = {
            "graph": ("Def-use", _graph),
            "elements": ("Elements", _elements),
            "control-flow": ("Flow", lambda: _control_flow(theme)),
        }
        self.views = Tabs(views, id="views")
        self.details = Tabs(
            {
                "patterns": ("Patterns", lambda: self.patterns),
                "findings": ("Findings", lambda: FindingsView(theme)),
                "op": ("Op", lambda: OpView(theme)),
                "note": ("Note", lambda: NoteView(theme)),
            },
            id="details",
        )
        for pane, title in ((self.source, "Source"), (self.history, "History")):
            pane.add_class("pane")
            pane.border_title = title

    def compose(self) -> ComposeResult:
        yield self.status
        yield Horizontal(self.source, self.views, id="upper")
        yield Horizontal(self.details, self.history, id="lower")
        yield self.find
        yield self.keys

    def show(self, selection: Selection) -> None:
        """Only the views on screen do any work."""
        program, op, theme = selection.program, selection.op, selection.theme
        findings = selection.annotations.findings
        self.source.show(selection)
        view: Any = self.views.view
        if self.views.active == "graph":
            view.show(program, op, selection.value_id, selection.annotations.change, findings, theme)
        elif self.views.active == "elements":
            view.show(program, op, theme)
        else:
            view.show(program, op, findings, theme)
        self.patterns.palette = theme
        if isinstance(detail := self.details.view, FindingsView | OpView | NoteView):
            detail.show(selection)
        self.details.badge("findings", str(len(findings) or ""))
        self.details.badge("note", "✎" if selection.session.step.note else "")

    def toggle_zoom(self) -> None:
        """Hide every pane but the focused one, or bring them back."""
        if self.has_class("zoomed"):
            self.remove_class("zoomed")
            return
        for part in self.query(".pane, #upper, #lower"):
            part.set_class(not part.has_focus_within, "aside")
        self.add_class("zoomed")
