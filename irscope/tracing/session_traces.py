"""The pipelines that have been traced in a session, and how a search's results join a history."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path

from irscope.history.tree import Step
from irscope.history.walkthrough import write_walkthrough
from irscope.ir.verdict import Verdict
from irscope.session.origin import Origin
from irscope.session.session import Session
from irscope.session.status import Status
from irscope.tracing.checks import Checks, clear_value_fault
from irscope.tracing.first_fault import Search
from irscope.tracing.runner import Runner
from irscope.tracing.trace import Trace


class Traces:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._traces: list[Trace] = []
        self._statuses: set[Status] = set()

    def run(self, runner: Runner, flags: Sequence[str]) -> Trace:
        self._traces.append(trace := Trace.run(self._session, runner, flags))
        return trace

    def here(self) -> Trace | None:
        """The latest that the current step is part of, or starts. One says nothing of a branch from it."""
        step = self._session.step
        return next(
            (each for each in reversed(self._traces) if step in each.spans or step is each.start), None
        )

    def forget(self) -> None:
        self._traces.clear()

    def note(self, status: Status) -> None:
        self._statuses.add(status)

    @property
    def status(self) -> Status:
        """The gravest that a search has ended with. Without one, only a fault can be known."""
        steps = (step for step in self._session.history.steps if step.is_traced)
        if self._statuses:
            return Status.gravest(self._statuses)
        is_faulty = any(found.is_error for step in steps for found in self._session.new_findings(step))
        return Status.FAULT if is_faulty else Status.UNCHECKED

    @contextmanager
    def searched(
        self, trace: Trace, around: Callable[[Session], AbstractContextManager[object]]
    ) -> Iterator[Search]:
        """Searches in a session of its own, so that a screen does not follow every probe."""
        session, tracer = trace.session, trace.tracer
        as_given = trace.start.parent is None and session.origin.data
        origin = (
            replace(session.origin) if as_given else Origin(session.origin.name, data=tracer.text.encode())
        )
        options = replace(session.options, chunk=session.chunk if as_given else None)
        with Session(origin, options) as own, around(own):
            search = Search(Trace(own, tracer, own.step), stop_at_fault=True)
            self.note(search.status)
            yield search

    def take_over(self, trace: Trace, search: Search) -> Step | None:
        """Gives the history the search's verdicts, and any steps that it lacks. Returns the faulty one."""
        history = trace.session.history
        trace.causes |= search.trace.causes
        known = {span: step for step, span in trace.spans.items() if step.number}
        fault, parent = search.fault, trace.start
        if fault and fault.span not in known:
            for checked in search.steps[: search.steps.index(fault) + 1]:
                parent = known.get(checked.span) or history.add(parent, trace.step(checked.span, parent))
                known[checked.span] = parent
        for checked in search.steps:
            if step := known.get(checked.span):
                step.line, step.detail = checked.step.line, checked.step.detail
                if checked.errors:
                    # Its own check gives it the finding, at an op of this session.
                    step.verdict = step.verdict if step.findings else None
                else:
                    clear_value_fault(step, checked.step.verdict)
        for span in search.blame.undone:
            for step in (step for each, step in known.items() if span.start <= each.start < span.end):
                clear_value_fault(
                    step, Verdict("unknown", "the whole run may never make the IR around this step")
                )
        return known[fault.span] if fault else None


def save_search(search: Checks, path: Path) -> None:
    """As a walkthrough that opens on the fault, or else on the last step."""
    history = search.session.history
    if isinstance(search, Search) and not all(history.holds(checked.step) for checked in search.steps):
        _add_steps(search)
    last = search.fault or next(reversed(search.steps), None)
    shown, history.current = history.current, last.step if last else history.current
    write_walkthrough(history, path)
    history.current = shown


def _add_steps(search: Search) -> None:
    history, parent = search.session.history, search.trace.start
    for checked in search.steps:
        if checked.unread:
            checked.step.source = None
            checked.step.detail += (
                f"\nIts IR could not be read, so this is the IR before it: {checked.unread}"
            )
        parent.followed = checked.step
        checked.step.parent = parent
        parent = search.trace.add(checked.step)
    if tool := search.tracer.runner.tool:
        how = f"Traced with {Path(tool).name}. Give it as --opt to have it read and judge the IR."
        search.trace.start.detail = f"{search.trace.start.detail}\n{how}".strip()
    history.title = history.title or shlex.join(search.tracer.flags)
