"""The tensor dialect."""

from collections.abc import Sequence
from math import prod
from operator import itemgetter
from typing import Any

import numpy as np

from irscope.dialects import tensor
from irscope.interpreter.faults import OutOfBounds, UndefinedBehaviour
from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.numbers import Array, element_of, spell_shape
from irscope.interpreter.operands import filled, ranked
from irscope.interpreter.registry import Operands, impl
from irscope.interpreter.values import Data, Shape, extremes, merged, reserve
from irscope.interpreter.vectorize import stacked, tabulated
from irscope.ir.ops import Op

Slice = tensor.ExtractSlice[Any] | tensor.InsertSlice[Any]


def in_bounds(shape: Shape, indices: Sequence[Data]) -> tuple[Array, ...]:
    arrays = tuple([index.defined() for index in indices])
    has_lanes = any([array.ndim for array in arrays])  # noqa: C419
    if has_lanes and not all(array.size for array in arrays):
        return np.broadcast_arrays(*arrays)
    for dim, (size, array) in enumerate(zip(shape, arrays, strict=True)):
        low, high = extremes(array) if has_lanes else (array.item(),) * 2
        if low < 0 or high >= size:
            raise OutOfBounds(f"index {low if low < 0 else high} is outside dim {dim}, of size {size}")
    if has_lanes:
        reserve(np.broadcast(*arrays).shape)
    return arrays


def slice_of(view: Slice, shape: Shape) -> list[Shape]:
    """The offsets, sizes and strides of a slice, which must lie within `shape`."""
    offsets, sizes, strides = [part.merged(Data.integer) for part in (view.offsets, view.sizes, view.strides)]
    for dim, (extent, offset, size, stride) in enumerate(zip(shape, offsets, sizes, strides, strict=True)):
        last = offset + (size - 1) * stride
        if size < 0 or (size > 0 and not (0 <= offset < extent and 0 <= last < extent)):
            taken = f"{size} elements from {offset} with stride {stride}"
            raise UndefinedBehaviour(f"{taken} do not fit dim {dim}, of size {extent}")
        if size > 1 and stride == 0:
            raise UndefinedBehaviour(f"the stride of dim {dim} is 0")
    return [offsets, sizes, strides]


def spans(offsets: Shape, sizes: Shape, strides: Shape) -> tuple[slice, ...]:
    found = []
    for offset, size, stride in zip(offsets, sizes, strides):
        stop = offset + size * (stride or 1)
        found.append(slice(offset, stop if stop >= 0 else None, stride or 1) if size else slice(0, 0))
    return tuple(found)


def uninitialized(interp: Interpreter, type_text: str, dynamic_sizes: Operands) -> Data:
    return Data.empty(filled(type_text, dynamic_sizes), interp.dtype(element_of(type_text)))


def collapsed(reassociation: Sequence[Shape], shape: Shape) -> Shape:
    return tuple(prod(shape[dim] for dim in group) for group in reassociation)


def expanded(expand: tensor.ExpandShape[Any]) -> Shape:
    shape = expand.output_shape.merged(Data.integer)
    if collapsed(expand.reassociation, reserve(shape)) != expand.source.shape:
        source = spell_shape(expand.source.shape)
        raise UndefinedBehaviour(f"output_shape {spell_shape(shape)} does not multiply out to {source}")
    return shape


@impl("tensor.empty", "flow.tensor.empty")
def empty(interp: Interpreter, view: tensor.Empty[Data]) -> Data:
    return uninitialized(interp, view.op.result.type, view.dynamic_sizes)


@impl("tensor.cast", "memref.cast", "memref.memory_space_cast")
def unchanged(interp: Interpreter, op: Op, operands: Operands) -> Any:
    return operands[0]


@impl()
def dim(interp: Interpreter, view: tensor.Dim[Any]) -> Data:
    shape = view.source.shape
    return Data.index(np.array(shape)[in_bounds((len(shape),), [view.index])])


@impl("tensor.rank", "memref.rank")
def rank(interp: Interpreter, op: Op, operands: Operands) -> Data:
    return Data.index(len(operands[0].shape))


@impl()
def extract(interp: Interpreter, view: tensor.Extract[Data]) -> Data:
    source = view.source
    return source.moved(itemgetter(in_bounds(source.shape, view.indices)))


