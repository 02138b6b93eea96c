"""What an op's text says besides its meaning: where it came from, and the user's comments."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from irscope.ir.lexer import COMMENT, STRING, location_spans, masked
from irscope.ir.ops import Op

_STRING_OR_COMMENT = re.compile(f"{STRING}|({COMMENT})")


def location_of(op: Op) -> str:
    """The `loc(...)` that ends its text; empty if there is none."""
    text = op.text[-1].text if op.text else ""
    last = (text[start:end] for start, end in location_spans(text) if not masked(text[end:]).strip())
    return next((location for location in last if location.endswith(")")), "")


def located(op: Op, location: str) -> Op:
    last = op.text[-1]
    end = len(masked(last.text).rstrip())
    last = replace(last, text=f"{last.text[:end]} {location}{last.text[end:]}")
    return replace(op, text=(*op.text[:-1], last))


def comments_in(texts: Iterable[str]) -> list[str]:
    found = (comment for text in texts if "//" in text for comment in _STRING_OR_COMMENT.findall(text))
    return [comment.rstrip() for comment in found if comment]
