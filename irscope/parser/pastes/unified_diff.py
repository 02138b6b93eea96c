"""Reads a unified diff as the IR before and after it. Counts are often wrong in a paste, and are ignored."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from irscope.ir.lexer import masked
from irscope.parser.pastes.line_prefixes import HEAD
from irscope.parser.pastes.lines import CERTAINLY_IR, DEFINITION
from irscope.parser.recovery.outline import IR_LINE
from irscope.parser.source_map import Draft, Edit
from irscope.support.lazy_regex import regex

_FILE_HEADER = r"--- .*\n\+\+\+ "
_BODY = rf"(?:(?!{_FILE_HEADER}|-- ?\n)(?:[-+ \\].*+(?:\n|\Z)|\n))++"
_HUNK = regex(rf"^@@(?: .*)?\n(?P<body>{_BODY})", re.MULTILINE)
_HEADLESS = regex(rf"(?:```diff\n|\A(?:{_FILE_HEADER}.*\n)?)(?P<body>{_BODY})(?:```|\Z)")
_CHANGED_OP = regex(rf'^[-+][ \t]*(?:{DEFINITION}|"?\w+\.\w+[ "]|return\b)', re.MULTILINE)
_LINE = regex(r".*\n|.+")
_SEPARATOR = regex(r".// -----\s*")


class Side(NamedTuple):
    draft: Draft
    hunk: int
    is_after: bool
    is_partial: bool
    """The hunk starts or ends inside an op."""


def sides_of(diff: Draft) -> list[Side]:
    """Of each hunk that changes IR, in order. Empty if the text is no diff."""
    return [
        side
        for hunk, lines in enumerate(_changed_cases(diff.text))
        for is_after in (False, True)
        if (side := _side(diff, lines, hunk, is_after))
    ]


def is_diff(text: str) -> bool:
    return next(_hunks(text[:HEAD]), None) is not None


def _hunks(text: str) -> Iterator[re.Match[str]]:
    if text.startswith("@@") or "\n@@" in text:
        yield from _HUNK.finditer(text)
    elif _CHANGED_OP.search(text):
        yield from (hunk for hunk in _HEADLESS.finditer(text) if _CHANGED_OP.search(hunk["body"]))


def _changed_cases(text: str) -> Iterator[list[re.Match[str]]]:
    for hunk in _hunks(text) if is_diff(text) else ():
        cases: list[list[re.Match[str]]] = [[]]
        for line in _LINE.finditer(text, *hunk.span("body")):
            if _SEPARATOR.fullmatch(line[0]):
                cases.append([])
            else:
                cases[-1].append(line)
        yield from (lines for lines in cases if any(line[0][0] in "+-" for line in lines))


def _side(diff: Draft, lines: list[re.Match[str]], hunk: int, is_after: bool) -> Side | None:
    """A hunk may start inside an op: the rest of that op, and the braces that close it, are left out."""
    edits = [Edit(0, lines[0].start(), ""), Edit(lines[-1].end(), len(diff.text), "")]
    depth, is_partial, in_step = 0, False, False
    for line in lines:
        text = line[0][line[0] != "\n" :]
        code = masked(text).strip()
        is_kept = line[0][0] not in ("-\\" if is_after else "+\\")
        if is_kept and code:
            in_step = (in_step or bool(IR_LINE.match(text))) and not (depth == 0 and code[0] in "}^")
            depth += code.count("{") - code.count("}") if in_step else 0
            is_kept, is_partial = in_step, is_partial or not in_step
        edits.append(Edit(line.start(), line.end() - len(text) * is_kept, ""))
    draft = diff.edited(edits)
    return Side(draft, hunk, is_after, is_partial or depth > 0) if CERTAINLY_IR.search(draft.code) else None
