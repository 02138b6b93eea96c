"""Follows single elements through a chain of pads, packs, reshapes, transposes and slices.

Nothing here holds an array: every question is answered by arithmetic on one index.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise, permutations
from math import prod
from operator import lt

from irscope.dialects import tensor
from irscope.elements.lowered import as_before_lowering
from irscope.elements.move import Index, Move, joins_chain, moved_shape, moves_elements, read_move
from irscope.elements.sizes import ChosenSizes, NoElements, Shape, flattened, unflattened
from irscope.ir.ops import Op
from irscope.ir.program import Program

_REACH = 4
"""How many ops to follow on each side of the selected one."""
_NUMBERED_UP_TO = 1000
_FARTHEST_CHANGE = 64
_SMALL_NUMBERS = (4, 6, 3, 2, 8, 1, 5, 7, 9, 10, 12, 16, 0)

Trail = list[Index | None]
"""One element's index in each stage; None before it appears and after it is left behind."""


@dataclass(frozen=True)
class Stage:
    """One tensor or memref of a chain."""

    name: str
    shape: Shape
    tiles: Mapping[int, int]
    layout: tuple[Shape, int] | None
    """The strides and offset of a memref that is not a view of the stage before."""

    def at(self, index: Index) -> str:
        return f"{self.name}[{', '.join(map(str, index))}]"

    @property
    def corners(self) -> tuple[Index, Index]:
        """The last element and the first."""
        return tuple(size - 1 for size in self.shape), (0,) * len(self.shape)

    @property
    def labels_are_indexes(self) -> bool:
        """Row and column say more than a long number does."""
        return len(self.shape) == 2 and prod(self.shape) > _NUMBERED_UP_TO

    def label(self, index: Index) -> str:
        return ",".join(map(str, index)) if self.labels_are_indexes else str(flattened(index, self.shape))


@dataclass(frozen=True)
class Cell:
    trail: Trail
    label: str
    shade: int | None
    """Its row in the first tensor. None if it is from elsewhere, or goes no further."""
    is_padding: bool
    address: int | None


@dataclass(frozen=True)
class Chain:
    stages: list[Stage]
    moves: list[Move]
    """Move i leads from stage i to stage i + 1. There is none if the chain is one computed tensor."""
    selected: int
    """The move of the op that was asked for."""
    free_sizes: dict[str, int]
    """The numbers given to what the IR leaves open."""

    @property
    def values(self) -> list[int]:
        """The id of each stage's value."""
        return [self.moves[0].op.operands[0], *(move.target for move in self.moves)]

    def trail(self, stage: int, index: Index) -> Trail:
        trail: Trail = [index]
        for move in reversed(self.moves[:stage]):
            trail.insert(0, None if trail[0] is None else move.back(trail[0]))
        for move in self.moves[stage:]:
            trail.append(None if trail[-1] is None else move.forward(trail[-1]))
        return trail

    def find(self, element: str) -> tuple[int, Index] | None:
        """The stage and the index of an element such as `%x[2, 1]`, if the chain has it."""
        name, _, listed = element.rpartition("[")
        index = tuple(map(int, re.findall(r"\d+", listed)))
        for number, stage in enumerate(self.stages):
            if stage.name == name and len(index) == len(stage.shape) and all(map(lt, index, stage.shape)):
                return number, index
        return None

    def address(self, stage: int, index: Index) -> int | None:
        """In elements from the start of the buffer. None for a tensor."""
        if layout := self.stages[stage].layout:
            return layout[1] + sum(coordinate * stride for coordinate, stride in zip(index, layout[0]))
        if stage and _is_view(self.moves[stage - 1].op):
            earlier = self.moves[stage - 1].back(index)
            return None if earlier is None else self.address(stage - 1, earlier)
        return None

    def cell(self, stage: int, index: Index) -> Cell:
        trail, address, first = self.trail(stage, index), self.address(stage, index), self.stages[0]
        if (origin := trail[0]) is None:
            born = next(number for number, step in enumerate(trail) if step is not None)
            return Cell(trail, "", None, self.moves[born - 1].pads, address)
        row = flattened(origin[:-1], first.shape) if prod(first.shape[:-1]) > 1 else sum(origin)
        is_left_behind = None in trail[stage : stage + 2]
        return Cell(trail, first.label(origin), None if is_left_behind else row, False, address)

    def in_memory_order(self, stage: int, count: int) -> list[Cell]:
        """The first elements in row-major order."""
        shape = self.stages[stage].shape
        return [self.cell(stage, unflattened(at, shape)) for at in range(min(count, prod(shape)))]

    def corners(self) -> list[Trail]:
        """The last and first element that each move carries. Those from the first tensor come first."""
        trails = []
        for number in sorted(range(len(self.moves)), key=lambda number: abs(number - self.selected)):
            stage = number + self.moves[number].shrinks
            trails += [self.trail(stage, corner) for corner in self.stages[stage].corners]
        return sorted(trails, key=lambda trail: (trail.count(None), not any(trail[0] or (1,))))

    def explain(self, trail: Trail, number: int) -> list[str]:
        """What one move does with an element: a headline, then the arithmetic."""
        move, before, after = self.moves[number], trail[number], trail[number + 1]
        source, result = self.stages[number : number + 2]
        if before is not None and after is not None:
            headline = f"{source.at(before)} → {result.at(after)}"
        elif before is not None:
            headline = f"{source.at(before)} is not in {result.name}"
        elif after is not None:
            headline = f"{result.at(after)} is {move.filler}"
        else:
            return []
        outer = before if move.shrinks else after
        if outer is None:
            return [headline, *move.why_cut(before or ())]
        lines = [headline, *move.arithmetic(outer)]
        if before is not None and source.layout:
            terms = [f"{coordinate} × {stride}" for coordinate, stride in zip(before, source.layout[0])]
            total = " + ".join([f"offset {source.layout[1]}", *terms])
            lines.append(f"address in {source.name}: {total} = {self.address(number, before)}")
        if after is not None and (address := self.address(number + 1, after)) is not None:
            lines.append(f"address in {result.name}: {address}{'' if result.layout else ', the same memory'}")
        return lines


