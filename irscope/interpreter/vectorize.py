"""Runs a scalar body for many iterations at once, each scalar holding one lane for each of them."""

from collections.abc import Sequence

import numpy as np

from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.numbers import Array
from irscope.interpreter.values import Data, merged
from irscope.ir.ops import Block, Op

_LANEWISE = (
    *("arith.", "math.", "index.", "affine.apply", "affine.min", "affine.max", "affine.delinearize_index"),
    *("affine.linearize_index", "linalg.index", "linalg.yield", "tensor.yield", "tensor.dim"),
    *("memref.dim", "cf.assert", "ub.poison", "vector.vscale"),
)
_GATHERS = ("tensor.extract", "memref.load")


def is_lanewise(ops: Sequence[Op]) -> bool:
    return all(op.name.startswith(_LANEWISE) or op.name in _GATHERS for op in ops)


def tabulated(interp: Interpreter, body: Block, indices: Sequence[Array]) -> Data:
    """What a body yields at each of the given indices, which broadcast against each other."""
    if is_lanewise(interp.program.ops_in(body.id)):
        result: Data = interp.run_region((body,), [Data.index(index) for index in indices])[0]
        return result
    points = np.broadcast(*indices, 0)
    items = [
        interp.run_region((body,), [Data.index(index) for index in point])[0]
        for point in interp.paced(points, points.size)
    ]
    return stacked(items).reshaped(points.shape)


def stacked(scalars: Sequence[Data]) -> Data:
    return merged(lambda *arrays: np.concatenate([array.ravel() for array in arrays]), *scalars)
