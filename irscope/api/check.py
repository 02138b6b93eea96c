"""`irscope.check`: the findings of each chunk of IR, each side of a diff, each step of a history."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass

from msgspec.structs import replace

from irscope.api.sources import Source, read
from irscope.history.tree import History, Step
from irscope.ir.finding import Finding
from irscope.parser.large_constants import with_weights
from irscope.session.origin import Options, Origin
from irscope.session.session import Session
from irscope.session.states import new_findings
from irscope.session.status import Status
from irscope.support.errors import UserError, WorkerLost
from irscope.support.messages import counted
from irscope.worker.client import Resident, Worker, blaming_the_file
from irscope.worker.outcomes import Checked, Reported

_CHUNKS_AT_ONCE = 256
_TEXT_OF_EARLIER_STEPS = 20_000_000
"""How many characters are checked besides the last step's, since a log may hold gigabytes."""
_STATUS = {
    "error": Status.FAULT,
    "unchecked": Status.UNCHECKED,
    "warning": Status.CLEAN,
    "note": Status.CLEAN,
}


@dataclass(frozen=True)
class CheckReport:
    findings: list[Reported]
    notices: list[str]

    @property
    def status(self) -> Status:
        return Status.gravest({_STATUS[each.severity] for each in self.findings})


def check(
    source: Source,
    *,
    chunk: int | None = None,
    step: int | None = None,
    opt: str | None = None,
    worker: Worker | None = None,
) -> CheckReport:
    """Every chunk or step is checked, unless one is chosen. Raises UserError."""
    options = Options.of(chunk, opt, step=step)
    with nullcontext(worker) if worker else Worker() as worker:
        origin, history = read(source, step=step)
        if history and (step is not None or not origin.diff):
            return CheckReport(*_check_history(worker, origin, history, options))
        return CheckReport(*_check_file(worker, origin.diff or origin.data, origin.name, options))


def _check_file(worker: Worker, data: bytes, name: str, options: Options) -> Checked:
    """If MLIR crashes, the chunks of that call are tried one at a time, and the others are still checked."""
    file = Resident(worker, lambda: worker.jobs.input_file(data, name, options.opt)).get

    def singly(number: int | None, *, is_alone: bool) -> Checked:
        return worker.surviving_the_parser(lambda: file().check(number, is_alone=is_alone))

    with blaming_the_file(name):
        chunks = file().chunks()
        if options.chunk or len(chunks) < 2:
            return singly(options.chunk or (chunks[0].number if chunks else None), is_alone=True)
    done: list[Checked] = []
    while batch := chunks[len(done) : len(done) + _CHUNKS_AT_ONCE]:
        try:
            done += file().check_some([chunk.number for chunk in batch])
        except WorkerLost:
            for chunk in batch:
                try:
                    done.append(singly(chunk.number, is_alone=False))
                except WorkerLost as error:
                    message = f"MLIR could not read it: {error}"
                    done.append(([Reported.at(name, (chunk.line, 1), "error", message, kind="crash")], []))
    notices = [f"chunk {chunk.number}: {notice}" for chunk, (_, said) in zip(chunks, done) for notice in said]
    return [finding for findings, _ in done for finding in findings], notices


def _check_history(worker: Worker, origin: Origin, history: History, options: Options) -> Checked:
    """The last step, and then the others. Lines count in each step's own text."""
    last = history.current
    with Session(origin, options, history, worker) as session:
        findings = [Reported.of(session.program, each, origin.name, None) for each in session.findings]
    if options.step is not None:
        return findings, [f"this is step {last.number}, {last.title}; the others are not checked"]
    notice = f"this is its last step, {last.title}; a finding of another step names it"
    if origin.log:
        notice += f". Values are not compared: `irscope trace {origin.name} --report` finds the first fault"
    told = list(findings)
    for step, in_step in _other_steps(worker, origin.name, history, last, options.opt):
        for found in new_findings(told, in_step):
            told.append(found)
            # A walkthrough often starts from a fault in order to mend it.
            is_past = found.severity == "error" and not origin.log
            severity = "warning" if is_past else found.severity
            said = f"In step {step.number}, {step.title}.\n{found.explanation}".strip()
            name = f"{origin.name} (step {step.number})"
            named = Reported.at(name, (found.line, found.column), severity, found.message, said)
            findings.append(replace(named, kind=found.kind, op=found.op))
    return findings, [notice]


def _other_steps(
    worker: Worker, name: str, history: History, last: Step, opt: str | None
) -> Iterator[tuple[Step, list[Reported]]]:
    others = [step for step in history.steps if step is not last]
    texts = {history.text_of(last)}
    spent = 0
    for step in others:
        yield step, [_unplaced(name, each) for each in step.findings]
    for number, step in enumerate(others):
        if spent > _TEXT_OF_EARLIER_STEPS:
            left = (
                f"{counted(len(others) - number, 'step')} from here to the last were left out, for their size"
            )
            yield step, [Reported.at(name, (1, 1), "unchecked", left)]
            return
        if (step.unchanged and step.parent) or (text := history.text_of(step)) in texts:
            continue
        texts.add(text)
        spent += len(text)
        try:
            data = with_weights(text, history.weights).encode(errors="replace")
            file = worker.jobs.input_file(data, f"step {step.number}", opt)
            found, _ = (
                file.read(None, is_dump=True) if step.kind == "dump" else file.check(None, is_alone=True)
            )
        except UserError as error:
            found = [Reported.at(name, (1, 1), "unchecked", str(error))]
        yield step, found


def _unplaced(name: str, stored: Finding) -> Reported:
    return Reported.at(name, (1, 1), stored.severity, stored.message, stored.explanation, stored.kind)
