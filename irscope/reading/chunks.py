"""Finds the cases in a file: between `// -----` lines, in Markdown fences, or in a paste of errors."""

import re
from itertools import pairwise
from typing import NamedTuple

from irscope.model.syntax import masked
from irscope.reading.outline import IR_LINE
from irscope.reading.paste import later_reports

_SEPARATOR = re.compile(r"// -{5,7}[ \t]*$\n?", re.MULTILINE)
_CODE_LINE = re.compile(r"^[ \t]*(?!//)\S.*", re.MULTILINE)
_SYMBOL = re.compile(r"^(?![ \t]*//).*?(@[\w$.-]+)", re.MULTILINE)
_CERTAINLY_IR = re.compile(r'%[\w$.-]+(?::\d+)? = |\bfunc(?:\.func)? (?:\w+ )?@|"\w+\.\w+"\(')


class Span(NamedTuple):
    start: int
    end: int
    margin: str = ""
    """What Markdown puts before each line of a fence in a quote or a list."""


def spans_of(text: str) -> list[Span]:
    """A long rule of dashes, or one that is indented inside an op, is only a comment."""
    spans = []
    for start, end, margin in _fences(text) or [Span(0, len(text))]:
        for separator in _SEPARATOR.finditer(text, start, end):
            line_start = text.rfind("\n", 0, separator.start()) + 1
            before = text[line_start : separator.start()]
            if before == margin or (before.strip() == margin.strip() and _is_closed(text[start:line_start])):
                spans.append(Span(start, line_start, margin))
                start = separator.end()
        spans.append(Span(start, end, margin))
    if len(spans) == 1 and not spans[0].margin:
        start, end, _ = spans[0]
        return [Span(*bounds) for bounds in pairwise((start, *later_reports(text, start, end), end))]
    return spans


def _is_closed(text: str) -> bool:
    code = masked(text)
    return code.count("{") <= code.count("}")


def holds_code(text: str, span: Span) -> bool:
    return bool(_CODE_LINE.search(text, span.start, span.end))


def title_of(text: str, span: Span) -> str:
    """Its first symbol, or else its first line of code."""
    if symbol := _SYMBOL.search(text, span.start, span.end):
        return symbol[1]
    line = _CODE_LINE.search(text, span.start, span.end)
    return line[0].strip()[:60] if line else "(empty)"


def _fences(text: str) -> list[Span]:
    if "```" not in text and "\n~~~" not in f"\n{text}":
        return []
    from markdown_it import MarkdownIt  # Most files have no fence, and the import is slow.

    starts = [0, *(found.end() for found in re.finditer("\n", text)), len(text)]
    spans = []
    for token in MarkdownIt("commonmark", {"html": False}).disable("inline").parse(text):
        if token.type == "fence" and token.map and _is_ir(token.info, token.content):
            first = token.map[0] + 1
            lines = token.content.count("\n") + (not token.content.endswith("\n"))
            opening = text[starts[first - 1] : starts[first]]
            margin = re.sub(r"[^>\s]", " ", opening.partition(token.markup)[0])
            spans.append(Span(starts[first], starts[min(first + lines, len(starts) - 1)], margin))
    return spans


def _is_ir(language: str, content: str) -> bool:
    if language.strip().lower() == "mlir":
        return bool(content.strip())
    return bool(_CERTAINLY_IR.search(content)) and bool(IR_LINE.search(content) or "operation: " in content)
