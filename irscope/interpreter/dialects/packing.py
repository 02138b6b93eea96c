"""`linalg.pack` and `linalg.unpack`, on tensors and memrefs."""

from dataclasses import dataclass

import numpy as np

from irscope.interpreter.faults import UndefinedBehaviour
from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.numbers import spell_shape
from irscope.interpreter.operands import has_padding_value, mixed, numbers, tile_operands
from irscope.interpreter.overlap import require_apart
from irscope.interpreter.registry import Operands, impl
from irscope.interpreter.values import Data, MemRef, Runtime, Shape, contents
from irscope.ir.ops import Op


@dataclass
class _Tiling:
    padded: Shape
    """The plain shape, rounded up to whole tiles."""
    split: Shape
    """The same with each tiled dim split in two, in place."""
    order: Shape
    """The dim of `split` that each packed dim is."""


def _tiling(op: Op, operands: Operands, plain: Shape, packed: Shape) -> _Tiling:
    (sizes,) = mixed(op, ["static_inner_tiles"], numbers(tile_operands(op, operands)))
    if min(sizes, default=1) < 1:
        raise UndefinedBehaviour(f"its tiles are {list(sizes)}")
    tiles = dict(zip(op.integers("inner_dims_pos"), sizes, strict=True))
    padded, outer_at = [], []
    split: list[int] = []
    for dim, size in enumerate(plain):
        count = -(-size // tiles.get(dim, 1))
        padded.append(count * tiles.get(dim, 1))
        outer_at.append(len(split))
        split += (count, tiles[dim]) if dim in tiles else (count,)
    outer = op.integers("outer_dims_perm") or range(len(plain))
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


@impl("linalg.pack", reads="inner_dims_pos outer_dims_perm static_inner_tiles")
def pack(interp: Interpreter, op: Op, operands: Operands) -> Data | None:
    require_apart(*operands[:2])
    source = contents(operands[0])
    tiling = _tiling(op, operands, source.shape, operands[1].shape)
    if tiling.padded != source.shape:
        if not has_padding_value(op):
            raise UndefinedBehaviour(
                f"{spell_shape(source.shape)} leaves a partial tile and no padding value"
            )
        source = source.padded(operands[2], (0,) * len(source.shape), tiling.padded)
    return _returned_or_stored(
        source.moved(lambda array: array.reshape(tiling.split).transpose(tiling.order)), operands[1]
    )


@impl("linalg.unpack", reads="inner_dims_pos outer_dims_perm static_inner_tiles")
def unpack(interp: Interpreter, op: Op, operands: Operands) -> Data | None:
    require_apart(*operands[:2])
    source, dest = contents(operands[0]), operands[1]
    tiling = _tiling(op, operands, dest.shape, source.shape)
    back, kept = np.argsort(tiling.order), tuple(map(slice, dest.shape))
    return _returned_or_stored(
        source.moved(lambda array: array.transpose(back).reshape(tiling.padded)[kept]), dest
    )
