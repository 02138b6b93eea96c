"""Buffers, and reading and writing them through memrefs.

Each memref argument has a buffer of its own, at an unknown place in memory. A write to one reaches
the others of its element type where they overlap, so a proof holds for arguments that alias.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import z3

from irscope.ir.types import Shaped
from irscope.prover import layouts
from irscope.prover.arithmetic import Arithmetic
from irscope.prover.encoder import Encoder
from irscope.prover.outcome import NotModelled
from irscope.prover.scalars import sort_of
from irscope.prover.terms import TRUE, Bool, Int, all_of, implies, is_false, is_true, ite, negated, number
from irscope.prover.values import Element, Index, MemRef, Tensor, chosen


@dataclass(frozen=True)
class Allocation:
    """What never changes about a buffer."""

    view: MemRef
    """The argument or the result of the alloc."""
    element: str
    lowest: Int
    """The first valid address. A view with negative strides may reach below its pointer."""
    extent: Int
    pointer: Int | None = None
    """Where address 0 of an argument lies in memory."""
    is_on_stack: bool = False
    alignment: int = 1


@dataclass(frozen=True)
class State:
    load: Callable[[Int], Element]
    is_live: Bool = TRUE
    is_reinterpreted: bool = False
    """Only then can an index that is in bounds give an address that is not."""
    last_write: tuple[MemRef, Tensor] | None = None


class Buffer(Tensor):
    """As a tensor, it is all that the allocation holds."""

    def __init__(self, math: Arithmetic, allocation: Allocation, state: State) -> None:
        super().__init__([allocation.extent], lambda index: state.load(math.add(index[0], allocation.lowest)))
        self.math, self.allocation, self.state = math, allocation, state

    def having(self, state: State) -> "Buffer":
        return Buffer(self.math, self.allocation, state)

    def overwritten(self, update: Callable[[Int], tuple[Bool, Callable[[], Element]]]) -> "Buffer":
        """`update` tells whether an address is written, and with what."""
        contents = Tensor(self.sizes, lambda at: chosen(*update(at[0]), lambda: self.state.load(at[0])))
        return self.having(replace(self.state, load=lambda at: contents.at([at]), last_write=None))


def buffer_of(e: Encoder, name: str) -> Buffer:
    buffer = e.memory[name]
    assert isinstance(buffer, Buffer)
    return buffer


def argument(e: Encoder, name: str, shape: Shaped) -> MemRef:
    math = e.math
    sizes = tuple(math.fresh("size") if size is None else number(size) for size in shape.shape)
    math.assume(all_of(math.at_most(0, size) for size in sizes))
    strides, offset = layouts.stated(math, shape, sizes)
    free = tuple(math.fresh("stride") if stride is None else stride for stride in strides)
    view = MemRef(name, sizes, free, math.fresh("offset") if offset is None else offset)
    lowest = math.fresh("lowest") if shape.layout else number(0)
    allocation = Allocation(view, shape.element, lowest, math.fresh("extent"), math.fresh("pointer"))
    contents = z3.Function(name, z3.IntSort(), sort_of(shape.element))
    e.memory[name] = Buffer(math, allocation, State(lambda address: Element(contents(address))))
    return view


def allocated(e: Encoder, view: MemRef, element: str, is_on_stack: bool, alignment: int = 1) -> None:
    lowest, highest = layouts.span(e.math, view)
    extent = ite(layouts.is_empty(e.math, view), number(0), e.math.sub(e.math.add(highest, 1), lowest))
    allocation = Allocation(view, element, lowest, extent, None, is_on_stack, alignment)
    undefined = e.undefined(element)
    e.memory[view.buffer] = Buffer(e.math, allocation, State(lambda address: undefined))


def _is_allocated(math: Arithmetic, view: MemRef, allocation: Allocation) -> Bool:
    ends = [math.sub(end, allocation.lowest) for end in layouts.span(math, view)]
    return implies(negated(layouts.is_empty(math, view)), math.inside(ends, [allocation.extent] * 2))


def reinterpret(e: Encoder, view: MemRef) -> None:
    buffer = buffer_of(e, view.buffer)
    if buffer.allocation.pointer is not None:
        e.math.assume(_is_allocated(e.math, buffer.allocation.view, buffer.allocation))
    e.memory[view.buffer] = buffer.having(replace(buffer.state, is_reinterpreted=True))


def _accessed(e: Encoder, view: MemRef) -> Buffer:
    buffer = buffer_of(e, view.buffer)
    e.require(buffer.state.is_live)
    if buffer.state.is_reinterpreted:
        e.require(_is_allocated(e.math, view, buffer.allocation))
    return buffer


def element_at(e: Encoder, view: MemRef, index: Index) -> MemRef:
    """The view of rank 0 that holds one element, which must be in bounds."""
    e.require(e.math.inside(index, view.sizes))
    return MemRef(view.buffer, (), (), layouts.address(e.math, view, index))


def read(e: Encoder, view: MemRef) -> Tensor:
    """What it holds now."""
    state, math = _accessed(e, view).state, e.math
    if state.last_write and layouts.are_identical(math, state.last_write[0], view):
        return Tensor(view.sizes, state.last_write[1].at)
    return Tensor(view.sizes, lambda index: state.load(layouts.address(math, view, index)))


def _distance(e: Encoder, first: str, second: str) -> Int | None:
    """What turns an address in the first buffer into one in the second. None if they cannot overlap."""
    if first == second:
        return number(0)
    one, other = (buffer_of(e, name).allocation for name in (first, second))
    if one.pointer is None or other.pointer is None or one.element != other.element:
        return None
    return e.math.sub(one.pointer, other.pointer)


def write(e: Encoder, view: MemRef, contents: Tensor) -> None:
    _accessed(e, view)
    if view.buffer in e.problem.read_only:
        raise NotModelled("op", "memref.global")
    math, index_at = e.math, layouts.inverse(e, view)

    def update(distance: Int) -> Callable[[Int], tuple[Bool, Callable[[], Element]]]:
        def at(address: Int) -> tuple[Bool, Callable[[], Element]]:
            index, is_hit = index_at(math.add(address, distance))
            return is_hit, lambda: contents.at(index)

        return at

    for name, buffer in list(e.memory.items()):
        if isinstance(buffer, Buffer) and (distance := _distance(e, name, view.buffer)) is not None:
            e.memory[name] = buffer.overwritten(update(distance))
    written = buffer_of(e, view.buffer)
    e.memory[view.buffer] = written.having(replace(written.state, last_write=(view, contents)))


def require_apart(e: Encoder, source: MemRef, dest: MemRef, may_be_in_place: bool) -> None:
    """An op that reads one while it writes the other has no meaning if they overlap.

    `may_be_in_place`: it reads and writes at the same index, so the two may be the very same elements.
    """
    math, distance, rank = e.math, _distance(e, source.buffer, dest.buffer), len(source.sizes)
    if distance is None:
        return
    moved = replace(source, offset=math.add(source.offset, distance))
    excused = layouts.same_addresses(math, moved, dest) if may_be_in_place else z3.BoolVal(False)

    def check(inner: Encoder, index: Index) -> None:
        places = layouts.address(math, moved, index[:rank]), layouts.address(math, dest, index[rank:])
        inner.require(implies(math.equal(*places), excused))

    e.at_every([*source.sizes, *dest.sizes], check)


def merged(condition: Bool, first: Mapping[str, Tensor], second: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Memory after one of two branches."""
    if is_true(condition) or is_false(condition):
        return dict(first if is_true(condition) else second)
    result = {**first, **second}
    for name, one in first.items():
        if isinstance(one, Buffer) and isinstance(other := result[name], Buffer) and one is not other:
            result[name] = _either(condition, one, other)
    return result


def _either(condition: Bool, first: Buffer, second: Buffer) -> Buffer:
    one, other = first.state, second.state
    both = second.overwritten(lambda address: (condition, lambda: one.load(address)))
    is_live = ite(condition, one.is_live, other.is_live)
    return both.having(State(both.state.load, is_live, one.is_reinterpreted or other.is_reinterpreted))
