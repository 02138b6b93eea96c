"""The worker's side of `irscope check`: only the findings cross to the client, not the program."""

import re
from collections.abc import Sequence

from irscope.analysis.findings import all_findings
from irscope.analysis.suspects import may_warn
from irscope.engine.collector import paused_collector
from irscope.engine.outcomes import Reported
from irscope.files import as_text
from irscope.model.errors import UserError
from irscope.model.finding import Finding
from irscope.model.ir import ROOT
from irscope.model.program import Program
from irscope.reading.chunks import holds_code, spans_of
from irscope.reading.decoding import BYTECODE_MAGIC
from irscope.reading.load import load
from irscope.reading.loaded import Chunk
from irscope.reading.repair import CORE_DIALECTS


def check(data: bytes, name: str, chunk: int | None, opt: str | None) -> tuple[list[Reported], list[str]]:
    """The findings and notices of one chunk, or of all. Among several, an unreadable one is a finding."""
    chunks = [] if chunk else chunks_with_code(data)
    if len(chunks) < 2:
        return _check_chunk(data, name, chunk, opt)
    findings: list[Reported] = []
    notices: list[str] = []
    for each in chunks:
        try:
            found, noticed = _check_chunk(data, name, each.number, opt)
        except UserError as error:
            found, noticed = [_unreadable(each, name, error)], []
        findings += found
        notices += [f"chunk {each.number}: {notice}" for notice in noticed]
    return findings, notices


def chunks_with_code(data: bytes) -> list[Chunk]:
    if data.startswith(BYTECODE_MAGIC) or b"\0" in data:
        return []
    text = as_text(data)
    spans = [(number, span) for number, span in enumerate(spans_of(text), 1) if holds_code(text, span)]
    return [Chunk(number, text.count("\n", 0, span.start) + 1, "") for number, span in spans]


def _check_chunk(
    data: bytes, name: str, chunk: int | None, opt: str | None
) -> tuple[list[Reported], list[str]]:
    with paused_collector():
        loaded = load(data, name, chunk=chunk, opt=opt, wanted=may_warn)
        findings = all_findings(loaded.program, loaded.verified)
    given = as_text(data) if findings else None
    notices = [*loaded.notices, *([] if opt else _version_notice(loaded.program, findings))]
    return [Reported.of(loaded.program, each, name, given) for each in findings], notices


def _version_notice(program: Program, findings: Sequence[Finding]) -> list[str]:
    """Outside the core dialects, the table of upgrades knows few of the changes between versions."""
    faulted = (program.ops[f.op] for f in findings if f.is_error and f.kind != "dominance" and f.op != ROOT)
    dialects = sorted({op.name.partition(".")[0] for op in faulted} - CORE_DIALECTS)
    if not dialects:
        return []
    return [
        f"The rules of {', '.join(dialects)} are those of the bundled MLIR. "
        "If another version printed this file, check it with that one: --opt TOOL."
    ]


def _unreadable(chunk: Chunk, name: str, error: UserError) -> Reported:
    located = re.match(rf"{re.escape(name)}:(\d+):(\d+): (.*)", str(error), re.DOTALL)
    line, column, message = (
        (int(located[1]), int(located[2]), located[3]) if located else (chunk.line, 1, str(error))
    )
    explanation = f"Chunk {chunk.number} could not be read, so the rest of it is unchecked."
    text = f"{name}:{line}:{column}: error: {message}\n  {explanation}"
    return Reported("verifier", "error", line, column, message, explanation, text)
