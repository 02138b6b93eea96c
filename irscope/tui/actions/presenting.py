"""Notes, and presenting a walkthrough: the same panes, with the note in front and one key to go on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, cast

from irscope.exercises.progress import asked_at
from irscope.history.presentation import Presentation, first_stop
from irscope.history.tree import Step
from irscope.ir.addressing import address
from irscope.tui.controller import PaneController
from irscope.tui.screens.dialogs import NoteEditor
from irscope.tui.ui import Choice

if TYPE_CHECKING:
    from irscope.tui.widgets.elements import ElementsView


@dataclass
class Presenting(PaneController):
    check_answer: Callable[[], None]

    def toggle_presenting(self) -> None:
        document = self.document
        document.presented = None if document.presented else Presentation(document.session.history)
        self.panes.set_class(bool(document.presented), "presenting")
        if document.presented:
            document.session.on_step()
        else:
            self.panes.details.open("patterns")
        document.refresh()

    def advance(self, direction: int) -> None:
        """From off the path, either key returns to the step where it was left."""

        def work() -> None:
            session, presented = self.document.session, self.document.presented
            if not presented:
                return
            here, is_onward = session.step, direction > 0
            if is_onward and (asked := asked_at(here)) and asked.goal:
                here = asked  # An attempt at a goal is not off the path.
            if is_onward and here.is_open:
                self.jobs.on_main(self.check_answer)
            elif here is not presented.shown:
                session.go_to(presented.shown)
            elif is_onward and (branches := presented.branches(here))[1:]:
                self.jobs.on_main(self._offer, "Which branch?", branches)
            elif stop := presented.next_stop(direction):
                session.go_to(stop)
            elif is_onward and (unseen := presented.unseen_branches()):
                self.jobs.on_main(self._offer, "This branch ends here. Take another?", unseen)
            elif is_onward:
                end = "That was the last step. L opens another lesson; P stops presenting."
                self.jobs.on_main(self.ui.tell, end)

        self.jobs.submit("Reading the step", work)

    def _offer(self, heading: str, branches: list[Step]) -> None:
        def choice(branch: Step) -> Choice:
            title = branch.run.title if branch.run else branch.title
            take = partial(self.panes.go_to, first_stop(branch))
            return f"{branch.number} {title}", " ".join(branch.note.split()), take

        self.ui.choose(heading, [*map(choice, branches)])

    def write_note(self) -> None:
        here, step = self.document.here, self.document.session.step
        focus, view = address(here.program, here.op), self.panes.views.active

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
