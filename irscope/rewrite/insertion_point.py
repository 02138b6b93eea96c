"""A place between two ops: which values it can see, and which names are free there."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count

from irscope.analysis.control_flow import defining_block, region_of
from irscope.ir.addressing import namesakes
from irscope.ir.ops import NONE, Op, Order, Value, order_between
from irscope.ir.program import Program
from irscope.ir.traits import Trait


@dataclass
class InsertionPoint:
    program: Program
    block: int
    next_op: int
    """New ops go just before this one; NONE is the end of the block."""

    @staticmethod
    def before(program: Program, op: Op) -> InsertionPoint:
        return InsertionPoint(program, op.block, op.id)

    @staticmethod
    def after(program: Program, op: Op) -> InsertionPoint:
        index = program.index_in_block(op) + 1
        following = program.ops_in(op.block)[index : index + 1]
        return InsertionPoint(program, op.block, following[0].id if following else NONE)

    @property
    def owner(self) -> Op:
        return self.program.ops[self.program.block_owner[self.block]]

    @property
    def index(self) -> int:
        if self.next_op == NONE:
            return len(self.program.ops_in(self.block))
        return self.program.index_in_block(self.program.ops[self.next_op])

    def order(self) -> Order:
        ops, index = self.program.ops_in(self.block), self.index
        return order_between(
            ops[index - 1].order if index else None, ops[index].order if ops[index : index + 1] else None
        )

    def indent(self) -> str:
        ops, index = self.program.ops_in(self.block), self.index
        neighbours = [op for op in (*ops[index : index + 1], *ops[max(index - 1, 0) : index]) if op.text]
        return neighbours[0].indent if neighbours else self.owner.indent + "  "

    def outward(self) -> list[InsertionPoint]:
        """This point, then the one before each op around it whose surroundings it surely sees."""
        points = [self]
        # An op that MLIR does not know may be isolated from above.
        while (owner := points[-1].owner).has(Trait.REGISTERED) and not owner.has(Trait.ISOLATED_FROM_ABOVE):
            points.append(InsertionPoint.before(self.program, owner))
        return points

    def follows(self, op: Op) -> bool:
        """Whether an op's results can surely be used here."""
        return any(
            point.block == op.block and self.program.index_in_block(op) < point.index
            for point in self.outward()
        )

    @cached_property
    def _depths(self) -> dict[int, int]:
        """The blocks of each region around this point, with how far out they are."""
        depths: dict[int, int] = {}
        block = self.block
        while block != NONE:
            region = region_of(self.program, block)
            depths.update(dict.fromkeys((member.id for member in region), len(depths)))
            block = self.program.ops[self.program.block_owner[block]].block
        return depths

    def in_scope(self, value: Value) -> bool:
        return defining_block(self.program, value) in self._depths

    def lookup(self, name: str) -> Value | None:
        """The value that a name means here; failing that, one of this function that is out of scope."""
        named = self._namesakes(name)
        if seen := [value for value in named if self.in_scope(value)]:
            return min(seen, key=lambda value: self._depths[defining_block(self.program, value)])
        return next((value for value in named if self._inside(value, self._function)), None)

    def _namesakes(self, name: str) -> list[Value]:
        """Those in this function or around it, at least."""

        def nearby() -> Iterator[Op]:
            yield from self.program.walk(self.program.ops[self._function])
            yield from self._outer_definers

        return namesakes(self.program, name, nearby())

    @cached_property
    def _function(self) -> int:
        return (self.program.function_of(self.owner) or self.program.root).id

    @cached_property
    def _outer_definers(self) -> list[Op]:
        holders = list(self.program.ancestors(self.program.ops[self._function]))
        return holders + [op for holder in holders for op in self.program.children(holder) if op.results]

    def _inside(self, value: Value, op: int) -> bool:
        return self.program.is_inside(self.program.ops[value.op], op)

    def fresh_name(self, wanted: str, *, nested: bool, taken: set[str]) -> str:
        """A name like `wanted` to define here, or, if `nested`, in a new region here."""
        stem = wanted.lstrip("%$") or "v"
        stem = "v" if stem[0].isdigit() else stem
        base = re.sub(r"_\d+$", "", stem)

        def name(number: int) -> str:
            return f"%{base}_{number}" if number else f"%{stem}"

        def is_free(number: int) -> bool:
            return name(number) not in taken and self._is_free(name(number), nested)

        # Thousands of steps may have used this stem, so search for the end of the run instead of walking it.
        bound = next(number for power in count() if is_free(number := 2**power - 1))
        return name(bisect_left(range(bound), True, key=is_free))

    def _is_free(self, name: str, nested: bool) -> bool:
        named = self._namesakes(name)
        if nested or not named:
            return not any(map(self.in_scope, named))
        owner = self.owner.id
        return not any(self.in_scope(value) or self._inside(value, owner) for value in named)
