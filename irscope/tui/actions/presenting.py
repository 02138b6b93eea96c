"""Notes, and presenting a walkthrough: the same panes, with the note in front and one key to go on."""

from typing import TYPE_CHECKING, cast

from irscope.history.tree import Step
from irscope.ir.addressing import address
from irscope.tui.controller import PaneController
from irscope.tui.screens.dialogs import NoteEditor

if TYPE_CHECKING:
    from irscope.tui.widgets.elements import ElementsView


class Presenting(PaneController):
    def toggle_presenting(self) -> None:
        document, history = self.document, self.document.session.history
        document.presented = None if document.presented else history.current
        document.presented_path = history.path(history.line_end(history.current))
        self.panes.set_class(bool(document.presented), "presenting")
        if document.presented:
            document.session.on_step()
        else:
            self.panes.details.open("patterns")
        document.refresh()

    def advance(self, direction: int) -> None:
        """From off the path, either key returns to the step where it was left."""

        def is_a_stop(step: Step) -> bool:
            """A run is one move, unless it has notes inside or the path ends in it."""
            return bool(step.note) or not step.is_inside_a_run or step is self.document.presented_path[-1]

        def work() -> None:
            session, path = self.document.session, self.document.presented_path
            depth = session.step.depth
            ahead = path[depth + 1 :] if direction > 0 else path[:depth][::-1]
            if (shown := self.document.presented) and session.step is not shown:
                session.go_to(shown)
            elif stop := next((step for step in ahead if is_a_stop(step)), None):
                session.go_to(stop)
            elif direction > 0:
                end = "That was the last step. L opens another lesson; P stops presenting."
                self.jobs.on_main(self.ui.tell, end)

        self.jobs.submit("Reading the step", work)

    def write_note(self) -> None:
        here, step = self.document.here, self.document.session.step
        focus, view = address(here.program, here.op), self.panes.views.active
        view = "graph" if view == "layers" else view

        def keep(note: str) -> None:
            if note != step.note:
                # What the author was looking at is what the audience should see.
                step.note, step.focus, step.view, step.element = note, focus, view, ""
                if view == "elements":
                    cast("ElementsView", self.panes.views.view).keep_in(step)
                self.panes.details.open("note")
                self.document.refresh()
                self.document.save_change(step)

        self.ui.open(NoteEditor(f"Note for step {step.number}: {step.line}", step.note, keep), keep)

    def set_title(self) -> None:
        history = self.document.session.history

        def keep(title: str) -> None:
            history.title = title
            self.document.refresh()
            self.document.save_change()

        self.ui.ask("Title", keep, history.title)
