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

    if args.other:
        from irscope import plan_side_by_side
        from irscope.cli.common import FileName
        from irscope.tui.launch import run_review_tui

        if args.chunk or args.step is not None:
            raise UserError("two files are shown whole: --chunk and --step need a single FILE")
        report = plan_side_by_side(FileName(args.file), FileName(args.other), opt=args.opt)
        run_review_tui(report, Options.of(None, args.opt, args.patterns), args.theme)
        return 0
    return run_tui(args.file, Options.of(args.chunk, args.opt, args.patterns, args.step), args.theme, worker)
