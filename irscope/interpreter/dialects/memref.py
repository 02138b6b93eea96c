"""The memref dialect. Views carry real strides and offsets."""

from collections.abc import Hashable
from itertools import pairwise
from math import prod
from typing import Any, cast

import numpy as np

from irscope.dialects import memref, tensor
from irscope.dialects.view import flag
from irscope.interpreter.assumptions import Assumption
from irscope.interpreter.dialects.tensor import Slice, collapsed, expanded, in_bounds, slice_of
from irscope.interpreter.faults import UndefinedBehaviour, Unsupported
from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.layouts import allocated, with_lanes
from irscope.interpreter.numbers import element_of, spell_shape
from irscope.interpreter.operands import attribute, filled, numbers, ranked
from irscope.interpreter.overlap import require_apart
from irscope.interpreter.registry import Operands, impl
from irscope.interpreter.symbols import symbol
from irscope.interpreter.values import Data, MemRef, Shape, row_major
from irscope.ir.ops import Op

_MOST_SUBVIEWS = 4096
_subviews: dict[Hashable, tuple[int, Shape, Shape]] = {}
"""The same ones are taken in every run."""


def copy_into(dest: MemRef, source: Data) -> None:
    if source.shape != dest.shape:
        raise UndefinedBehaviour(f"it copies {spell_shape(source.shape)} to {spell_shape(dest.shape)}")
    dest.write(source)


@impl(reads="alignment")
def alloc(interp: Interpreter, view: memref.Alloc[Data]) -> MemRef:
    op, shape = view.op, with_lanes(ranked(view.op.result.type))
    sizes = filled(op.result.type, view.dynamic_sizes)
    sizes += interp.static_shape(shape)[len(sizes) :]
    result = allocated(Data.empty(sizes, interp.dtype(element_of(shape.element))), shape)
    result.buffer.alignment = max(op.integers("alignment"), default=1)
    result.buffer.on_stack = op.name == "memref.alloca"
    return result


def note_alignment(interp: Interpreter, op: Op, view: MemRef, type_text: str, address: Any) -> None:
    """No run has real addresses, so an alignment that the allocation does not give is only assumed."""
    (wanted,), size = op.integers("alignment"), element_of(type_text).dtype.itemsize
    if wanted > size and (wanted > view.buffer.alignment or np.any(address * size % wanted)):
        # A larger alignment implies each smaller one.
        powers = (1 << power for power in range(wanted.bit_length()))
        interp.assumed |= {Assumption(f"an alignment of {power} bytes", power) for power in powers}


@impl("memref.assume_alignment", reads="alignment")
def assume_alignment(interp: Interpreter, op: Op, operands: Operands) -> Any:
    note_alignment(interp, op, operands[0], op.result.type, operands[0].offset)
    return operands[0]


@impl("memref.distinct_objects")
def distinct_objects(interp: Interpreter, op: Op, operands: Operands) -> list[Any]:
    interp.assumed.add(Assumption("that the operands of a memref.distinct_objects do not alias"))
    return list(operands)


@impl("memref.dealloc")
def dealloc(interp: Interpreter, op: Op, operands: Operands) -> None:
    if operands[0].buffer.freed:
        raise UndefinedBehaviour("the buffer was already deallocated")
    if operands[0].buffer.on_stack:
        raise UndefinedBehaviour("the buffer is on the stack")
    operands[0].buffer.freed = True


def global_view(interp: Interpreter, declaration: Op) -> MemRef:
    name = declaration.label
    if name not in interp.globals:
        type_text = attribute(declaration, "type")
        shape = ranked(type_text)
        initial = declaration.attribute("initial_value") or f"dense_resource<{name}>"
        if initial == "unit":
            data = Data.empty(interp.static_shape(shape), interp.dtype(element_of(type_text)))
        else:
            data = interp.constant(initial, type_text)
        interp.globals[name] = allocated(data, shape)
        buffer = interp.globals[name].buffer
        buffer.constant = flag(declaration.attribute("constant") or "")
        buffer.alignment = max(declaration.integers("alignment"), default=1)
    return interp.globals[name]


@impl("memref.get_global", reads="name")
def get_global(interp: Interpreter, op: Op, operands: Operands) -> MemRef:
    return global_view(interp, symbol(interp.program, op, "name"))


def _vector_at(op: Op, whole: MemRef, indices: Operands) -> MemRef:
    """One element of a memref of vectors."""
    if "alignment" in op.properties or flag(op.attribute("invariant") or ""):
        raise Unsupported("its promises are not supported on a memref of vectors")
    rank = len(indices)
    offset = whole.addresses(in_bounds(whole.shape[:rank], indices)) - whole.base
    return whole.viewed(offset, whole.shape[rank:], whole.strides[rank:])


@impl(reads="alignment invariant", ignores="nontemporal")
def load(interp: Interpreter, view: memref.Load[Any]) -> Any:
    op, source = view.op, view.memref
    if len(view.indices) < len(source.shape):
        return _vector_at(op, source, view.indices).read()
    indices = in_bounds(source.shape, view.indices)
    if "alignment" in op.properties:
        note_alignment(interp, op, source, op.result.type, source.addresses(indices))
    if "invariant" in op.properties and flag(op.attribute("invariant") or ""):
        interp.assumed.add(Assumption("that the memory of an invariant load never changes"))
    if interp.nest and interp.nest.sweeps:
        return interp.nest.accesses.load(source, indices)
    return source.read(indices)


