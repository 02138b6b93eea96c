"""Actions that run a real tool. None runs before the user has accepted its flags."""

import shlex
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from rich.text import Text

from irscope.history.tree import Step
from irscope.ir.ops import Op
from irscope.session.status import Status
from irscope.support.errors import Cancelled, UserError
from irscope.support.files import write_atomically
from irscope.support.messages import counted
from irscope.tracing import report
from irscope.tracing.log_search import LogSearch
from irscope.tracing.op_origin import go_to_first_appearance
from irscope.tracing.pipeline import offered_pipelines, transform_flags, typed_flags
from irscope.tracing.reduce import shrink
from irscope.tracing.runner import RUN_SECONDS, Runner
from irscope.tracing.search import CHEAP_LINES, Search
from irscope.tracing.steps import Trace
from irscope.tui.actions.save import ask_and_write
from irscope.tui.screens.dialogs import Chooser, Prompt, Reader
from irscope.tui.text import plain

if TYPE_CHECKING:
    from irscope.tui.app import IrscopeApp

_TITLES = {Status.CLEAN: "No fault", Status.FAULT: "First fault", Status.UNCHECKED: "Not all checked"}


def trace_pipeline(app: "IrscopeApp") -> None:
    _ask_for_flags(app, "Trace a pipeline", partial(start_trace, app))


def start_trace(
    app: "IrscopeApp",
    flags: list[str],
    seconds: float = RUN_SECONDS,
    then: Callable[[], object] | None = None,
) -> None:
    """The steps join the history as they are found, while the user goes on working."""

    def started(trace: Trace) -> None:
        listed = threading.Event()
        threading.Thread(target=_list, args=(app, trace, listed, then), name="tracing", daemon=True).start()
        _watch(app, trace.tracer.runner, listed)

    app.runner.submit("Running the pipeline", lambda: _run(app, flags, seconds), started)


def run_pass(app: "IrscopeApp") -> None:
    def work(flags: list[str]) -> None:
        step = _run(app, flags).whole()
        if step.unchanged:
            raise UserError(f"{step.line} changed nothing.")
        if step.source:
            # IR that cannot be read is refused before it is in the history.
            step.source()
        app.call_from_thread(app.session.history.add, app.session.step, step)
        app.session.go_to(step)

    _ask_for_flags(app, "Run as one step", lambda flags: app.runner.submit("Running", lambda: work(flags)))


def first_fault(app: "IrscopeApp") -> None:
    if trace := app.traces.here():
        app.runner.submit("Finding the first fault", partial(_search_trace, app, trace), partial(_show, app))
    elif app.session.origin.log and app.session.step.kind == "dump":
        app.runner.submit("Finding the first fault", partial(_search_log, app), partial(_show, app))
    else:
        _ask_for_flags(app, "Find the first fault in", partial(_trace_for_fault, app))


def _trace_for_fault(app: "IrscopeApp", flags: list[str]) -> None:
    if len(app.session.listing.rows) <= CHEAP_LINES:
        start_trace(app, flags, then=lambda: first_fault(app))
        return

    # Listing a model's rewrites takes minutes, and bisection needs no list.
    def started(trace: Trace) -> None:
        first_fault(app)

    app.runner.submit("Running the pipeline", lambda: _run(app, flags), started)


def _search_trace(app: "IrscopeApp", trace: Trace) -> tuple[list[str], Status]:
    with _searched(app, trace) as search:
        lines = report.conclusion(search, report.input_file(search))
    step = app.call_from_thread(app.traces.take_over, trace, search)
    app.call_from_thread(app.annotations_changed)
    if step:
        trace.session.go_to(step)
    return lines, search.status


def _search_log(app: "IrscopeApp") -> tuple[list[str], Status]:
    """In the open session, so that the history keeps what each dump's check has found."""

    def progress(message: str) -> None:
        if app.runner.cancelled.is_set():
            raise Cancelled("The search was cancelled. The dumps so far are checked.")
        app.runner.label = message[:1].upper() + message[1:]

    session, start = app.session, app.session.step
    search = LogSearch(session, progress)
    if not search.fault:
        session.go_to(start)
    return report.conclusion(search, None), search.status


def _show(app: "IrscopeApp", result: tuple[list[str], Status]) -> None:
    lines, status = result
    app.traces.note(status)
    shrinks = status == Status.FAULT and app.traces.here() is not None
    reader = Reader(
        _TITLES[status],
        [_coloured(app, line) for line in lines],
        app.palette,
        "shrinks it to a lit test" if shrinks else "",
    )
    app.push_screen(reader, lambda accepted: shrink_fault(app) if accepted and shrinks else None)


