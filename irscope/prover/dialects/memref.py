"""The memref dialect, and affine's loads and stores."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from irscope.dialects import affine, memref, tensor
from irscope.ir.ops import Op
from irscope.prover import layouts, memory
from irscope.prover.dialects.affine import results_of
from irscope.prover.dialects.tensor import (
    SLICE,
    checked_slice,
    expanded_sizes,
    rank,
    result_shape,
    result_sizes,
)
from irscope.prover.dialects.tensor import dim as size_of_dim
from irscope.prover.encoder import Encoder
from irscope.prover.outcome import NotModelled
from irscope.prover.registry import encodes
from irscope.prover.terms import FALSE, Int, all_of, any_of, ite, number
from irscope.prover.values import Element, MemRef, Symbolic, Tensor

encodes("memref.dim")(size_of_dim)
encodes("memref.rank")(rank)


def _viewed(
    e: Encoder, op: Op, buffer: str, sizes: Sequence[Int], strides: Sequence[Int], offset: Int
) -> MemRef:
    """The op's result, which must address the elements that its type says."""
    shape = result_shape(op)
    fixed, start = layouts.stated(e.math, shape, sizes)
    actual = MemRef(buffer, tuple(sizes), tuple(strides), offset)
    steps = tuple(own if stride is None else stride for own, stride in zip(strides, fixed, strict=True))
    typed = replace(actual, strides=steps, offset=offset if start is None else start)
    e.require(layouts.same_addresses(e.math, actual, typed))
    return typed


@encodes("memref.alloc", "memref.alloca", reads=("alignment",))
def alloc(e: Encoder, op: Op, operands: Sequence[Any]) -> MemRef:
    shape, sizes = result_shape(op), tuple(result_sizes(e, op, memref.Alloc(op, operands).dynamic_sizes))
    strides, offset = layouts.stated(e.math, shape, sizes)
    if any(entry is None for entry in (*strides, offset)):
        raise NotModelled("type", op.result.type)
    view = MemRef(e.math.name("buffer"), sizes, tuple(strides), offset)
    alignment = max(op.integers("alignment"), default=1)
    memory.allocated(e, view, shape.element, op.name == "memref.alloca", alignment)
    return view


@encodes("memref.get_global", reads=("name",))
def get_global(e: Encoder, op: Op, operands: Sequence[Any]) -> MemRef:
    return e.problem.globals[op.attribute("name") or ""]


@encodes("memref.dealloc")
def dealloc(e: Encoder, op: Op, operands: Sequence[Any]) -> list[Symbolic]:
    buffer = memory.buffer_of(e, operands[0].buffer)
    if buffer.allocation.pointer is not None:
        raise NotModelled("op", op.name)
    e.require(FALSE if buffer.allocation.is_on_stack else buffer.state.is_live)
    e.memory[operands[0].buffer] = buffer.having(replace(buffer.state, is_live=FALSE))
    return []


def _element(e: Encoder, view: Any) -> MemRef:
    if isinstance(view, memref.Load | memref.Store):
        return memory.element_at(e, view.memref, [*map(e.index, view.indices)])
    e.require(*(operand.defined for operand in view.map_operands))
    return memory.element_at(e, view.memref, results_of(e, view.map, view.map_operands))


@encodes("memref.load", reads=("nontemporal",))
@encodes("affine.load", reads=("map",))
def load(e: Encoder, op: Op, operands: Sequence[Any]) -> Element:
    view = (affine.Load if op.name == "affine.load" else memref.Load)(op, operands)
    return memory.read(e, _element(e, view)).at([])


@encodes("memref.store", reads=("nontemporal",))
@encodes("affine.store", reads=("map",))
def store(e: Encoder, op: Op, operands: Sequence[Any]) -> list[Symbolic]:
    view = (affine.Store if op.name == "affine.store" else memref.Store)(op, operands)
    memory.write(e, _element(e, view), Tensor((), lambda _: operands[0]))
    return []


