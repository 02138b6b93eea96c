"""Removes what a mail program or a viewer puts before each line: `> ` and line numbers."""

import os
import re
from collections.abc import Iterator

from irscope.parser.pastes.lines import DEFINITION, FUNCTION, GENERIC_OP, is_foreign
from irscope.parser.source_map import Draft, Edit
from irscope.support.lazy_regex import regex

HEAD = 65_536
"""A margin is looked for in this much of a file."""

_OPENING = (
    rf"[ \t]*(?:{DEFINITION}|(?:\w+\.)?{FUNCTION}|{GENERIC_OP}|module\b.*\{{"
    r"|// -----// IR Dump |irscope_walkthrough|@@ -\d|\S+: (?:error|note): )"
)
_QUOTE = r"[ \t]*(?:> ?)+"
_SEPARATOR = r"\t| *[|│:→] ?|[.-](?!\d) ?| |(?!\d)"
_NUMBER = (
    rf"(?:[^\s:]+\.\w+[:-](?!\d+:(?:\d+:| error| note| warning)))?[ \t]*(?P<number>\d{{1,9}})(?:{_SEPARATOR})"
)
_REST = regex(r".{0,40}")
_QUOTES, _NUMBERS = (re.compile(f"^{margin}", re.MULTILINE) for margin in (_QUOTE, _NUMBER))
_QUOTED_IR = regex(rf"^{_QUOTE}(?:{_NUMBER})?{_OPENING}", re.MULTILINE)
_NUMBERED_IR = regex(rf"^{_NUMBER}{_OPENING}", re.MULTILINE)
_BARE_IR = regex(rf"^{_OPENING}", re.MULTILINE)
_COLOUR = r"\x1b\[[\d;]*[mK]"
_COLOURED_MARGIN = regex(rf"^(?:{_COLOUR})+(?:@@ | *\d+\b)", re.MULTILINE)
"""As `git diff`, `grep -n` and `bat` print them."""
_LONE_NUMBER = regex(r"^[ \t]*(?P<number>\d{1,9})[ \t]*\n", re.MULTILINE)


def without_margins(draft: Draft) -> Draft:
    if _COLOURED_MARGIN.search(draft.text, 0, HEAD):
        draft = draft.edited(Edit(*found.span(), "") for found in re.finditer(_COLOUR, draft.text))
    if _QUOTED_IR.search(draft.text, 0, HEAD) and not _is_slip(draft.text):
        draft = draft.edited(Edit(*found.span(), "") for found in _QUOTES.finditer(draft.text))
    text = draft.text
    if _NUMBERED_IR.search(text, 0, HEAD):
        numbers = list(_NUMBERS.finditer(text))
        is_one_line = len(numbers) == 1 and not _BARE_IR.search(text)
        return draft.edited(_gutter(text, numbers if is_one_line else _counting(numbers)))
    # A web page's gutter is often copied as lines of its own.
    if len(_counting(list(_LONE_NUMBER.finditer(text, 0, HEAD)))) > 2:
        return draft.edited(Edit(*found.span(), "") for found in _counting(list(_LONE_NUMBER.finditer(text))))
    return draft


def _is_slip(text: str) -> bool:
    """One `>` before an op, among ops that have none and with no prose around them, is no quoting."""
    if len(_QUOTED_IR.findall(text)) > 1 or not _BARE_IR.search(text):
        return False
    return not any(is_foreign(line) for line in text[:HEAD].splitlines() if line[:1].isalpha())


def _gutter(text: str, numbers: list[re.Match[str]]) -> Iterator[Edit]:
    """The separator is what all the lines share: an op's own line may start with a colon."""
    rests = [_REST.match(text, found.end("number")) for found in numbers]
    starts = [re.sub("^-", ":", rest[0]) for rest in rests if rest and rest[0].strip(" \t|│:→.-")]
    separator = re.match(_SEPARATOR, os.path.commonprefix(starts))  # noqa: RUF071 - they are no paths
    for found, rest in zip(numbers, rests):
        width = min(len(separator[0]), len(rest[0])) if separator and rest else 0
        yield Edit(found.start(), found.end("number") + width, "")


def _counting(numbers: list[re.Match[str]]) -> list[re.Match[str]]:
    """Those that count with a neighbour. `cat -b` and wrapped lines leave other lines between them.

    An editor's relative numbers count down to the cursor's line, and up again after it.
    """
    values = [int(found["number"]) for found in numbers]
    return [
        found
        for at, (found, value) in enumerate(zip(numbers, values))
        if {value - 1, value + 1} & {*values[max(at - 2, 0) : at + 3]} or values[at + 1 : at + 3] == [1, 2]
    ]
