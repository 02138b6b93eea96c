"""The worker's side of `irscope check`: only the findings cross to the client, not the program."""

import time
from collections.abc import Sequence
from itertools import chain, takewhile

from msgspec.structs import replace

from irscope.bindings.batching import batched
from irscope.diagnostics.linted_text import may_warn
from irscope.diagnostics.pasted_errors import explanation, reports_in
from irscope.ir.finding import Finding
from irscope.ir.ops import ROOT
from irscope.ir.program import Program
from irscope.jobs.reading import read
from irscope.loading.load import source_of
from irscope.parser.loaded import Chunk
from irscope.parser.pastes.source import Source
from irscope.support.errors import LocatedError, UserError
from irscope.worker.outcomes import Checked, Reported

_SECONDS_AT_ONCE = 0.5
_CUT_HUNK = "For the whole function, make the diff with `git diff --function-context`, or with a large -U."


class InputFile:
    def __init__(self, data: bytes, name: str, opt: str | None) -> None:
        self.source, self.opt = source_of(data, name, opt), opt

    def chunks(self) -> list[Chunk]:
        """Those that hold code, if it has several."""
        source = self.source
        return [source.chunks[number - 1] for number in source.with_code] if source.count > 1 else []

    def check_some(self, numbers: Sequence[int]) -> list[Checked]:
        """The first few of those chunks, so that no call is long."""
        deadline = time.monotonic() + _SECONDS_AT_ONCE
        in_time = chain(numbers[:1], takewhile(lambda _: time.monotonic() < deadline, numbers[1:]))
        return batched(lambda number: self.check(number, is_alone=False), in_time)

    def check(self, chunk: int | None, *, is_alone: bool) -> Checked:
        """Unless a chunk is alone, an unreadable one is a finding."""
        source = self.source
        try:
            findings, notices = self.read(chunk)
        except UserError as error:
            number = chunk or 1
            pasted = _pasted_errors(source, number) if number <= source.count else []
            if is_alone and not pasted:
                raise
            findings, notices = pasted or [_unreadable(source, number, error)], [str(error)] if pasted else []
        if source.sides and chunk and source.sides[chunk - 1].is_partial:
            findings = _of_a_cut_hunk(findings, source.name, source.chunks[chunk - 1].line)
        return findings, notices

    def read(self, chunk: int | None, *, is_dump: bool = False) -> Checked:
        source, opt = self.source, self.opt
        loaded = read(source, source.name, chunk, opt, is_dump, wanted=may_warn)
        found = loaded.findings
        notices = [*loaded.notices, *(_version_notice(loaded.program, found) if found and not opt else [])]
        return [Reported.of(loaded.program, each, source.name, source.given.text) for each in found], notices


def _version_notice(program: Program, findings: Sequence[Finding]) -> list[str]:
    """Outside the core dialects, the table of upgrades knows few of the changes between versions."""
    from irscope.parser.recovery.causes import CORE_DIALECTS

    faulted = (program.ops[f.op] for f in findings if f.is_error and f.kind != "dominance" and f.op != ROOT)
    dialects = sorted({op.name.partition(".")[0] for op in faulted if not op.objection} - CORE_DIALECTS)
    if not dialects:
        return []
    return [
        f"The rules of {', '.join(dialects)} are those of the bundled MLIR. "
        "If another version printed this file, check it with that one: --opt TOOL."
    ]


def _pasted_errors(source: Source, chunk: int) -> list[Reported]:
    return [
        Reported.at(source.name, (report.line, 1), "error", report.message, explanation(report), report.kind)
        for report in reports_in(source.surroundings(chunk))
    ]


def _unreadable(source: Source, chunk: int, error: UserError) -> Reported:
    said = f"Chunk {chunk} could not be read, so the rest of it is unchecked."
    if isinstance(error, LocatedError):
        return Reported.at(source.name, error.place, "error", error.cause, said)
    return Reported.at(source.name, (source.chunks[chunk - 1].line, 1), "error", str(error), said)


def _of_a_cut_hunk(findings: list[Reported], name: str, line: int) -> list[Reported]:
    """What the verifier says of syntax and structure may be due to the cut. Types and dominance are not."""
    doubted = [
        replace(Reported.at(name, (each.line, each.column), "unchecked", each.message), op=each.op)
        if (each.kind, each.severity) == ("verifier", "error")
        else each
        for each in findings
    ]
    return [
        Reported.at(name, (line, 1), "unchecked", "the hunk shows only a part of an op", _CUT_HUNK),
        *doubted,
    ]
