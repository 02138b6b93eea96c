"""Checks each large literal against its type, since MLIR sees only a placeholder for it."""

import re
from collections.abc import Iterator, Mapping
from math import prod

from irscope.mlir.parse import attribute_error
from irscope.model.syntax import bracket_end
from irscope.reading.blame import Cause
from irscope.reading.draft import Draft
from irscope.reading.outline import Outline
from irscope.reading.upgrading.rule import without_aliases, written_type

_TYPED_USE = re.compile(r"(dense_resource<irscope_\w+>)\s*:\s*([!\w$.-]+)")
_WIDTH = re.compile(r"(?:complex<)?(?:[su]?i|b?f)(\d+)\w*>?")


def literal_faults(kept: Draft, weights: Mapping[str, str]) -> Iterator[Cause]:
    outline: Outline | None = None
    for use in _TYPED_USE.finditer(kept.text) if weights else ():
        literal = weights.get(use[1], "")
        if not literal.startswith("dense<"):
            continue
        end = bracket_end(kept.text, use.end()) if kept.text.startswith("<", use.end()) else use.end()
        type_text = kept.text[use.start(2) : end]
        if "!" in type_text or "#" in type_text:
            type_text = without_aliases(outline := outline or Outline(kept), type_text)
        if not _is_hex_of(literal, type_text) and (message := attribute_error(f"{literal} : {type_text}")):
            outline = outline or Outline(kept)
            yield Cause(use.start(), outline.at(use.start()), message, True)


def _is_hex_of(literal: str, type_text: str) -> bool:
    """A short cut past MLIR for the form in which models hold their weights."""
    kind = written_type(type_text)
    width = _WIDTH.fullmatch(kind.element) if kind and kind.is_static else None
    if not kind or not width or not literal.startswith('dense<"0x') or not literal.endswith('">'):
        return False
    count = prod(size or 0 for size in kind.shape)
    size = count * -(-int(width[1]) // 8) * (2 if kind.element.startswith("complex") else 1)
    # Up to LLVM 22, i1 is packed eight to a byte.
    sizes = (size, -(-count // 8)) if kind.element == "i1" else (size,)
    others = literal.encode().translate(None, b"0123456789abcdefABCDEF")
    return len(literal) - len('dense<"0x">') in [2 * size for size in sizes] and others == b'ns<"x">'
