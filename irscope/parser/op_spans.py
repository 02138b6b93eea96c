"""Finds where each op's text starts and ends, from the places MLIR reports and the braces alone."""

import re

from irscope.ir.lexer import ALIAS_NAME, BLOCK_NAME, COMMENT, STRING, VALUE_NAME, masked
from irscope.support.lazy_regex import regex

_GROUP = rf"{VALUE_NAME}(?:\s*:\s*\d+)?"
RESULTS = rf"{_GROUP}(?:\s*,\s*{_GROUP})*\s*=\s*"
_RESULTS = regex(RESULTS + r"\Z")
_COMMENT_LINE = regex(r"\n[ \t]*+(?://[^\n]*)?(?=\n)")
_NAME_AND_COUNT = regex(rf"({VALUE_NAME})(?:\s*:\s*(\d+))?")
_BRACE = regex(rf"{STRING}|{COMMENT}|[{{}}]")
_LABEL = regex(BLOCK_NAME)
_FILE_LEVEL = regex(rf"^[ \t]*(?:{ALIAS_NAME}\s*=|\{{-#)", re.MULTILINE)


def results_before(text: str, name_offset: int, count: int, floor: int) -> tuple[int, list[str]]:
    """Where the op whose name is at `name_offset` starts, and the names of its `count` results."""
    if count == 0:
        return name_offset, []
    window = max(floor, name_offset - 4096 - 64 * count)
    found = _RESULTS.search(masked(text[window:name_offset]))
    if not found:
        return name_offset, [""] * count
    return window + found.start(), result_names(found[0])


def result_names(results: str) -> list[str]:
    """`%a, %b:2 =` gives %a, %b#0 and %b#1."""
    names = []
    for name, size in _NAME_AND_COUNT.findall(results):
        names += [f"{name}#{index}" for index in range(int(size))] if int(size or 1) > 1 else [name]
    return names


def cuts_before(text: str, offset: int, floor: int) -> tuple[int, int]:
    """Where the comments above `offset` start, and where its own line does.

    Both are `offset` when it does not come first on its line.
    """
    line_start = text.rfind("\n", 0, offset) + 1
    if line_start < floor or text[line_start:offset].strip():
        return offset, offset
    lead = line_start
    while lead > floor:
        previous = text.rfind("\n", 0, lead - 1) + 1
        line = text[previous:lead].lstrip()
        if previous < floor or (line and not line.startswith("//")):
            break
        lead = previous
    return lead, line_start


def starts_after_comments(text: str) -> set[int]:
    """The start of each line that follows a comment or a blank line."""
    return {found.end() for found in _COMMENT_LINE.finditer("\n" + text)}


def region_close(text: str, start: int, depth: int) -> int:
    """The offset of the first `}` that closes more than `depth` open braces, or the text's end."""
    for token in _BRACE.finditer(text, start):
        if token[0] == "{":
            depth += 1
        elif token[0] == "}":
            if depth == 0:
                return token.start()
            depth -= 1
    return len(text)


def last_label(text: str, start: int, end: int) -> tuple[int, str] | None:
    """The last block label between two offsets, and where it is."""
    if text.find("^", start, end) < 0:
        return None
    labels = list(_LABEL.finditer(masked(text[start:end])))
    return (start + labels[-1].start(), labels[-1][0]) if labels else None


def file_level_start(text: str, start: int, end: int) -> int:
    """Where alias definitions or resources begin after a top-level op, or `end`."""
    found = _FILE_LEVEL.search(text, start, end)
    return found.start() if found else end
