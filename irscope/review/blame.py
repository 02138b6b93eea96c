"""Traces a variation that went wrong, to confirm its fault and to name the guilty pattern."""

import shlex
import threading
from pathlib import Path

from irscope.session.origin import Options, Origin
from irscope.session.session import Session
from irscope.tracing.attempts import nameless
from irscope.tracing.first_fault import Search
from irscope.tracing.reduce import shrink
from irscope.tracing.runner import Runner
from irscope.tracing.trace import Trace
from irscope.variations.batch import HANG_SECONDS
from irscope.variations.records import TAG, Case, Fault, FaultKind, Suspect
from irscope.worker.client import Worker


class Blame:
    """Making one traces the suspect. Raises UserError."""

    def __init__(self, case: Case, suspect: Suspect, worker: Worker, stop: threading.Event) -> None:
        self.case, self.suspect = case, suspect
        self.search: Search | None = None
        self.fault: Fault | None = None
        """None if tracing does not bear the suspicion out."""
        if suspect.pattern:
            self._found(suspect.pattern, suspect.kind, suspect.message, suspect.explanation)
            return
        tool = case.rewriter.tool
        session = Session(Origin("variation", data=suspect.input.encode()), Options(opt=tool), None, worker)
        trace = Trace.run(session, Runner(tool, HANG_SECONDS, closed=stop), case.rewriter.flags)
        if suspect.kind == "attribute":
            self._lost_tag(trace)
            return
        self.search = Search(trace, "auto" if suspect.kind == "value" else "bisect", stop_at_fault=True)
        if guilty := self.search.fault:
            error = guilty.errors[0]
            kind: FaultKind = (
                "value" if error.kind == "value" else "crash" if error.kind == "crash" else "verifier"
            )
            self._found(guilty.pattern, kind, error.message, error.explanation)

    def _found(self, pattern: str, kind: FaultKind, message: str, explanation: str) -> None:
        case, suspect = self.case, self.suspect
        self.fault = Fault(
            case.name, pattern, kind, suspect.variation, suspect.input, message, explanation, case.rewriter
        )

    def _lost_tag(self, trace: Trace) -> None:
        """Only a step that writes an op of the same name had somewhere to put it."""
        tracer, name = trace.tracer, self.suspect.message
        span = tracer.first_where(lambda cut: TAG not in tracer.state(cut).text, 0, tracer.plan.last)
        before, after = (
            {nameless(line) for line in tracer.state(cut).text.splitlines() if f" {name} " in line}
            for cut in (span.start, span.end)
        )
        if after - before:
            advice = "A later pass that looks for it will not find it: copy it to the op that takes over."
            self._found(trace.maker(span), "attribute", f"the new {name} has lost {TAG}", advice)

    def lit_test(self) -> str:
        """It fails for as long as the fault is there."""
        assert self.fault
        if self.search:
            return shrink(self.search).test
        fault, rewriter = self.fault, self.case.rewriter
        if rewriter.flags:
            flags = shlex.join(rewriter.flags).replace("%", "%%")
            run = f"{Path(rewriter.tool or 'iree-opt').name} %s {flags} | FileCheck %s\n// CHECK: {TAG}"
        else:
            patterns = ["--patterns", str(rewriter.patterns)] if rewriter.patterns else []
            tool = ["--opt", rewriter.tool] if rewriter.tool else []
            run = f"irscope review %s --vary 0 --json {shlex.join([*patterns, *tool]).replace('%', '%%')}"
        return f"// RUN: {run}\n\n// {fault.pattern}, if {fault.variation or 'as written'}.\n\n{fault.input}"
