"""Actions that run a real tool. None runs before the user has accepted its flags."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from irscope.session.status import Status
from irscope.support.errors import UserError
from irscope.tracing.pipeline import offered_pipelines, transform_flags, typed_flags
from irscope.tui.actions.save import Writer
from irscope.tui.controller import Controller
from irscope.tui.text import plain

if TYPE_CHECKING:
    from irscope.tracing.why.tried import TriedOn
    from irscope.tui.trace_jobs import TraceJobs

_TITLES = {Status.CLEAN: "No fault", Status.FAULT: "First fault", Status.UNCHECKED: "Not all checked"}


@dataclass
class Tracing(Controller):
    ask_and_write: Callable[[str, str, Writer], None]

    @property
    def tool(self) -> "TraceJobs":
        # The tracer is too slow to import before the first frame.
        from irscope.tui.trace_jobs import TraceJobs

        return TraceJobs(self.document, self.jobs, self.ui)

    def trace_pipeline(self) -> None:
        self.ask_for_flags("Trace a pipeline", self.tool.trace)

    def run_pass(self) -> None:
        self.ask_for_flags("Run as one step", self.tool.run_as_one_step)

    def first_fault(self) -> None:
        session, tool = self.document.session, self.tool
        if trace := self.document.traces.here():
            self.jobs.submit("Finding the first fault", partial(tool.search, trace), self._show_conclusion)
        elif session.origin.log and session.step.kind == "dump":
            self.jobs.submit("Finding the first fault", tool.search_log, self._show_conclusion)
        else:
            prepare = partial(tool.prepare_search, then=self.first_fault)
            self.ask_for_flags("Find the first fault in", prepare)

    def _show_conclusion(self, result: tuple[list[str], Status]) -> None:
        (lines, status), theme = result, self.ui.theme
        styles = {"+ ": theme.added, "- ": theme.removed}
        text = [plain(line, styles.get(line[:2], "")) for line in lines]
        if status == Status.FAULT:
            text[0].style = "bold"
        shrinks = status == Status.FAULT and self.document.traces.here()
        self.ui.show(_TITLES[status], text, "shrinks it to a lit test" if shrinks else "", self.shrink_fault)

    def tried_patterns(self) -> None:
        tool, op = self.tool, self.document.here.op
        if not (trace := self.document.traces.here()):
            self.ask_for_flags(
                "List what is tried on it in", partial(tool.prepare_search, then=self.tried_patterns)
            )
            return

        def show(tried: "TriedOn") -> None:
            muted = self.ui.theme.muted
            self.ui.show(tried.heading, [plain(line, muted * is_own) for line, is_own in tried.rows()])

        self.jobs.submit(f"Listing the patterns tried on {op.label}", partial(tool.tried_on, trace, op), show)

    def shrink_fault(self) -> None:
        if not (trace := self.document.traces.here()):
            raise UserError("There is no traced pipeline here: t traces one.")
        heading = "Shrink the first fault, and save the lit test as"
        self.ask_and_write(heading, ".test.mlir", partial(self.tool.shrink, trace))

    def ask_for_flags(self, heading: str, use: Callable[[list[str]], object]) -> None:
        session = self.document.session
        folder = session.origin.path.parent if session.origin.path else Path()
        text = session.origin.given_text or session.history.text_of(session.history.root)
        offers = [shlex.join(flags) for flags in offered_pipelines(text, folder)]
        explanation = f"Flags for {session.options.opt or 'iree-opt'}, or the path of a transform script."

        def answered(line: str) -> None:
            is_script = line.endswith(".mlir") and not line.startswith("-")
            use(transform_flags(Path(line)) if is_script else typed_flags(line))

        def ask(initial: str = "") -> None:
            source = "\nThese are from the file's RUN line." if initial else ""
            self.ui.ask(heading, answered, initial, explanation + source)

        if len(offers) > 1:
            choices = [(offer or "Other flags", "", partial(ask, offer)) for offer in (*offers, "")]
            self.ui.choose("The file's RUN lines", choices)
        else:
            ask(*offers)
