"""The few vector ops that surround tensor code: vscale, printing, transfers, masks and reshapes."""

from typing import Any

import numpy as np

from irscope.evaluation.data import Data, Shape, View, merged, reserve
from irscope.evaluation.dialects.tensor import in_bounds
from irscope.evaluation.faults import Unsupported
from irscope.evaluation.flags import flags_of
from irscope.evaluation.machine import Machine
from irscope.evaluation.numbers import Array, element_of
from irscope.evaluation.operands import attribute, grouped, numbers, ranked
from irscope.evaluation.reduction import COMBINERS, Combiner, combined
from irscope.evaluation.registry import Operands, handler_of, runs
from irscope.model.affine import Dim, affine_map
from irscope.model.attributes import elements
from irscope.model.ir import Op

_MASKABLE = ("vector.transfer_read", "vector.transfer_write", "vector.multi_reduction")


@runs("vector.vscale")
def vscale(machine: Machine, op: Op, operands: Operands) -> Data:
    return Data.index(machine.settings.vscale)


@runs("vector.print", reads="stringLiteral punctuation")
def print_value(machine: Machine, op: Op, operands: Operands) -> None:
    if operands:
        machine.printed.append((op.operand_types[0], operands[0]))
    elif text := op.attribute("stringLiteral"):
        machine.printed.append(("", text))
        return
    ending = (op.attribute("punctuation") or "<newline>").rpartition("<")[2].rstrip(">")
    if ending != ("newline" if operands else "no_punctuation"):
        machine.printed.append(("", ending))


@runs("vector.broadcast")
def broadcast(machine: Machine, op: Op, operands: Operands) -> Any:
    return operands[0].broadcast(reserve(machine.static_shape(ranked(op.result.type))))


@runs("vector.shape_cast")
def shape_cast(machine: Machine, op: Op, operands: Operands) -> Any:
    return operands[0].reshaped(machine.static_shape(ranked(op.result.type)))


@runs("vector.transpose", reads="permutation")
def transpose(machine: Machine, op: Op, operands: Operands) -> Any:
    return operands[0].moved(lambda array: array.transpose(op.integers("permutation")))


@runs("vector.create_mask", "vector.constant_mask", reads="mask_dim_sizes")
def create_mask(machine: Machine, op: Op, operands: Operands) -> Data:
    kind = ranked(op.result.type)
    shape = reserve(machine.static_shape(kind))
    # A constant mask sets all or none of a scalable dim.
    scales = [machine.settings.vscale if dim in kind.scalable else 1 for dim in range(kind.rank or 1)]
    bounds = numbers(operands) or [size * scale for size, scale in zip(op.integers("mask_dim_sizes"), scales)]
    lanes = np.zeros(shape or (1,), bool)
    lanes[tuple(slice(max(bound, 0)) for bound in bounds)] = True
    return Data(element_of("i1").cast(lanes.reshape(shape)))


@runs("vector.mask")
def masked(machine: Machine, op: Op, operands: Operands) -> Any:
    """The handlers of maskable ops take the mask as one more operand."""
    inner = machine.program.children(op)[0]
    if inner.name not in _MASKABLE or len(operands) > 1:
        raise Unsupported(f"a mask around {inner.name} is not supported")
    machine.bind(op.blocks[0], ())
    return handler_of(inner.name)(machine, inner, [*map(machine.read, inner.operands), *operands])


@runs("vector.multi_reduction", reads="kind reduction_dims fastmath")
def multi_reduction(machine: Machine, op: Op, operands: Operands) -> Data:
    source, start, *masks = operands
    element, axes = element_of(op.result.type), op.integers("reduction_dims")
    kind = attribute(op, "kind").rpartition("<")[2].rstrip(">")
    name = f"arith.{kind}" + ("f" if element.is_float else "i") * (kind in ("add", "mul", "and", "or", "xor"))
    if name not in COMBINERS:
        raise Unsupported(f"a reduction by {kind} is not supported")
    start = start.moved(lambda array: np.expand_dims(array, axes))
    if masks:
        # A min, max, and or or may take in its start any number of times.
        neutral = {"add": 0, "xor": 0, "mul": 1}.get(kind)
        idle = start if neutral is None else Data(np.asarray(neutral, source.values.dtype))
        lanes = masks[0].defined()
        source = merged(lambda kept, other: np.where(lanes, kept, other), source, idle)
    total = combined(machine, Combiner(name, flags_of(op), element), start, source, axes)
    return total.moved(lambda array: array.squeeze(axes))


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


@runs("vector.transfer_read", reads="in_bounds permutation_map")
def transfer_read(machine: Machine, op: Op, operands: Operands) -> Any:
    (source,), _, (padding,), _ = grouped(op, operands)
    shape = machine.static_shape(ranked(op.result.type))
    inside, where = _transferred(op, shape, source.shape, operands)
    found = source.read(where) if isinstance(source, View) else source.moved(lambda array: array[where])
    return padding.broadcast(shape).with_part(inside, found)


@runs("vector.transfer_write", reads="in_bounds permutation_map")
def transfer_write(machine: Machine, op: Op, operands: Operands) -> Any:
    vector, dest = operands[:2]
    inside, where = _transferred(op, vector.shape, dest.shape, operands)
    lanes = vector.moved(lambda array: array[inside] if where else array)
    return dest.write(lanes, where) if isinstance(dest, View) else dest.with_part(where, lanes)
