"""Checks all that a file holds: each chunk of IR, each side of a diff, each step of a history."""

import signal
from collections.abc import Iterator

from msgspec.structs import replace

from irscope.history.tree import History, Step
from irscope.parser.large_constants import with_weights
from irscope.parser.loaded import Chunk
from irscope.session.origin import Options, Origin
from irscope.session.session import Session
from irscope.support.errors import UserError, WorkerLost
from irscope.support.messages import counted
from irscope.worker.client import Engine, blaming_the_file, start_engine
from irscope.worker.outcomes import Reported
from irscope.worker.placing import reported_at

Checked = tuple[list[Reported], list[str]]
"""Findings and notices."""

_JOBS = "irscope.jobs.check"
_CHUNKS_AT_ONCE = 256
_TEXT_OF_EARLIER_STEPS = 20_000_000
"""How many characters are checked besides the last step's, since a log may hold gigabytes."""


def check_file(engine: Engine, data: bytes, name: str, options: Options) -> Checked:
    with blaming_the_file(name):
        chunks: list[Chunk] = engine.call(f"{_JOBS}:open_file", data, name, options.opt)
        if options.chunk or len(chunks) < 2:
            number = options.chunk or (chunks[0].number if chunks else None)
            return _one_chunk(engine, data, name, options.opt, number, is_alone=True)
    findings: list[Reported] = []
    notices: list[str] = []
    for chunk, (found, noticed) in zip(chunks, _each_chunk(engine, data, name, options.opt, chunks)):
        findings += found
        notices += [f"chunk {chunk.number}: {notice}" for notice in noticed]
    return findings, notices


def _one_chunk(
    engine: Engine, data: bytes, name: str, opt: str | None, number: int | None, *, is_alone: bool
) -> Checked:
    try:
        checked: Checked = engine.call(f"{_JOBS}:check_chunks", [number], opt, is_alone)[0]
    except WorkerLost:
        # A worker that was stopped for its time would only be stopped again.
        if engine.process.returncode == -signal.SIGKILL:
            raise
        engine.call(f"{_JOBS}:open_file", data, name, opt)
        checked = engine.call(f"{_JOBS}:check_apart", number, opt, is_alone)
    return checked


def _each_chunk(
    engine: Engine, data: bytes, name: str, opt: str | None, chunks: list[Chunk]
) -> Iterator[Checked]:
    """If MLIR crashes, the chunks of that call are tried one at a time, and the others are still checked."""
    done = singly_until = 0
    while done < len(chunks):
        batch = chunks[done : done + (1 if done < singly_until else _CHUNKS_AT_ONCE)]
        try:
            if batch[1:]:
                checked = engine.call(f"{_JOBS}:check_chunks", [each.number for each in batch], opt, False)
            else:
                checked = [_one_chunk(engine, data, name, opt, batch[0].number, is_alone=False)]
        except WorkerLost as error:
            engine.call(f"{_JOBS}:open_file", data, name, opt)
            singly_until = done + len(batch)
            lost = reported_at(
                name, (batch[0].line, 1), "error", f"MLIR could not read it: {error}", kind="crash"
            )
            checked = [] if batch[1:] else [([lost], [])]
        done += len(checked)
        yield from checked


def check_history(engine: Engine, origin: Origin, history: History, options: Options) -> Checked:
    """The last step, and then the others. Lines count in each step's own text."""
    last = history.current
    with Session(origin, options, history, start_engine()) as session:
        findings = [Reported.of(session.program, each, origin.name, None) for each in session.findings]
    notice = f"this is its last step, {last.title}; a finding of another step names it"
    if origin.log:
        notice += f". Values are not compared: `irscope trace {origin.name} --report` finds the first fault"
    seen = {each.message for each in findings}
    for step, found in _other_steps(engine, origin.name, history, last, options.opt):
        if found.message not in seen:
            seen.add(found.message)
            # A walkthrough often starts from a fault in order to mend it.
            is_past = found.severity == "error" and not origin.log
            place, said = (
                (found.line, found.column),
                f"In step {step.number}, {step.title}.\n{found.explanation}",
            )
            named = reported_at(
                f"{origin.name} (step {step.number})",
                place,
                "warning" if is_past else found.severity,
                found.message,
                said.strip(),
            )
            findings.append(replace(named, kind=found.kind, op=found.op))
    return findings, [notice]


def _other_steps(
    engine: Engine, name: str, history: History, last: Step, opt: str | None
) -> Iterator[tuple[Step, Reported]]:
    others = [step for step in history.steps if step is not last]
    texts = {history.text_of(last)}
    spent = 0
    for step in others:
        for each in step.findings:
            yield step, reported_at(name, (1, 1), each.severity, each.message, each.explanation, each.kind)
    for number, step in enumerate(others):
        if spent > _TEXT_OF_EARLIER_STEPS:
            left = (
                f"{counted(len(others) - number, 'step')} from here to the last were left out, for their size"
            )
            yield step, reported_at(name, (1, 1), "unchecked", left)
            return
        if (step.unchanged and step.parent) or (text := history.text_of(step)) in texts:
            continue
        texts.add(text)
        spent += len(text)
        try:
            data = with_weights(text, history.weights).encode(errors="replace")
            found, _ = engine.call(
                f"{_JOBS}:check", data, f"step {step.number}", None, opt, step.kind == "dump"
            )
        except UserError as error:
            found = [reported_at(name, (1, 1), "unchecked", str(error))]
        yield from ((step, each) for each in found)
