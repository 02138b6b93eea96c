"""`irscope trace`: a real pass pipeline, one rewrite at a time."""

import argparse
import json
import shlex
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from irscope.cli.common import remark, say
from irscope.engine.client import start_engine
from irscope.files import write_atomically
from irscope.history.walkthrough import write_walkthrough
from irscope.model.errors import UserError
from irscope.model.wording import counted
from irscope.reading.chunks import holds_code, spans_of
from irscope.session import trace_report
from irscope.session.opening import identify
from irscope.session.origin import Options, Origin
from irscope.session.session import Session
from irscope.session.trace_log import LogSearch
from irscope.session.trace_search import Checks, Search
from irscope.session.trace_shrink import shrink
from irscope.session.tracing import Trace
from irscope.session.values import ValueChecker
from irscope.tracing.pipeline import offered_pipelines
from irscope.tracing.runner import Runner

_QUIET_SECONDS = 30


class _Quiet:
    """Where standard error is no terminal, progress is a line now and then."""

    until = 0.0


def run(args: argparse.Namespace) -> int:
    _Quiet.until = time.monotonic() + _QUIET_SECONDS
    runner = Runner(args.opt, args.timeout, _show_progress)
    if not (args.report or args.json or args.save or args.shrink):
        from irscope.tui.launch import run_tui

        return run_tui(args)
    try:
        origin, history = identify(args.file, at_end=True)
        if origin.log and history and not args.flags:
            if args.shrink:
                raise UserError("--shrink needs a pipeline to run: give its flags after --")
            history.move_to(history.root)
            with Session(origin, Options.of(args), history, None) as session:
                return _report(args, LogSearch(session, _show_progress))
        numbers = _chunks_with_ir(origin) if args.chunk is None else []
        if len(numbers) > 1:
            return _trace_chunks(args, runner, origin, numbers)
        with Session(origin, Options.of(args), history, None) as session:
            return _report(args, _search(args, runner, session))
    finally:
        runner.cancel()
        _show_progress("")


def _chunks_with_ir(origin: Origin) -> list[int]:
    text = (origin.given_text or "").replace("\r\n", "\n").replace("\r", "\n")
    return [number for number, span in enumerate(spans_of(text), 1) if holds_code(text, span)]


def _trace_chunks(args: argparse.Namespace, runner: Runner, origin: Origin, numbers: list[int]) -> int:
    """Reports the first chunk that has a fault. One that cannot be traced must not hide a later fault."""
    untraced: list[int] = []
    earlier: list[str] = []
    with ExitStack() as stack:
        engine, values = stack.enter_context(closing(start_engine())), ValueChecker()
        stack.callback(values.close)
        for number in numbers:
            try:
                session = Session(origin, replace(Options.of(args), chunk=number), None, engine)
                session.values = values
                search = _search(args, runner, session)
            except UserError as error:
                if not args.flags:
                    raise
                _show_progress("")
                remark(f"chunk {number} was not traced: {error}")
                untraced.append(number)
                # A session that fails to open closes its engine.
                engine.close()
                engine = stack.enter_context(closing(start_engine()))
                continue
            if search.fault or (number == numbers[-1] and not untraced):
                return _report(args, search, earlier)
            earlier += [f"{_heading(session)}:", *_text(search), ""]
    if earlier and not args.json:
        say("\n".join(earlier).rstrip())
    raise UserError(f"{len(untraced)} of {len(numbers)} chunks could not be traced")


def _search(args: argparse.Namespace, runner: Runner, session: Session) -> Search:
    for notice in session.loaded.notices:
        remark(f"{session.origin.name}: note: {notice}")
    return Search(Trace.run(session, runner, args.flags or _no_flags(session)), args.check)


def _report(args: argparse.Namespace, search: Checks, earlier: Sequence[str] = ()) -> int:
    report = _formatted(search, earlier, as_json=args.json)
    try:
        _show_progress("")
        say(report)
        sys.stdout.flush()
    finally:
        # The files are wanted even if the report's reader has gone, as with `| head`.
        if args.save:
            _save(search, args.save)
        if args.shrink and isinstance(search, Search):
            _shrink(search, args.shrink)
    return 1 if search.fault else 0


def _no_flags(session: Session) -> list[str]:
    offers = offered_pipelines(
        session.history.text_of(session.history.root), Path(session.origin.name).parent
    )
    example = (
        f"; the file's RUN line has -- {shlex.join(offers[0])}" if offers else ", such as -- --canonicalize"
    )
    raise UserError(f"give the pass flags after --{example}")


def _heading(session: Session) -> str:
    chunks = session.origin.chunks
    chunk = chunks[session.chunk - 1]
    return f"Chunk {chunk.number} of {len(chunks)} ({chunk.title}, line {chunk.line})"


def _text(search: Checks) -> list[str]:
    steps = trace_report.listing(search)
    conclusion = trace_report.conclusion(search, trace_report.input_file(search))
    return [*steps, "", *conclusion] if steps else conclusion


def _formatted(search: Checks, earlier: Sequence[str], *, as_json: bool) -> str:
    """`earlier` holds the reports on chunks with no fault, which would only bury one."""
    session = search.session
    is_chunk = len(session.origin.chunks) > 1
    if as_json:
        result = trace_report.as_json(search, trace_report.input_file(search))
        return json.dumps({"chunk": session.chunk, **result} if is_chunk else result, indent=2)
    heading = [f"{_heading(session)}:"] if is_chunk else []
    return "\n".join((*(() if search.fault else earlier), *heading, *_text(search)))


def _save(search: Checks, path: Path) -> None:
    history = search.session.history
    if isinstance(search, Search):
        _add_steps(search)
    last = search.fault or next(reversed(search.steps), None)
    shown, history.current = history.current, last.step if last else history.current
    write_walkthrough(history, path)
    history.current = shown


def _add_steps(search: Search) -> None:
    history, parent = search.session.history, search.trace.start
    for checked in search.steps:
        if checked.unread:
            checked.step.source = None
            checked.step.detail += (
                f"\nIts IR could not be read, so this is the IR before it: {checked.unread}"
            )
        parent.followed = checked.step
        parent = history.add(parent, checked.step)
    if tool := search.tracer.runner.tool:
        how = f"Traced with {Path(tool).name}. Give it as --opt to have it read and judge the IR."
        search.trace.start.detail = f"{search.trace.start.detail}\n{how}".strip()
    history.title = history.title or shlex.join(search.tracer.flags)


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
    elif message and time.monotonic() >= _Quiet.until:
        _Quiet.until = time.monotonic() + _QUIET_SECONDS
        remark(f"irscope: {message}")
