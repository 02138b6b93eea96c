"""`irscope trace`: a real pass pipeline, one rewrite at a time."""

import argparse
import shlex
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from msgspec.structs import asdict

from irscope.cli.common import remark, say, say_json
from irscope.cli.streams import write
from irscope.dumps.log import Log, has_dumps
from irscope.history.walkthrough import write_walkthrough
from irscope.parser.limits import BYTECODE_MAGIC
from irscope.parser.pastes.source import Source
from irscope.session.opening import identify
from irscope.session.origin import Options, Origin
from irscope.session.session import Session
from irscope.session.values import ValueChecker
from irscope.support.errors import Cancelled, UserError
from irscope.support.files import write_atomically
from irscope.support.messages import counted, without_controls
from irscope.tracing import report
from irscope.tracing.checks import CLEAN, UNCHECKED, Checks, Unchecked
from irscope.tracing.log_search import LogSearch
from irscope.tracing.pipeline import offered_pipelines
from irscope.tracing.reduce import shrink
from irscope.tracing.runner import Runner
from irscope.tracing.search import Search
from irscope.tracing.steps import Trace
from irscope.worker.client import start_engine

_QUIET_SECONDS = 30


class _Quiet:
    """Where standard error is no terminal, progress is a line now and then."""

    until = 0.0


@dataclass
class _OtherChunks:
    """What was found in a file's chunks, besides the one that is reported in full."""

    reports: list[str] = field(default_factory=list)
    unchecked: list[dict[str, object]] = field(default_factory=list)

    def add(self, search: Checks) -> None:
        # Only the last line speaks for the file.
        self.reports += [f"{_heading(search.session)}:", *_text(search, "No fault in this chunk."), ""]
        self.unchecked += _unchecked_json(search)


def run(args: argparse.Namespace) -> int:
    _Quiet.until = time.monotonic() + _QUIET_SECONDS
    runner = Runner(args.opt, args.timeout, _show_progress)
    if not (args.report or args.json or args.save or args.shrink):
        from irscope.tui.launch import run_tui

        return run_tui(args)
    try:
        origin, history = identify(args.file, at_end=True)
        text = "" if origin.data.startswith(BYTECODE_MAGIC) else origin.given_text or ""
        if not (args.flags or history) and has_dumps(text.encode()):
            origin.log, origin.data = Log(text.encode(), origin.short_name), b""
            history = origin.log.index()
        if origin.log and history and not args.flags:
            if args.shrink:
                raise UserError("--shrink needs a pipeline to run: give its flags after --")
            history.move_to(history.root)
            with Session(origin, Options.of(args), history, None) as session:
                return _report(args, LogSearch(session, _show_progress))
        numbers = Source(text, origin.name).with_code if args.chunk is None else []
        if len(numbers) > 1:
            return _trace_chunks(args, runner, origin, numbers)
        with Session(origin, Options.of(args), history, None) as session:
            return _report(args, _search(args, runner, session))
    finally:
        runner.cancel()
        _show_progress("")


def _trace_chunks(args: argparse.Namespace, runner: Runner, origin: Origin, numbers: list[int]) -> int:
    """Reports the first chunk that has a fault. One that cannot be traced must not hide a later fault."""
    others = _OtherChunks()
    last: Search | None = None
    with ExitStack() as stack:
        engine, values = stack.enter_context(closing(start_engine())), ValueChecker()
        stack.callback(values.close)
        for number in numbers:
            session = None
            try:
                session = Session(origin, replace(Options.of(args), chunk=number), None, engine)
                session.values = values
                search = _search(args, runner, session)
            except UserError as error:
                if not args.flags or isinstance(error, Cancelled):
                    raise
                _show_progress("")
                remark(reason := f"chunk {number} was not traced: {error}")
                entry = {"file": origin.name, "chunk": number, **asdict(Unchecked(None, reason))}
                others.unchecked.append(entry)
                if session is None:
                    # A session that fails to open closes its engine.
                    engine.close()
                    engine = stack.enter_context(closing(start_engine()))
                continue
            if search.fault:
                return _report(args, search, others.unchecked)
            others.add(last := search)
        if last is None:
            raise UserError(f"none of the {len(numbers)} chunks could be traced")
        doubtful = len({each["chunk"] for each in others.unchecked})
        summary = (
            f"No fault found, but {doubtful} of {len(numbers)} chunks were not wholly checked."
            if doubtful
            else f"Clean: no fault found in {len(numbers)} chunks."
        )
        with _saving(args, last):
            if args.json:
                say_json(_json(last) | {"unchecked": others.unchecked})
            else:
                say("\n".join((*others.reports, summary)))
        return UNCHECKED if doubtful else CLEAN


def _search(args: argparse.Namespace, runner: Runner, session: Session) -> Search:
    for notice in session.loaded.notices:
        remark(f"{session.origin.name}: note: {notice}")
    return Search(Trace.run(session, runner, args.flags or _no_flags(session)), args.check)


def _report(args: argparse.Namespace, search: Checks, earlier: Sequence[dict[str, object]] = ()) -> int:
    """`earlier` is what went unchecked in the chunks before this one."""
    session = search.session
    with _saving(args, search):
        if args.json:
            say_json(_json(search) | {"unchecked": [*earlier, *_unchecked_json(search)]})
        else:
            heading = [f"{_heading(session)}:"] if len(session.origin.chunks) > 1 else []
            say("\n".join((*heading, *_text(search))))
    return search.status


@contextmanager
def _saving(args: argparse.Namespace, search: Checks) -> Iterator[None]:
    """Around a report. The files are wanted even if its reader has gone, as with `| head`."""
    try:
        _show_progress("")
        yield
    except (BrokenPipeError, UserError):
        _write_files(args, search)
        raise
    _write_files(args, search)


def _write_files(args: argparse.Namespace, search: Checks) -> None:
    if args.save:
        _save(search, args.save)
    if args.shrink and isinstance(search, Search):
        _shrink(search, args.shrink)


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


def _text(search: Checks, if_clean: str = report.ALL_CLEAN) -> list[str]:
    steps = report.listing(search)
    conclusion = report.conclusion(search, report.input_file(search), if_clean)
    return [*steps, "", *conclusion] if steps else conclusion


def _chunk_json(session: Session) -> dict[str, object]:
    return {"chunk": session.chunk} if len(session.origin.chunks) > 1 else {}


def _json(search: Checks) -> dict[str, object]:
    return _chunk_json(search.session) | report.as_json(search, report.input_file(search))


def _unchecked_json(search: Checks) -> list[dict[str, object]]:
    return [_chunk_json(search.session) | each for each in report.unchecked_json(search)]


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
    if sys.stderr and sys.stderr.isatty():
        write("stderr", f"\r\x1b[K{without_controls(message[:79])}")
    elif message and time.monotonic() >= _Quiet.until:
        _Quiet.until = time.monotonic() + _QUIET_SECONDS
        remark(f"irscope: {message}")
