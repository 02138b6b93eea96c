"""Actions that move through the history, or prune it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from irscope.support.errors import UserError
from irscope.support.messages import counted
from irscope.tui.document import OpenDocument
from irscope.tui.job_queue import JobQueue
from irscope.tui.ui import Ui, nothing
from irscope.tui.widgets.history import HistoryView


@dataclass
class HistoryActions:
    document: OpenDocument
    jobs: JobQueue
    ui: Ui
    view: HistoryView
    stop_presenting: Callable[[], None]

    def undo(self) -> None:
        self.jobs.submit("Undoing", self.document.session.undo)

    def redo(self) -> None:
        self.jobs.submit("Redoing", self.document.session.redo)

    def pick_step(self) -> None:
        choices = [
            (
                f"{step.depth} {step.title}",
                step.group * (step.group != step.line),
                partial(self.view.go_to, step),
            )
            for step in self.view.listed
        ]
        self.ui.choose("Go to a step", choices, self.view.listed.index(self.document.session.step))

    def delete_step(self) -> None:
        document, session, step = self.document, self.document.session, self.document.session.step
        if not step.parent or step.kind == "dump":
            raise UserError("This is the input. Go to a step of your own to delete it.")

        def delete(_: None) -> None:
            session.history.remove(step)
            document.traces.forget()
            self.view.listed = []
            self.view.show(session, self.ui.theme)
            if document.presented and step in document.presented_path:
                self.stop_presenting()
            if document.autosave:
                document.autosave.rewrite()
            document.refresh()

        later = len(session.history.family(step)) - 1
        remark = f"and the {counted(later, 'step')} after it" if later else ""
        start = partial(self.jobs.submit, "Deleting", partial(session.go_to, step.parent), delete)
        self.ui.choose(
            f"Step {step.depth}: {step.title}", [("Keep it", "", nothing), ("Delete it", remark, start)]
        )
