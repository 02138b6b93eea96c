"""The errors that a paste reports. Each is evidence, even if the IR beside it does not show the fault."""

import re
from collections.abc import Iterator, Sequence
from textwrap import shorten
from typing import Literal, NamedTuple

from msgspec.structs import replace

from irscope.ir.finding import Finding, objection
from irscope.ir.lexer import masked
from irscope.ir.ops import ROOT, Op
from irscope.ir.program import Program
from irscope.parser.pastes.extract import tidied
from irscope.parser.pastes.lines import CARET, CRASH, ERROR
from irscope.parser.source_map import Draft
from irscope.support.lazy_regex import regex

_SIGNS = ("error: ", "LLVM ERROR", "Segmentation fault", "Assertion ")
_CRASH = regex(rf"^(?!//)(?:{CRASH}).*", re.MULTILINE)
_NOTE = regex(r"^(?:(?P<place>\S.{0,400}?): | )?note: (?P<words>.*)(?:\n(?P<echo>.*)\n *\^)?", re.MULTILINE)
_QUOTED_OP = regex(r': (?:%\S+ = )?"[\w.]+"\(.*')
_CURRENT = regex(r'see current operation: \s*(?:%\S+ = )?"([\w.]+)"\(([^)]*)\)')
_NAMED = regex(r"'([\w.]+)' op ")
_DOMINANCE = regex(r"operand #(\d+) does not dominate this use")
_ERASED = "operation destroyed but still has uses"
_WHERE_DEFINED = {
    "op in the same block": ("later in the block", "Move the definition above this use."),
    "in the same region": (
        "in a block that some path to this use avoids",
        "Define it in a block that every path passes, or pass it as a block argument.",
    ),
    "neither in a parent nor": ("in a region that does not hold this use", "Yield it from that region."),
    "in a parent region": (
        "in an outer region, but not before the op that holds this use",
        "Move the definition above that op.",
    ),
    "in a child region": ("inside a nested region", "Yield it from that region."),
}
"""By the words of MLIR's note."""


class Report(NamedTuple):
    line: int
    message: str
    body: str
    """What follows the error, up to the next one: the echoed source and the notes."""

    @property
    def kind(self) -> Literal["dominance", "verifier"]:
        return "dominance" if _DOMINANCE.search(self.message) or _ERASED in self.message else "verifier"


def reports_in(paste: Draft) -> list[Report]:
    if not any(sign in paste.text for sign in _SIGNS):
        return []
    plain = tidied(paste)[0]
    text = plain.text
    errors = [error for error in ERROR.finditer(text) if "error: " in masked(error[0])]
    if not errors:
        crash = next((found for found in _CRASH.finditer(text) if _CRASH.match(masked(found[0]))), None)
        return [Report(plain.place(crash.start())[0], shorten(crash[0], 400), "")] if crash else []
    ends = [*(error.start() for error in errors[1:]), len(text)]
    return [
        Report(
            plain.place(error.start())[0], shorten(_QUOTED_OP.sub("", error[1]), 400), text[error.end() : end]
        )
        for error, end in zip(errors, ends)
    ]


def objections(program: Program, reports: Sequence[Report], found: Sequence[Finding]) -> dict[int, Finding]:
    """By op, for the reports that are not among the errors `found` in the IR itself."""
    errors = [finding for finding in found if finding.is_error]
    made: dict[int, Finding] = {}
    for report in reports:
        op = _subject(program, report)
        if any(_is_same(report, op, error) for error in errors):
            continue
        if earlier := made.get(op.id):
            also = f"Line {report.line} also reports: {report.message}"
            made[op.id] = replace(earlier, explanation=f"{earlier.explanation}\n{also}")
        else:
            place = (report.line - 1, 1) if op.id == ROOT else (0, 0)
            said = objection("error", report.message, explanation(report, program, op), *place)
            made[op.id] = replace(said, kind=report.kind)
    return made


def explanation(report: Report, program: Program | None = None, op: Op | None = None) -> str:
    return "\n".join(_sentences(report, program, op))


def _sentences(report: Report, program: Program | None, op: Op | None) -> Iterator[str]:
    notes = [note for note in _NOTE.finditer(report.body) if "see current operation" not in note["words"]]
    dominance = _DOMINANCE.search(report.message)
    where = next(
        ((note, said) for note in notes for words, said in _WHERE_DEFINED.items() if words in note["words"]),
        None,
    )
    if dominance and where:
        (note, (place, mend)), index = where, int(dominance[1])
        current = _CURRENT.search(report.body)
        names = current[2].split(", ") if current else []
        subject = names[index] if index < len(names) else f"Operand #{index}"
        if program and op and index < len(op.operands):
            from irscope.dialects.roles import operand_role

            subject += f", {operand_role(program, op, index)},"
        yield f"{subject} is defined {place}."
        if note["place"]:
            echo = f": {note['echo'].strip()}" if note["echo"] else "."
            yield f"The definition is at {note['place']}{echo}"
        yield mend
    else:
        for note in notes[:5]:
            yield shorten(f"Note{' at ' + note['place'] if note['place'] else ''}: {note['words']}", 400)
    yield (
        f"The tool reported this, at line {report.line} of the paste. For the IR around the fault, "
        "rerun it with --mlir-print-ir-after-failure."
    )


def _subject(program: Program, report: Report) -> Op:
    """The op that the report names or echoes, if only one fits. Otherwise the root."""
    named = _CURRENT.search(report.body) or _NAMED.search(report.message)
    ops = [
        op for op in program.ops.values() if op.text and op.id != ROOT and (not named or op.name == named[1])
    ]
    _, echo, caret, *_ = (*report.body.split("\n", 3), "", "")
    if CARET.match(caret) and echo.strip() and (len(ops) > 1 or not named):
        ops = [op for op in ops if echo.strip() in op.text[0].text]
    elif not named:
        return program.root
    return ops[0] if len(ops) == 1 else program.root


def _is_same(report: Report, op: Op, error: Finding) -> bool:
    if op.id not in (ROOT, error.op):
        return False
    if report.kind == "dominance":
        return error.kind == "dominance"
    return op.id != ROOT or error.message in report.message or report.message in error.message
