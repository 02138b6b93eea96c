"""Turns the user's text into styled terminal lines. None of it is ever read as markup."""

import re
from functools import lru_cache

from rich.cells import chop_cells
from rich.console import Console
from rich.text import Text
from textual.strip import Strip

from irscope.ir.lexer import COMMENT, NAME, STRING, VALUE_USE
from irscope.support.messages import without_controls
from irscope.support.theme import Theme

_CONSOLE = Console(color_system="truecolor")
_TOKENS = re.compile(
    rf"(?P<comment>{COMMENT})"
    rf'|(?P<op>"\w+\.[\w.]+"(?=\()|(?<![\w#!@^%.])(?:[a-z_]\w*(?:\.\w+)+|return\b|module\b|call\b))'
    rf"|(?P<attribute>{STRING}|[#@^]{NAME})"
    rf"|(?P<value>{VALUE_USE})"
    r"|(?P<type>\b(?:tensor|memref|vector)<(?:[^<>]|<[^<>]*>)*>|![\w.]+|\b(?:index|[su]?i\d+|b?f\d+\w*)\b)"
    r"|(?P<number>(?<![\w.])-?\d[\w.]*(?:[+-]\d+)?)"
)
LONGEST_LINE = 4000
"""More than a screen can show; a constant's line can be far longer."""


def printable(text: str) -> str:
    return without_controls(text.replace("\t", "  ").replace("\r", ""))


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def highlighted(code: str, theme: Theme) -> Text:
    """MLIR with its syntax coloured."""
    return _highlighted(code[:LONGEST_LINE], theme).copy()


@lru_cache(maxsize=2048)
def _highlighted(code: str, theme: Theme) -> Text:
    text = plain(code)
    for token in _TOKENS.finditer(text.plain):
        text.stylize(getattr(theme, token.lastgroup or ""), *token.span())
    return text


def as_strip(text: Text) -> Strip:
    strip = Strip(text.render(_CONSOLE))
    return strip.apply_style(_CONSOLE.get_style(text.style)) if text.style else strip


def fitted(text: Text, width: int) -> Strip:
    """One line, cut with an ellipsis."""
    line = text[: width + 1]
    line.style = text.style
    line.truncate(width, overflow="ellipsis")
    return as_strip(line)


def wrapped(text: Text, width: int, indent: int = 0) -> list[Strip]:
    """Broken at spaces, with every line after the first indented."""
    indent = min(indent, width // 2)
    lines: list[Strip] = []
    for paragraph in text.split("\n", allow_blank=True):
        start = 0
        while True:
            hang = indent if lines else 0
            end = _break_after(paragraph.plain, start, max(width - hang, 1))
            line = Text(" " * hang, text.style).append_text(paragraph[start:end])
            lines.append(as_strip(line))
            start = end + (paragraph.plain[end : end + 1] == " ")
            if start >= len(paragraph):
                break
    return lines


def _break_after(text: str, start: int, cells: int) -> int:
    window = text[start : start + cells]
    end = start + (len(window) if window.isascii() else max(len(chop_cells(window, cells)[0]), 1))
    if end >= len(text):
        return len(text)
    space = text.rfind(" ", start + cells // 3, end + 1)
    return space if space > start else end