@encodes("memref.copy")
def copy(e: Encoder, op: Op, operands: Sequence[Any]) -> list[Symbolic]:
    view = memref.Copy(op, operands)
    e.require_same_sizes(view.source.sizes, view.dest.sizes)
    memory.require_apart(e, view.source, view.dest, may_be_in_place=True)
    memory.write(e, view.dest, memory.read(e, view.source))
    return []


@encodes("memref.cast")
def cast(e: Encoder, op: Op, operands: Sequence[Any]) -> MemRef:
    (source,) = operands
    return _viewed(e, op, source.buffer, source.sizes, source.strides, source.offset)


@encodes("memref.subview", reads=SLICE)
def subview(e: Encoder, op: Op, operands: Sequence[Any]) -> MemRef:
    view = tensor.ExtractSlice(op, operands)
    source, kept = view.source, view.kept_dims
    offsets, sizes, steps = checked_slice(e, view, source)
    strides = [e.math.mul(source.strides[dim], steps[dim]) for dim in kept]
    start = layouts.address(e.math, source, offsets)
    return _viewed(e, op, source.buffer, [sizes[dim] for dim in kept], strides, start)


@encodes("memref.reinterpret_cast", reads=SLICE)
def reinterpret_cast(e: Encoder, op: Op, operands: Sequence[Any]) -> MemRef:
    view = tensor.ExtractSlice(op, operands)
    (offset,), sizes, strides = e.mixed(view.offsets), e.mixed(view.sizes), e.mixed(view.strides)
    e.require_nonnegative(sizes)
    memory.reinterpret(e, view.source)
    return _viewed(e, op, view.source.buffer, sizes, strides, offset)


@encodes("memref.extract_strided_metadata")
def extract_strided_metadata(e: Encoder, op: Op, operands: Sequence[Any]) -> list[Symbolic]:
    (source,) = operands
    memory.reinterpret(e, source)
    numbers = (source.offset, *source.sizes, *source.strides)
    return [MemRef(source.buffer, (), (), number(0)), *map(Element, numbers)]


@encodes("memref.transpose", reads=("permutation",))
def transpose(e: Encoder, op: Op, operands: Sequence[Any]) -> MemRef:
    view = memref.Transpose(op, operands)
    source, order = view.source, view.permutation.projection() or ()
    sizes, strides = ([items[dim] for dim in order] for items in (source.sizes, source.strides))
    return _viewed(e, op, source.buffer, sizes, strides, source.offset)


@encodes("memref.collapse_shape", reads=("reassociation",))
def collapse_shape(e: Encoder, op: Op, operands: Sequence[Any]) -> MemRef:
    view, math = tensor.CollapseShape(op, operands), e.math
    source, sizes, strides, contiguous = view.source, [], [], []
    for group in view.reassociation:
        # The innermost dim that is not a unit one gives the stride.
        stride = source.strides[group[0]]
        for dim in group[1:]:
            stride = ite(math.equal(source.sizes[dim], 1), stride, source.strides[dim])
        covered = number(1)
        for dim in reversed(group):
            follows = math.equal(source.strides[dim], math.mul(stride, covered))
            contiguous.append(any_of((math.equal(source.sizes[dim], 1), follows)))
            covered = math.mul(covered, source.sizes[dim])
        sizes.append(covered)
        strides.append(stride)
    for size in () if view.reassociation else source.sizes:
        e.require_equal(size, number(1))
    e.require(any_of((layouts.is_empty(math, source), all_of(contiguous))))
    return _viewed(e, op, source.buffer, sizes, strides, source.offset)


@encodes("memref.expand_shape", reads=("reassociation", "static_output_shape"))
def expand_shape(e: Encoder, op: Op, operands: Sequence[Any]) -> MemRef:
    view, math = tensor.ExpandShape(op, operands), e.math
    source, sizes = view.source, expanded_sizes(e, view)
    strides = [number(1)] * len(sizes)
    for group, stride in zip(view.reassociation, source.strides, strict=True):
        for dim in group:
            strides[dim] = math.mul(stride, *sizes[dim + 1 : group[-1] + 1])
    return _viewed(e, op, source.buffer, sizes, strides, source.offset)
