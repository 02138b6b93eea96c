"""The document that is open, and the user's place in it."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from irscope.exercises.progress import begin
from irscope.history.autosave import Autosave
from irscope.history.presentation import Presentation
from irscope.history.tree import Step
from irscope.ir.finding import Finding
from irscope.ir.ops import ROOT, Op
from irscope.ir.verdict import Verdict
from irscope.lit.records import Check
from irscope.session.chunk_statuses import ChunkStatuses
from irscope.session.session import Session
from irscope.tui.selection import Annotations, Selection, first_op, first_value
from irscope.tui.ui import Ui, nothing

if TYPE_CHECKING:
    from irscope.tracing.session_traces import Traces


class OpenDocument:
    """It knows no widget: the screen follows it through the `on_` callbacks."""

    def __init__(self, ui: Ui) -> None:
        self._ui = ui
        self.selection: Selection | None = None
        self.autosave: Autosave | None = None
        self.presented: Presentation | None = None
        self.shading: str | None = None
        """The bytes that the graph is shaded by."""
        self.failing_check: Check | None = None
        """Of one of the file's RUN lines, once that has been run."""
        self._trail: list[tuple[int, int | None]] = []
        """Where the selection was before each jump."""
        self._last_difference: Verdict | None = None
        self._traces: Traces | None = None
        self.trace_statuses = ChunkStatuses()
        self.on_attach = self.on_refresh = self.on_step = nothing
        self.on_select: Callable[[Selection], None] = lambda _: None

    @property
    def here(self) -> Selection:
        assert self.selection
        return self.selection

    @property
    def session(self) -> Session:
        return self.here.session

    @property
    def traces(self) -> "Traces":
        from irscope.tracing.session_traces import Traces

        self._traces = self._traces or Traces(self.session)
        return self._traces

    def holds(self, session: Session) -> bool:
        """Work that ends late may be for a session that has been closed."""
        return self.selection is not None and self.session is session

    def attach(self, session: Session, autosave: Autosave) -> None:
        self.detach()
        begin(session.history)
        self.selection = Selection(session, Annotations(session), self._ui.theme, first_op(session.program))
        self.autosave, self.presented, self._trail, self._traces = autosave, None, [], None
        self.failing_check = None
        self.on_attach()

    def detach(self) -> None:
        if self.selection and self.autosave:
            self.autosave.close(saved=False)
            self.session.close()
            # The first document's worker is lent by the launcher, which has no other use for it.
            self.session.worker.close()
            if self._traces or self.session.origin.log:
                self.trace_statuses.note(self.session, self.traces.status)
            self.selection = None

    def select(self, op: Op, value: int | None = None, *, remember: bool = False) -> None:
        if remember:
            self._trail.append((self.here.op.id, self.here.value_id))
        self.show(self.here.annotations, op, value)

    def show(self, annotations: Annotations, op: Op, value: int | None) -> None:
        program = self.session.program
        chosen = (None if value is None else program.values.get(value)) or first_value(program, op)
        self.selection = Selection(self.session, annotations, self._ui.theme, op, chosen)
        self.on_select(self.selection)

    def select_finding(self, finding: Finding, *, remember: bool = False) -> None:
        """Select its op, and the operand at fault."""
        program = self.here.program
        if (op := program.ops.get(finding.op)) and op.id != ROOT:
            at_fault = None if finding.operand is None else op.operands[finding.operand]
            self.select(program.written(op), at_fault, remember=remember)

    @property
    def difference(self) -> Verdict | None:
        """The step's verdict, if it has a counterexample. A presented step keeps to what its note shows."""
        step = self.session.step
        is_staged = self.presented and step is self.presented.shown and step.view == "elements"
        return step.verdict if step.verdict and step.verdict.counterexample and not is_staged else None

    def select_difference(self) -> None:
        """Select the op whose elements differ: once, so that other ops can then be looked at."""
        from irscope.elements.counterexample import op_showing

        if (verdict := self.difference) and verdict.counterexample and verdict is not self._last_difference:
            self._last_difference = verdict
            if op := op_showing(self.here.program, verdict.counterexample):
                self.select(op, remember=True)

    def select_previous(self) -> None:
        while self._trail:
            op, value = self._trail.pop()
            if op in self.here.program.ops:
                self.select(self.here.program.ops[op], value)
                return
        self._ui.tell("There is no earlier place.")

    def refresh(self) -> None:
        """A verdict, a note, the history or the theme has changed; the program has not."""
        if here := self.selection:
            shown = here.annotations
            same = shown.findings == here.session.findings and shown.change is here.session.shown_change
            self.show(shown if same else Annotations(here.session), here.op, here.value_id)
            self.on_refresh()

    def save_change(self, step: Step | None = None) -> None:
        if self.autosave and (failure := self.autosave.note_change(step)):
            self._ui.tell(failure, error=True)
