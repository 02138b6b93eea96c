"""`irscope trace`: a real pass pipeline, one rewrite at a time."""

import argparse
import json
import shlex
import sys
from pathlib import Path

from irscope.cli.common import counted, open_session, remark, say
from irscope.files import write_atomically
from irscope.history.walkthrough import write_walkthrough
from irscope.model.errors import UserError
from irscope.session import trace_report
from irscope.session.session import Session
from irscope.session.trace_search import Search
from irscope.session.trace_shrink import shrink
from irscope.session.tracing import Trace
from irscope.tracing.pipeline import offered_pipelines
from irscope.tracing.runner import Runner


def run(args: argparse.Namespace) -> int:
    runner = Runner(args.opt, args.timeout, _show_progress)
    if not (args.report or args.json or args.save or args.shrink):
        from irscope.tui.launch import run_tui

        return run_tui(args)
    with open_session(args, args.file) as session:
        try:
            search = Search(Trace.run(session, runner, args.flags or _no_flags(session)), args.check)
            _print(search, as_json=args.json)
            if args.save:
                _save(search, args.save)
            if args.shrink:
                _shrink(search, args.shrink)
        finally:
            runner.cancel()
            _show_progress("")
    return 1 if search.fault else 0


def _no_flags(session: Session) -> list[str]:
    offers = offered_pipelines(
        session.history.text_of(session.history.root), Path(session.origin.name).parent
    )
    example = (
        f"; the file's RUN line has -- {shlex.join(offers[0])}" if offers else ", such as -- --canonicalize"
    )
    raise UserError(f"give the pass flags after --{example}")


def _print(search: Search, *, as_json: bool) -> None:
    file = trace_report.input_file(search.trace)
    if as_json:
        text = json.dumps(trace_report.as_json(search, file), indent=2)
    else:
        text = "\n".join((*trace_report.listing(search), "", *trace_report.conclusion(search, file))).lstrip()
    _show_progress("")
    say(text)
    sys.stdout.flush()


def _save(search: Search, path: Path) -> None:
    history, parent = search.session.history, search.trace.start
    for checked in search.steps:
        if checked.unread:
            checked.step.source = None
            checked.step.detail += (
                f"\nIts IR could not be read, so this is the IR before it: {checked.unread}"
            )
        parent.followed = checked.step
        parent = history.add(parent, checked.step)
    history.title = history.title or shlex.join(search.tracer.flags)
    shown, history.current = history.current, search.fault.step if search.fault else parent
    write_walkthrough(history, path)
    history.current = shown


def _shrink(search: Search, path: Path) -> None:
    message = f"no fault, so {path} was not written"
    if search.fault:
        shrunk = shrink(search)
        write_atomically(path, shrunk.test)
        whole = "" if shrunk.reduced else " (no part of the input showed the fault alone)"
        message = f"wrote {path}: {counted(shrunk.ops, 'op')}{whole}"
    _show_progress("")
    remark(message)


def _show_progress(message: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{message[:79]}", end="", file=sys.stderr, flush=True)