def element_chain(program: Program, op: Op, chosen: Mapping[str, int] | None = None) -> Chain:
    """The chain through `op`, with the free sizes in `chosen` held. Raises NoElements."""
    op = program.written(op)
    if not moves_elements(op):
        op = program.ops.get(op.parent, op) if op.name == "tensor.yield" else op
    if not moves_elements(op):
        kinds = "a pad, pack, unpack, reshape, transpose or slice"
        why = "could not be parsed" if op.opaque else f"is not {kinds}"
        raise NoElements(f"{op.name} has no element map: it {why}.")
    earlier, later = _earlier(program, op), _later(program, op)
    # A neighbour that cannot be drawn must not hide the op itself.
    for before, after in ((earlier, later), (earlier, []), ([], later)):
        try:
            return _fitted(program, [*before, op, *after], len(before), chosen or {})
        except NoElements:
            continue
    return _fitted(program, [op], 0, chosen or {})


def next_size(
    chain_at: Callable[[dict[str, int]], Chain], chain: Chain, chosen: Mapping[str, int], name: str, by: int
) -> tuple[Chain, dict[str, int]] | None:
    """The chain at the next value of a free size for which its ops are defined, and the sizes then held."""
    now = chain.free_sizes[name]
    for number in range(now + by, max(now + by * _FARTHEST_CHANGE, -1), by):
        with suppress(NoElements):
            changed = chain_at(held := {**chosen, name: number})
            # A value that cuts the chain short would take this very free size off the screen.
            if len(changed.moves) >= len(chain.moves):
                return changed, held
    return None


def _earlier(program: Program, op: Op) -> list[Op]:
    ops = [op]
    while len(ops) <= _REACH:
        producer = program.producer(ops[0].operands[0])
        if not producer or not joins_chain(program, producer) or producer in ops:
            break
        ops.insert(0, producer)
    return ops[:-1]


def _later(program: Program, op: Op) -> list[Op]:
    ops = [op]
    while len(ops) <= _REACH and ops[-1].results:
        value = ops[-1].result.id
        users = [op for op in program.users(value) if joins_chain(program, op) and op.operands[0] == value]
        if len(users) != 1 or users[0] in ops:
            break
        ops += users
    return ops[1:]


