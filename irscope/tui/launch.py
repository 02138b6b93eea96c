"""Starts the TUI. The file is read by the worker while Textual is still being imported."""

import io
import os
import shlex
import sys
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, TextIO

from irscope.session.opening import open_document
from irscope.session.origin import Options
from irscope.session.session import Session
from irscope.support.errors import UserError
from irscope.support.files import STANDARD_INPUT
from irscope.support.gc_pause import paused_collector
from irscope.support.messages import without_controls
from irscope.support.theme import load_theme
from irscope.worker.client import Worker

if TYPE_CHECKING:
    from irscope.api.review import ReviewReport

_SOON_NEEDED = ("filelock", "irscope.captions.registry", "irscope.graph.layout.fitting")
"""Imported while the worker reads a large file."""
_PATIENCE = 0.4
"""Seconds from the start to wait for a verdict on the file, so that a bad one does not flash the screen."""


def run_tui(
    file: str | None,
    options: Options,
    theme_name: str | None,
    worker: Worker,
    trace: tuple[list[str], float, str | None] | None = None,
) -> int:
    """`trace` is a pipeline's flags, none for a log, its time limit and its tool. Returns its status."""
    theme = load_theme(theme_name)
    reader = ThreadPoolExecutor(1)
    flags, seconds, tool = trace or ([], 0, None)

    def opened(file: str) -> Session:
        session = open_document(file, options, worker)
        if trace:
            from irscope.tracing.compiler import ready_to_trace
            from irscope.tracing.runner import Runner

            session, flags[:] = ready_to_trace(session, Runner(tool, seconds), flags)
        return session

    patience_ends = time.monotonic() + _PATIENCE
    opening = reader.submit(opened, file) if file else None
    try:
        with paused_collector():
            from irscope.tui.actions.opening import Opening
            from irscope.tui.app import IrscopeApp

        is_piped = file == STANDARD_INPUT
        patience = None if is_piped or not _is_terminal(sys.stdout) else patience_ends - time.monotonic()
        if opening and wait([opening], patience).done:
            opening.result()

        def begin() -> None:
            if flags and options.function:
                app.exit("--function needs --report for a pipeline: in the TUI, press K")
            elif options.function:
                app.across_steps.search("", options.function)
            elif flags:
                app.tracing.tool.trace(flags, seconds)

        def start(actions: Opening) -> None:
            if file and opening:
                # Unsaved work is offered only if nothing else was asked for.
                then = begin if flags or options.function else None
                actions.open(file, partial(_awaited, opening), then=then, fatal=True)
            else:
                actions.pick()

        app = IrscopeApp(start, theme, options)
        with _terminal():
            failure = app.run()
        if failure:
            raise UserError(failure)
        if (autosave := app.document.autosave) and autosave.has_work:
            command = shlex.join(["irscope", str(autosave.source)]) if autosave.source else "irscope"
            kept = f"Your unsaved work is kept. To resume it: {without_controls(command)}"
            with suppress(OSError):  # After SIGHUP there is no terminal.
                print(kept, file=sys.stderr)
        status = app.document.trace_statuses.gravest if trace else 0
        return app.return_code or status
    finally:
        worker.close()
        reader.shutdown(wait=False)


def _awaited(opening: Future[Session]) -> Session:
    for module in _SOON_NEEDED:
        if not opening.done():
            import_module(module)
    return opening.result()


def run_review_tui(report: "ReviewReport", options: Options, theme_name: str | None) -> int:
    """Returns the status of the review, as far as it has got when the user quits."""
    theme = load_theme(theme_name)
    with paused_collector():
        from irscope.tui.app import IrscopeApp

    app: IrscopeApp = IrscopeApp(lambda _: app.reviewing.start(report), theme, options)
    with _terminal():
        failure = app.run()
    if failure:
        raise UserError(failure)
    return app.return_code or report.status


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


class _Screen(io.FileIO):
    """Drops output once the terminal has gone. Else Textual's writer dies, and the app waits for it."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


@contextmanager
def _terminal() -> Iterator[None]:
    """Textual reads standard input and draws on standard error, and either may have been redirected."""
    if not _is_terminal(sys.stdout):
        raise UserError("the TUI needs a terminal; `irscope --help` lists the commands that do not")
    if sys.stdin is None or sys.stderr is None:
        raise UserError("the TUI needs a terminal, and standard input or standard error is closed")
    if not sys.stdin.isatty():
        os.dup2(os.open(os.ttyname(sys.stdout.fileno()), os.O_RDONLY), 0)
    errors, stream = os.dup(2), sys.__stderr__
    os.dup2(1, 2)
    screen = io.BufferedWriter(_Screen(2, "w", closefd=False))
    sys.__stderr__ = io.TextIOWrapper(screen, sys.stderr.encoding, sys.stderr.errors)  # type: ignore[misc]
    try:
        yield
    finally:
        os.dup2(errors, 2)
        sys.__stderr__ = stream  # type: ignore[misc]
