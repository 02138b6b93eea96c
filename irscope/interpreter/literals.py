"""The values of constant attributes."""

import re
import zlib
from collections.abc import Mapping, Sequence
from math import prod

import numpy as np

from irscope.interpreter.faults import Unsupported
from irscope.interpreter.numbers import Array, Element
from irscope.interpreter.rounding import narrowed
from irscope.interpreter.values import Shape, reserve
from irscope.ir.attributes import elements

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
        return _numbers([attribute.partition(" : ")[0]], element).reshape(())
    if match[1] == "sparse":
        return _sparse(match[2].strip(), element, shape)
    if match[1] != "dense":
        raise Unsupported(f"{match[1]} constants are not supported")
    return _dense(match[2].strip(), element, shape)


def _dense(body: str, element: Element, shape: Shape) -> Array:
    if body.startswith('"'):
        return _from_bytes(bytes.fromhex(body[3:-1]), element, shape)
    return _shaped(_numbers(_NUMBER.findall(body), element), shape)


def _sparse(body: str, element: Element, shape: Shape) -> Array:
    """Zero but at the listed indices. Of two values for one index, MLIR takes the first."""
    result = np.broadcast_to(_numbers(["0"], element)[0], reserve(shape)).copy()
    if not body:
        return result
    indices, values = elements(f"[{body}]")
    listed = np.array([int(token) for token in _NUMBER.findall(indices)], np.int64)
    if listed.size > 1:
        rows = listed.reshape(-1, len(shape))
    elif values.startswith('"'):
        raise Unsupported("a sparse constant with one index and its values in hex is not supported")
    else:
        # A lone number stands for every coordinate of every index.
        rows = np.tile(listed, (len(_NUMBER.findall(values)), len(shape)))
    places, firsts = np.unique(np.ravel_multi_index(tuple(rows.T), shape) if shape else 0, return_index=True)
    result.reshape(-1)[places] = _dense(values, element, (len(rows),))[firsts]
    return result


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


def _numbers(tokens: Sequence[str], element: Element) -> Array:
    if not element.is_float:
        return element.from_bits(np.array([_integer(token) % 2**64 for token in tokens], np.uint64))
    values = narrowed(np.array([0.0 if "x" in token else float(token) for token in tokens]), element)
    # A float in hex gives its bits, which a conversion would change if they are a signalling NaN.
    in_hex = [place for place, token in enumerate(tokens) if "x" in token]
    values[in_hex] = element.from_bits(np.array([int(tokens[place], 16) for place in in_hex], np.uint64))
    return values


def _integer(token: str) -> int:
    return int(token == "true") if token in ("true", "false") else int(token, 16 if "x" in token else 10)


def _from_bytes(raw: bytes, element: Element, shape: Shape) -> Array:
    octets = np.frombuffer(raw, np.uint8)
    if element.bits == 1 and len(raw) not in (1, prod(shape)):
        octets = np.unpackbits(octets, count=prod(shape), bitorder="little")
    width, size = -(-element.bits // 8), element.dtype.itemsize
    if width < size:
        octets = np.pad(octets.reshape(-1, width), [(0, 0), (0, size - width)]).ravel()
    return _shaped(element.from_bits(octets.view(f"<u{size}")), shape)


def _shaped(values: Array, shape: Shape) -> Array:
    if values.size == 1:
        return np.broadcast_to(values.reshape(()), reserve(shape))
    return values.reshape(shape)
