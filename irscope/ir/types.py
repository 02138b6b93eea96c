"""Reads and spells tensor, memref and vector types. Elsewhere a type is MLIR's own text for it."""

import re
from collections.abc import Iterable
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from irscope.ir.lexer import bracket_end, split_top_level
from irscope.support.lazy_regex import regex

Extent = int | None
"""A size, stride or offset. None is `?`."""

_SHAPED = regex(r"(tensor|memref|vector)<((?:(?:\d+|\?|\[\d+\])x)*)(?!\*)(.*)>", re.DOTALL)
_UNRANKED = regex(r"(?:tensor|memref)<\*x(.*)>", re.DOTALL)
_SCALAR = regex(r"(?:([su]?i)|[bt]?f)(\d+)(?:E\w+)?")
_STRIDED = regex(r"strided<\[(.*)\](?:, offset: (.*))?>")


class Shaped(Struct, frozen=True):
    """A ranked tensor, memref or vector type. `str()` gives MLIR's spelling."""

    kind: str
    shape: tuple[Extent, ...]
    element: str
    layout: str = ""
    """A memref's `strided<...>` or `affine_map<...>`; empty for the identity layout."""
    annotation: str = ""
    """A tensor's encoding or a memref's memory space."""
    scalable: tuple[int, ...] = ()
    """The dims of a vector that are multiplied by vscale."""

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def is_static(self) -> bool:
        return None not in self.shape

    def with_shape(self, shape: Iterable[Extent]) -> "Shaped":
        return replace(self, shape=tuple(shape))

    def with_strides(self, strides: Iterable[Extent], offset: Extent) -> "Shaped":
        tail = "" if offset == 0 else f", offset: {spell(offset)}"
        return replace(self, layout=f"strided<[{', '.join(map(spell, strides))}]{tail}>")

    def strides_and_offset(self) -> tuple[tuple[Extent, ...], Extent] | None:
        """None for an `affine_map` layout."""
        if not self.layout:
            strides: list[Extent] = []
            running: Extent = 1
            for size in reversed(self.shape):
                strides.append(running)
                running = None if running is None or size is None else running * size
            return tuple(reversed(strides)), 0
        match = _STRIDED.fullmatch(self.layout)
        if not match:
            return None
        return tuple(_extent(part) for part in split_top_level(match[1])), _extent(match[2] or "0")

    def __str__(self) -> str:
        sizes = "".join(
            f"[{size}]x" if dim in self.scalable else f"{spell(size)}x" for dim, size in enumerate(self.shape)
        )
        return f"{self.kind}<{sizes}{', '.join(filter(None, (self.element, self.layout, self.annotation)))}>"


def spell(extent: Extent) -> str:
    return "?" if extent is None else str(extent)


def _extent(text: str) -> Extent:
    return None if text == "?" else int(text)


@lru_cache(maxsize=8192)
def shaped(type_text: str) -> Shaped | None:
    """None for scalars, unranked types and other dialects' types."""
    match = _SHAPED.fullmatch(type_text)
    if not match:
        return None
    sizes = match[2].split("x")[:-1]
    element, *rest = split_top_level(match[3])
    has_layout = match[1] == "memref" and bool(rest) and rest[0].startswith(("strided<", "affine_map<"))
    return Shaped(
        kind=match[1],
        shape=tuple(_extent(size.strip("[]")) for size in sizes),
        element=element,
        layout=rest.pop(0) if has_layout else "",
        annotation=", ".join(rest),
        scalable=tuple(dim for dim, size in enumerate(sizes) if size.startswith("[")),
    )


def element_type(type_text: str) -> str:
    """The element of a shaped type, ranked or not. Any other type is its own."""
    if unranked := _UNRANKED.fullmatch(type_text):
        return split_top_level(unranked[1])[0]
    return shape.element if (shape := shaped(type_text)) else type_text


def is_float(type_text: str) -> bool:
    scalar = _SCALAR.fullmatch(type_text)
    return scalar is not None and not scalar[1]


def is_integer(type_text: str) -> bool:
    """Whether it is `index` or an integer of any signedness."""
    return bit_width(type_text) is not None and not is_float(type_text)


def bit_width(type_text: str) -> int | None:
    """Of a float, an integer or `index`, which is taken to have 64. None for any other type."""
    scalar = _SCALAR.fullmatch("i64" if type_text == "index" else type_text)
    return int(scalar[2]) if scalar else None


def is_tensor(type_text: str) -> bool:
    return type_text.startswith("tensor<")


def is_memref(type_text: str) -> bool:
    return type_text.startswith("memref<")


def function_signature(type_text: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The inputs and results of `(a, b) -> c`."""
    end = bracket_end(type_text, 0)
    results = type_text[end:].removeprefix(" -> ")
    if results.startswith("("):
        results = results[1:-1]
    return tuple(split_top_level(type_text[1 : end - 1])), tuple(split_top_level(results))


def as_unsigned(number: int, type_text: str) -> int:
    """A signless constant, which MLIR prints as signed, as an unsigned op reads it."""
    return number % (1 << (64 if type_text == "index" else int(type_text.lstrip("sui"))))
