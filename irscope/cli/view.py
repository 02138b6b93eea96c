"""`irscope [FILE]`: the TUI."""

from argparse import Namespace
from pathlib import Path

from irscope.cli.streams import write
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
    from irscope.session.origin import Options
    from irscope.tui.launch import run_tui

    return run_tui(args.file, Options.of(args.chunk, args.opt, args.patterns), args.theme, worker)
