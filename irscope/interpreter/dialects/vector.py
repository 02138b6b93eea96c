"""The vector ops that tensor code is lowered to: transfers, masks, reshapes and single lanes."""

from operator import itemgetter
from typing import Any

import numpy as np

from irscope.interpreter.dialects.tensor import in_bounds
from irscope.interpreter.faults import Unsupported
from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.numbers import Array, element_of
from irscope.interpreter.operands import attribute, grouped, mixed, numbers, ranked
from irscope.interpreter.registry import Operands, handler_of, impl
from irscope.interpreter.values import Data, MemRef, Shape, reserve
from irscope.ir.affine import Dim, affine_map
from irscope.ir.attributes import elements
from irscope.ir.ops import Op
from irscope.ir.types import shaped

_MASKABLE = (
    *("vector.transfer_read", "vector.transfer_write"),
    *("vector.multi_reduction", "vector.reduction", "vector.contract"),
)


@impl("vector.vscale")
def vscale(interp: Interpreter, op: Op, operands: Operands) -> Data:
    return Data.index(interp.settings.vscale)


@impl("vector.print", reads="stringLiteral punctuation")
def print_value(interp: Interpreter, op: Op, operands: Operands) -> None:
    if operands:
        interp.printed.append((op.operand_types[0], operands[0]))
    elif text := op.attribute("stringLiteral"):
        interp.printed.append(("", text))
        return
    ending = (op.attribute("punctuation") or "<newline>").rpartition("<")[2].rstrip(">")
    if ending != ("newline" if operands else "no_punctuation"):
        interp.printed.append(("", ending))


@impl("vector.broadcast")
def broadcast(interp: Interpreter, op: Op, operands: Operands) -> Any:
    return operands[0].broadcast(reserve(interp.static_shape(ranked(op.result.type))))


@impl("vector.shape_cast")
def shape_cast(interp: Interpreter, op: Op, operands: Operands) -> Any:
    return operands[0].reshaped(interp.static_shape(ranked(op.result.type)))


@impl("vector.transpose", reads="permutation")
def transpose(interp: Interpreter, op: Op, operands: Operands) -> Any:
    return operands[0].moved(lambda array: array.transpose(op.integers("permutation")))


@impl("vector.create_mask", "vector.constant_mask", reads="mask_dim_sizes")
def create_mask(interp: Interpreter, op: Op, operands: Operands) -> Data:
    kind = ranked(op.result.type)
    shape = reserve(interp.static_shape(kind))
    # A constant mask sets all or none of a scalable dim.
    scales = [interp.settings.vscale if dim in kind.scalable else 1 for dim in range(kind.rank or 1)]
    bounds = numbers(operands) or [size * scale for size, scale in zip(op.integers("mask_dim_sizes"), scales)]
    lanes = np.zeros(shape or (1,), bool)
    lanes[tuple(slice(max(bound, 0)) for bound in bounds)] = True
    return Data(element_of("i1").cast(lanes.reshape(shape)))


@impl("vector.mask")
def masked(interp: Interpreter, op: Op, operands: Operands) -> Any:
    """The handlers of maskable ops take the mask as one more operand."""
    inner = interp.program.children(op)[0]
    if inner.name not in _MASKABLE or len(operands) > 1:
        raise Unsupported(f"a mask around {inner.name} is not supported")
    interp.bind(op.blocks[0], ())
    return handler_of(inner.name)(interp, inner, [*map(interp.read, inner.operands), *operands])


def _position(op: Op, shape: Shape, dynamic: Operands) -> Shape | None:
    """None if it is out of bounds, which gives poison."""
    (position,) = mixed(op, ("static_position",), numbers(dynamic))
    return position if all(0 <= index < size for index, size in zip(position, shape)) else None


@impl("vector.extract", reads="static_position")
def extract(interp: Interpreter, op: Op, operands: Operands) -> Any:
    source, shape = operands[0], interp.static_shape(shaped(op.result.type))
    if (position := _position(op, source.shape, operands[1:])) is None:
        return Data.empty(shape, source.values.dtype)
    return source.moved(lambda array: array[position]).reshaped(shape)


@impl("vector.to_elements")
def to_elements(interp: Interpreter, op: Op, operands: Operands) -> list[Data]:
    return [operands[0].moved(itemgetter(lane)) for lane in np.ndindex(operands[0].shape)]


@impl("vector.insert", reads="static_position")
def insert(interp: Interpreter, op: Op, operands: Operands) -> Any:
    part, dest = operands[:2]
    if (position := _position(op, dest.shape, operands[2:])) is None:
        return Data.empty(dest.shape, dest.values.dtype)
    return dest.with_part(position, part.reshaped(dest.shape[len(position) :]))


def _transferred(op: Op, vector: Shape, whole: Shape, operands: Operands) -> tuple[Array, tuple[Array, ...]]:
    """Which lanes of the vector are set in the mask and fall inside the source, and the indices of those."""
    starts = grouped(op, operands)[1 if op.name == "vector.transfer_read" else 2]
    masks = operands[sum(op.integers("operandSegmentSizes")[:3]) :]
    indices = [np.full(reserve(vector), start) for start in numbers(starts)]
    inside = np.ones(vector, bool)
    promises = elements(attribute(op, "in_bounds"))
    dims = affine_map(attribute(op, "permutation_map")).results
    along = {}
    for dim, lanes, promised in zip(dims, np.indices(vector, sparse=True), promises):
        if isinstance(dim, Dim):
            along[dim.position] = lanes
            indices[dim.position] += lanes
            if promised == "false":
                inside &= indices[dim.position] < whole[dim.position]
    for mask in masks:
        # A mask's dims are in the order of the source's, and it has none for a broadcast.
        inside &= mask.defined()[tuple(along[dim] for dim in sorted(along)) or (0,) * len(mask.shape)] != 0
    return inside, in_bounds(whole, [Data(index[inside]) for index in indices])


@impl("vector.transfer_read", reads="in_bounds permutation_map")
def transfer_read(interp: Interpreter, op: Op, operands: Operands) -> Any:
    (source,), _, (padding,), _ = grouped(op, operands)
    shape = interp.static_shape(ranked(op.result.type))
    inside, where = _transferred(op, shape, source.shape, operands)
    found = source.read(where) if isinstance(source, MemRef) else source.moved(lambda array: array[where])
    return padding.broadcast(shape).with_part(inside, found)


@impl("vector.transfer_write", reads="in_bounds permutation_map")
def transfer_write(interp: Interpreter, op: Op, operands: Operands) -> Any:
    vector, dest = operands[:2]
    inside, where = _transferred(op, vector.shape, dest.shape, operands)
    lanes = vector.moved(lambda array: array[inside] if where else array)
    return dest.write(lanes, where) if isinstance(dest, MemRef) else dest.with_part(where, lanes)
