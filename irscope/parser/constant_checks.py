"""Checks large literals and resource blobs, since MLIR sees only placeholders for them."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from math import prod
from string import hexdigits

from irscope.bindings.parse import attribute_error
from irscope.ir.aliases import expand_aliases
from irscope.ir.lexer import GAP, NAME, item_end, split_top_level
from irscope.parser.recovery.causes import Cause
from irscope.parser.recovery.outline import Outline
from irscope.parser.source_map import Draft
from irscope.parser.upgrade.rule import written_type
from irscope.support.lazy_regex import regex

_USE = regex(rf"(dense_resource<irscope_\w+>)(?:{GAP}:{GAP}(!?{NAME}))?")
_ENTRY = regex(r'(irscope_\w+): "0x')
_GLOBAL_TYPE = regex(rf"memref\.global[^:]*:\s*(!?{NAME})")
_WIDTH = regex(r"(?:complex<)?(?:[su]?i|b?f)(\d+)\w*>?")


def literal_faults(kept: Draft, weights: Mapping[str, str]) -> Iterator[Cause]:
    if not weights:
        return
    outline = cache(lambda: Outline(kept))

    def type_at(name: re.Match[str], group: int) -> str:
        text = kept.text[name.start(group) : item_end(name)]
        return expand_aliases(text, outline().alias_bodies) if "!" in text or "#" in text else text

    def type_of(use: re.Match[str]) -> str | None:
        if use[2]:
            return type_at(use, 2)
        # A global's initial value has the tensor type that matches its memref.
        op = outline().at(use.start())
        if not op or not (declared := _GLOBAL_TYPE.match(kept.code, op.name_start, use.start())):
            return None
        memref, _, parameters = type_at(declared, 1).partition("<")
        parts = split_top_level(parameters[:-1])
        return f"tensor<{parts[0]}>" if memref == "memref" and parts else None

    for use in _USE.finditer(kept.text):
        literal = weights.get(use[1], "")
        if not literal.startswith("dense<") or not (type_text := type_of(use)):
            continue
        if not _is_hex_of(literal, type_text) and (message := attribute_error(f"{literal} : {type_text}")):
            yield Cause(use.start(), outline().at(use.start()), message, True)
    for entry in _ENTRY.finditer(kept.text):
        blob = weights.get(f"dense_resource<{entry[1]}>")
        if blob and (message := _blob_fault(blob)):
            yield Cause(entry.start(), None, message, True)


def _blob_fault(blob: str) -> str | None:
    if len(blob) % 2 or not _is_hex(blob):
        return "expected hex string blob: a resource holds two hex digits for each byte"
    if len(blob) < len('"0x01000000"') or int.from_bytes(bytes.fromhex(blob[3:11]), "little").bit_count() > 1:
        return "expected hex string blob to encode alignment, a power of 2, in first 4 bytes"
    return None


def _is_hex(string: str) -> bool:
    """Whether it is `"0x..."`. This crosses a model's weights several times faster than a regex."""
    return string.startswith('"0x') and string.encode().translate(None, hexdigits.encode()) == b'"x"'


def _is_hex_of(literal: str, type_text: str) -> bool:
    """A short cut past MLIR for the form in which models hold their weights."""
    kind = written_type(type_text)
    width = _WIDTH.fullmatch(kind.element) if kind and kind.is_static else None
    if not kind or not width or not literal.endswith('">'):
        return False
    count = prod(size or 0 for size in kind.shape)
    size = count * -(-int(width[1]) // 8) * (2 if kind.element.startswith("complex") else 1)
    # Up to LLVM 22, i1 is packed eight to a byte.
    sizes = (size, -(-count // 8)) if kind.element == "i1" else (size,)
    return len(literal) - len('dense<"0x">') in [2 * size for size in sizes] and _is_hex(literal[6:-1])
