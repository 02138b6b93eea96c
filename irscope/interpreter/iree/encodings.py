"""Where the elements of an IREE dispatch tensor lie in its binding."""

import re
from functools import lru_cache
from math import prod
from typing import NamedTuple

import numpy as np

from irscope.interpreter.faults import Unsupported
from irscope.interpreter.numbers import Array
from irscope.interpreter.operands import ranked
from irscope.interpreter.values import Shape, reserve
from irscope.ir.attributes import integers
from irscope.ir.types import Shaped, shaped

_DISPATCH_TENSOR = re.compile(r"!\w+\.dispatch\.tensor<\w+:(.*)>")
_LIST = r"(\[[\d, ]*\])"
_TILED = re.compile(
    r"#iree_encoding\.layout<\[#iree_cpu\.\w+<configuration = \{encoding_info = \{"
    rf"innerDimsPos = {_LIST}, innerTileSizes = {_LIST}, outerDimsPerm = {_LIST}\}}\}}>\]>"
)


class Tiling(NamedTuple):
    """The `linalg.pack` that an encoding stands for."""

    inner_dims_pos: Shape
    inner_tiles: Shape
    outer_dims_perm: Shape


@lru_cache(maxsize=256)
def bound_type(type_text: str) -> Shaped:
    """A memref itself, or the tensor in a dispatch tensor."""
    if not (match := _DISPATCH_TENSOR.fullmatch(type_text)):
        return ranked(type_text)
    return shaped(match[1]) or ranked(f"tensor<{match[1]}>")


def tiling_of(bound: Shaped) -> Tiling | None:
    """None if it has no encoding, or one that does not spell its layout out."""
    match = _TILED.fullmatch(bound.annotation)
    if match and not bound.is_static:
        raise Unsupported("a tiled encoding of dynamic size is not supported")
    return Tiling(*map(integers, match.groups())) if match else None


@lru_cache(maxsize=16)
def placement(tiling: Tiling, shape: Shape) -> tuple[Array, Array]:
    """The address of each element, and those of the padding."""
    tiles = dict(zip(tiling.inner_dims_pos, tiling.inner_tiles, strict=True))
    grid, addresses = np.indices(reserve(shape), sparse=True), np.zeros(shape, np.int64)
    outer = [(dim, tiles.get(dim, 1)) for dim in tiling.outer_dims_perm or range(len(shape))]
    digits = [(grid[dim] // tile, -(-shape[dim] // tile)) for dim, tile in outer]
    digits += [(grid[dim] % tile, tile) for dim, tile in tiles.items()]
    for digit, base in digits:
        addresses = addresses * base + digit
    is_padding = np.ones(reserve([prod(base for _, base in digits)]), bool)
    is_padding[addresses] = False
    return addresses, np.flatnonzero(is_padding)


def stored_size(bound: Shaped, shape: Shape) -> int:
    tiling = tiling_of(bound)
    return prod(shape) + (placement(tiling, shape)[1].size if tiling else 0)
