"""Notes, and presenting a walkthrough: the same panes, with the note in front and one key to go on."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, cast

from irscope.exercises.progress import asked_at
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
    _taken: set[Step] = field(default_factory=set)

    def toggle_presenting(self) -> None:
        document, history = self.document, self.document.session.history
        if document.presented:
            document.presented = None
        else:
            document.prepared = {step for step in history.steps if not step.is_attempt}
            document.present(history.current)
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
            is_last = step is self.document.presented_path[-1]
            return bool(step.note or step.exercise) or not step.is_inside_a_run or is_last

        def work() -> None:
            session, path = self.document.session, self.document.presented_path
            here = session.step
            if direction > 0 and (asked := asked_at(here)) and asked.exercise and asked.exercise.goal:
                here = asked  # An attempt at a goal is not off the path.
            ahead = path[here.depth + 1 :] if direction > 0 else path[: here.depth][::-1]
            branches = self._branches(here)
            if direction > 0 and here.is_open:
                self.jobs.on_main(self.check_answer)
            elif (shown := self.document.presented) and here is not shown:
                session.go_to(shown)
            elif direction > 0 and branches[1:]:
                self.jobs.on_main(self._offer, "Which branch?", branches)
            elif stop := next((step for step in ahead if is_a_stop(step)), None):
                session.go_to(stop)
            elif direction > 0 and (unseen := self._unseen_branches()):
                self.jobs.on_main(self._offer, "This branch ends here. Take another?", unseen)
            elif direction > 0:
                end = "That was the last step. L opens another lesson; P stops presenting."
                self.jobs.on_main(self.ui.tell, end)

        self.jobs.submit("Reading the step", work)

    def _branches(self, step: Step) -> list[Step]:
        """The presented one first."""
        branches = [each for each in step.children if each in self.document.prepared and not each.is_hidden]
        return sorted(branches, key=lambda each: each not in self.document.presented_path)

    def _unseen_branches(self) -> list[Step]:
        path = self.document.presented_path
        branches = (each for step in reversed(path) for each in self._branches(step)[1:])
        return [each for each in branches if each not in self._taken]

    def _offer(self, heading: str, branches: list[Step]) -> None:
        def take(branch: Step) -> None:
            self._taken.add(branch)
            self.document.present(branch)
            steps = branch.run.steps if branch.run else [branch]
            self.panes.go_to(next((each for each in steps if each.note or each.exercise), steps[-1]))

        def choice(branch: Step) -> Choice:
            title = branch.run.title if branch.run else branch.title
            return f"{branch.number} {title}", " ".join(branch.note.split()), partial(take, branch)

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
