"""Inputs and helpers that several test modules share."""

import re
from collections.abc import Iterator
from pathlib import Path

from irscope.diagnostics.findings import all_findings
from irscope.ir.lexer import COMMENT
from irscope.loading.load import load_text
from irscope.parser.pastes.chunks import holds_code, spans_of
from irscope.support.errors import UserError

SUBJECT = re.compile(r"\.(pad|pad_tensor|pack|unpack|(tensor_)?(expand|collapse)_shape|tensor_reshape)\b")


def outcome(text: str, name: str) -> tuple[str, str]:
    try:
        loaded = load_text(text, name)
    except UserError as error:
        return "refused", str(error)
    program = loaded.program
    if load_text(program.text()).program.text() != program.text():
        return "changes when read again", ""
    upgraded = any(notice.startswith("Upgraded") for notice in loaded.notices)
    if not upgraded and "".join(program.text().split()) != "".join(text.split()) and not loaded.weights:
        return "loses text", ""
    objections = [op.objection for op in program.ops.values() if op.objection]
    if errors := [said.message for said in objections if said.severity == "error"]:
        return "opens with a syntax error", errors[0]
    if program.opaque_count:
        return "opens with an opaque op", objections[0].message
    if errors := [found.message for found in all_findings(program, loaded.verified) if found.is_error]:
        return "opens, and is invalid", "(expected) " * ("expected-error" in text) + errors[0]
    return ("opens after an upgrade" if upgraded else "opens as it is"), ""


def outcomes(folder: Path, *, every_chunk: bool) -> Iterator[tuple[str, str, str]]:
    for path in sorted(folder.rglob("*.mlir")):
        whole = path.read_text()
        for number, span in enumerate(spans_of(whole), 1):
            text = whole[span.start : span.end]
            if holds_code(whole, span) and (every_chunk or SUBJECT.search(re.sub(COMMENT, "", text))):
                yield f"{path.relative_to(folder)} chunk {number}", *outcome(text, "line")
