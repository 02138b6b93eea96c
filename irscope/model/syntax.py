"""The lexical facts of MLIR text that hold in every dialect."""

import re
from collections.abc import Callable, Mapping

STRING = r'"(?:[^"\\\n]|\\.)*"'
COMMENT = r"//[^\n]*"
VALUE_NAME = r"%(?:\d+|[A-Za-z$._-][\w$.-]*)"
VALUE_USE = VALUE_NAME + r"(?:#\d+)?"

_VALUE_TOKEN = re.compile(f"{STRING}|{COMMENT}|({VALUE_USE})")
_STRING_OR_COMMENT = re.compile(f"{STRING}|{COMMENT}")
# `->`, `>=` and `<=` hold angle brackets that open or close nothing.
_NESTING = re.compile(STRING + r"|->|>=|<=|[<>()\[\]{},]")
_OPENERS = frozenset("<([{")
_CLOSERS = frozenset(">)]}")


def split_top_level(text: str) -> list[str]:
    """Split at the commas that stand outside all brackets and strings."""
    parts, start, depth = [], 0, 0
    for token in _NESTING.finditer(text):
        mark = token[0]
        if mark in _OPENERS:
            depth += 1
        elif mark in _CLOSERS:
            depth -= 1
        elif mark == "," and depth == 0:
            parts.append(text[start : token.start()].strip())
            start = token.end()
    last = text[start:].strip()
    return [*parts, last] if last else parts


def bracket_end(text: str, opener: int) -> int:
    """The offset just past the bracket that closes the one at `opener`, or the text's end."""
    depth = 0
    for token in _NESTING.finditer(text, opener):
        mark = token[0]
        if mark in _OPENERS:
            depth += 1
        elif mark in _CLOSERS:
            depth -= 1
            if depth == 0:
                return token.end()
    return len(text)


def masked(text: str) -> str:
    """The text with comments and the insides of strings blanked. Offsets stay the same."""

    def blank(token: re.Match[str]) -> str:
        size = len(token[0])
        return '"' + " " * (size - 2) + '"' if token[0][0] == '"' else " " * size

    return _STRING_OR_COMMENT.sub(blank, text)


def value_tokens(text: str, start: int = 0) -> list[re.Match[str]]:
    """Each `%name` or `%name#1` outside strings and comments."""
    return [token for token in _VALUE_TOKEN.finditer(text, start) if token[1]]


def map_values(text: str, new_name: Callable[[str], str]) -> str:
    """The text with each value token passed through `new_name`."""
    return _VALUE_TOKEN.sub(lambda token: new_name(token[1]) if token[1] else token[0], text)


def renamed(text: str, names: Mapping[str, str]) -> str:
    """The text with value tokens replaced. `%x` and `%x#0` are the same value, as in MLIR."""

    def new_name(name: str) -> str:
        if name in names:
            return names[name]
        return names.get(name.removesuffix("#0"), name)

    return map_values(text, new_name)
