"""`irscope [FILE]`: the TUI."""

from argparse import Namespace
from pathlib import Path

from irscope.cli.streams import write
from irscope.support.errors import UserError
from irscope.worker.client import Worker


def run(args: Namespace, worker: Worker) -> int:
    if args.version:
        from importlib.metadata import version

        write("stdout", f"irscope {version('irscope')}\n")
        return 0
    if args.copy_samples:
        from irscope.session.lessons import copy_samples

        copy_samples(Path("samples"))
        return 0
    if args.step is not None and not args.file:
        raise UserError("--step needs a FILE")
    from irscope.session.origin import Options
    from irscope.tui.launch import run_tui

    return run_tui(args.file, Options.of(args.chunk, args.opt, args.patterns, args.step), args.theme, worker)
