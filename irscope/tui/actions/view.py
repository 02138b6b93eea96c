"""Actions that change how things are shown."""

from dataclasses import dataclass
from functools import partial

from rich.text import Text

from irscope.support.theme import load_theme, remember, theme_names
from irscope.tui.controller import PaneController


@dataclass
class Viewing(PaneController):
    help_tables: dict[str, list[tuple[str, str]]]

    def _show_view(self, name: str) -> None:
        """The first press opens the view; the next moves the focus between it and the source."""
        panes, views = self.panes, self.panes.views
        was_open = views.active == name and views.display
        # On a narrow screen the view takes the outline's place.
        takes_focus = panes.outline.has_focus and not views.display
        panes.action_open_tab(name)
        if was_open or takes_focus or panes.has_class("zoomed"):
            panes.remove_class("zoomed")
            (panes.source if views.has_focus_within and was_open else views.view).focus()

    def show_graph(self) -> None:
        self._show_view("graph")

    def show_elements(self) -> None:
        self.document.select_difference()
        self._show_view("elements")

    def switch_elements(self) -> None:
        from irscope.tui.widgets.elements import ElementsView

        if self.panes.views.active != "elements":
            self.show_elements()
        if isinstance(view := self.panes.views.view, ElementsView):
            view.switch()

    def show_control_flow(self) -> None:
        self._show_view("control-flow")

    def _show_detail(self, name: str) -> None:
        self.panes.remove_class("zoomed")
        self.panes.action_open_tab(name)
        self.panes.details.view.focus()

    def show_patterns(self) -> None:
        self._show_detail("patterns")

    def show_findings(self) -> None:
        self._show_detail("findings")

    def show_op(self) -> None:
        self._show_detail("op")

    def show_note(self) -> None:
        self._show_detail("note")

    def zoom(self) -> None:
        """Hide every pane but the focused one, or bring them back. The outline keeps the graph beside it."""
        for part in self.panes.query(".pane, #upper, #lower"):
            part.set_class(not part.has_focus_within, "aside")
        if self.panes.outline.has_focus:
            self.panes.views.remove_class("aside")
        self.panes.toggle_class("zoomed")

    def shade_dominated(self) -> None:
        from irscope.analysis.dominance import dominated_by

        painter, here = self.panes.source.painter, self.document.here
        if painter.dominated or here.value is None:
            painter.dominated = None
        else:
            painter.dominated = dominated_by(here.program, here.value.id)
            self.ui.tell(f"░ marks where {here.value.label} may be used.")
        self.panes.source.redraw()

    def choose_theme(self) -> None:
        def switch(name: str) -> None:
            self.ui.use_theme(load_theme(name))
            self.document.refresh()
            remember(name)

        names, current = theme_names(), self.ui.theme.name
        choices = [(name, "", partial(switch, name)) for name in names]
        self.ui.choose("Theme", choices, names.index(current) if current in names else 0)

    def cancel(self) -> None:
        """Undoes the most pressing thing first: slow work, a zoom, then marks and focus."""
        source = self.panes.source
        self.ui.clear()
        if self.jobs.is_slow:
            self.jobs.cancel()
            if self.document.selection:
                self.document.session.worker.cancel()
        elif self.panes.has_class("zoomed"):
            self.panes.remove_class("zoomed")
        else:
            if self.document.selection and (narrowing := self.document.session.narrowing):
                self.document.session.narrowing = narrowing.outer
                self.panes.history.show(self.document.session, self.ui.theme)
                self.document.refresh()
            source.painter.needle, source.painter.dominated = "", None
            source.redraw()
            source.focus()

    def show_help(self) -> None:
        lines = []
        for heading, rows in self.help_tables.items():
            lines.append(Text(heading, "bold"))
            lines += [Text.assemble((f"  {keys:<15} ", self.ui.theme.accent), title) for keys, title in rows]
            lines.append(Text())
        self.ui.show("Keys", lines)
