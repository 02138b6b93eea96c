"""`linalg.pack` and `linalg.unpack`, on tensors and memrefs."""

from typing import Any, NamedTuple

import numpy as np

from irscope.dialects import linalg
from irscope.interpreter.faults import UndefinedBehaviour
from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.numbers import spell_shape
from irscope.interpreter.overlap import require_apart
from irscope.interpreter.registry import impl
from irscope.interpreter.values import Data, MemRef, Runtime, Shape, contents


class _Tiling(NamedTuple):
    padded: Shape
    """The plain shape, rounded up to whole tiles."""
    split: Shape
    """The same with each tiled dim split in two, in place."""
    order: Shape
    """The dim of `split` that each packed dim is."""


def _tiling(view: linalg.Pack[Any], plain: Shape, packed: Shape) -> _Tiling:
    sizes = view.inner_tiles.merged(Data.integer)
    if min(sizes, default=1) < 1:
        raise UndefinedBehaviour(f"its tiles are {list(sizes)}")
    tiles = dict(zip(view.inner_dims_pos, sizes, strict=True))
    padded, outer_at = [], []
    split: list[int] = []
    for dim, size in enumerate(plain):
        count = -(-size // tiles.get(dim, 1))
        padded.append(count * tiles.get(dim, 1))
        outer_at.append(len(split))
        split += (count, tiles[dim]) if dim in tiles else (count,)
    outer = view.outer_dims_perm or range(len(plain))
    order = (*(outer_at[dim] for dim in outer), *(outer_at[dim] + 1 for dim in tiles))
    if (expected := tuple(split[dim] for dim in order)) != packed:
        tiled = f"{spell_shape(plain)} in tiles of {spell_shape(sizes)}"
        raise UndefinedBehaviour(f"{tiled} is {spell_shape(expected)}, not {spell_shape(packed)}")
    return _Tiling(tuple(padded), tuple(split), order)


def _returned_or_stored(result: Data, dest: Runtime) -> Data | None:
    if not isinstance(dest, MemRef):
        return result
    dest.write(result)
    return None


@impl("linalg.pack", reads="inner_dims_pos outer_dims_perm")
def pack(interp: Interpreter, view: linalg.Pack[Any]) -> Data | None:
    require_apart(view.source, view.dest)
    source = contents(view.source)
    tiling = _tiling(view, source.shape, view.dest.shape)
    if tiling.padded != source.shape:
        if view.padding_value is None:
            shape = spell_shape(source.shape)
            raise UndefinedBehaviour(f"{shape} leaves a partial tile and no padding value")
        source = source.padded(view.padding_value, (0,) * len(source.shape), tiling.padded)
    packed = source.moved(lambda array: array.reshape(tiling.split).transpose(tiling.order))
    return _returned_or_stored(packed, view.dest)


@impl("linalg.unpack", reads="inner_dims_pos outer_dims_perm")
def unpack(interp: Interpreter, view: linalg.Pack[Any]) -> Data | None:
    require_apart(view.source, view.dest)
    tiling = _tiling(view, view.dest.shape, view.source.shape)
    back, kept = np.argsort(tiling.order), tuple(map(slice, view.dest.shape))
    plain = contents(view.source).moved(lambda array: array.transpose(back).reshape(tiling.padded)[kept])
    return _returned_or_stored(plain, view.dest)
