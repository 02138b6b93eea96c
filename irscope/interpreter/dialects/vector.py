"""The vector ops that make masks and move lanes. Under `vector.mask`, the mask is one more operand."""

from operator import itemgetter
from typing import Any

import numpy as np

from irscope.dialects import vector
from irscope.dialects.view import MixedList
from irscope.interpreter.dialects.arith_floats import unspecified_bits
from irscope.interpreter.faults import UndefinedBehaviour, Unsupported
from irscope.interpreter.interpreter import Event, Interpreter
from irscope.interpreter.numbers import element_of
from irscope.interpreter.operands import numbers, ranked
from irscope.interpreter.registry import Operands, handler_of, impl
from irscope.interpreter.values import (
    Data,
    Shape,
    computed,
    either,
    merged,
    reserve,
)
from irscope.ir.ops import Op
from irscope.ir.types import Shaped, shaped

_MASKABLE = (
    *("vector.transfer_read", "vector.transfer_write", "vector.gather"),
    *("vector.multi_reduction", "vector.reduction", "vector.contract", "vector.outerproduct"),
)


@impl("vector.vscale")
def vscale(interp: Interpreter, op: Op, operands: Operands) -> Data:
    return Data.index(interp.settings.vscale)


@impl("vector.print", reads="stringLiteral punctuation")
def print_value(interp: Interpreter, op: Op, operands: Operands) -> None:
    if operands:
        interp.events.append(Event(op.operand_types[0], operands[0]))
    elif text := op.attribute("stringLiteral"):
        interp.events.append(Event("", text))
        return
    ending = (op.attribute("punctuation") or "<newline>").rpartition("<")[2].rstrip(">")
    if ending != ("newline" if operands else "no_punctuation"):
        interp.events.append(Event("", ending))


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
    inner, (mask, *pass_thru) = interp.program.children(op)[0], operands
    interp.bind(op.blocks[0], ())
    given = list(map(interp.read, inner.operands))
    if inner.name in _MASKABLE:
        given = handler_of(inner.name)(interp, inner, [*given, mask])
    elif inner.name != "vector.yield":
        raise Unsupported(f"a mask around {inner.name} is not supported")
    if not pass_thru:
        return given
    result = given[0] if isinstance(given, list) else given
    if result.shape != mask.shape or ("permutation_map" in inner.properties and not _keeps_order(inner)):
        raise Unsupported("its mask does not say which lanes take the pass-through value")
    return where_set(mask, result, pass_thru[0])


def _keeps_order(transfer: Op) -> bool:
    dims = vector.TransferRead(transfer, ()).permutation_map.projection()
    return dims is not None and list(dims) == sorted(dims)


def where_set(mask: Data, chosen: Data, other: Data) -> Data:
    lanes = mask.defined()
    return merged(lambda first, second: np.where(lanes, first, second), chosen, other)


def _position(listed: MixedList[Data], shape: Shape) -> Shape | None:
    """None if it is out of bounds, which gives poison."""
    position = listed.merged(Data.integer)
    return position if all(0 <= index < size for index, size in zip(position, shape)) else None


@impl()
def extract(interp: Interpreter, view: vector.Extract[Data]) -> Data:
    source, shape = view.source, interp.static_shape(shaped(view.op.result.type))
    if (position := _position(view.position, source.shape)) is None:
        return Data.empty(shape, source.values.dtype)
    return source.moved(itemgetter(position)).reshaped(shape)


@impl("vector.to_elements")
def to_elements(interp: Interpreter, op: Op, operands: Operands) -> list[Data]:
    return [operands[0].moved(itemgetter(lane)) for lane in np.ndindex(operands[0].shape)]


@impl()
def insert(interp: Interpreter, view: vector.Insert[Data]) -> Data:
    dest = view.dest
    if (position := _position(view.position, dest.shape)) is None:
        return Data.empty(dest.shape, dest.values.dtype)
    return dest.with_part(position, view.value.reshaped(dest.shape[len(position) :]))


