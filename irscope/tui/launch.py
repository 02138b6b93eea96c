"""Starts the TUI. The file is read by the worker while Textual is still being imported."""

import os
import sys
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TYPE_CHECKING

from irscope.drawing.theme import load_theme
from irscope.engine.client import Engine, start_engine
from irscope.engine.collector import paused_collector
from irscope.files import STANDARD_INPUT
from irscope.model.errors import UserError
from irscope.session.opening import open_document
from irscope.session.session import Options

if TYPE_CHECKING:
    from irscope.tui.app import IrscopeApp

_PATIENCE = 0.3
"""Seconds to wait for a verdict on the file, so that a bad one does not flash the screen."""


def run_tui(args: Namespace, engine: Engine | None = None) -> int:
    """`args.flags`, if any, is a pass pipeline to trace."""
    engine = engine or start_engine()
    options = Options(args.chunk, args.opt, args.patterns and args.patterns.absolute())
    theme = load_theme(args.theme)
    reader = ThreadPoolExecutor(1)
    opening = args.file and reader.submit(open_document, args.file, options, engine)
    try:
        with paused_collector():
            from irscope.tui import documents
            from irscope.tui.app import IrscopeApp

        is_piped = args.file == STANDARD_INPUT
        if opening and wait([opening], None if is_piped or not sys.stdout.isatty() else _PATIENCE).done:
            opening.result()
        _take_terminal()

        def start(app: "IrscopeApp") -> None:
            if not opening:
                documents.pick(app)
                return
            then = (lambda: _trace(app, args)) if args.flags else None
            documents.open_in(app, args.file, opening.result, then=then, fatal=True)

        app = IrscopeApp(start, theme, options)
        if failure := app.run():
            raise UserError(failure)
        return app.return_code or 0
    finally:
        engine.close()
        reader.shutdown(wait=False)


def _trace(app: "IrscopeApp", args: Namespace) -> None:
    from irscope.tui.trace_actions import start_trace

    start_trace(app, args.flags, args.timeout)


def _take_terminal() -> None:
    """After a pipe has been read, the keys must come from the terminal itself."""
    if not sys.stdout.isatty():
        raise UserError("the TUI needs a terminal; `irscope --help` lists the commands that do not")
    if not sys.stdin.isatty():
        os.dup2(os.open(os.ttyname(sys.stdout.fileno()), os.O_RDONLY), 0)
