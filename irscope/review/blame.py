"""Traces a variation that went wrong, to confirm its fault and to name the guilty pattern."""

import threading
from collections import Counter
from itertools import islice
from pathlib import Path

from irscope.ir.ops import Op
from irscope.lit.writer import command_line, lit_test
from irscope.session.origin import Options, Origin
from irscope.session.session import Session
from irscope.tracing.attempts import nameless
from irscope.tracing.first_fault import Search
from irscope.tracing.reduce import shrink
from irscope.tracing.runner import Runner
from irscope.tracing.slicing import minimal, standalone
from irscope.tracing.trace import Trace
from irscope.tracing.tracer import FOLDING, Span, Tracer
from irscope.variations.batch import HANG_SECONDS, notable_ops, without_details
from irscope.variations.records import TAG, Case, Fault, FaultKind, Suspect
from irscope.worker.client import Worker

_KINDS: dict[str, FaultKind] = {"value": "value", "crash": "crash", "hang": "crash"}


class Blame:
    """Making one traces the suspect. Raises UserError."""

    def __init__(
        self, case: Case, suspect: Suspect, worker: Worker, stop: threading.Event, seen: set[object]
    ) -> None:
        """`seen` holds the marks of the faults so far, and takes this one's."""
        self.case, self.suspect, self.seen, self.worker = case, suspect, seen, worker
        self.search: Search | None = None
        self.fault: Fault | None = None
        """None if it is a repeat, or if tracing does not bear the suspicion out."""
        self.is_repeat = False
        if suspect.pattern:
            self._found(suspect.pattern, suspect.kind, suspect.message, suspect.explanation)
            return
        tool, is_broken = case.rewriter.tool, suspect.kind in ("verifier", "crash")
        tracer = Tracer(
            Runner(tool, HANG_SECONDS, closed=stop), suspect.input, case.rewriter.flags, case.name
        )
        if self._breaks_as_before(tracer) if is_broken else self._is_a_known_pattern(tracer):
            return
        if suspect.kind == "attribute":
            self._lost_tag(tracer)
            return
        session = self._session()
        trace = Trace(session, tracer, session.step)
        self.search = Search(trace, "bisect" if is_broken else "auto", stop_at_fault=True)
        if (guilty := self.search.fault) and guilty.errors[0].kind != "refusal":
            error, span = guilty.errors[0], guilty.span
            kind, message, explanation = _KINDS.get(error.kind, "verifier"), error.message, error.explanation
            # Invalid IR can kill the printer, which a run that verifies never reaches.
            if (
                kind == "crash"
                and not (plain := tracer.runner.run(tracer.flags, suspect.input.encode())).died
            ):
                kind, message = "verifier", plain.complaint().rpartition("error: ")[2]
                explanation = (
                    f"The verifier of {tracer.runner.name} rejects the result, and it cannot be printed."
                )
                if plain.returncode == 0:
                    return
            # Folds and an op's own canonicalizer have no name, so they go by the ops that they took away.
            is_named = tracer.plan.cuts[span.end].pattern and guilty.pattern != FOLDING
            gone = _gone(tracer, span) if kind == "value" and not is_named else frozenset()
            self._found(guilty.pattern, kind, message, explanation, gone)

    def _session(self) -> Session:
        origin = Origin(self.case.name, data=self.suspect.input.encode())
        return Session(origin, Options(opt=self.case.rewriter.tool), None, self.worker)

    def _is_seen(self, *mark: object) -> bool:
        self.is_repeat = mark in self.seen
        self.seen.add(mark)
        return self.is_repeat

    def _breaks_as_before(self, tracer: Tracer) -> bool:
        """The tool alone can tell, at a fraction of the cost of reading its steps."""
        if not tracer.state(tracer.plan.last).broken:
            return False
        end = tracer.first_where(lambda cut: tracer.state(cut).broken, 0, tracer.plan.last).end
        pattern, failure = tracer.plan.cuts[end].pattern, tracer.state(end).failure
        complaint = failure.ending() if failure else tracer.run_to(end).complaint().partition("error: ")[2]
        return self._is_seen(pattern, tracer.plan.stretch_of(end).name, without_details(complaint))

    def _is_a_known_pattern(self, tracer: Tracer) -> bool:
        """Whether the one rewrite that can be at fault is that of a pattern with such a fault already."""
        if self.suspect.kind == "attribute":
            spans = [_losing_the_tag(tracer)]
        else:
            spans = list(islice((span for span in tracer.rewrites() if not tracer.is_unchanged(span)), 2))
        names = [tracer.plan.cuts[span.end].pattern for span in spans]
        self.is_repeat = len(names) == 1 and (names[0], self.suspect.kind, "", frozenset()) in self.seen
        return self.is_repeat

    def _found(
        self,
        pattern: str,
        kind: FaultKind,
        message: str,
        explanation: str,
        gone: frozenset[str] = frozenset(),
    ) -> None:
        """A pattern may break the IR in several ways."""
        case, suspect = self.case, self.suspect
        if not self._is_seen(pattern, kind, without_details(message) if kind == "verifier" else "", gone):
            self.fault = Fault(
                pattern, kind, suspect.variation, suspect.input, message, explanation, case.rewriter
            )

    def _lost_tag(self, tracer: Tracer) -> None:
        """Only a step that writes an op of the same name had somewhere to put it."""
        name, span = self.suspect.message, _losing_the_tag(tracer)
        before, after = (
            {nameless(line) for line in tracer.state(cut).text.splitlines() if f" {name} " in line}
            for cut in (span.start, span.end)
        )
        if after - before:
            advice = "A later pass that looks for it will not find it: copy it to the op that takes over."
            self._found(tracer.maker(span), "attribute", f"the new {name} has lost {TAG}", advice)

    def _fewest_ops(self) -> str:
        """For a fault that screening alone can tell again."""
        program, suspect = self._session().program, self.suspect

        def shows(ops: list[Op]) -> bool:
            case = Case(self.case.name, standalone(program, ops), self.case.rewriter)
            batches = self.worker.jobs.variations.search(case, 0, 0)
            found = [each for batch in batches for each in batch.suspects]
            return any((each.kind, each.pattern) == (suspect.kind, suspect.pattern) for each in found)

        for function in (each for each in program.functions() if not each.name.startswith("transform.")):
            if (body := program.children(function)[:-1]) and shows(body):
                return standalone(program, minimal(body, shows))
        return suspect.input

    def lit_test(self) -> str:
        """It fails for as long as the fault is there."""
        assert self.fault
        if self.search:
            return shrink(self.search).test
        fault, rewriter, text = self.fault, self.case.rewriter, self._fewest_ops()
        comment = f"{fault.pattern} ({fault.variation or 'as written'}): {fault.message}"
        if rewriter.flags:
            tool = Path(rewriter.tool or "iree-opt").name
            run = f"{command_line([tool])} %s {command_line(rewriter.flags)} | FileCheck %s"
            return f"{lit_test(run, text, None, comment)}\n// CHECK: {TAG}\n"
        options = {"--patterns": rewriter.patterns, "--opt": rewriter.tool}
        given = command_line([str(word) for pair in options.items() if pair[1] for word in pair])
        return lit_test(f"irscope review %s --vary 0 --json {given}", text, None, comment)


def _losing_the_tag(tracer: Tracer) -> Span:
    return tracer.first_where(lambda cut: TAG not in tracer.state(cut).text, 0, tracer.plan.last)


def _gone(tracer: Tracer, span: Span) -> frozenset[str]:
    before, after = (Counter(notable_ops(tracer.state(cut).text)) for cut in (span.start, span.end))
    return frozenset(before - after)
