"""Puts what is on screen on the clipboard."""

from collections.abc import Callable
from functools import partial

from irscope.support.messages import counted
from irscope.tui.controller import PaneController

_FIRST_CHOICE = {"findings": "The finding", "history": "The step", "note": "The step"}


class Copying(PaneController):
    def copy(self) -> None:
        from irscope.export import review_comment as comment

        here, session = self.document.here, self.document.session
        step = session.step
        at_op = here.annotations.findings_by_op.get(here.op.id, ())
        title = f"{step.shown_number} {(step.folded_run or step).title}"
        texts: dict[str, tuple[str, Callable[[], str]]] = {
            "The op": (here.op.label, partial(comment.of_op, session, here.op))
        }
        if step.parent:
            texts["The diff"] = session.shown_change.summary(), partial(comment.of_diff, session)
        if finding := self.panes.highlighted_finding or next(iter(at_op), None):
            texts["The finding"] = finding.message, partial(comment.of_finding, session, finding)
        if step.parent:
            texts["The step"] = title, partial(comment.of_step, session)
        texts["The op as bare IR"] = "not Markdown", partial(comment.op_text, session, here.op)

        def copied(name: str, text: str) -> None:
            self.ui.copy(text)
            size = counted(len(text.splitlines()), "line")
            self.ui.tell(f"Sent to the clipboard: {name.replace('The', 'the')}, {size}.")

        choices = [
            (name, remark, partial(self.jobs.submit, "Copying", text, partial(copied, name)))
            for name, (remark, text) in texts.items()
        ]
        first = _FIRST_CHOICE.get(self.panes.focused_pane, "")
        self.ui.choose("Copy as Markdown", choices, list(texts).index(first) if first in texts else 0)