def shrink_fault(app: "IrscopeApp") -> None:
    if not (trace := app.traces.here()):
        raise UserError("There is no traced pipeline here: t traces one.")

    def write(path: Path) -> None:
        with _searched(app, trace) as search:
            write_atomically(path, shrink(search).test)

    ask_and_write(app, "Shrink the first fault, and save the lit test as", ".test.mlir", write)


def go_to_origin(app: "IrscopeApp") -> None:
    op = app.here.op

    def arrived(earliest: Op) -> None:
        step = app.session.step
        app.select(earliest)
        app.tell(f"{op.label} first appears in {f'step {step.depth}: ' if step.parent else ''}{step.line}")

    def work() -> Op:
        return go_to_first_appearance(app.session, app.here.op)

    app.runner.submit(f"Finding where {op.label} first appears", work, arrived)


def _ask_for_flags(app: "IrscopeApp", heading: str, use: Callable[[list[str]], object]) -> None:
    session = app.session
    folder = session.origin.path.parent if session.origin.path else Path()
    text = session.origin.given_text or session.history.text_of(session.history.root)
    offers = [shlex.join(flags) for flags in offered_pipelines(text, folder)]
    explanation = f"Flags for {session.options.opt or 'iree-opt'}, or the path of a transform script."

    def answered(line: str | None) -> None:
        try:
            if line:
                is_script = line.endswith(".mlir") and not line.startswith("-")
                use(transform_flags(Path(line)) if is_script else typed_flags(line))
        except UserError as error:
            app.failed(error)

    def ask(initial: str) -> None:
        source = "\nThese are from the file's RUN line." if initial else ""
        app.push_screen(Prompt(heading, initial, explanation + source), answered)

    if len(offers) > 1:
        choices = [*((offer, "") for offer in offers), ("Other flags", "")]
        chooser = Chooser("The file's RUN lines", choices, app.palette)
        app.push_screen(chooser, lambda chosen: ask([*offers, ""][chosen[0]]) if chosen else None)
    else:
        ask(offers[0] if offers else "")


def _run(app: "IrscopeApp", flags: list[str], seconds: float = RUN_SECONDS) -> Trace:
    runner = Runner(app.session.options.opt, seconds, closed=app.session.closed)
    with _in_the_foreground(app, runner):
        return app.traces.run(runner, flags)


@contextmanager
def _in_the_foreground(app: "IrscopeApp", runner: Runner, *also_stop: Callable[[], None]) -> Iterator[None]:
    """For the length of a job, the tool's progress is the job's, and Escape stops it."""

    def stop() -> None:
        for action in (runner.cancel, *also_stop):
            action()

    app.runner.on_cancel = stop
    if app.runner.cancelled.is_set():
        stop()
    runner.progress = lambda message: setattr(app.runner, "label", message[:1].upper() + message[1:])
    try:
        yield
    finally:
        runner.progress = lambda message: None
        # The steps found so far may still need the tool.
        runner.resume()


def _list(
    app: "IrscopeApp", trace: Trace, listed: threading.Event, then: Callable[[], object] | None
) -> None:
    session = trace.session

    def add(step: Step) -> None:
        assert step.parent
        session.history.add(step.parent, step)
        if step.parent is session.step:
            step.parent.followed = step
        app.annotations_changed()

    count = 0
    try:
        for step in trace.rewrites():
            if session.closed.is_set():
                return
            app.call_from_thread(add, step)
            count += not step.unchanged
        message = f"{counted(count, 'step')} traced. r goes forward; F finds the first fault."
        app.call_from_thread(then or partial(app.tell, message if count else "The pipeline changed nothing."))
    except UserError as error:
        if not session.closed.is_set():
            kept = Cancelled("Tracing was cancelled. The steps so far are kept.")
            app.call_from_thread(app.failed, kept if isinstance(error, Cancelled) else error)
    finally:
        listed.set()


def _watch(app: "IrscopeApp", runner: Runner, listed: threading.Event) -> None:
    """Shows the listing's progress whenever the app has nothing else to do."""

    def work() -> None:
        with _in_the_foreground(app, runner):
            while not listed.wait(0.02):
                if app.runner.has_waiting and not app.runner.cancelled.is_set():
                    _watch(app, runner, listed)
                    return

    app.runner.submit("Listing the rewrites", work, replaces=f"listing {id(listed)}")


def _searched(app: "IrscopeApp", trace: Trace) -> AbstractContextManager[Search]:
    return app.traces.searched(trace, lambda own: _in_the_foreground(app, trace.tracer.runner, own.close))


def _coloured(app: "IrscopeApp", line: str) -> Text:
    styles = {"+ ": app.palette.added, "- ": app.palette.removed}
    return plain(line, "bold" if line.startswith("First fault") else styles.get(line[:2], ""))
