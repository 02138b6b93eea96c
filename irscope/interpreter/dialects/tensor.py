"""The tensor dialect."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from irscope.interpreter.faults import UndefinedBehaviour
from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.numbers import Array, element_of, spell_shape
from irscope.interpreter.operands import SLICE, attribute, filled, kept_dims, mixed, numbers, ranked
from irscope.interpreter.registry import Operands, impl
from irscope.interpreter.values import Data, Shape, extremes, merged, reserve
from irscope.interpreter.vectorize import stacked, tabulated
from irscope.ir.attributes import integer_groups
from irscope.ir.ops import Op


def in_bounds(shape: Shape, indices: Sequence[Data]) -> tuple[Array, ...]:
    arrays = tuple(index.defined() for index in indices)
    if not all(array.size for array in arrays):
        return np.broadcast_arrays(*arrays)
    for dim, (size, array) in enumerate(zip(shape, arrays, strict=True)):
        low, high = extremes(array)
        if low < 0 or high >= size:
            raise UndefinedBehaviour(f"index {low if low < 0 else high} is outside dim {dim}, of size {size}")
    if any(array.ndim for array in arrays):
        reserve(np.broadcast(*arrays).shape)
    return arrays


def slice_of(op: Op, shape: Shape, dynamic: Operands) -> list[Shape]:
    """The offsets, sizes and strides of a slice, which must lie within `shape`."""
    offsets, sizes, strides = mixed(op, SLICE, numbers(dynamic))
    for dim, (extent, offset, size, stride) in enumerate(zip(shape, offsets, sizes, strides, strict=True)):
        last = offset + (size - 1) * stride
        if size < 0 or (size > 0 and not (0 <= offset < extent and 0 <= last < extent)):
            taken = f"{size} elements from {offset} with stride {stride}"
            raise UndefinedBehaviour(f"{taken} do not fit dim {dim}, of size {extent}")
        if size > 1 and stride == 0:
            raise UndefinedBehaviour(f"the stride of dim {dim} is 0")
    return [offsets, sizes, strides]


def spans(offsets: Shape, sizes: Shape, strides: Shape) -> tuple[slice, ...]:
    def span(offset: int, size: int, stride: int) -> slice:
        stop = offset + size * stride
        return slice(offset, stop if stop >= 0 else None, stride) if size else slice(0, 0)

    return tuple(span(offset, size, stride or 1) for offset, size, stride in zip(offsets, sizes, strides))


def reassociation(op: Op) -> tuple[Shape, ...]:
    return integer_groups(attribute(op, "reassociation"))


def collapsed(op: Op, shape: Shape) -> Shape:
    return tuple(prod(shape[dim] for dim in group) for group in reassociation(op))


def expanded(op: Op, operands: Operands) -> Shape:
    (shape,) = mixed(op, ["static_output_shape"], numbers(operands[1:]))
    if collapsed(op, reserve(shape)) != operands[0].shape:
        source = spell_shape(operands[0].shape)
        raise UndefinedBehaviour(f"output_shape {spell_shape(shape)} does not multiply out to {source}")
    return shape


@impl("tensor.empty")
def empty(interp: Interpreter, op: Op, operands: Operands) -> Data:
    shape = filled(ranked(op.result.type), numbers(operands))
    return Data.empty(shape, interp.dtype(element_of(op.result.type)))


@impl("tensor.cast", "memref.cast", "memref.memory_space_cast")
def unchanged(interp: Interpreter, op: Op, operands: Operands) -> Any:
    return operands[0]


@impl("tensor.dim", "memref.dim")
def dim(interp: Interpreter, op: Op, operands: Operands) -> Data:
    shape = operands[0].shape
    return Data.index(np.array(shape)[in_bounds((len(shape),), operands[1:])])


@impl("tensor.rank", "memref.rank")
def rank(interp: Interpreter, op: Op, operands: Operands) -> Data:
    return Data.index(len(operands[0].shape))


@impl("tensor.extract")
def extract(interp: Interpreter, op: Op, operands: Operands) -> Any:
    where = in_bounds(operands[0].shape, operands[1:])
    return operands[0].moved(lambda array: array[where])


@impl("tensor.insert")
def insert(interp: Interpreter, op: Op, operands: Operands) -> Any:
    return operands[1].with_part(in_bounds(operands[1].shape, operands[2:]), operands[0].reshaped(()))


@impl("tensor.from_elements", "vector.from_elements")
def from_elements(interp: Interpreter, op: Op, operands: Operands) -> Any:
    if not operands:
        return empty(interp, op, operands)
    return stacked(operands).reshaped(interp.static_shape(ranked(op.result.type)))


@impl("tensor.splat")
def splat(interp: Interpreter, op: Op, operands: Operands) -> Any:
    return operands[0].reshaped(()).broadcast(reserve(filled(ranked(op.result.type), numbers(operands[1:]))))


@impl("tensor.generate")
def generate(interp: Interpreter, op: Op, operands: Operands) -> Any:
    shape = reserve(filled(ranked(op.result.type), numbers(operands)))
    if 0 in shape:
        return empty(interp, op, operands)
    return tabulated(interp, op.blocks[0], np.indices(shape, sparse=True)).broadcast(shape)


@impl("tensor.concat", reads="dim")
def concat(interp: Interpreter, op: Op, operands: Operands) -> Data:
    (axis,) = op.integers("dim")
    if len({operand.shape[:axis] + operand.shape[axis + 1 :] for operand in operands}) > 1:
        raise UndefinedBehaviour(f"its operands differ outside dim {axis}")
    reserve([sum(operand.values.size for operand in operands)])
    return merged(lambda *arrays: np.concatenate(arrays, axis), *operands)


@impl("tensor.collapse_shape", reads="reassociation")
def collapse_shape(interp: Interpreter, op: Op, operands: Operands) -> Any:
    return operands[0].reshaped(collapsed(op, operands[0].shape))


@impl("tensor.expand_shape", reads="reassociation static_output_shape")
def expand_shape(interp: Interpreter, op: Op, operands: Operands) -> Any:
    return operands[0].reshaped(expanded(op, operands))


@impl("tensor.reshape")
def reshape(interp: Interpreter, op: Op, operands: Operands) -> Any:
    return operands[0].reshaped(tuple(operands[1].defined().tolist()))


@impl("tensor.extract_slice", reads="static_offsets static_sizes static_strides")
def extract_slice(interp: Interpreter, op: Op, operands: Operands) -> Any:
    offsets, sizes, strides = slice_of(op, operands[0].shape, operands[1:])
    where = spans(offsets, sizes, strides)
    shape = tuple(sizes[dim] for dim in kept_dims(op, ranked(op.result.type)))
    return operands[0].moved(lambda array: array[where].reshape(shape))


@impl(
    "tensor.insert_slice", "tensor.parallel_insert_slice", reads="static_offsets static_sizes static_strides"
)
def insert_slice(interp: Interpreter, op: Op, operands: Operands) -> Any:
    source, dest = operands[:2]
    offsets, sizes, strides = slice_of(op, dest.shape, operands[2:])
    if tuple(sizes[dim] for dim in kept_dims(op, ranked(op.operand_types[0]))) != source.shape:
        raise UndefinedBehaviour(f"it inserts {spell_shape(source.shape)} as {spell_shape(sizes)}")
    return dest.with_part(spans(offsets, sizes, strides), source.reshaped(sizes))


@impl("tensor.pad", reads="static_low static_high", ignores="nofold")
def pad(interp: Interpreter, op: Op, operands: Operands) -> Data:
    source: Data = operands[0]
    body = op.blocks[0]
    low, high = mixed(op, ["static_low", "static_high"], numbers(operands[1:]))
    if min(low + high, default=0) < 0:
        raise UndefinedBehaviour(f"it pads by a negative amount: low {list(low)}, high {list(high)}")
    shape = reserve([sum(parts) for parts in zip(low, source.shape, high, strict=True)])
    if shape == source.shape:
        return source
    if 0 in shape:
        return source.reshaped(shape)
    if not any(interp.program.use_count(argument.id) for argument in body.arguments):
        return source.padded(tabulated(interp, body, ()), low, shape)
    # The body may be undefined at the source's own positions, so it runs only on the border.
    where = np.nonzero(np.pad(np.zeros(source.shape, bool), list(zip(low, high)), constant_values=True))
    result = source.padded(Data.empty((), source.values.dtype), low, shape)
    return result.with_part(where, tabulated(interp, body, where))
