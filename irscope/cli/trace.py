"""`irscope trace`: a real pass pipeline, one rewrite at a time."""

from argparse import Namespace
from dataclasses import replace

from irscope import TraceReport, UserError, trace
from irscope.cli.common import FileName, Progress, say, say_json
from irscope.session.origin import Options
from irscope.support.files import write_atomically
from irscope.support.messages import counted
from irscope.worker.client import Worker


def run(args: Namespace) -> int:
    if not (args.report or args.json or args.save or args.shrink or args.at):
        from irscope.tui.launch import run_tui

        options = Options.of(args.chunk, args.opt, args.patterns, args.step)
        options = replace(options, function=args.function)
        return run_tui(args.file, options, args.theme, Worker(), (args.flags, args.timeout, args.opt))
    progress = Progress()
    try:
        with trace(
            FileName(args.file),
            args.flags,
            chunk=args.chunk,
            step=args.step,
            function=args.function,
            at=args.at or "",
            opt=args.opt,
            method=args.check,
            timeout=args.timeout,
            to_shrink=bool(args.shrink),
            on_progress=progress.show,
            on_notice=progress.remark,
        ) as report:
            progress.show()
            try:
                say_json(report.as_json()) if args.json else say(report.text)
            except (BrokenPipeError, UserError):
                # The files are wanted even if the report's reader has gone, as with `| head`.
                _write_files(args, report, progress)
                raise
            _write_files(args, report, progress)
            return report.status
    finally:
        progress.show()


def _write_files(args: Namespace, report: TraceReport, progress: Progress) -> None:
    if args.save:
        report.save(args.save)
    if args.shrink and report.fault:
        shrunk = report.shrink()
        write_atomically(args.shrink, shrunk.test)
        whole = "" if shrunk.reduced else " (no part of the input showed the fault alone)"
        progress.remark(f"wrote {args.shrink}: {counted(shrunk.ops, 'op')}{whole}")
    elif args.shrink:
        progress.remark(f"no fault, so {args.shrink} was not written")
