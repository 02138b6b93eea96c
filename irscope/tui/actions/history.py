"""Actions that move through the history, or prune it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from irscope.history.tree import Step
from irscope.support.errors import UserError
from irscope.support.messages import counted
from irscope.tui.controller import Controller
from irscope.tui.ui import Choice, nothing
from irscope.tui.widgets.history import HistoryView


@dataclass
class HistoryActions(Controller):
    view: HistoryView
    stop_presenting: Callable[[], None]

    def undo(self) -> None:
        self.jobs.submit("Undoing", self.document.session.undo)

    def redo(self) -> None:
        self.jobs.submit("Redoing", self.document.session.redo)

    def pick_step(self) -> None:
        def choice(step: Step) -> Choice:
            group = step.run.title if step.run else "" if step.group == step.line else step.group
            return f"{step.number} {step.title}", group, partial(self.view.go_to, step)

        steps = [step for step in self.view.indents if not step.is_hidden]
        self.ui.choose("Go to a step", [*map(choice, steps)], steps.index(self.document.session.step))

    def delete_step(self) -> None:
        document, session, shown = self.document, self.document.session, self.document.session.step
        step = shown.shown_steps[0]
        if not step.parent or step.kind == "dump":
            raise UserError("This is the input. Go to a step of your own to delete it.")

        def delete(_: None) -> None:
            session.history.remove(step)
            document.traces.forget()
            session.narrowing = None
            self.view.show(session, self.ui.theme)
            if document.presented and step in document.presented.path:
                self.stop_presenting()
            if document.autosave:
                document.autosave.rewrite()
            document.refresh()

        later = len(session.history.family(step)) - len(shown.shown_steps)
        remark = f"and the {counted(later, 'step')} after it" if later else ""
        start = partial(self.jobs.submit, "Deleting", partial(session.go_to, step.parent), delete)
        choices: list[Choice] = [("Keep it", "", nothing), ("Delete it", remark, start)]
        self.ui.choose(f"{shown.place.capitalize()}: {(shown.folded_run or shown).title}", choices)
