"""The iteration space of a structured op, and each operand as seen from it."""

from collections.abc import Sequence
from operator import mul

import numpy as np

from irscope.interpreter.affine import is_linear, results_of
from irscope.interpreter.faults import UndefinedBehaviour, Unsupported
from irscope.interpreter.numbers import Array
from irscope.interpreter.values import Data, Shape, reserve, row_major, strided
from irscope.ir.affine import AffineMap, Dim, dims_in


def loop_sizes(maps: Sequence[AffineMap], shapes: Sequence[Shape]) -> Shape:
    sizes: dict[int, int] = {}
    for index, (mapping, shape) in enumerate(zip(maps, shapes, strict=True)):
        for result, size in zip(mapping.results, shape, strict=True):
            if isinstance(result, Dim) and sizes.setdefault(result.position, size) != size:
                known = sizes[result.position]
                raise UndefinedBehaviour(f"loop {result} has size {known}, but {size} in operand {index}")
    if len(sizes) < maps[0].dims:
        raise Unsupported("its operands do not give the size of every loop")
    return tuple(sizes[loop] for loop in range(len(sizes)))


def window(data: Data, mapping: AffineMap, loops: Shape) -> Data:
    """The element that each iteration sees, with size 1 along the loops that do not move it.

    Where the map is linear, it shares the memory of a contiguous operand.
    """
    if not mapping.results:
        return data.moved(lambda array: array.reshape((1,) * len(loops)))
    if (positions := mapping.projection()) is not None:
        order = sorted(range(len(positions)), key=positions.__getitem__)
        spread = tuple(slice(None) if loop in positions else None for loop in range(len(loops)))
        return data.moved(lambda array: array.transpose(order)[spread])
    used = {loop for result in mapping.results for loop in dims_in(result)}
    shape = tuple(size if loop in used else 1 for loop, size in enumerate(loops))
    indices = results_of(mapping, np.indices(shape, sparse=True))
    for dim, (index, size) in enumerate(zip(indices, data.shape)):
        if np.min(index) < 0 or np.max(index) >= size:
            reached = f"{np.min(index)} to {np.max(index)}"
            raise UndefinedBehaviour(f"{mapping.results[dim]} runs from {reached} in a dim of size {size}")
    if not all(map(is_linear, mapping.results)):
        reserve(shape)
        return data.moved(lambda array: array[tuple(indices)].reshape(shape))

    def address(point: Array) -> int:
        return int(sum(map(mul, results_of(mapping, point.tolist()), row_major(data.shape))))

    start = address(np.zeros(len(loops), int))
    steps = [address(point) - start for point in np.eye(len(loops), dtype=int)]
    return data.moved(lambda array: strided(array.ravel()[start:], shape, steps))
