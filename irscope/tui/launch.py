"""Starts the TUI. The file is read by the worker while Textual is still being imported."""

import os
import shlex
import sys
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from irscope.session.opening import open_document
from irscope.session.origin import Options
from irscope.support.collector import paused_collector
from irscope.support.errors import UserError
from irscope.support.files import STANDARD_INPUT
from irscope.support.messages import without_controls
from irscope.support.theme import load_theme
from irscope.worker.client import Worker

if TYPE_CHECKING:
    from irscope.tui.app import IrscopeApp

_PATIENCE = 0.3
"""Seconds to wait for a verdict on the file, so that a bad one does not flash the screen."""


def run_tui(args: Namespace, worker: Worker | None = None) -> int:
    """`args.flags`, if any, is a pass pipeline to trace."""
    worker = worker or Worker()
    options = Options.of(args.chunk, args.opt, args.patterns)
    theme = load_theme(args.theme)
    reader = ThreadPoolExecutor(1)
    opening = args.file and reader.submit(open_document, args.file, options, worker)
    try:
        with paused_collector():
            from irscope.tui.actions import documents
            from irscope.tui.app import IrscopeApp

        is_piped = args.file == STANDARD_INPUT
        if opening and wait([opening], None if is_piped or not _is_terminal(sys.stdout) else _PATIENCE).done:
            opening.result()

        def start(app: "IrscopeApp") -> None:
            if not opening:
                documents.pick(app)
                return
            then = (lambda: _trace(app, args)) if args.flags else None
            documents.open_in(app, args.file, opening.result, then=then, fatal=True)

        app = IrscopeApp(start, theme, options)
        with _terminal():
            failure = app.run()
        if failure:
            raise UserError(failure)
        if app.autosave and app.autosave.has_work:
            with suppress(OSError):  # After SIGHUP there is no terminal.
                resuming = _reopening(app.autosave.source)
                print(f"Your unsaved work is kept. To resume it: {resuming}", file=sys.stderr)
        return app.return_code or (app.trace_status if args.command == "trace" else 0)
    finally:
        worker.close()
        reader.shutdown(wait=False)


def _reopening(source: Path | None) -> str:
    return without_controls(shlex.join(["irscope", str(source)])) if source else "irscope"


def _trace(app: "IrscopeApp", args: Namespace) -> None:
    from irscope.tui.actions.trace import start_trace

    start_trace(app, args.flags, args.timeout)


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


@contextmanager
def _terminal() -> Iterator[None]:
    """Textual reads standard input and draws on standard error, and either may have been redirected."""
    if not _is_terminal(sys.stdout):
        raise UserError("the TUI needs a terminal; `irscope --help` lists the commands that do not")
    if sys.stdin is None or sys.stderr is None:
        raise UserError("the TUI needs a terminal, and standard input or standard error is closed")
    if not sys.stdin.isatty():
        os.dup2(os.open(os.ttyname(sys.stdout.fileno()), os.O_RDONLY), 0)
    errors = os.dup(2)
    os.dup2(1, 2)
    try:
        yield
    finally:
        os.dup2(errors, 2)
