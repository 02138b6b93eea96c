"""How many bits an element takes in memory."""

import re
from functools import lru_cache
from math import prod

from irscope.ir.types import bit_width, shaped

_QUANTIZED = re.compile(r"!quant\.(?:uniform|any)<[iu](\d+)\b")


@lru_cache(maxsize=256)
def element_bits(element: str) -> int | None:
    """None where only the target knows, as for a pointer or a scalable vector."""
    if element.startswith("complex<"):
        part = element_bits(element.removeprefix("complex<")[:-1])
        return part and 2 * part
    if vector := shaped(element):
        lane = element_bits(vector.element) if vector.kind == "vector" and not vector.scalable else None
        return lane and _whole_bytes(lane * prod(size or 0 for size in vector.shape))
    width = int(stored[1]) if (stored := _QUANTIZED.match(element)) else bit_width(element)
    # Elements of 2 and 4 bits share a byte. Any other, i1 too, has its own bytes, as in MLIR's DataLayout.
    return width if width in (None, 2, 4) else _whole_bytes(width or 0)


def _whole_bytes(bits: int) -> int:
    return -(-bits // 8) * 8
