"""Updates the panes when a document is opened, a step is reached, or a verdict arrives."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from irscope.history.tree import Step
from irscope.ir.addressing import find_op
from irscope.ir.ops import ROOT, Op
from irscope.ir.verdict import Verdict
from irscope.session.states import new_findings
from irscope.support.errors import UserError
from irscope.tui.document import OpenDocument
from irscope.tui.job_queue import JobQueue
from irscope.tui.screens.main import Panes
from irscope.tui.selection import Annotations, is_model, surviving_op
from irscope.tui.ui import Ui


@dataclass
class PaneUpdater:
    document: OpenDocument
    panes: Panes
    value_checks: JobQueue
    ui: Ui

    def attached(self) -> None:
        session, panes = self.document.session, self.panes
        self.value_checks.cancel()
        session.on_main, session.on_step = self.value_checks.on_main, self._stepped
        session.on_value_check, session.worker.on_print = self._check_values, self.ui.add_printed
        error = next((finding for finding in session.findings if finding.is_error), None)
        panes.remove_class("presenting", "zoomed")
        panes.details.open("findings" if error else "patterns")
        panes.patterns.infos = {}
        panes.use_outline(is_model(session.program))
        self._stepped()
        session.request_value_check()
        if error:
            self.document.select_finding(error)

    def _stepped(self) -> None:
        """The program has changed under the selection."""
        document, panes, details = self.document, self.panes, self.panes.details
        earlier, session = document.here, document.session
        panes.source.painter.dominated = None
        if panes.history.shown_step is not session.step:
            self.ui.clear()
        is_presented = bool(document.presented and document.presented.visit(session.step))
        if is_presented:
            self._present(session.step)
        elif document.presented and details.active == "note":
            details.open("patterns")
        op = self._focus_of_step(is_presented) or surviving_op(earlier)
        if session.step.kind != "input" and not document.presented and details.active != "note":
            new = new_findings(earlier.annotations.findings, session.findings)
            broke = any(found.is_error for found in new)
            if broke or (details.active == "findings" and not session.findings):
                details.open("findings" if broke else "patterns")
        document.show(Annotations(session), op, earlier.value_id if op.id == earlier.op.id else None)
        panes.history.show(session, self.ui.theme)
        document.save_change()
        document.on_step()

    def _present(self, step: Step) -> None:
        """Open the views that the step asks for."""
        panes = self.panes
        panes.details.open("note")
        if not panes.has_class("zoomed"):
            # A note's keys mean the same for every reader, wherever the last step left the focus.
            panes.set_focus(panes.source)
        if step.view == "layers" and not panes.has_class("outlined"):
            panes.use_outline(True)
        panes.remove_class("outline-first")
        if step.view in panes.views.views:
            panes.views.open(step.view)
        if step.is_open and step.exercise and step.exercise.kind == "element":
            panes.views.open("elements")
            panes.views.view.focus()

    def _focus_of_step(self, is_presented: bool) -> Op | None:
        """The op that the current step is about, or None if the selection should stay."""
        session, selected = self.document.session, self.document.here.op.id
        step, program = session.step, session.program
        if session.focus is not None and session.focus != ROOT:
            return program.ops[session.focus]
        if session.narrowing:
            from irscope.session.across_steps import op_found

            if found := op_found(session, session.narrowing):
                return found
        # Undo stays with the op that was restored; any other move goes to where the step acted.
        left = self.panes.history.shown_step
        if left and (run := left.ended_run) and step is not left.parent:
            left = run.steps[0]
        if not is_presented and left in step.children:
            return None
        with suppress(UserError):
            if step.focus:
                return find_op(program, step.focus)
        marks = session.change.marks()
        if selected in marks and selected in program.ops:
            return None
        touched = [op for op in session.change.after if op.id in marks and op.text and op.id != ROOT]
        blamed = [op for op in touched if any(found.op == op.id for found in session.findings[:50])]
        return next(iter(blamed or [op for op in touched if op.operands] or touched), None)

    def _check_values(self, step: Step, check: Callable[[], Verdict]) -> None:
        document, session = self.document, self.document.session

        def arrived(verdict: Verdict) -> None:
            if not document.holds(session):
                return
            if step is not session.step:
                self.panes.history.redraw_step(step)
                if step.run and step.run is session.step.folded_run:
                    self.panes.show_verdicts(document.here)
            else:
                if verdict.verdict == "different" and not document.presented:
                    self.panes.details.open("findings")
                document.refresh()
                if self.panes.views.active == "elements":
                    document.select_difference()
            document.save_change(step)

        # The newest step is the one on screen.
        self.value_checks.submit("Checking values", check, arrived, first=True)
