"""What an op's text says besides its meaning: where it came from, and the user's comments."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from irscope.ir.lexer import COMMENT, STRING, bracket_end, masked
from irscope.ir.ops import Op

_LOCATION = re.compile(r"(?<![\w.@%#!$])loc\s*\(")
_STRING_OR_COMMENT = re.compile(f"{STRING}|({COMMENT})")


def location_of(op: Op) -> str:
    """The `loc(...)` that ends its text; empty if there is none."""
    text = op.text[-1].text if op.text else ""
    code = masked(text).rstrip() if "loc" in text else ""
    ends = (found for found in _LOCATION.finditer(code) if bracket_end(code, found.end() - 1) == len(code))
    found = next(ends, None)
    return text[found.start() : len(code)] if found and code.endswith(")") else ""


def located(op: Op, location: str) -> Op:
    last = op.text[-1]
    end = len(masked(last.text).rstrip())
    last = replace(last, text=f"{last.text[:end]} {location}{last.text[end:]}")
    return replace(op, text=(*op.text[:-1], last))


def comments_in(texts: Iterable[str]) -> list[str]:
    found = (comment for text in texts if "//" in text for comment in _STRING_OR_COMMENT.findall(text))
    return [comment.rstrip() for comment in found if comment]
