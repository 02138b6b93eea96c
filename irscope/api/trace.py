"""`irscope.trace`: the first faulty rewrite of a real pass pipeline, or the first faulty dump of a log."""

import shlex
import weakref
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import get_args

from irscope.api.sources import Source, read
from irscope.bindings.opt_tool import is_compiler
from irscope.dumps.log import Log, has_dumps
from irscope.history.tree import History, Step
from irscope.ir.addressing import find_op
from irscope.ir.ops import Op
from irscope.lineage.search import search as search_steps
from irscope.lit.records import Check
from irscope.parser.limits import BYTECODE_MAGIC
from irscope.parser.pastes import source as pastes
from irscope.session.origin import Options, Origin
from irscope.session.session import Session
from irscope.session.status import Status
from irscope.support.closing import Closing
from irscope.support.errors import Cancelled, UserError
from irscope.tracing import report
from irscope.tracing.checks import CheckedStep, Checks, Gap, Unchecked
from irscope.tracing.compiler import compiled
from irscope.tracing.first_fault import Method, Search
from irscope.tracing.log_search import LogSearch
from irscope.tracing.pipeline import offered_pipelines, own_pipeline
from irscope.tracing.reduce import Shrunk, shrink
from irscope.tracing.runner import RUN_SECONDS, Runner
from irscope.tracing.session_traces import save_search
from irscope.tracing.trace import Trace
from irscope.tracing.why.tried import TriedOn, tried_on
from irscope.worker.client import Worker


class TraceReport(Closing):
    """Of the first chunk that has a fault, or else of the last. Its processes end as a Document's do."""

    search: Checks

    def __init__(self) -> None:
        self.unchecked: list[dict[str, object]] = []
        """All that could hide a fault, in any chunk so far."""
        self.tried: TriedOn | None = None
        """The tool's patterns that were tried on the op that `at` names."""
        self.failing_checks: list[Check] = []
        """The file's own, in any chunk so far, if the flags are a RUN line's. They are warnings."""
        self._sound_chunks: list[str] = []
        self._chunk_count = 1
        self._resources = ExitStack()
        self._close = weakref.finalize(self, self._resources.close)

    def close(self) -> None:
        self._close()

    @property
    def fault(self) -> CheckedStep | None:
        return self.search.fault

    @property
    def status(self) -> Status:
        return Status.FAULT if self.fault else Status.UNCHECKED if self.unchecked else Status.CLEAN

    @property
    def text(self) -> str:
        if self.fault or self._chunk_count == 1:
            return "\n".join(
                (*report.as_text(self.search), *(["", *self.tried.lines()] if self.tried else ()))
            )
        if doubtful := len({each["chunk"] for each in self.unchecked}):
            summary = f"No fault found, but {doubtful} of {self._chunk_count} chunks were not wholly checked."
        elif self.failing_checks:
            failing = f"{len(self.failing_checks)} of {self._chunk_count} chunks"
            summary = f"No rewrite was found at fault, but the file's check fails in {failing}."
        else:
            summary = f"Clean: no fault found in {self._chunk_count} chunks."
        return "\n".join((*self._sound_chunks, summary))

    def as_json(self) -> dict[str, object]:
        result = report.as_json(self.search, report.input_file(self.search)) | {"unchecked": self.unchecked}
        result["failing_checks"] = [
            {"line": each.line, "message": each.headline} for each in self.failing_checks
        ]
        return result | {"tried": [each.as_json() for each in self.tried.tried]} if self.tried else result

    def save(self, path: Path) -> None:
        """The steps, as a walkthrough."""
        save_search(self.search, path)

    def shrink(self) -> Shrunk:
        """The few ops that show the fault, as a lit test."""
        if not isinstance(self.search, Search):
            raise UserError("a log has no pipeline to run, so it cannot be shrunk")
        return shrink(self.search)

    def _add(self, search: Checks) -> None:
        self.search = search
        self.unchecked += report.unchecked_json(search)
        self.failing_checks += filter(None, [report.failing_check_of(search)])
        if self._chunk_count > 1 and not search.fault:
            self._sound_chunks += [*report.as_text(search, "No fault in this chunk."), ""]


