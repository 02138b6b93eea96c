"""The vector ops that tensor code is lowered to. Under `vector.mask`, the mask is one more operand."""

from operator import itemgetter
from typing import Any

import numpy as np

from irscope.dialects import vector
from irscope.dialects.view import MixedList
from irscope.interpreter.dialects.tensor import in_bounds
from irscope.interpreter.faults import Unsupported
from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.iteration import loop_sizes, window
from irscope.interpreter.numbers import Array, element_of
from irscope.interpreter.operands import attribute, numbers, ranked
from irscope.interpreter.poison_flags import flags_of
from irscope.interpreter.reduction import COMBINERS, Combiner, combined
from irscope.interpreter.registry import Operands, handler_of, impl
from irscope.interpreter.values import ANY_NAN, ANY_ZERO, Data, MemRef, Shape, computed, merged, reserve
from irscope.ir.affine import Dim, affine_map
from irscope.ir.attributes import elements
from irscope.ir.ops import Op
from irscope.ir.types import shaped

_MASKABLE = (
    *("vector.transfer_read", "vector.transfer_write"),
    *("vector.multi_reduction", "vector.reduction", "vector.contract"),
)
_NEUTRAL = {"add": -0.0, "xor": 0, "mul": 1}
"""A min, max, and or or needs none: it may take in its start any number of times."""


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
    inner = interp.program.children(op)[0]
    if inner.name not in _MASKABLE or len(operands) > 1:
        raise Unsupported(f"a mask around {inner.name} is not supported")
    interp.bind(op.blocks[0], ())
    return handler_of(inner.name)(interp, inner, [*map(interp.read, inner.operands), *operands])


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


def _transferred(
    view: vector.TransferRead[Any] | vector.TransferWrite[Any], shape: Shape
) -> tuple[Array, tuple[Array, ...]]:
    """Which lanes of the vector are set in the mask and fall inside the source, and the indices of those."""
    indices = [np.full(reserve(shape), start) for start in numbers(view.indices)]
    inside, along = np.ones(shape, bool), {}
    grid = np.indices(shape, sparse=True)
    for dim, lanes, in_bound in zip(view.permutation_map.results, grid, view.in_bounds):
        if isinstance(dim, Dim):
            along[dim.position] = lanes
            indices[dim.position] += lanes
            if not in_bound:
                inside &= indices[dim.position] < view.base.shape[dim.position]
    for mask in filter(None, [view.mask, *view.operands[len(view.op.operands) :]]):
        # A mask's dims are in the order of the source's, and it has none for a broadcast.
        inside &= mask.defined()[tuple(along[dim] for dim in sorted(along)) or (0,) * len(mask.shape)] != 0
    return inside, in_bounds(view.base.shape, [Data(index[inside]) for index in indices])


@impl(reads="in_bounds permutation_map")
def transfer_read(interp: Interpreter, read: vector.TransferRead[Any]) -> Any:
    shape = interp.static_shape(ranked(read.op.result.type))
    inside, where = _transferred(read, shape)
    found = read.base.read(where) if isinstance(read.base, MemRef) else read.base.moved(itemgetter(where))
    return read.padding.broadcast(shape).with_part(inside, found)


@impl(reads="in_bounds permutation_map")
def transfer_write(interp: Interpreter, write: vector.TransferWrite[Any]) -> Any:
    dest, (inside, where) = write.base, _transferred(write, write.value.shape)
    lanes = write.value.moved(lambda array: array[inside] if where else array)
    return dest.write(lanes, where) if isinstance(dest, MemRef) else dest.with_part(where, lanes)


@impl("vector.multi_reduction", reads="kind reduction_dims fastmath")
def multi_reduction(interp: Interpreter, op: Op, operands: Operands) -> Data:
    source, start, *masks = operands
    return _reduced(interp, op, source, start, op.integers("reduction_dims"), masks)


@impl("vector.reduction", reads="kind fastmath")
def reduction(interp: Interpreter, op: Op, operands: Operands) -> Data:
    (source, *starts), masks = operands[: len(op.operands)], operands[len(op.operands) :]
    source = source.reshaped((source.values.size,))
    start = starts[0] if starts else _neutral(op, source)
    if start is None:
        first = masks[0].defined().ravel().nonzero()[0][0] if masks else 0
        start = source.moved(lambda array: array[first])
    return _reduced(interp, op, source, start, (0,), masks)


@impl("vector.contract", reads="indexing_maps iterator_types kind fastmath")
def contract(interp: Interpreter, op: Op, operands: Operands) -> Data:
    left, right, start, *masks = operands
    maps = [affine_map(text) for text in elements(attribute(op, "indexing_maps"))]
    loops = reserve(loop_sizes(maps, [item.shape for item in operands[:3]]))
    terms = _product(interp, op, window(left, maps[0], loops), window(right, maps[1], loops))
    kept = maps[2].projection() or ()
    axes = tuple(loop for loop in range(len(loops)) if loop not in kept)
    start = window(start, maps[2], loops).moved(lambda array: array.squeeze(axes))
    total = _reduced(interp, op, terms.broadcast(loops), start, axes, masks)
    return total.moved(lambda array: array.transpose([sorted(kept).index(loop) for loop in kept]))


@impl("vector.outerproduct", reads="kind")
def outer_product(interp: Interpreter, op: Op, operands: Operands) -> Data:
    left, right, *starts = operands
    terms = _product(interp, op, left.reshaped(left.shape + (1,) * len(right.shape)), right)
    return _reduced(interp, op, terms.reshaped((1, *terms.shape)), starts[0], (0,), ()) if starts else terms


def _product(interp: Interpreter, op: Op, left: Data, right: Data) -> Data:
    """In the result's type, to which narrower factors are extended, integers by their sign."""
    element = element_of(op.result.type)
    reserve(np.broadcast_shapes(left.shape, right.shape))
    values = interp.widened(left.values, element) * interp.widened(right.values, element)
    if not element.is_float:
        return computed(element.cast(values), [left, right])
    return computed(values, [left, right], element.epsilon, marks=ANY_NAN | ANY_ZERO)


def _kind(op: Op) -> str:
    return (op.attribute("kind") or "<add>").rpartition("<")[2].rstrip(">")


def _neutral(op: Op, like: Data) -> Data | None:
    number = _NEUTRAL.get(_kind(op))
    return None if number is None else Data(np.asarray(number, like.values.dtype))


def _reduced(interp: Interpreter, op: Op, source: Data, start: Data, axes: Shape, masks: Operands) -> Data:
    element, kind = element_of(op.result.type), _kind(op)
    name = f"arith.{kind}" + ("f" if element.is_float else "i") * (kind in ("add", "mul", "and", "or", "xor"))
    if name not in COMBINERS:
        raise Unsupported(f"a reduction by {kind} is not supported")
    start = start.moved(lambda array: np.expand_dims(array, axes))
    if masks:
        lanes = masks[0].defined()
        source = merged(lambda kept, idle: np.where(lanes, kept, idle), source, _neutral(op, source) or start)
    total = combined(interp, Combiner(name, flags_of(op), element, axes), start, source)
    return total.moved(lambda array: array.squeeze(axes))