@impl()
def insert(interp: Interpreter, view: tensor.Insert[Data]) -> Data:
    return view.dest.with_part(in_bounds(view.dest.shape, view.indices), view.value.reshaped(()))


@impl(reads="gather_dims unique")
def gather(interp: Interpreter, view: tensor.Gather[Data]) -> Data:
    source, dims, (*batch, width) = view.source, view.gather_dims, view.indices.shape
    points = view.indices.reshaped((prod(batch), width)).defined()
    where = in_bounds(tuple(source.shape[dim] for dim in dims), [Data(column) for column in points.T])
    if view.unique and len(np.unique(points, axis=0)) < len(points):
        raise UndefinedBehaviour("it is marked unique, but its coordinates repeat")
    is_reduced = ranked(view.op.result.type).rank < len(batch) + len(source.shape)
    kept = (dim for dim in range(len(source.shape)) if not (is_reduced and dim in dims))
    shape = reserve((*batch, *(1 if dim in dims else source.shape[dim] for dim in kept)))
    return source.moved(lambda array: np.moveaxis(array, dims, range(width))[where].reshape(shape))


@impl("tensor.from_elements", "vector.from_elements")
def from_elements(interp: Interpreter, op: Op, operands: Operands) -> Any:
    if not operands:
        return uninitialized(interp, op.result.type, ())
    return stacked(operands).reshaped(interp.static_shape(ranked(op.result.type)))


@impl("tensor.splat", "flow.tensor.splat")
def splat(interp: Interpreter, view: tensor.Splat[Data]) -> Data:
    return view.value.reshaped(()).broadcast(reserve(filled(view.op.result.type, view.dynamic_sizes)))


@impl("tensor.generate")
def generate(interp: Interpreter, view: tensor.Empty[Data]) -> Data:
    shape = reserve(filled(view.op.result.type, view.dynamic_sizes))
    if 0 in shape:
        return empty(interp, view)
    return tabulated(interp, view.op.blocks[0], np.indices(shape, sparse=True)).broadcast(shape)


@impl(reads="dim")
def concat(interp: Interpreter, view: tensor.Concat[Data]) -> Data:
    axis = view.dim
    if len({part.shape[:axis] + part.shape[axis + 1 :] for part in view.inputs}) > 1:
        raise UndefinedBehaviour(f"its operands differ outside dim {axis}")
    reserve([sum(part.values.size for part in view.inputs)])
    return merged(lambda *arrays: np.concatenate(arrays, axis), *view.inputs)


@impl("tensor.collapse_shape", reads="reassociation")
def collapse_shape(interp: Interpreter, view: tensor.CollapseShape[Data]) -> Data:
    return view.source.reshaped(collapsed(view.reassociation, view.source.shape))


@impl("tensor.expand_shape", reads="reassociation")
def expand_shape(interp: Interpreter, view: tensor.ExpandShape[Data]) -> Data:
    return view.source.reshaped(expanded(view))


@impl("tensor.reshape")
def reshape(interp: Interpreter, view: tensor.Reshape[Data]) -> Data:
    return view.source.reshaped(tuple(view.shape.defined().tolist()))


@impl("tensor.extract_slice")
def extract_slice(interp: Interpreter, view: tensor.ExtractSlice[Data]) -> Data:
    source = view.source
    offsets, sizes, strides = slice_of(view, source.shape)
    where, shape = spans(offsets, sizes, strides), tuple([sizes[dim] for dim in view.kept_dims])
    return source.moved(lambda array: array[where].reshape(shape))


@impl()
def insert_slice(interp: Interpreter, view: tensor.InsertSlice[Data]) -> Data:
    source, dest = view.source, view.dest
    offsets, sizes, strides = slice_of(view, dest.shape)
    if sizes != source.shape and tuple(sizes[dim] for dim in view.kept_dims) != source.shape:
        raise UndefinedBehaviour(f"it inserts {spell_shape(source.shape)} as {spell_shape(sizes)}")
    return dest.with_part(spans(offsets, sizes, strides), source.reshaped(sizes))


@impl(ignores="nofold")
def pad(interp: Interpreter, view: tensor.Pad[Data]) -> Data:
    source, body = view.source, view.op.blocks[0]
    low, high = view.low.merged(Data.integer), view.high.merged(Data.integer)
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
