"""Finds where an op's text spells a type, in whatever way: spaced out, as an alias, or with one inside."""

import re

from irscope.bindings.rebuilding import type_of
from irscope.ir.lexer import STRING, bracket_end, masked
from irscope.ir.program import Program
from irscope.parser.recovery.outline import Outline
from irscope.parser.source_map import Draft

_ALONE = r"(?<![\w<?!.#%@^$])"
_TYPE_START = re.compile(rf"{_ALONE}(?:(?:tensor|memref|vector)\s*<|![\w$-]++(?![.<]))")
_ALIAS = re.compile(rf"{STRING}|[#!][\w$-]++(?![.<])")


def type_spans(program: Program, text: str, type_text: str) -> list[tuple[int, int]]:
    """Where the type stands by itself."""
    code = masked(text)
    loose = r"\s*".join(map(re.escape, type_text.replace(" ", "")))
    spans = {match.span() for match in re.finditer(rf"{_ALONE}{loose}(?![\w<.>])", code)}
    aliases: dict[str, str] | None = None
    end = 0
    while found := _TYPE_START.search(code, end):
        end = bracket_end(code, found.end() - 1) if found[0].endswith("<") else found.end()
        written = text[found.start() : end]
        if aliases is None and _ALIAS.search(written):
            aliases = _aliases(program)
        if str(type_of(_expanded(written, aliases or {}))) == type_text:
            spans.add((found.start(), end))
    return sorted(spans)


def _aliases(program: Program) -> dict[str, str]:
    """Each alias of the file, with what it stands for."""
    root = program.root
    between_ops = [*(op.lead for op in program.children(root)), *(piece.text for piece in root.text)]
    outline, aliases = Outline(Draft("".join(between_ops))), dict[str, str]()
    for name, alias in outline.aliases.items():
        aliases[name] = _expanded(outline.text[alias.name_end : alias.end].partition("=")[2].strip(), aliases)
    return aliases


def _expanded(text: str, aliases: dict[str, str]) -> str:
    return _ALIAS.sub(lambda found: aliases.get(found[0], found[0]), text)
