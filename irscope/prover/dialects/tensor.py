"""The tensor dialect."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from irscope.dialects import tensor
from irscope.ir.ops import Op
from irscope.ir.types import Shaped, shaped
from irscope.prover.encoder import Encoder
from irscope.prover.outcome import NotModelled
from irscope.prover.registry import encodes
from irscope.prover.terms import Bool, Int, all_of, implies, ite, known, negated, number
from irscope.prover.values import Element, Index, Tensor, chosen

SLICE = ("static_offsets", "static_sizes", "static_strides")


def result_shape(op: Op) -> Shaped:
    if not (shape := shaped(op.result.type)):
        raise NotModelled("type", op.result.type)
    return shape


def result_sizes(e: Encoder, op: Op, dynamic: Sequence[Element]) -> list[Int]:
    supply = list(dynamic)[::-1]
    sizes = [e.index(supply.pop()) if size is None else number(size) for size in result_shape(op).shape]
    e.require_nonnegative(sizes)
    return sizes


def listed(e: Encoder, place: Int, items: Sequence[Element]) -> Element:
    """The item at a place, which must be within the list."""
    if (at := known(place)) is not None:
        return items[min(max(at, 0), len(items) - 1)]
    if len(items) == 1:
        return items[0]
    half = len(items) // 2
    return chosen(
        e.math.less(place, half),
        lambda: listed(e, place, items[:half]),
        lambda: listed(e, e.math.sub(place, half), items[half:]),
    )


@encodes("tensor.empty")
def empty(e: Encoder, op: Op, operands: Sequence[Any]) -> Tensor:
    nothing = e.undefined(op.result.type)
    return Tensor(result_sizes(e, op, operands), lambda _: nothing)


@encodes("tensor.splat")
def splat(e: Encoder, op: Op, operands: Sequence[Any]) -> Tensor:
    view = tensor.Splat(op, operands)
    return Tensor(result_sizes(e, op, view.dynamic_sizes), lambda _: view.value)


@encodes("tensor.generate")
def generate(e: Encoder, op: Op, operands: Sequence[Any]) -> Tensor:
    sizes = result_sizes(e, op, operands)
    body = e.at_every(sizes, lambda inner, index: inner.run(op.blocks[0], [*map(Element, index)])[0])
    return Tensor(sizes, body)


@encodes("tensor.from_elements")
def from_elements(e: Encoder, op: Op, operands: Sequence[Any]) -> Tensor:
    sizes, items = result_sizes(e, op, ()), operands or [e.undefined(op.result.type)]
    return Tensor(sizes, lambda index: listed(e, e.math.linearized(index, sizes), items))


@encodes("tensor.cast")
def cast(e: Encoder, op: Op, operands: Sequence[Any]) -> Any:
    return operands[0]


@encodes("tensor.rank")
def rank(e: Encoder, op: Op, operands: Sequence[Any]) -> Element:
    return Element(number(len(operands[0].sizes)))


@encodes("tensor.dim")
def dim(e: Encoder, op: Op, operands: Sequence[Any]) -> Element:
    view = tensor.Dim(op, operands)
    which, sizes = e.index(view.index), view.source.sizes
    e.require(e.math.inside([which], [number(len(sizes))]))
    return listed(e, which, [*map(Element, sizes)])


@encodes("tensor.extract")
def extract(e: Encoder, op: Op, operands: Sequence[Any]) -> Any:
    view = tensor.Extract(op, operands)
    index = [*map(e.index, view.indices)]
    e.require(e.math.inside(index, view.source.sizes))
    return view.source.at(index)


@encodes("tensor.insert")
def insert(e: Encoder, op: Op, operands: Sequence[Any]) -> Tensor:
    view = tensor.Insert(op, operands)
    target = [*map(e.index, view.indices)]
    e.require(e.math.inside(target, view.dest.sizes))

    def at(index: Index) -> Element:
        return chosen(
            all_of(map(e.math.equal, index, target)), lambda: view.value, lambda: view.dest.at(index)
        )

    return Tensor(view.dest.sizes, at)


@encodes("tensor.concat", reads=("dim",))
def concat(e: Encoder, op: Op, operands: Sequence[Any]) -> Tensor:
    axis, sizes = tensor.Concat(op, operands).dim, list(operands[0].sizes)
    for part in operands[1:]:
        for place, (size, own) in enumerate(zip(sizes, part.sizes, strict=True)):
            if place != axis:
                e.require_equal(size, own)
    sizes[axis] = e.math.add(*(part.sizes[axis] for part in operands))

    def at(parts: Sequence[Tensor], index: Index) -> Element:
        first, *rest = parts
        if not rest:
            return first.at(index)
        beyond = [*index[:axis], e.math.sub(index[axis], first.sizes[axis]), *index[axis + 1 :]]
        is_first = e.math.less(index[axis], first.sizes[axis])
        return chosen(is_first, lambda: first.at(index), lambda: at(rest, beyond))

    return Tensor(sizes, partial(at, operands))


@encodes("tensor.pad", reads=("static_low", "static_high", "nofold"))
def pad(e: Encoder, op: Op, operands: Sequence[Any]) -> Tensor:
    view, math = tensor.Pad(op, operands), e.math
    source, low, high = view.source, e.mixed(view.low), e.mixed(view.high)
    e.require_nonnegative((*low, *high))
    sizes = [math.add(*parts) for parts in zip(low, source.sizes, high, strict=True)]

    def is_source(index: Index) -> Bool:
        within = [*map(math.sub, index, low)]
        return all_of(
            [math.at_most(0, place) for place, amount in zip(within, low) if known(amount) != 0]
            + [math.less(*pair) for *pair, amount in zip(within, source.sizes, high) if known(amount) != 0]
        )

    def padding(inner: Encoder, index: Index) -> Any:
        inner.path = all_of((inner.path, negated(is_source(index))))
        return inner.run(op.blocks[0], [*map(Element, index)])[0]

    border = e.at_every(sizes, padding)

    def at(index: Index) -> Element:
        return chosen(
            is_source(index), lambda: source.at([*map(math.sub, index, low)]), lambda: border(index)
        )

    return Tensor(sizes, at)


def _picked(items: Sequence[Int], dims: Sequence[int]) -> list[Int]:
    return [items[dim] for dim in dims]


@encodes("tensor.collapse_shape", reads=("reassociation",))
def collapse_shape(e: Encoder, op: Op, operands: Sequence[Any]) -> Tensor:
    view = tensor.CollapseShape(op, operands)
    groups = [_picked(view.source.sizes, group) for group in view.reassociation]
    for size in () if groups else view.source.sizes:
        e.require_equal(size, number(1))

    def at(index: Index) -> Any:
        split = [part for place, group in zip(index, groups) for part in e.math.delinearized(place, group)]
        return view.source.at(split if groups else [number(0)] * len(view.source.sizes))

    return Tensor([e.math.mul(*group) for group in groups], at)


def expanded_sizes(e: Encoder, view: tensor.ExpandShape[Any]) -> list[Int]:
    sizes, groups = e.mixed(view.output_shape), view.reassociation
    e.require_nonnegative(sizes)
    e.require_same_sizes(view.source.sizes, (e.math.mul(*_picked(sizes, group)) for group in groups))
    for size in () if groups else sizes:
        e.require_equal(size, number(1))
    return sizes


@encodes("tensor.expand_shape", reads=("reassociation", "static_output_shape"))
def expand_shape(e: Encoder, op: Op, operands: Sequence[Any]) -> Tensor:
    view = tensor.ExpandShape(op, operands)
    sizes, groups = expanded_sizes(e, view), view.reassociation

    def at(index: Index) -> Any:
        return view.source.at(
            [e.math.linearized(_picked(index, dims), _picked(sizes, dims)) for dims in groups]
        )

    return Tensor(sizes, at)


@encodes("tensor.reshape")
def reshape(e: Encoder, op: Op, operands: Sequence[Any]) -> Tensor:
    view = tensor.Reshape(op, operands)
    if not op.operand_types[1].endswith("xindex>"):
        raise NotModelled("type", op.operand_types[1])
    sizes = [e.index(view.shape.at([number(dim)])) for dim in range(result_shape(op).rank)]
    e.require_nonnegative(sizes)
    e.require_equal(e.math.mul(*view.source.sizes), e.math.mul(*sizes))
    return Tensor(
        sizes,
        lambda index: view.source.at(e.math.delinearized(e.math.linearized(index, sizes), view.source.sizes)),
    )


def checked_slice(e: Encoder, view: Any, whole: Tensor) -> tuple[list[Int], list[Int], list[Int]]:
    """Offsets, sizes and strides. Along a dim of which it takes nothing, a slice may start anywhere."""
    math, offsets, sizes, strides = e.math, e.mixed(view.offsets), e.mixed(view.sizes), e.mixed(view.strides)
    for extent, offset, size, stride in zip(whole.sizes, offsets, sizes, strides, strict=True):
        last = math.add(offset, math.mul(math.sub(size, 1), stride))
        e.require(
            math.at_most(0, size),
            implies(math.less(0, size), math.inside([offset, last], [extent, extent])),
        )
    return offsets, sizes, strides


@encodes("tensor.extract_slice", reads=SLICE)
def extract_slice(e: Encoder, op: Op, operands: Sequence[Any]) -> Tensor:
    view = tensor.ExtractSlice(op, operands)
    (offsets, sizes, strides), kept = checked_slice(e, view, view.source), view.kept_dims

    def at(index: Index) -> Any:
        steps = dict(zip(kept, index))
        moves = (e.math.mul(steps.get(dim, 0), stride) for dim, stride in enumerate(strides))
        return view.source.at([*map(e.math.add, offsets, moves)])

    return Tensor(_picked(sizes, kept), at)


@encodes("tensor.insert_slice", reads=SLICE)
def insert_slice(e: Encoder, op: Op, operands: Sequence[Any]) -> Tensor:
    view, math = tensor.InsertSlice(op, operands), e.math
    (offsets, sizes, strides), kept = checked_slice(e, view, view.dest), view.kept_dims
    e.require_same_sizes(_picked(sizes, kept), view.source.sizes)
    for size, stride in zip(sizes, strides):
        e.require(implies(math.less(1, size), negated(math.equal(stride, 0))))

    def at(index: Index) -> Element:
        steps, hits = [], []
        for place, offset, stride in zip(index, offsets, strides):
            distance, is_backward = math.sub(place, offset), math.less(stride, 0)
            # A stride of 0 goes with at most one element, which any other stride puts in the same place.
            length = ite(is_backward, math.sub(0, stride), ite(math.equal(stride, 0), number(1), stride))
            step, rest = math.divmod(ite(is_backward, math.sub(0, distance), distance), length)
            steps.append(step)
            hits.append(math.equal(rest, 0))
        is_source = all_of([*hits, math.inside(steps, sizes)])
        return chosen(is_source, lambda: view.source.at(_picked(steps, kept)), lambda: view.dest.at(index))

    return Tensor(view.dest.sizes, at)
