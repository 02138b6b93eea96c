"""Keeps the text's own numbers for `distinct[N]<...>` attributes, which MLIR numbers anew in each printout.

Otherwise an attribute that a step copies from a record would name another of the file's attributes.
"""

import re

from irscope.ir.lexer import STRING, bracket_end
from irscope.parser.source_map import Draft, Edit
from irscope.support.lazy_regex import regex

_TAG = "irscope.distinct "
_WRITTEN = regex(r"(?<![\w$.#!@%^])distinct\s*\[\s*(0x[\da-fA-F]+|\d+)\s*\]\s*<(\s*>)?")
_PRINTED = regex(rf'distinct\[\d+\](<)\["{re.escape(_TAG)}(\d+)"(?:, )?|{STRING}')


def number_tags(draft: Draft) -> list[Edit]:
    """Puts each number inside its attribute, where it outlives printing."""
    edits: list[Edit] = []
    for found in _WRITTEN.finditer(draft.code) if "distinct" in draft.text else ():
        start = found.start(2) if found[2] else found.end()
        end = bracket_end(draft.code, start - 1) - 1
        number = int(found[1], 16 if "x" in found[1] else 10)
        edits += Edit(start, start, f'["{_TAG}{number}", {"unit" * bool(found[2])}'), Edit(end, end, "]")
    return edits


def with_own_numbers(printed: str) -> str:
    """What MLIR printed for text with `number_tags`, as if it had kept the numbers."""
    edits: list[Edit] = []
    for found in _PRINTED.finditer(printed) if _TAG in printed else ():
        if found[1]:
            end = bracket_end(printed, found.start(1)) - len("]>")
            start = end if printed[found.end() : end] == "unit" else found.end()
            edits += Edit(found.start(), start, f"distinct[{found[2]}]<"), Edit(end, end + 1, "")
    return Draft(printed).edited(edits).text
