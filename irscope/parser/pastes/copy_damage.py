"""Mends what copying does to text: wrapped lines, odd spaces and lost last braces."""

import re
import unicodedata
from itertools import accumulate, pairwise
from typing import NamedTuple

from irscope.ir.lexer import indent_of
from irscope.parser.pastes.lines import CARET, DEFINITION, NOISE, may_be_ir
from irscope.parser.recovery.outline import IR_LINE
from irscope.parser.source_map import Draft, Edit, Unparsable
from irscope.support.lazy_regex import regex

_NARROWEST_TERMINAL = 40
_MOST_LINES_OF_A_STRING = 20
_ODD_SPACE = regex("[\u00a0\u00ad\u2000-\u200f\u202f\u205f\u2060\u3000\ufeff\f\v\x1a]")
_TYPOGRAPHY = {
    **dict.fromkeys("“”„‟«»‘’", '"'),
    **dict.fromkeys("‐‑–—−", "-"),
    **{"→": "->", "×": "x", "&lt;": "<", "&gt;": ">", "&quot;": '"'},
}
_TYPESET = regex("|".join(_TYPOGRAPHY))
_CLOSED_STRINGS = regex(r'(?:[^"/]|/(?!/)|"(?:[^"\\]|\\.)*+")*+(?://.*)?')
_NEW_LINE = regex(rf"\s*(?:$|//|{DEFINITION}|\^\w|func\.func |module\b|return\b|\}}$)")
"""What the rest of a wrapped line hardly ever starts with."""
_OWN_LINE = regex(r"[\s/{]|[A-Z][a-z]|\w+ += |\w+ (?:private )?@")
"""A line that is mistyped, or prose, or broken where a space stands."""
_BRACKET = regex(r"[(){}]")


def with_plain_spaces(draft: Draft) -> Draft:
    if not _ODD_SPACE.search(draft.text):
        return draft
    return draft.edited(
        Edit(*found.span(), "" if unicodedata.category(found[0]) == "Cf" else " ")
        for found in _ODD_SPACE.finditer(draft.code)
    )


def check_typography(draft: Draft) -> None:
    """Where a string with smart quotes ends is a guess, so these are named and not replaced."""
    if (draft.text.isascii() and "&" not in draft.text) or not (found := _TYPESET.search(draft.code)):
        return
    mark, meant = found[0], _TYPOGRAPHY[found[0]]
    kind = "an HTML entity" if mark.isascii() else "a smart quote" if meant == '"' else "a typographic sign"
    name = "" if mark.isascii() else f" (U+{ord(mark):04X} {unicodedata.name(mark).lower()})"
    raise Unparsable(draft, found.start(), f"{mark} is {kind}{name}, which MLIR does not read: write {meant}")


def unwrapped(draft: Draft) -> tuple[Draft, list[str]]:
    """With the lines joined that a terminal broke, and a notice if there are any."""
    lines = draft.text.split("\n")
    ends = [end - 1 for end in accumulate(len(line) + 1 for line in lines)]
    broken = _broken_at_the_edge(lines) or _broken_in_a_string(lines)
    joined = draft.edited(Edit(ends[at], ends[at] + 1, "") for at in broken)
    return joined, [f"Joined wrapped lines, from line {draft.place(ends[at])[0]} on." for at in broken[:1]]


def _broken_at_the_edge(lines: list[str]) -> list[int]:
    width = max(map(len, lines))
    full = [
        at
        for at, (line, rest) in enumerate(pairwise(lines))
        if len(line) == width >= _NARROWEST_TERMINAL
        and not (_NEW_LINE.match(rest) or (NOISE.match(rest) and rest[0] not in ">+") or CARET.match(rest))
        and not (rest.startswith("  ") and IR_LINE.match(rest))
    ]
    return full if any(_is_cut_short(lines[at], lines[at + 1]) for at in full) else []


def _is_cut_short(line: str, rest: str) -> bool:
    """Whether the next line makes sense only as the rest of this one."""
    if "//" in line:
        return not (may_be_ir(rest) or rest[0].isspace()) and not rest[:2].istitle()
    if not (may_be_ir(line) or NOISE.match(line)) or line.endswith(("{", "}")):
        return False
    if NOISE.match(line) and re.match(r" \S", rest):
        return True
    if sum(map(line.count, "([{")) > sum(map(line.count, ")]}")):
        return not rest[0].isspace()
    return (line[-1] not in ">)]" or rest[0] in ",>)]") and not (IR_LINE.match(rest) or _OWN_LINE.match(rest))


def _broken_in_a_string(lines: list[str]) -> list[int]:
    broken: list[int] = []
    for first, line in enumerate(lines):
        if '"' not in line or (broken and first <= broken[-1] + 1) or _CLOSED_STRINGS.fullmatch(line):
            continue
        for last in range(first + 1, min(first + _MOST_LINES_OF_A_STRING, len(lines))):
            if _NEW_LINE.match(lines[last]) or not may_be_ir(lines[first]):
                break
            line += lines[last]
            if _CLOSED_STRINGS.fullmatch(line):
                broken += range(first, last)
                break
    return broken


class MissingEnd(NamedTuple):
    closers: str
    """The lines that close what the cut left open."""
    brace: int
    """Where the innermost of that opens."""
    cut: int
    """Where the IR stops, before any `...` that marks the cut."""


def missing_end(draft: Draft) -> MissingEnd | None:
    """None unless the indentation shows that it is the end which is missing, and no brace further up."""
    code = draft.code
    opened: list[int] = []
    for bracket in _BRACKET.finditer(code):
        if bracket[0] in "({":
            opened.append(bracket.start())
        elif not opened or code[opened.pop()] + bracket[0] not in ("()", "{}"):
            return None
    closers = []
    for at in opened:
        if code.startswith("({", at):
            continue
        head = code[code.rfind("\n", 0, at) + 1 : at]
        indent = indent_of(head)
        is_generic = head.endswith("(")
        if code[at] == "(" or not re.compile(r"[ \t]*(?:\n|\Z)").match(code, at + 1):
            return None
        if re.compile(rf"\n[ \t]{{0,{len(indent)}}}(?:\}}|func\.func |module )").search(code, at):
            return None
        if is_generic and not re.match(r'\s*"[^"]*"\(\)', head):
            return None
        closers.append(indent + ("}) : () -> ()\n" if is_generic else "}\n"))
    cut = len(draft.text.rstrip().removesuffix("...").removesuffix("…").rstrip())
    return MissingEnd("".join(reversed(closers)), opened[-1], cut) if closers else None