@impl(reads="alignment", ignores="nontemporal")
def store(interp: Interpreter, view: memref.Store[Any]) -> None:
    op, dest = view.op, view.memref
    if len(view.indices) < len(dest.shape):
        _vector_at(op, dest, view.indices).write(view.value)
        return
    indices = in_bounds(dest.shape, view.indices)
    if "alignment" in op.properties:
        note_alignment(interp, op, dest, op.operand_types[0], dest.addresses(indices))
    if interp.nest and interp.nest.sweeps:
        interp.nest.accesses.store(dest, indices, view.value)
    else:
        dest.write(view.value.reshaped(()), indices)


@impl()
def copy(interp: Interpreter, view: memref.Copy[MemRef]) -> None:
    source, dest = view.source, view.dest
    # It may become a memcpy, which allows no overlap but that of a copy onto itself.
    if source.buffer is dest.buffer and not np.array_equal(source.addresses(), dest.addresses()):
        require_apart(source, dest)
    copy_into(dest, source.read())


@impl("memref.subview")
def subview(interp: Interpreter, view: tensor.ExtractSlice[Any]) -> MemRef:
    op, source = view.op, cast(MemRef, view.source)
    key = op.properties, op.result.type, source.shape, source.strides, *numbers(view.operands[1:])
    if (part := _subviews.get(key)) is None:
        if len(_subviews) > _MOST_SUBVIEWS:
            _subviews.clear()
        found = sliced(view, source)
        part = _subviews[key] = found.offset - source.offset, found.shape, found.strides
    return source.viewed(source.offset + part[0], *part[1:])


def sliced(view: Slice, whole: MemRef) -> MemRef:
    (offsets, sizes, steps), kept = slice_of(view, whole.shape), view.kept_dims
    offset = whole.offset + sum(start * stride for start, stride in zip(offsets, whole.strides))
    strides = tuple(whole.strides[dim] * steps[dim] for dim in kept)
    return whole.viewed(offset, tuple(sizes[dim] for dim in kept), strides)


@impl("memref.collapse_shape", reads="reassociation")
def collapse_shape(interp: Interpreter, view: tensor.CollapseShape[MemRef]) -> MemRef:
    source, strides = view.source, []
    for group in view.reassociation:
        # A dim of size 1 is never stepped along, so its stride says nothing. Of only such dims,
        # MLIR takes the outermost's.
        moving = [dim for dim in group if source.shape[dim] != 1] or [group[0]]
        for outer, inner in pairwise(moving):
            if source.strides[outer] != source.strides[inner] * source.shape[inner] and 0 not in source.shape:
                raise UndefinedBehaviour(f"dims {outer} and {inner} are not contiguous")
        strides.append(source.strides[moving[-1]])
    return source.viewed(source.offset, collapsed(view.reassociation, source.shape), tuple(strides))


@impl("memref.expand_shape", reads="reassociation")
def expand_shape(interp: Interpreter, view: tensor.ExpandShape[Any]) -> Any:
    source, shape = view.source, expanded(view)
    strides = tuple(
        stride * step
        for group, stride in zip(view.reassociation, source.strides)
        for step in row_major(tuple(shape[dim] for dim in group))
    )
    return source.viewed(source.offset, shape, strides or row_major(shape))


@impl("memref.reshape")
def reshape(interp: Interpreter, view: tensor.Reshape[MemRef]) -> MemRef:
    source, shape = view.source, tuple(view.shape.read().defined().tolist())
    if prod(shape) != prod(source.shape) or min(shape, default=0) < 0:
        raise UndefinedBehaviour(f"{spell_shape(source.shape)} cannot become {spell_shape(shape)}")
    return source.viewed(source.offset, shape, row_major(shape))


@impl(reads="permutation")
def transpose(interp: Interpreter, view: memref.Transpose[MemRef]) -> MemRef:
    source, order = view.source, view.permutation.projection() or ()
    shape, strides = (tuple(side[dim] for dim in order) for side in (source.shape, source.strides))
    return source.viewed(source.offset, shape, strides)


@impl("memref.reinterpret_cast")
def reinterpret_cast(interp: Interpreter, view: tensor.ExtractSlice[Any]) -> Any:
    (offset,), sizes, strides = (
        part.merged(Data.integer) for part in (view.offsets, view.sizes, view.strides)
    )
    if min(sizes, default=0) < 0:
        raise UndefinedBehaviour(f"a size is negative in {spell_shape(sizes)}")
    return view.source.viewed(offset, sizes, strides)


@impl("memref.extract_strided_metadata")
def extract_strided_metadata(interp: Interpreter, op: Op, operands: Operands) -> list[Data | MemRef]:
    source = operands[0]
    return [source.viewed(0, (), ()), *map(Data.index, (source.offset, *source.shape, *source.strides))]
