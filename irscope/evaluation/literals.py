"""The values of constant attributes."""

import re
import zlib
from collections.abc import Mapping
from math import prod

import numpy as np

from irscope.evaluation.data import Shape, reserve
from irscope.evaluation.faults import Unsupported
from irscope.evaluation.numbers import Array, Element

_NUMBER = re.compile(r"[^\s,\[\]]+")
_LITERAL = re.compile(r"(\w+)<([^>]*)>.*", re.DOTALL)
_ALIGNMENT_DIGITS = 8


def with_data(attribute: str, weights: Mapping[str, str]) -> str | None:
    """The attribute as a literal. None if its data is elided."""
    if not attribute.startswith("dense_resource<"):
        return attribute
    stored = weights.get(_placeholder(attribute))
    if stored and stored.startswith('"0x'):
        # A resource's blob begins with its alignment.
        return f'dense<"0x{stored[3 + _ALIGNMENT_DIGITS :]}>'
    return stored


def literal(attribute: str, element: Element, shape: Shape) -> Array:
    match = _LITERAL.fullmatch(attribute)
    if not match:
        return element.cast(_number(attribute.partition(" : ")[0], element))
    if match[1] != "dense":
        raise Unsupported(f"{match[1]} constants are not supported")
    body = match[2].strip()
    if body.startswith('"'):
        return _from_bytes(bytes.fromhex(body[3:-1]), element, shape)
    return _shaped(element.cast([_number(token, element) for token in _NUMBER.findall(body)]), shape)


def invented(attribute: str, element: Element, shape: Shape, small_integers: bool) -> Array:
    """Stands in for elided data. Scaled like a network's weights, so that a deep model stays finite."""
    random = np.random.default_rng(zlib.crc32(_placeholder(attribute).encode()))
    if not element.is_float:
        return element.cast(random.integers(*((0, 2) if small_integers else (-100, 100)), reserve(shape)))
    values = random.random(reserve(shape), np.float32)
    if sum(size > 1 for size in shape) < 2:
        return element.cast(values + 0.5)  # It may be a variance, whose root is taken.
    values -= 0.5
    values *= 2 * (max(shape) if len(shape) == 2 else prod(shape[1:])) ** -0.5
    return element.cast(values)


def _placeholder(attribute: str) -> str:
    return attribute[: attribute.index(">") + 1]


def _number(token: str, element: Element) -> float | int:
    if token in ("true", "false"):
        return int(token == "true")
    if not element.is_float:
        return (int(token, 16 if "x" in token else 10) + 2**63) % 2**64 - 2**63
    if token.startswith("0x"):
        return float(np.array(int(token, 16), f"u{element.dtype.itemsize}").view(element.dtype))
    return float(token)


def _from_bytes(raw: bytes, element: Element, shape: Shape) -> Array:
    if element.bits == 1 and len(raw) not in (1, prod(shape)):
        bits = np.unpackbits(np.frombuffer(raw, np.uint8), count=prod(shape), bitorder="little")
        return _shaped(element.cast(bits), shape)
    return _shaped(element.cast(np.frombuffer(raw, element.dtype)), shape)


def _shaped(values: Array, shape: Shape) -> Array:
    if values.size == 1:
        return np.broadcast_to(values.reshape(()), reserve(shape))
    return values.reshape(shape)
