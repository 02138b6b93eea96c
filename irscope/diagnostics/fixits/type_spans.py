"""Finds where an op's text spells a type, in whatever way: spaced out, as an alias, or with one inside."""

import re

from irscope.bindings.rebuilding import type_of
from irscope.ir.aliases import aliases_above, expand_aliases
from irscope.ir.lexer import ALIAS_USE, bracket_end, masked
from irscope.ir.program import Program

_ALONE = r"(?<![\w<?!.#%@^$])"
_TYPE_START = re.compile(rf"{_ALONE}(?:(?:tensor|memref|vector)\s*<|![\w$-]++(?![.<]))")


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
        if aliases is None and re.search(ALIAS_USE, written):
            aliases = aliases_above([*program.children(program.root), program.root])
        if str(type_of(expand_aliases(written, aliases or {}))) == type_text:
            spans.add((found.start(), end))
    return sorted(spans)
