"""Runs the tracer in the background, where it shows its progress and Escape stops it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path

from irscope.history.tree import Step
from irscope.ir.ops import Op
from irscope.session.status import Status
from irscope.support.errors import Cancelled, UserError
from irscope.support.files import write_atomically
from irscope.support.messages import counted
from irscope.tracing import report
from irscope.tracing.first_fault import CHEAP_LINES, Search
from irscope.tracing.lit_check import failing_check
from irscope.tracing.log_search import LogSearch
from irscope.tracing.reduce import shrink
from irscope.tracing.runner import RUN_SECONDS, Runner
from irscope.tracing.trace import Trace
from irscope.tracing.why.tried import TriedOn, tried_on
from irscope.tui.controller import Controller


class TraceJobs(Controller):
    def trace(
        self, flags: list[str], seconds: float = RUN_SECONDS, then: Callable[[], None] | None = None
    ) -> None:
        """The steps join the history as they are found, while the user goes on working."""

        def started(trace: Trace) -> None:
            listed = threading.Event()
            threading.Thread(target=self._list, args=(trace, listed, then), daemon=True).start()
            self._show_listing_progress(trace.tracer.runner, listed)

        self.jobs.submit("Running the pipeline", lambda: self._run(flags, seconds), started)

    def prepare_search(self, flags: list[str], then: Callable[[], None]) -> None:
        """Listing a model's rewrites takes minutes, and bisection needs no list."""
        if len(self.document.session.listing.rows) <= CHEAP_LINES:
            self.trace(flags, then=then)
        else:
            self.jobs.submit("Running the pipeline", lambda: self._run(flags), lambda _: then())

    def run_as_one_step(self, flags: list[str]) -> None:
        def work() -> None:
            session, step = self.document.session, self._run(flags).whole()
            if step.unchanged:
                raise UserError(f"{step.line} changed nothing.")
            if step.source:
                # IR that cannot be read is refused before it is in the history.
                step.source()
            self.jobs.on_main(session.history.add, session.step, step)
            session.go_to(step)

        self.jobs.submit("Running", work)

    def search(self, trace: Trace) -> tuple[list[str], Status]:
        with self._searched(trace) as search:
            lines = report.conclusion(search, report.input_file(search))
        faulty = self.jobs.on_main(self.document.traces.take_over, trace, search)
        self.jobs.on_main(self.document.refresh)
        if faulty:
            trace.session.go_to(faulty)
        return lines, search.status

    def search_log(self) -> tuple[list[str], Status]:
        """In the open session, so that the history keeps what each dump's check has found."""

        def progress(message: str) -> None:
            if self.jobs.cancelled.is_set():
                raise Cancelled("The search was cancelled. The dumps so far are checked.")
            self.jobs.report(message)

        session, start = self.document.session, self.document.session.step
        search = LogSearch(session, progress)
        self.document.traces.note(search.status)
        if not search.fault:
            session.go_to(start)
        return report.conclusion(search, None), search.status

    def tried_on(self, trace: Trace, op: Op) -> TriedOn:
        with self._in_the_foreground(trace.tracer.runner):
            return tried_on(trace, op)

    def shrink(self, trace: Trace, path: Path) -> None:
        with self._searched(trace) as search:
            write_atomically(path, shrink(search).test)

    def _run(self, flags: list[str], seconds: float = RUN_SECONDS) -> Trace:
        session = self.document.session
        runner = Runner(session.options.opt, seconds, closed=session.closed)
        with self._in_the_foreground(runner):
            trace = self.document.traces.run(runner, flags)
            if not trace.start.parent and (failing := failing_check(session, runner, trace.tracer.flags)):
                self.document.failing_check = failing
                self.jobs.on_main(self.document.refresh)
            return trace

    def _searched(self, trace: Trace) -> AbstractContextManager[Search]:
        runner = trace.tracer.runner
        return self.document.traces.searched(trace, lambda own: self._in_the_foreground(runner, own.close))

    @contextmanager
    def _in_the_foreground(self, runner: Runner, *also_stop: Callable[[], None]) -> Iterator[None]:
        """For the length of a job, the tool's progress is the job's, and Escape stops it."""

        def stop() -> None:
            for action in (runner.cancel, *also_stop):
                action()

        self.jobs.on_cancel, runner.progress = stop, self.jobs.report
        if self.jobs.cancelled.is_set():
            stop()
        try:
            yield
        finally:
            runner.progress = lambda message: None
            # The steps found so far may still need the tool.
            runner.resume()

    def _list(self, trace: Trace, listed: threading.Event, then: Callable[[], None] | None) -> None:
        session, count = trace.session, 0

        def add(step: Step) -> None:
            assert step.parent
            trace.add(step)
            if step.parent is session.step:
                step.parent.followed = step
            self.document.refresh()

        try:
            for step in trace.rewrites():
                if session.closed.is_set():
                    return
                self.jobs.on_main(add, step)
                count += not step.unchanged
            traced = f"{counted(count, 'step')} traced. r goes forward; F finds the first fault."
            failing = self.document.failing_check
            told = [traced if count else "The pipeline changed nothing."]
            told += [f"The file's check fails: {failing.headline}"] if failing else []
            tell = partial(self.ui.tell, "\n".join(told), error=bool(failing))
            self.jobs.on_main(then or tell)
        except UserError as error:
            if not session.closed.is_set():
                kept = Cancelled("Tracing was cancelled. The steps so far are kept.")
                self.jobs.on_main(self.ui.failed, kept if isinstance(error, Cancelled) else error)
        finally:
            listed.set()

    def _show_listing_progress(self, runner: Runner, listed: threading.Event) -> None:
        """Whenever no other job is waiting."""

        def work() -> None:
            with self._in_the_foreground(runner):
                while not listed.wait(0.02):
                    if self.jobs.has_waiting and not self.jobs.cancelled.is_set():
                        self._show_listing_progress(runner, listed)
                        return

        self.jobs.submit("Listing the rewrites", work, replaces=f"listing {id(listed)}")
