"""The vector ops that read and write memrefs and tensors."""

from functools import lru_cache
from math import prod
from operator import itemgetter
from typing import Any

import numpy as np

from irscope.dialects import vector
from irscope.interpreter.dialects.memref import note_alignment
from irscope.interpreter.dialects.tensor import in_bounds
from irscope.interpreter.faults import OutOfBounds, Unsupported
from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.layouts import with_lanes
from irscope.interpreter.numbers import Array, spell_shape
from irscope.interpreter.operands import numbers, ranked
from irscope.interpreter.registry import Operands, impl
from irscope.interpreter.values import (
    Data,
    MemRef,
    Shape,
    computed,
    reserve,
    row_major,
)
from irscope.ir.affine import AffineMap, Dim
from irscope.ir.ops import Op

_MOST_REMEMBERED = 256
"""Lanes, of a vector whose addresses are kept for the next iteration or run."""


def _transferred(
    view: vector.TransferRead[Any] | vector.TransferWrite[Any], shape: Shape
) -> tuple[Array, tuple[Array, ...]]:
    """Which lanes of the vector are set in the mask and fall inside the source, and the indices of those."""
    given = filter(None, [view.mask, *view.operands[len(view.op.operands) :]])
    masks = tuple([(mask.shape, mask.defined().astype(bool).tobytes()) for mask in given])
    find = _lanes_of if prod(reserve(shape)) <= _MOST_REMEMBERED else _lanes_of.__wrapped__
    starts = tuple(numbers(view.indices))
    return find(view.permutation_map, tuple(view.in_bounds), view.base.shape, starts, shape, masks)


@lru_cache(maxsize=1024)
def _lanes_of(
    mapping: AffineMap,
    promised: tuple[bool, ...],
    whole: Shape,
    starts: Shape,
    shape: Shape,
    masks: tuple[tuple[Shape, bytes], ...],
) -> tuple[Array, tuple[Array, ...]]:
    indices = [np.full(shape, start) for start in starts]
    inside, along = np.ones(shape, bool), {}
    for dim, lanes, in_bound in zip(mapping.results, np.indices(shape, sparse=True), promised):
        if isinstance(dim, Dim):
            along[dim.position] = lanes
            indices[dim.position] += lanes
            if not in_bound:
                inside &= indices[dim.position] < whole[dim.position]
    for sizes, raw in masks:
        # A mask's dims are in the order of the source's, and it has none for a broadcast.
        where = tuple(along[dim] for dim in sorted(along)) or (0,) * len(sizes)
        inside &= np.frombuffer(raw, bool).reshape(sizes)[where]
    return inside, in_bounds(whole, [Data(index[inside]) for index in indices])


@impl(reads="in_bounds permutation_map")
def transfer_read(interp: Interpreter, read: vector.TransferRead[Any]) -> Any:
    shape = interp.static_shape(ranked(read.op.result.type))
    inside, where = _transferred(read, shape)
    found = read.base.read(where) if isinstance(read.base, MemRef) else read.base.moved(itemgetter(where))
    if where and found.values.size == inside.size:
        return found.reshaped(shape)
    return read.padding.broadcast(shape).with_part(inside, found)


@impl(reads="in_bounds permutation_map")
def transfer_write(interp: Interpreter, write: vector.TransferWrite[Any]) -> Any:
    dest, (inside, where) = write.base, _transferred(write, write.value.shape)
    lanes = write.value.moved(lambda array: array[inside] if where else array)
    return dest.write(lanes, where) if isinstance(dest, MemRef) else dest.with_part(where, lanes)


@impl("vector.type_cast")
def type_cast(interp: Interpreter, op: Op, operands: Operands) -> Any:
    if interp.static_shape(with_lanes(ranked(op.result.type))) != operands[0].shape:
        raise Unsupported("it changes the shape")
    return operands[0]


def _run_from(
    interp: Interpreter, op: Op, base: MemRef, indices: Operands, shape: Shape
) -> tuple[Array, Array]:
    """The address of each lane of a vector that starts at the indices, and whether that lane may be touched.

    In a contiguous memref it may run on into later rows, as MLIR has it do when it folds a collapse.
    Beyond that the target decides, so only the later IR gets what lies there in the buffer.
    """
    first, is_lax = base.base + base.offset, not interp.settings.is_reference
    find = _places if prod(reserve(shape)) <= _MOST_REMEMBERED else _places.__wrapped__
    places, inside = find(base.shape, base.strides, tuple(numbers(indices)), shape)
    addresses = np.asarray(first + places)
    if "alignment" in op.properties:
        note_alignment(interp, op, base, _base_type(op), addresses.flat[0])
    if inside is None:
        return addresses, np.ones(shape, bool)
    if is_lax:
        inside = (addresses >= 0) & (addresses < base.buffer.values.size)
    elif _is_contiguous(base):
        inside = (places >= 0) & (places < prod(base.shape))
    return addresses, np.asarray(inside)


@lru_cache(maxsize=1024)
def _places(whole: Shape, strides: Shape, starts: Shape, shape: Shape) -> tuple[Array, Array | None]:
    """Each lane's distance from a memref's first element, and whether it is in bounds; None if all are."""
    units = max(len(shape) - len(whole), 0)
    whole, strides, starts = (1,) * units + whole, (1,) * units + strides, (0,) * units + starts
    grid: list[Any] = [0] * (len(whole) - len(shape)) + list(np.indices(shape, sparse=True))
    places, inside = np.zeros(shape, np.int64), np.ones(shape, bool)
    for start, lanes, size, stride in zip(starts, grid, whole, strides):
        places += (start + lanes) * stride
        inside &= (start + lanes >= 0) & (start + lanes < size)
    return places, None if inside.all() else inside


