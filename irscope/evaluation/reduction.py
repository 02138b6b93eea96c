"""Runs the usual reductions as one NumPy call."""

from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np

from irscope.evaluation.data import Data, Shape, computed, reserve
from irscope.evaluation.dialects.arith import EXACT, ROUNDED, SIGNED
from irscope.evaluation.faults import TooLarge
from irscope.evaluation.machine import Machine
from irscope.evaluation.numbers import Array, element_of
from irscope.model.ir import Op, Value
from irscope.model.program import Program

MOST_PRODUCTS = 1 << 34
_WORTH_BLAS = 1 << 14
COMBINERS: dict[str, Any] = {
    name: function
    for name, function in {**ROUNDED, **EXACT, **SIGNED}.items()
    if name.startswith(tuple(f"arith.{stem}" for stem in ("add", "mul", "max", "min", "and", "or", "xor")))
}


class Reduction(NamedTuple):
    combiner: Op
    factors: tuple[int, ...]
    """The value that is combined, or the two whose product is summed."""
    replaced: tuple[int, ...]
    """The ops of the body that `reduced` stands for."""


def recognised(program: Program, accumulator: Value, yielded: int) -> Reduction | None:
    """Matches `yield combine(accumulator, x)`, where nothing else sees the running value."""
    combiner = program.producer(yielded)
    if combiner is None or combiner.name not in COMBINERS or accumulator.id not in combiner.operands:
        return None
    if program.use_count(accumulator.id) > 1 or program.use_count(yielded) > 1:
        return None
    term = combiner.operands[combiner.operands[0] == accumulator.id]
    product = program.producer(term)
    is_sum = combiner.name in ("arith.addf", "arith.addi")
    if is_sum and product and product.name in ("arith.mulf", "arith.muli") and program.use_count(term) == 1:
        return Reduction(combiner, product.operands, (combiner.id, product.id))
    return Reduction(combiner, (term,), (combiner.id,))


def reduced(machine: Machine, reduction: Reduction, start: Data, loops: Shape) -> Data:
    """Combines the factors into `start`, along the loops where it has size 1."""
    element = element_of(reduction.combiner.result.type)
    combine = COMBINERS[reduction.combiner.name]
    axes = tuple(loop for loop, size in enumerate(loops) if start.shape[loop] != size)
    factors = [machine.read(factor) for factor in reduction.factors]
    factors = [item if item.values.ndim else item.reshaped((1,) * len(loops)) for item in factors]
    dtype = np.dtype(np.float32) if element.is_float and start.values.itemsize < 4 else start.values.dtype
    arrays = [factor.values.astype(dtype, copy=False) for factor in factors]
    if prod(loops) > MOST_PRODUCTS >> (0 if element.is_float and len(arrays) == 2 else 4):
        raise TooLarge(f"it has {prod(loops):,} iterations")
    machine.spend(prod(loops) // 16)
    if len(arrays) == 2:
        total = _contracted(arrays, loops, axes)
    else:
        whole = [size if loop in axes else arrays[0].shape[loop] for loop, size in enumerate(loops)]
        total = combine.reduce(np.broadcast_to(arrays[0], whole), axes, dtype, keepdims=True)
    values = combine(start.values, total)
    values = machine.widened(values, element) if element.is_float else element.cast(values)
    poison = None
    for factor in factors:
        if factor.undefined is not None:
            reached = factor.undefined.any(axes, keepdims=True)
            poison = reached if poison is None else poison | reached
    rounding = element.epsilon if reduction.combiner.name in ROUNDED else 0.0
    return computed(values, [start], max(rounding, *(factor.rounding for factor in factors)), poison)


def _contracted(arrays: Sequence[Array], loops: Shape, axes: Shape) -> Array:
    left, right = arrays
    # A loop that moves neither factor still repeats the product.
    repeats = prod(loops[axis] for axis in axes if left.shape[axis] == right.shape[axis] == 1)
    arguments: list[Any] = []
    for array in arrays:
        reserve(array.shape)
        arguments += (array.squeeze(), [loop for loop, size in enumerate(array.shape) if size > 1])
    shape = [1 if loop in axes else max(sizes) for loop, sizes in enumerate(zip(left.shape, right.shape))]
    kept = [loop for loop, size in enumerate(shape) if size > 1]
    total = np.asarray(np.einsum(*arguments, kept, optimize=prod(loops) > _WORTH_BLAS)).reshape(shape)
    return total if repeats == 1 else total * np.asarray(repeats).astype(total.dtype)
