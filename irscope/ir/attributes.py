"""Reads attributes from the text that MLIR's generic form gives them."""

import re
from collections.abc import Mapping
from functools import lru_cache

from irscope.ir.lexer import STRING, split_top_level
from irscope.support.lazy_regex import regex

DYNAMIC = -(2**63)
"""MLIR's mark, in a static array, for an entry that an operand supplies."""

FAST = frozenset(("reassoc", "contract", "arcp", "afn", "nnan", "ninf", "nsz"))
"""The fastmath flags that `fast` stands for."""

_ENTRY = regex(rf"({STRING}|[^\s=]+)(?:\s*=\s*(.*))?", re.DOTALL)
_INTEGER = regex(r"(?<![\w.])-?\d+")
_HEX_INTEGERS = regex(r'dense<"0x(\w*)"> : \w+<[\dx]*(?:index|[su]?i(\d+))>')
"""How MLIR prints more than 100 of them."""
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|.)")
_NAMED_ESCAPES = {b"n": b"\n", b"t": b"\t"}


@lru_cache(maxsize=8192)
def entries(dictionary_body: str) -> Mapping[str, str]:
    """`a = 1 : i64, b` gives {"a": "1 : i64", "b": "unit"}."""
    matches = (_ENTRY.fullmatch(part) for part in split_top_level(dictionary_body))
    return {unquoted(match[1]): match[2] or "unit" for match in matches if match}


def unquoted(text: str) -> str:
    """The contents of a string attribute. Other text comes back as it is."""
    if not text.startswith('"'):
        return text

    def unescape(match: re.Match[bytes]) -> bytes:
        code = match[1]
        return bytes.fromhex(code.decode()) if len(code) == 2 else _NAMED_ESCAPES.get(code, code)

    return _ESCAPE.sub(unescape, text[1 : text.rindex('"')].encode()).decode(errors="replace")


def elements(array: str) -> list[str]:
    """The items of `[a, b]`."""
    return split_top_level(array[1:-1])


@lru_cache(maxsize=8192)
def integers(attribute: str) -> tuple[int, ...]:
    """The numbers in `array<i64: 1, 2>`, `[1, 2]`, `dense<[1, 2]> : ...` or `3 : index`."""
    if packed := _HEX_INTEGERS.fullmatch(attribute):
        raw, bits = bytes.fromhex(packed[1]), int(packed[2] or 64)
        width, half = -(-bits // 8), 1 << (bits - 1)
        stored = (int.from_bytes(raw[at : at + width], "little") for at in range(0, len(raw), width))
        return tuple(number & 1 if bits == 1 else (number + half) % (2 * half) - half for number in stored)
    if attribute.startswith("dense<"):
        attribute = attribute[: attribute.index(">")].replace("true", "1").replace("false", "0")
    return tuple(int(number) for number in _INTEGER.findall(attribute))


@lru_cache(maxsize=1024)
def flags(attribute: str | None) -> frozenset[str]:
    """Those in `#arith.fastmath<nnan,nsz>` or `#arith.overflow<nsw>`, with `fast` written out."""
    found = frozenset(re.findall(r"\w+", (attribute or "").partition("<")[2]))
    return (found | FAST if "fast" in found else found) - {"fast", "none"}


@lru_cache(maxsize=1024)
def integer_groups(attribute: str) -> tuple[tuple[int, ...], ...]:
    """The groups of a reassociation such as `[[0, 1], [2]]`."""
    return tuple(integers(group) for group in elements(attribute))
