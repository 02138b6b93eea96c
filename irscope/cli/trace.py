"""`irscope trace`: a real pass pipeline, one rewrite at a time."""

import sys
import time
from argparse import Namespace
from dataclasses import replace

from irscope import TraceReport, UserError, trace
from irscope.cli.common import FileName, remark, say, say_json
from irscope.cli.streams import write
from irscope.session.origin import Options
from irscope.support.files import write_atomically
from irscope.support.messages import counted, without_controls
from irscope.worker.client import Worker

_QUIET_SECONDS = 30


class _Progress:
    """One line that is written over. Where standard error is no terminal, a line now and then."""

    def __init__(self) -> None:
        self._quiet_until = time.monotonic() + _QUIET_SECONDS

    def show(self, message: str = "") -> None:
        if sys.stderr and sys.stderr.isatty():
            write("stderr", f"\r\x1b[K{without_controls(message[:79])}")
        elif message and time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + _QUIET_SECONDS
            remark(f"irscope: {message}")

    def remark(self, message: str) -> None:
        self.show()
        remark(message)


def run(args: Namespace) -> int:
    if not (args.report or args.json or args.save or args.shrink or args.at):
        from irscope.tui.launch import run_tui

        options = Options.of(args.chunk, args.opt, args.patterns, args.step)
        options = replace(options, function=args.function)
        return run_tui(args.file, options, args.theme, Worker(), (args.flags, args.timeout, args.opt))
    progress = _Progress()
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


def _write_files(args: Namespace, report: TraceReport, progress: _Progress) -> None:
    if args.save:
        report.save(args.save)
    if args.shrink and report.fault:
        shrunk = report.shrink()
        write_atomically(args.shrink, shrunk.test)
        whole = "" if shrunk.reduced else " (no part of the input showed the fault alone)"
        progress.remark(f"wrote {args.shrink}: {counted(shrunk.ops, 'op')}{whole}")
    elif args.shrink:
        progress.remark(f"no fault, so {args.shrink} was not written")
