"""Actions that ask a question across steps. The history then lists the steps that answer it."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from irscope.history.tree import Step
from irscope.support.errors import Cancelled, UserError
from irscope.support.messages import counted
from irscope.tui.controller import PaneController
from irscope.tui.text import plain
from irscope.tui.ui import Choice

if TYPE_CHECKING:
    from irscope.lineage.follow import Stage
    from irscope.lineage.locations import Location
    from irscope.lineage.narrowing import Narrowing
    from irscope.lineage.outline import PrintedOp

_CONTEXT = 6
"""Lines of a source shown on each side of a location."""
_MOVE = ") and ( go through them, and esc lists all."


class AcrossSteps(PaneController):
    """The lineage package is too slow to import before the first frame."""

    def search_history(self) -> None:
        narrowing = self.document.session.narrowing
        outer = narrowing and narrowing.to_function
        self.ui.ask(
            f"Search every step{f' of {outer.function}' if outer else ''}",
            lambda text: self.search(text, outer.function if outer else ""),
            self.panes.source.painter.needle or self.document.here.op.name,
            "Lists the steps at which the number of lines that hold this text changes.",
        )

    def narrow_history(self) -> None:
        program, here = self.document.here.program, self.document.here.op
        names = [op.label for op in program.walk() if op.regions and op.symbol]
        function = program.function_of(here)
        explanation = "A function, or a dispatch with all that it holds."
        initial = function.label if function else ""
        self.ui.ask("List only the steps that change", partial(self.search, ""), initial, explanation, names)

    def search(self, text: str, function: str) -> None:
        from irscope.session.across_steps import searched

        def found(result: "tuple[Narrowing, Step]") -> None:
            narrowing, step = result
            self._narrow(
                narrowing, step, f"{narrowing.title}: {counted(len(narrowing.remarks), 'step')}. {_MOVE}"
            )

        work = partial(searched, self.document.session, text, function, self._progress)
        self.jobs.submit("Searching the steps", work, found)

    def go_to_origin(self) -> None:
        self._follow(backwards=True)

    def go_to_descendants(self) -> None:
        self._follow(backwards=False)

    def _follow(self, backwards: bool) -> None:
        from irscope.lineage.wording import stage_summary
        from irscope.session.across_steps import followed

        def work() -> "tuple[Narrowing, Stage, str]":
            op = self.document.here.op
            return *followed(self.document.session, op, backwards, self._progress), op.name

        def found(result: "tuple[Narrowing, Stage, str]") -> None:
            narrowing, stage, name = result
            doubt = " A ? is a guess from the diff." * any(op.is_guess for op in stage.ops)
            what = f"{name} {'comes from' if backwards else 'is next changed by'} step {stage.step.number}"
            count = counted(len(narrowing.remarks), "step")
            self._narrow(narrowing, stage.step, f"{what}: {stage_summary(stage)}.{doubt}\n{count}: {_MOVE}")

        self.jobs.submit("Following the op", work, found)

    def next_listed(self, direction: int = 1) -> None:
        session = self.document.session
        if not (narrowing := session.narrowing):
            raise UserError("Nothing has been searched for: ctrl+f searches every step.")
        if step := narrowing.beside(session.step, direction):
            self.panes.go_to(step)
        else:
            self.ui.tell(f"{narrowing.title}: no {'later' if direction > 0 else 'earlier'} step.")

    def previous_listed(self) -> None:
        self.next_listed(-1)

    def show_location(self) -> None:
        from irscope.session.across_steps import as_printed

        def found(selected: "tuple[PrintedOp, list[PrintedOp]]") -> None:
            op, ops = selected
            kinds = (op.location.places, ""), (op.location.callers, "around it")
            choices: list[Choice] = [
                (str(place), remark, partial(self._show_source, place, op, ops))
                for places, remark in kinds
                for place in places
            ]
            if not choices:
                raise UserError(f"This {op.name} has no location. Print the IR with --mlir-print-debuginfo.")
            if len(op.location.places) == 1:
                choices[0][2]()
            else:
                self.ui.choose("Its locations", choices)

        self.jobs.submit(
            "Reading its location", lambda: as_printed(self.document.session, self.document.here.op), found
        )

    def _show_source(self, place: "Location", of: "PrintedOp", ops: "list[PrintedOp]") -> None:
        from irscope.lineage.addressing import ops_from

        theme, path = self.ui.theme, self.document.session.origin.path
        made = ops_from(ops, place._replace(column=0))
        choices: list[Choice] = [(op.code, op.function, partial(self._select, op)) for op in made]
        list_ops = partial(self.ui.choose, f"The ops from {place._replace(column=0)}", choices)
        try:
            lines = place.lines([Path(), *([path.parent] if path else [])])
        except UserError as error:
            text = [plain(f"{error}.", theme.muted)]
        else:
            text = [
                plain(f"{'>' if number == place.line else ' '}{number:>5}  {line}", style)
                for number, line in enumerate(lines, 1)
                if abs(number - place.line) <= _CONTEXT
                for style in [f"bold {theme.accent}" if number == place.line else ""]
            ]
        text += [plain(f"within {caller}", theme.muted) for caller in of.location.callers]
        self.ui.show(str(place), text, f"lists the {counted(len(made), 'op')} from this line", list_ops)

    def _select(self, op: "PrintedOp") -> None:
        from irscope.session.across_steps import op_at_row

        self.document.select(op_at_row(self.document.session, op.row, op.code), remember=True)

    def _progress(self, step: Step) -> None:
        if self.jobs.cancelled.is_set():
            raise Cancelled("The search was cancelled.")
        self.jobs.report(f"reading step {step.number}, {step.title}")

    def _narrow(self, narrowing: "Narrowing", step: Step, message: str) -> None:
        session = self.document.session
        session.narrowing, self.panes.source.painter.needle = narrowing, narrowing.text
        go = partial(session.go_to, step)
        self.jobs.submit(
            f"Reading step {step.number}", go, lambda _: self.ui.tell(message, seconds=8), first=True
        )