@impl("vector.step")
def step(interp: Interpreter, op: Op, operands: Operands) -> Data:
    (size,) = reserve(interp.static_shape(ranked(op.result.type)))
    return Data(element_of(op.result.type).cast(np.arange(size)))


def _box(starts: Shape, sizes: Shape) -> tuple[slice, ...]:
    return tuple(slice(start, start + size) for start, size in zip(starts, sizes))


def _require_unit_strides(op: Op) -> None:
    if set(op.integers("strides")) - {1}:
        raise Unsupported("a stride other than 1 is not supported")


@impl("vector.extract_strided_slice", reads="offsets sizes strides")
def extract_strided_slice(interp: Interpreter, op: Op, operands: Operands) -> Any:
    _require_unit_strides(op)
    box = _box(op.integers("offsets"), interp.static_shape(ranked(op.result.type)))
    return operands[0].moved(itemgetter(box))


@impl("vector.insert_strided_slice", reads="offsets strides")
def insert_strided_slice(interp: Interpreter, op: Op, operands: Operands) -> Any:
    _require_unit_strides(op)
    part, dest = operands
    sizes = (1,) * (len(dest.shape) - len(part.shape)) + part.shape
    return dest.with_part(_box(op.integers("offsets"), sizes), part)


def _scalable_part(op: Op, part: Shaped, size: int, whole: Data) -> tuple[Any, ...]:
    """As in LLVM's intrinsics, the position of a scalable part is scaled too."""
    start = op.integers("pos")[0] * (size // (part.shape[0] or 1))
    if start + size > whole.shape[0]:
        raise UndefinedBehaviour(f"{size} lanes from {start} do not fit in {whole.shape[0]}")
    return _box((start,), (size,))


@impl("vector.scalable.extract", reads="pos")
def scalable_extract(interp: Interpreter, op: Op, operands: Operands) -> Any:
    part = ranked(op.result.type)
    return operands[0].moved(itemgetter(_scalable_part(op, part, interp.static_shape(part)[0], operands[0])))


@impl("vector.scalable.insert", reads="pos")
def scalable_insert(interp: Interpreter, op: Op, operands: Operands) -> Any:
    part, dest = operands
    return dest.with_part(_scalable_part(op, ranked(op.operand_types[0]), part.shape[0], dest), part)


@impl("vector.shuffle", reads="mask")
def shuffle(interp: Interpreter, op: Op, operands: Operands) -> Data:
    rows = [operand.moved(np.atleast_1d) for operand in operands]
    # A position of -1 gives poison, so that is what comes last.
    poison = Data.empty((1, *rows[0].shape[1:]), rows[0].values.dtype)
    return merged(lambda *arrays: np.concatenate(arrays)[list(op.integers("mask"))], *rows, poison)


@impl("vector.interleave")
def interleave(interp: Interpreter, op: Op, operands: Operands) -> Data:
    shape = interp.static_shape(ranked(op.result.type))
    return merged(lambda *arrays: np.stack(arrays, -1).reshape(shape), *operands)


@impl("vector.deinterleave")
def deinterleave(interp: Interpreter, op: Op, operands: Operands) -> list[Data]:
    return [operands[0].moved(itemgetter((..., slice(first, None, 2)))) for first in (0, 1)]


@impl("vector.bitcast")
def bitcast(interp: Interpreter, op: Op, operands: Operands) -> Data:
    """Little-endian: the first of several narrow lanes is the low end of a wide one."""
    source, target, given = element_of(op.operand_types[0]), element_of(op.result.type), operands[0]
    values, poison = source.cast(given.values), given.undefined
    if source.is_float and interp.settings.is_reference:
        poison = either(poison, unspecified_bits(values, given.marks))
    shape = (*interp.static_shape(ranked(op.result.type)), target.bits)
    bits = values.view(f"u{values.itemsize}")[..., None] >> np.arange(source.bits, dtype=np.uint64) & 1
    values = target.from_bits((bits.reshape(shape) << np.arange(target.bits, dtype=np.uint64)).sum(-1))
    poison = None if poison is None else np.repeat(poison, source.bits).reshape(shape).any(-1)
    return computed(interp.widened(values, target), (), given.rounding, poison, given.marks)
