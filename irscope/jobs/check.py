"""The worker's side of `irscope check`: only the findings cross to the client, not the program."""

import re
import time
from collections.abc import Sequence
from itertools import chain, takewhile

from msgspec.structs import replace

from irscope.bindings.batching import batched
from irscope.bindings.parse import parsing_apart
from irscope.diagnostics.findings import all_findings
from irscope.diagnostics.lints import may_warn
from irscope.diagnostics.pasted_errors import explanation, reports_in
from irscope.ir.finding import Finding
from irscope.ir.ops import ROOT
from irscope.ir.program import Program
from irscope.loading.load import load_chunk, source_of
from irscope.parser.limits import BYTECODE_MAGIC
from irscope.parser.loaded import Chunk
from irscope.parser.objections import excuse_syntax_errors
from irscope.parser.pastes.source import Source
from irscope.parser.recovery.causes import CORE_DIALECTS
from irscope.support.collector import paused_collector
from irscope.support.errors import UserError
from irscope.worker.outcomes import Reported
from irscope.worker.placing import reported_at

Checked = tuple[list[Reported], list[str]]
"""Findings and notices."""

_SECONDS_AT_ONCE = 0.5
_CUT_HUNK = "For the whole function, make the diff with `git diff --function-context`, or with a large -U."


class _Open:
    source: Source


def open_file(data: bytes, name: str, opt: str | None) -> list[Chunk]:
    """The chunks that hold code, if it has several. `check_chunks` then works on this file."""
    source = _Open.source = source_of(data, name, opt)
    return [source.chunks[number - 1] for number in source.with_code] if source.count > 1 else []


def check_chunks(numbers: Sequence[int | None], opt: str | None, is_alone: bool) -> list[Checked]:
    """Of the first few, so that no call is long. Unless a chunk is alone, an unreadable one is a finding."""
    if not numbers[1:]:
        return [_check(_Open.source, numbers[0], opt, is_alone)]
    deadline = time.monotonic() + _SECONDS_AT_ONCE
    in_time = chain(numbers[:1], takewhile(lambda _: time.monotonic() < deadline, numbers[1:]))
    return batched(lambda number: _check(_Open.source, number, opt, is_alone), in_time)


def check_apart(number: int | None, opt: str | None, is_alone: bool) -> Checked:
    """A chunk that has crashed MLIR, whose last words are lost with the worker."""
    with parsing_apart():
        return _check(_Open.source, number, opt, is_alone)


def check(data: bytes, name: str, chunk: int | None, opt: str | None, is_dump: bool = False) -> Checked:
    """One chunk."""
    source = source_of(data, name, opt)
    return _read(source, chunk, opt, is_dump) if is_dump else _check(source, chunk, opt, is_alone=True)


def chunks_with_code(data: bytes) -> list[Chunk]:
    if data.startswith(BYTECODE_MAGIC):
        return []
    try:
        source = source_of(data, "")
    except UserError:
        return []
    return [source.chunks[number - 1] for number in source.with_code]


def _check(source: Source, chunk: int | None, opt: str | None, is_alone: bool) -> Checked:
    try:
        findings, notices = _read(source, chunk, opt)
    except UserError as error:
        number = chunk or 1
        pasted = _pasted_errors(source, number) if number <= source.count else []
        if is_alone and not pasted:
            raise
        findings, notices = (pasted, [str(error)]) if pasted else ([_unreadable(source, number, error)], [])
    if source.sides and chunk and source.sides[chunk - 1].is_partial:
        findings = _of_a_cut_hunk(findings, source.name, source.chunks[chunk - 1].line)
    return findings, notices


def _read(source: Source, chunk: int | None, opt: str | None, is_dump: bool = False) -> Checked:
    with paused_collector():
        loaded = load_chunk(source, chunk, opt=opt, wanted=may_warn)
        if is_dump and not opt:
            excuse_syntax_errors(loaded.program)
        findings = all_findings(loaded.program, loaded.verified)
    notices = [*loaded.notices, *([] if opt else _version_notice(loaded.program, findings))]
    return [Reported.of(loaded.program, each, source.name, source.given.text) for each in findings], notices


def _version_notice(program: Program, findings: Sequence[Finding]) -> list[str]:
    """Outside the core dialects, the table of upgrades knows few of the changes between versions."""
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
        reported_at(source.name, (report.line, 1), "error", report.message, explanation(report), report.kind)
        for report in reports_in(source.surroundings(chunk))
    ]


def _unreadable(source: Source, chunk: int, error: UserError) -> Reported:
    located = re.match(rf"{re.escape(source.name)}:(\d+):(\d+): (.*)", str(error), re.DOTALL)
    place = (int(located[1]), int(located[2])) if located else (source.chunks[chunk - 1].line, 1)
    said = f"Chunk {chunk} could not be read, so the rest of it is unchecked."
    return reported_at(source.name, place, "error", located[3] if located else str(error), said)


def _of_a_cut_hunk(findings: list[Reported], name: str, line: int) -> list[Reported]:
    """What the verifier says of syntax and structure may be due to the cut. Types and dominance are not."""
    doubted = [
        replace(reported_at(name, (each.line, each.column), "unchecked", each.message), op=each.op)
        if (each.kind, each.severity) == ("verifier", "error")
        else each
        for each in findings
    ]
    return [
        reported_at(name, (line, 1), "unchecked", "the hunk shows only a part of an op", _CUT_HUNK),
        *doubted,
    ]
