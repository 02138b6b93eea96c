"""Where a memref's elements lie: `offset + index · strides`."""

from collections.abc import Callable, Sequence

import z3

from irscope.ir.types import Shaped
from irscope.prover.arithmetic import Arithmetic
from irscope.prover.encoder import Encoder
from irscope.prover.outcome import NotModelled
from irscope.prover.terms import Bool, Int, all_of, any_of, implies, is_true, ite, known, number
from irscope.prover.values import Index, MemRef


def stated(math: Arithmetic, shape: Shaped, sizes: Sequence[Int]) -> tuple[list[Int | None], Int | None]:
    """The strides and the offset that a type fixes."""
    if not shape.layout:
        return [math.mul(*sizes[dim + 1 :]) for dim in range(shape.rank)], number(0)
    if not (layout := shape.strides_and_offset()):
        raise NotModelled("type", str(shape))
    *strides, offset = (None if entry is None else number(entry) for entry in (*layout[0], layout[1]))
    return strides, offset


def address(math: Arithmetic, view: MemRef, index: Index) -> Int:
    return math.add(view.offset, *(math.mul(*pair) for pair in zip(index, view.strides, strict=True)))


def is_empty(math: Arithmetic, view: MemRef) -> Bool:
    return any_of(math.equal(size, 0) for size in view.sizes)


def span(math: Arithmetic, view: MemRef) -> tuple[Int, Int]:
    """The lowest and the highest address, unless it is empty."""
    lowest = highest = view.offset
    for size, stride in zip(view.sizes, view.strides):
        reach, ascends = math.mul(math.sub(size, 1), stride), math.at_most(0, stride)
        lowest = math.add(lowest, ite(ascends, number(0), reach))
        highest = math.add(highest, ite(ascends, reach, number(0)))
    return lowest, highest


def same_addresses(math: Arithmetic, first: MemRef, second: MemRef) -> Bool:
    """For views of equal sizes. The stride of a unit dim addresses nothing."""
    dims = zip(first.sizes, first.strides, second.strides, strict=True)
    steps = [any_of((math.equal(size, 1), math.equal(one, other))) for size, one, other in dims]
    return any_of((is_empty(math, first), all_of((math.equal(first.offset, second.offset), *steps))))


def are_identical(math: Arithmetic, first: MemRef, second: MemRef) -> bool:
    """As far as shows without solving."""
    if len(first.sizes) != len(second.sizes):
        return False
    return is_true(all_of((*map(math.equal, first.sizes, second.sizes), same_addresses(math, first, second))))


def _nesting(math: Arithmetic, view: MemRef) -> list[int] | None:
    """The dims other than unit ones, outermost first, if each plainly steps over all those inside it."""
    waiting = [dim for dim, size in enumerate(view.sizes) if known(math.normal(size)) != 1]
    order, covered = list[int](), number(1)
    while waiting:
        gaps = [(known(math.sub(view.strides[dim], covered)), dim) for dim in waiting]
        fitting = [(gap, dim) for gap, dim in gaps if gap is not None and gap >= 0]
        if not fitting:
            return None
        dim = min(fitting)[1]
        waiting.remove(dim)
        order.insert(0, dim)
        covered = math.mul(view.strides[dim], view.sizes[dim])
    return order


def inverse(e: Encoder, view: MemRef) -> Callable[[Int], tuple[Index, Bool]]:
    """For a view that is written: the index at an address, and whether there is one.

    Two indexes with one address would race, so that is undefined behaviour.
    """
    math, order, rank = e.math, _nesting(e.math, view), len(view.sizes)

    def is_injective(inner: Encoder, pair: Index) -> None:
        first, second = pair[:rank], pair[rank:]
        collide = math.equal(address(math, view, first), address(math, view, second))
        inner.require(implies(collide, all_of(map(math.equal, first, second))))

    def index_at(place: Int) -> tuple[Index, Bool]:
        index, rest = [number(0)] * rank, math.sub(place, view.offset)
        if order is None:
            # The true inverse is one meaning of these functions, and a proof holds for all of them.
            given = [rest, *view.sizes, *view.strides]
            sorts = [z3.IntSort()] * (len(given) + 1)
            index = [z3.Function(f"index {dim} of {rank}", *sorts)(*given) for dim in range(rank)]
        for dim in order or ():
            index[dim], rest = math.divmod(rest, view.strides[dim])
        return index, all_of((math.inside(index, view.sizes), math.equal(address(math, view, index), place)))

    if order is None:
        e.at_every(view.sizes * 2, is_injective)
    return index_at
