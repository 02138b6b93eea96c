"""The few vector ops that surround tensor code: vscale, printing, transfers and reshapes."""

from typing import Any

import numpy as np

from irscope.evaluation.data import Data, Shape, View, reserve
from irscope.evaluation.dialects.tensor import in_bounds
from irscope.evaluation.faults import Unsupported
from irscope.evaluation.machine import Machine
from irscope.evaluation.numbers import Array
from irscope.evaluation.operands import attribute, grouped, numbers, ranked
from irscope.evaluation.registry import Operands, runs
from irscope.model.affine import Dim, affine_map
from irscope.model.attributes import elements
from irscope.model.ir import Op


@runs("vector.vscale")
def vscale(machine: Machine, op: Op, operands: Operands) -> Data:
    return Data.index(machine.settings.vscale)


@runs("vector.print")
def print_value(machine: Machine, op: Op, operands: Operands) -> None:
    if operands:
        machine.printed.append((op.operand_types[0], operands[0]))
    elif text := op.attribute("stringLiteral"):
        machine.printed.append(("", text))


@runs("vector.broadcast")
def broadcast(machine: Machine, op: Op, operands: Operands) -> Any:
    return operands[0].broadcast(reserve(machine.static_shape(ranked(op.result.type))))


@runs("vector.shape_cast")
def shape_cast(machine: Machine, op: Op, operands: Operands) -> Any:
    return operands[0].reshaped(machine.static_shape(ranked(op.result.type)))


@runs("vector.transpose")
def transpose(machine: Machine, op: Op, operands: Operands) -> Any:
    return operands[0].moved(lambda array: array.transpose(op.integers("permutation")))


def _transferred(op: Op, vector: Shape, whole: Shape, starts: Operands) -> tuple[Array, tuple[Array, ...]]:
    """Which lanes of the vector fall inside the tensor or memref, and the indices of those."""
    if op.integers("operandSegmentSizes")[-1]:
        raise Unsupported("masked transfers are not supported")
    indices = [np.full(reserve(vector), start) for start in numbers(starts)]
    inside = np.ones(vector, bool)
    promises = elements(attribute(op, "in_bounds"))
    dims = affine_map(attribute(op, "permutation_map")).results
    for dim, lanes, promised in zip(dims, np.indices(vector, sparse=True), promises):
        if isinstance(dim, Dim):
            indices[dim.position] += lanes
            if promised == "false":
                inside &= indices[dim.position] < whole[dim.position]
    return inside, in_bounds(whole, [Data(index[inside]) for index in indices])


@runs("vector.transfer_read")
def transfer_read(machine: Machine, op: Op, operands: Operands) -> Any:
    (source,), starts, (padding,), _ = grouped(op, operands)
    shape = machine.static_shape(ranked(op.result.type))
    inside, where = _transferred(op, shape, source.shape, starts)
    found = source.read(where) if isinstance(source, View) else source.moved(lambda array: array[where])
    return padding.broadcast(shape).with_part(inside, found)


@runs("vector.transfer_write")
def transfer_write(machine: Machine, op: Op, operands: Operands) -> Any:
    (vector,), (dest,), starts, _ = grouped(op, operands)
    inside, where = _transferred(op, vector.shape, dest.shape, starts)
    lanes = vector.moved(lambda array: array[inside] if where else array)
    return dest.write(lanes, where) if isinstance(dest, View) else dest.with_part(where, lanes)