def _fitted(program: Program, ops: list[Op], selected: int, chosen: Mapping[str, int]) -> Chain:
    def chain_at(numbers: Mapping[str, int]) -> Chain:
        return _chain(ChosenSizes(program, numbers, moved_shape), ops, selected)

    return as_before_lowering(program, _search_free_sizes(program, ops, selected, chosen), chosen, chain_at)


def _search_free_sizes(program: Program, ops: list[Op], selected: int, chosen: Mapping[str, int]) -> Chain:
    """Changes one unchosen size at a time, and keeps each change with which more requirements hold."""

    def attempt(numbers: Mapping[str, int]) -> tuple[ChosenSizes, Chain | NoElements]:
        sizes = ChosenSizes(program, numbers, moved_shape)
        try:
            return sizes, _chain(sizes, ops, selected)
        except NoElements as failure:
            return sizes, failure

    numbers = dict(chosen)
    sizes, outcome = attempt(numbers)
    while isinstance(outcome, NoElements):
        free = {name: number for name, number in sizes.free_sizes.items() if name not in chosen}
        for change in _candidates(free, outcome.numbers):
            tried = attempt(numbers | change)
            if isinstance(tried[1], Chain) or tried[0].checks_passed > sizes.checks_passed:
                numbers |= change
                sizes, outcome = tried
                break
        else:
            given = f" with {spelled_free_sizes(sizes.free_sizes)}" if sizes.free_sizes else ""
            raise NoElements(f"{ops[selected].name} has no element map{given}: {outcome}.")
    return outcome


def _candidates(free: Mapping[str, int], hints: Sequence[int]) -> Iterator[dict[str, int]]:
    """Likeliest first: the numbers that disagreed, small ones, their difference, their multiples."""
    multiples = [hint * factor for hint in hints[:1] for factor in (2, 4, 8, 16, 32)]
    for number in (*filter(None, hints), *_SMALL_NUMBERS):
        yield from ({name: number} for name in free if number >= 0)
    for first, second in permutations(hints, 2):
        yield from ({name: now + first - second} for name, now in free.items() if now + first > second)
    yield from ({name: number} for number in multiples for name in free if number > 0)


def spelled_free_sizes(free_sizes: Mapping[str, int]) -> str:
    return ", ".join(f"{name} = {number}" for name, number in free_sizes.items())


def _is_view(op: Op) -> bool:
    return op.name.startswith("memref.")


def _chain(sizes: ChosenSizes, ops: list[Op], selected: int) -> Chain:
    moves = [read_move(sizes, op) for op in ops]
    values = [ops[0].operands[0], *(move.target for move in moves)]
    stages = []
    for value, arriving, leaving in zip(values, [None, *moves], [*moves, None]):
        shape = arriving.result if arriving else moves[0].source
        name = sizes.program.values[value].label
        if leaving:
            sizes.agree(name, leaving.source, shape)
        tiles = (leaving.source_tiles if leaving else {}) or (arriving.result_tiles if arriving else {})
        layout = None if arriving and _is_view(arriving.op) else sizes.layout(value)
        stages.append(Stage(name, shape, tiles, layout))
    chain = Chain(stages, moves, selected, sizes.free_sizes)
    for number, op in enumerate(ops):
        if op.name == "memref.collapse_shape":
            _require_contiguous(sizes, chain, number)
    return chain


def _require_contiguous(sizes: ChosenSizes, chain: Chain, number: int) -> None:
    """One stride must reach every element of a collapsed group. Dims of size 1 do not count."""
    shape = chain.stages[number].shape
    start = chain.address(number, (0,) * len(shape))
    if start is None:
        return

    def stride(dim: int) -> int:
        return (chain.address(number, tuple(int(other == dim) for other in range(len(shape)))) or 0) - start

    for group in tensor.CollapseShape(chain.moves[number].op, ()).reassociation:
        for outer, inner in pairwise(dim for dim in group if shape[dim] > 1):
            needed = stride(inner) * shape[inner]
            reason = f"dims {outer} and {inner} are not contiguous (stride {stride(outer)}, not {needed})"
            sizes.require(stride(outer) == needed, reason, needed)
