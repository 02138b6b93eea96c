"""Finds the cases in a file: between `// -----` lines, in Markdown fences, or in a paste."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from irscope.ir.lexer import NAME, masked
from irscope.parser.pastes.extract import later_parts
from irscope.parser.pastes.lines import CERTAINLY_IR
from irscope.parser.recovery.outline import IR_LINE
from irscope.support.lazy_regex import regex

_MARKER = regex(r"// -----(?!0)(?=(?P<rest>.{0,400}))")
_SPLITTING_RUN = regex(r"RUN:.*-split-input-file(?!=)")
_CODE_LINE = regex(r"^[ \t]*(?!//)\S.*", re.MULTILINE)
_GLUED_FENCE = regex(r"^[ \t]*\}.*```|^(?![ \t]*//).*```(?:[#%]\w+ = |func\.func |module )", re.MULTILINE)
"""A chat takes a fence on the same line as code, which Markdown does not."""
_CHAT_FENCE = regex(r"```(?:(\w*)\n)?(.*?)```", re.DOTALL)
_SYMBOL = regex(rf"^(?![ \t]*//).*?(@{NAME})", re.MULTILINE)


class Span(NamedTuple):
    start: int
    end: int
    margin: str = ""
    """What Markdown puts before each line of a fence in a quote or a list."""


def spans_of(text: str) -> list[Span]:
    spans = [span for fence in _fences(text) or [Span(0, len(text))] for span in _split(text, fence)]
    if len(spans) == 1 and not spans[0].margin:
        start, end, _ = spans[0]
        return [Span(*bounds) for bounds in pairwise((start, *later_parts(text[start:end], start), end))]
    return spans


def _split(text: str, whole: Span) -> Iterator[Span]:
    """Where `--split-input-file` splits: at the marker, wherever on a line it stands.

    Unless a RUN line names that flag, a marker is only a comment where a split there cannot be meant:
    inside an op, in a long rule of dashes, or before a title.
    """
    start, end, margin = whole
    markers = list(_MARKER.finditer(text, start, end))
    is_asked_for = bool(markers and _SPLITTING_RUN.search(text, start, end))
    counted, depth = start, 0
    for marker in markers:
        line_start = max(text.rfind("\n", start, marker.start()) + 1, start)
        before, rest = text[line_start : marker.start()], marker["rest"]
        is_bare = not rest.removeprefix("-").removeprefix("-").strip()
        if not is_asked_for:
            if not (is_bare or rest.lstrip().startswith("//") or IR_LINE.match(rest)) or " IR Dump " in rest:
                continue
            if before != margin:
                code = masked(text[counted : marker.start()])
                counted, depth = marker.start(), depth + code.count("{") - code.count("}")
                if depth > 0:
                    continue
        yield Span(start, line_start if before.strip() == margin.strip() else marker.start(), margin)
        start = counted = min(marker.end("rest") + 1, end) if is_bare else marker.end()
        depth = 0
    yield Span(start, end, margin)


def holds_code(text: str, span: Span) -> bool:
    return bool(_CODE_LINE.search(text[span.start : span.end]))


def title_of(text: str, span: Span) -> str:
    """Its first symbol, or else its first line of code."""
    if symbol := _SYMBOL.search(text[span.start : span.end]):
        return symbol[1]
    line = _CODE_LINE.search(text[span.start : span.end])
    return line[0].strip()[:60] if line else "(empty)"


def _fences(text: str) -> list[Span]:
    if "```" not in text and "\n~~~" not in f"\n{text}":
        return []
    if _GLUED_FENCE.search(text):
        return [Span(*each.span(2)) for each in _CHAT_FENCE.finditer(text) if _is_ir(each[1] or "", each[2])]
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
    return bool(CERTAINLY_IR.search(content)) and bool(IR_LINE.search(content) or "operation: " in content)
