"""The lexical facts of MLIR text that hold in every dialect."""

import re
from collections.abc import Callable, Iterator, Mapping

from irscope.support.lazy_regex import regex

STRING = r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*"'
COMMENT = r"//[^\n]*"
NAME_CHARACTER = r"[\w$.-]"
NAME = NAME_CHARACTER + "++"
"""What follows a `%`, `^`, `@`, `#` or `!`."""
BARE_ID = r"[A-Za-z_][\w$.]*"
BLOCK_NAME = rf"\^{NAME}"
SYMBOL_NAME = f"@(?:{STRING}|{NAME})"
ALIAS_NAME = f"[#!]{NAME}"
"""Also matches the name of a dialect's attribute or type."""
ALIAS_USE = r"[#!][\w$-]++(?![.<])"
"""Matches no attribute or type of a dialect."""
VALUE_NAME = rf"%(?:\d+|[A-Za-z$._-]{NAME_CHARACTER}*)"
VALUE_USE = VALUE_NAME + r"(?:#\d+)?"

GAP = rf"(?:\s|{COMMENT})*+"
"""What may stand between two tokens."""

DIALECT_ITEM = regex(r"[#!]([A-Za-z_]\w*)(?:\.[\w$.]+|(?=<))")
"""The name of a dialect's attribute or type."""

_VALUE_TOKEN = regex(f"{STRING}|{COMMENT}|({VALUE_USE})")
_USE_PARTS = regex(rf"{STRING}|{COMMENT}|({VALUE_NAME})(?:({GAP})#0*(\d+))?")
_NAME_CHARACTER = regex(NAME_CHARACTER)
_STRING_OR_COMMENT = regex(f"{STRING}|{COMMENT}")
# After a separator it is an attribute's or an alias's value.
_LOCATION = regex(rf"{STRING}|{COMMENT}|(?<![=(\[,<] )(?<![\w.@%#!$=(\[,<])(loc)\s*\(")
# The `>` of an arrow closes nothing.
_NESTING = regex(STRING + r"|->|[<>]=?|[()\[\]{},]")
_OPENERS = frozenset("<([{")
_CLOSERS = frozenset(">)]}")


def _marks(text: str, start: int) -> Iterator[tuple[int, str, int]]:
    """Each comma and closing bracket: its offset, itself, and how many brackets are open after it."""
    opened: list[str] = []
    for token in _NESTING.finditer(text, start):
        mark = token[0]
        # These compare only inside other brackets, such as the parentheses of an affine_set.
        if mark in ("<=", ">=") and opened[-1:] == ["<"]:
            mark = mark[0]
        if mark in _OPENERS:
            opened.append(mark)
        elif mark in _CLOSERS:
            del opened[-1:]
            yield token.start(), mark, len(opened)
        elif mark == ",":
            yield token.start(), mark, len(opened)


def split_top_level(text: str) -> list[str]:
    """Split at the commas that stand outside all brackets and strings."""
    parts, start = [], 0
    for offset, mark, depth in _marks(text, 0):
        if mark == "," and not depth:
            parts.append(text[start:offset].strip())
            start = offset + 1
    last = text[start:].strip()
    return [*parts, last] if last else parts


def bracket_end(text: str, opener: int) -> int:
    """The offset just past the bracket that closes the one at `opener`, or the text's end."""
    for offset, mark, depth in _marks(text, opener):
        if not depth and mark != ",":
            return offset + 1
    return len(text)


def item_end(item: re.Match[str]) -> int:
    """Where a name ends, with any `<...>` that follows it."""
    return bracket_end(item.string, item.end()) if item.string.startswith("<", item.end()) else item.end()


def location_spans(text: str) -> Iterator[tuple[int, int]]:
    """Where the `loc(...)` of each op and block argument starts and ends."""
    end = 0
    for token in _LOCATION.finditer(text) if "loc" in text else ():
        if token[1] and token.start() >= end:
            yield token.start(), (end := bracket_end(text, token.end() - 1))


def map_locations(text: str, new_text: Callable[[str], str]) -> str:
    """The text with each such location, and any space before it, passed through `new_text`."""
    parts, done = [], 0
    for start, end in location_spans(text):
        start -= text[start - 1 : start] == " "
        parts += [text[done:start], new_text(text[start:end])]
        done = end
    return "".join((*parts, text[done:]))


def masked(text: str) -> str:
    """The text with comments and the insides of strings blanked. Offsets stay the same."""

    def blank(token: re.Match[str]) -> str:
        size = len(token[0])
        return '"' + " " * (size - 2) + '"' if token[0][0] == '"' else " " * size

    return _STRING_OR_COMMENT.sub(blank, text)


def without_comments(text: str) -> str:
    return _STRING_OR_COMMENT.sub(lambda token: token[0] if token[0][0] == '"' else "", text)


def indent_of(text: str) -> str:
    """That of its first line."""
    return text[: len(text) - len(text.lstrip(" \t"))]


def value_tokens(text: str, start: int = 0) -> list[re.Match[str]]:
    """Each `%name` or `%name#1` outside strings and comments."""
    return [token for token in _VALUE_TOKEN.finditer(text, start) if token[1]]


def use_name(use: str) -> str:
    """`%x#1` for any spelling of it, such as `%x #01`."""
    parts = _USE_PARTS.fullmatch(use) if "#" in use else None
    return f"{parts[1]}#{parts[3]}" if parts else use


def map_values(text: str, new_name: Callable[[str], str]) -> str:
    """The text with the name of each value passed through `new_name`."""

    def respelled(use: re.Match[str]) -> str:
        if not use[1] or (new := new_name(name := use_name(use[0]))) == name:
            return use[0]
        # The lines and comments inside a use stay. `%0into` is two tokens, and `%xinto` is one.
        gap = use[2] if "\n" in (use[2] or "") else ""
        return new + (gap or " " * bool(_NAME_CHARACTER.match(text, use.end())))

    return _USE_PARTS.sub(respelled, text)


def renamed(text: str, names: Mapping[str, str]) -> str:
    """The text with value tokens replaced. `%x` and `%x#0` are the same value, as in MLIR."""
    return map_values(text, lambda name: names.get(name, names.get(name.removesuffix("#0"), name)))