def _is_contiguous(view: MemRef) -> bool:
    return all(
        size == 1 or own == dense for size, own, dense in zip(view.shape, view.strides, row_major(view.shape))
    )


def _base_type(op: Op) -> str:
    return next(text for text in op.operand_types if not text.startswith("vector<"))


def _loaded(base: MemRef, addresses: Array, inside: Array, wanted: Array, otherwise: Data) -> Data:
    lanes = wanted & inside
    if lanes.all():
        return base.flat().read([addresses])
    result = otherwise.with_part(lanes, base.flat().read([addresses[lanes]]))
    return computed(result.values, [result], poison=wanted & ~inside)


def _store(base: MemRef, addresses: Array, inside: Array, wanted: Array, value: Data) -> None:
    if (wanted & ~inside).any():
        raise OutOfBounds(f"it writes past the end of {spell_shape(base.shape)}")
    base.flat().write(value.moved(itemgetter(wanted)), [addresses[wanted]])


@impl(reads="alignment", ignores="nontemporal")
def load(interp: Interpreter, view: vector.Load[Any]) -> Any:
    shape, base = interp.static_shape(ranked(view.op.result.type)), view.base
    addresses, inside = _run_from(interp, view.op, base, view.indices, shape)
    if inside.all():
        return base.flat().read([addresses])
    return _loaded(base, addresses, inside, np.ones(shape, bool), Data.empty(shape, base.buffer.values.dtype))


@impl(reads="alignment", ignores="nontemporal")
def store(interp: Interpreter, view: vector.Store[Any]) -> None:
    shape = view.value.shape
    _store(
        view.base,
        *_run_from(interp, view.op, view.base, view.indices, shape),
        np.ones(shape, bool),
        view.value,
    )


def _masked_run(
    interp: Interpreter, view: vector.MaskedLoad[Any] | vector.MaskedStore[Any]
) -> tuple[Array, Array, Array]:
    wanted = view.mask.defined() != 0
    addresses, inside = _run_from(interp, view.op, view.base, view.indices, wanted.shape)
    if view.op.name in ("vector.expandload", "vector.compressstore"):
        if wanted.ndim != 1:
            raise Unsupported("a vector of several dims is not supported")
        # The lanes that are set take consecutive elements.
        taken = np.cumsum(wanted) - 1
        addresses, inside = addresses[taken], inside[taken]
    return addresses, inside, np.asarray(wanted)


@impl(reads="alignment")
def masked_load(interp: Interpreter, view: vector.MaskedLoad[Any]) -> Data:
    return _loaded(view.base, *_masked_run(interp, view), view.pass_thru)


@impl(reads="alignment")
def masked_store(interp: Interpreter, view: vector.MaskedStore[Any]) -> None:
    _store(view.base, *_masked_run(interp, view), view.value)


def _indexed(
    interp: Interpreter, view: vector.Gather[Any] | vector.Scatter[Any], masks: Operands
) -> tuple[Array, tuple[Array, ...]]:
    """The lanes that are set, and the element of each. Vectorizers let an index run on into later rows."""
    base, wanted = view.base, view.mask.defined() != 0
    for mask in masks:
        wanted &= mask.defined() != 0
    *outer, last = numbers(view.offsets)
    steps = last + view.indices.moved(itemgetter(wanted)).defined().astype(np.int64)
    where = [*(np.full(steps.shape, start) for start in outer), steps]
    if outer and 0 not in base.shape and ((steps < 0) | (steps >= base.shape[-1])).any():
        strides = row_major(base.shape)
        if isinstance(base, MemRef) and not _is_contiguous(base):
            raise Unsupported("an index leaves its row, in a memref that is not contiguous")
        place = steps + sum(start * stride for start, stride in zip(outer, strides))
        where = [place // strides[0], *(place // by % size for by, size in zip(strides[1:], base.shape[1:]))]
    found = in_bounds(base.shape, list(map(Data, where)))
    if "alignment" in view.op.properties and isinstance(base, MemRef):
        note_alignment(interp, view.op, base, _base_type(view.op), base.addresses(found))
    return wanted, found


@impl(reads="alignment")
def gather(interp: Interpreter, view: vector.Gather[Any]) -> Any:
    plain = vector.Gather(view.op, view.operands[: len(view.op.operands)])
    masks = view.operands[len(view.op.operands) :]
    base, (wanted, where) = plain.base, _indexed(interp, plain, masks)
    found = base.read(where) if isinstance(base, MemRef) else base.moved(itemgetter(where))
    result = plain.pass_thru.with_part(wanted, found)
    # The lowering of a vector.mask around it drops the gather's own pass-through value.
    is_open = masks and interp.settings.is_reference
    return computed(result.values, [result], poison=masks[0].values == 0) if is_open else result


@impl(reads="alignment")
def scatter(interp: Interpreter, view: vector.Scatter[Any]) -> Any:
    base, (wanted, where) = view.base, _indexed(interp, view, ())
    lanes = view.value.moved(itemgetter(wanted))
    if interp.settings.is_reference:
        # MLIR does not say which of several lanes with one index is stored.
        _, group, counts = np.unique(np.stack(where), axis=1, return_inverse=True, return_counts=True)
        lanes = computed(lanes.values, [lanes], poison=counts[group.ravel()] > 1)
    return base.write(lanes, where) if isinstance(base, MemRef) else base.with_part(where, lanes)