def trace(
    source: Source,
    flags: Sequence[str] | str = (),
    *,
    chunk: int | None = None,
    step: int | None = None,
    function: str = "",
    at: str = "",
    opt: str | None = None,
    method: Method = "auto",
    timeout: float = RUN_SECONDS,
    to_shrink: bool = False,
    on_progress: Callable[[str], None] = lambda _: None,
    on_notice: Callable[[str], None] = lambda _: None,
) -> TraceReport:
    """Runs `opt` or the bundled iree-opt. A log needs no `flags`, but cannot be shrunk. Raises UserError."""
    if method not in get_args(Method):
        raise UserError(f"there is no method {method!r}: choose from {', '.join(get_args(Method))}")
    options, runner = Options.of(chunk, opt), Runner(opt, timeout, on_progress)
    pipeline = shlex.split(flags) if isinstance(flags, str) else flags
    with ExitStack() as failing:
        result = failing.enter_context(TraceReport())
        worker = result._resources.enter_context(Worker())
        result._resources.callback(runner.cancel)
        origin, history = read(source, step=step)
        text = "" if origin.data.startswith(BYTECODE_MAGIC) else origin.given_text or ""
        if not (pipeline or history) and has_dumps(text.encode()):
            origin.log, origin.data = Log(text.encode(), origin.short_name), b""
            history = origin.log.index()
        if is_compiler(opt) and (pipeline or not origin.log):
            dumps = compiled(Session(origin, options, history, worker), runner, pipeline)
            origin, history = Origin(origin.name, log=dumps), dumps.history
            pipeline, text, step, options = (), "", None, replace(options, chunk=None)
        elif not origin.log:
            pipeline = own_pipeline(text, pipeline)
        log = None if pipeline else origin.log
        if log and at:
            raise UserError(
                "--at needs the passes of an *-opt tool: dumps do not show which patterns were tried"
            )
        if log and to_shrink:
            raise UserError("--shrink needs a pipeline to run: give its flags after --")
        if log:
            only = _dumps_to_check(log.history, step, function)
            log.history.move_to(log.history.root)

        def search(number: int | None) -> Checks:
            session = Session(origin, replace(options, chunk=number), history, worker)
            if log:
                return LogSearch(session, on_progress, only)
            for notice in session.loaded.notices:
                on_notice(f"{origin.name}: note: {notice}")
            return Search(
                Trace.run(session, runner, pipeline or _no_flags(session)), method, function=function
            )

        numbers = pastes.Source(text, origin.name).with_code if chunk is None else []
        if at and len(numbers) > 1:
            raise UserError(f"--at needs one of the {len(numbers)} chunks: give --chunk N")
        if pipeline and len(numbers) > 1:
            _search_chunks(result, origin, numbers, search, on_notice)
        else:
            result._add(search(chunk))
        if at and isinstance(result.search, Search):
            result.tried = tried_on(result.search.trace, _first_called(result.search, at))
        failing.pop_all()
    return result


def _dumps_to_check(history: History, step: int | None, function: str) -> set[Step] | None:
    """None for all. The history is on `step`, if one is given."""
    chosen = None if step is None else {history.current}
    if not function:
        return chosen
    changing = {hit.step for hit in search_steps(history, history.steps, function=function)}
    if chosen and chosen.isdisjoint(changing):
        raise UserError(f"step {step} does not change {function}")
    return chosen or changing


def _first_called(search: Search, at: str) -> Op:
    """The op in the input, or else in the first step that has one so called. The session is left there."""
    session = search.session
    for step in (
        search.trace.start,
        *(each.step for each in search.steps if each.step.source and not each.unread),
    ):
        session.go_to(step)
        with suppress(UserError):
            return find_op(session.program, at)
    session.go_to(search.trace.start)
    return find_op(session.program, at)


def _search_chunks(
    result: TraceReport,
    origin: Origin,
    numbers: list[int],
    search: Callable[[int], Checks],
    on_notice: Callable[[str], None],
) -> None:
    """Up to the first that has a fault. One that cannot be traced must not hide a later fault."""
    result._chunk_count, failures = len(numbers), 0
    for number in numbers:
        try:
            result._add(search(number))
        except Cancelled:
            raise
        except UserError as error:
            on_notice(reason := f"chunk {number} was not traced: {error}")
            entry = Unchecked(Gap.UNREAD, reason).as_json()
            result.unchecked.append({"file": origin.name, "chunk": number} | entry)
            failures += 1
        else:
            if result.fault:
                return
    if failures == len(numbers):
        raise UserError(f"none of the {len(numbers)} chunks could be traced")


def _no_flags(session: Session) -> list[str]:
    text, folder = session.history.text_of(session.history.root), Path(session.origin.name).parent
    offers = offered_pipelines(text, folder)
    example = (
        f"; the file's RUN line has -- {shlex.join(offers[0])}" if offers else ", such as -- --canonicalize"
    )
    raise UserError(f"give the pass flags after --{example}")
