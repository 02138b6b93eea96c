"""`irscope.check`: the findings of each chunk of IR, each side of a diff, each step of a history."""

from contextlib import nullcontext
from dataclasses import dataclass

from irscope.api.sources import Source, read
from irscope.session.origin import Options
from irscope.session.status import Status
from irscope.support.errors import WorkerLost
from irscope.worker.client import Resident, Worker, blaming_the_file
from irscope.worker.outcomes import Checked, Reported

_CHUNKS_AT_ONCE = 256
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
    with nullcontext(worker) if worker else Worker("irscope.jobs.check") as worker:
        origin, history = read(source, step=step)
        if history and (step is not None or not origin.diff):
            from irscope.api.check_history import check_history

            return CheckReport(*check_history(worker, origin, history, options))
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
