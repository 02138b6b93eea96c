"""Actions that show the outline, and go in and out of a model's levels."""

from irscope.tui.controller import PaneController


class Outlining(PaneController):
    def show_outline(self) -> None:
        """The first press goes to the outline, and the next hides it."""
        panes = self.panes
        panes.remove_class("zoomed")
        if panes.outline.has_focus:
            panes.use_outline(False)
            panes.show(self.document.here)
        else:
            self._use_outline()
            panes.add_class("outline-first")
            panes.outline.focus()

    def level_in(self) -> None:
        self._use_outline()
        self.panes.outline.action_go_in()

    def level_out(self) -> None:
        self._use_outline()
        self.panes.outline.action_go_out()

    def _use_outline(self) -> None:
        if not self.panes.has_class("outlined"):
            self.panes.use_outline(True)
            self.panes.show(self.document.here)
