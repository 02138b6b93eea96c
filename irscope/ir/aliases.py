"""Reads and expands the attribute and type aliases (`#map = ...`, `!t = ...`) of a file."""

import re
from collections.abc import Iterable, Mapping

from irscope.ir.lexer import ALIAS_NAME, STRING, masked, without_comments
from irscope.ir.ops import ROOT, Op
from irscope.support.lazy_regex import regex

Aliases = Mapping[str, str]
"""The text that each name stands for, in the order of definition."""

_DEFINITION = regex(rf"(?<!: )({ALIAS_NAME})\s*=|\{{-#")
_USE = regex(rf"{STRING}|{ALIAS_NAME}(?!<)")


def parse_aliases(text: str) -> dict[str, str]:
    """The definitions in text that holds no op."""
    heads = list(_DEFINITION.finditer(masked(text))) if "=" in text else []
    ends = [*(head.start() for head in heads[1:]), len(text)]
    return {
        head[1]: without_comments(text[head.end() : end]).strip() for head, end in zip(heads, ends) if head[1]
    }


def aliases_above(ops: Iterable[Op]) -> dict[str, str]:
    """The definitions just above these ops. The root's are those at the file's end."""
    texts = ("".join(piece.text for piece in op.text) if op.id == ROOT else op.lead for op in ops)
    return {name: body for text in texts for name, body in parse_aliases(text).items()}


def expand_aliases(text: str, aliases: Aliases, expanding: tuple[str, ...] = ()) -> str:
    """The text with each alias written out. One that is defined by itself stays a name there."""

    def body(use: re.Match[str]) -> str:
        if use[0] not in aliases or use[0] in expanding:
            return use[0]
        return expand_aliases(aliases[use[0]], aliases, (*expanding, use[0]))

    return _USE.sub(body, text)


def aliases_used(text: str, aliases: Aliases) -> set[str]:
    """Those that the text uses, directly or through others."""
    used, texts = set[str](), [text]
    for each in texts:
        found = {name for name in _USE.findall(each) if name in aliases} - used
        used |= found
        texts += (aliases[name] for name in found)
    return used
