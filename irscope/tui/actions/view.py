"""Actions that change how things are shown."""

from typing import TYPE_CHECKING

from irscope.support.errors import UserError
from irscope.support.theme import load_theme, remember, theme_names

if TYPE_CHECKING:
    from irscope.tui.app import IrscopeApp


def _show_view(app: "IrscopeApp", name: str) -> None:
    """The first press opens the view; the next moves the focus between it and the source."""
    views = app.panes.views
    was_open = views.active == name
    app.action_open_tab(name)
    if was_open or app.panes.has_class("zoomed"):
        app.panes.remove_class("zoomed")
        (app.panes.source if views.has_focus_within and was_open else views.view).focus()


def show_graph(app: "IrscopeApp") -> None:
    _show_view(app, "graph")


def show_elements(app: "IrscopeApp") -> None:
    _show_view(app, "elements")


def show_control_flow(app: "IrscopeApp") -> None:
    _show_view(app, "control-flow")


def _show_detail(app: "IrscopeApp", name: str) -> None:
    app.panes.remove_class("zoomed")
    app.action_open_tab(name)
    app.panes.details.view.focus()


def show_patterns(app: "IrscopeApp") -> None:
    _show_detail(app, "patterns")


def show_findings(app: "IrscopeApp") -> None:
    _show_detail(app, "findings")


def show_op(app: "IrscopeApp") -> None:
    _show_detail(app, "op")


def show_note(app: "IrscopeApp") -> None:
    _show_detail(app, "note")


def zoom(app: "IrscopeApp") -> None:
    app.panes.toggle_zoom()


def shade_dominated(app: "IrscopeApp") -> None:
    from irscope.analysis.dominance import dominated_by

    painter, value = app.panes.source.painter, app.here.value
    if painter.dominated or value is None:
        painter.dominated = None
    else:
        painter.dominated = dominated_by(app.here.program, value.id)
        app.tell(f"░ marks where {value.label} may be used.")
    app.panes.source.redraw()


def choose_theme(app: "IrscopeApp") -> None:
    from irscope.tui.screens.dialogs import Chooser

    names = theme_names()

    def switch(chosen: list[int] | None) -> None:
        try:
            if chosen:
                app.use_theme(load_theme(names[chosen[0]]))
                remember(names[chosen[0]])
        except UserError as error:
            app.failed(error)

    start = names.index(app.palette.name) if app.palette.name in names else 0
    app.push_screen(Chooser("Theme", [(name, "") for name in names], app.palette, start), switch)


def cancel(app: "IrscopeApp") -> None:
    """Undoes the most pressing thing first: slow work, a zoom, then marks and focus."""
    panes = app.panes
    app.clear_notifications()
    if app.runner.busy_for > app.PROGRESS_AFTER:
        app.runner.cancel()
        if app.selection:
            app.session.worker.cancel()
    elif panes.has_class("zoomed"):
        panes.toggle_zoom()
    else:
        panes.source.painter.needle, panes.source.painter.dominated = "", None
        panes.source.redraw()
        panes.source.focus()
