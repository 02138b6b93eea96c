"""Decides which ops, blocks and values of two programs are the same ones. Names play no part."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from copy import copy
from functools import cached_property

from irscope.ir.hunks import aligned, gaps_between
from irscope.ir.operation_equivalence import operation_key
from irscope.ir.ops import NONE, Block, Op, Value
from irscope.ir.program import Program

OpKey = Callable[["Side", Op], Hashable]
Gaps = list[tuple[list[Op], list[Op]]]
"""Runs of old and of new ops that stand in the same place and have no counterpart yet."""


class Side:
    def __init__(self, program: Program) -> None:
        self.program = program

    @cached_property
    def deep(self) -> dict[int, int]:
        """A hash of each op with all that it holds."""
        deep: dict[int, int] = {}
        for op in reversed(list(self.program.walk())):
            inner = tuple([deep[child.id] for child in self.program.children(op)]) if op.regions else ()
            deep[op.id] = hash((self.shallow(op), inner))
        return deep

    def shallow(self, op: Op) -> Hashable:
        return operation_key(op)

    def in_context(self, op: Op) -> Hashable:
        sources = [(v.index, self.deep[v.op] if v.kind == "result" else 0) for v in self.program.operands(op)]
        return self.deep[op.id], tuple(sources)

    def typed(self, op: Op) -> Hashable:
        return op.name, tuple([value.type for value in op.results]), op.symbol

    def kind(self, op: Op) -> Hashable:
        return op.name, len(op.results), op.symbol


def _ops_in(program: Program, block: int) -> list[Op]:
    return [] if block == NONE else program.ops_in(block)


def _block_starts(program: Program, region: Sequence[Block]) -> list[Hashable]:
    return [tuple(op.name for op in program.ops_in(block.id)[:2]) for block in region]


class Matching:
    def __init__(self, old: Program, new: Program) -> None:
        self.old, self.new = old, new
        self.paired: dict[int, Op] = {}
        """The old op for each new one that has one."""
        self.ids: dict[int, int] = {}
        """The old id for a new op, block or value."""
        self.moved: set[int] = set()
        """New ops whose counterpart stood elsewhere in the region."""
        self._sides = Side(old), Side(new)
        self._pending: list[list[tuple[int, int]]] = []
        self._pair(old.root, new.root)
        self._match_pending()
        self._pair_leftovers()

    def flipped(self) -> "Matching":
        """The same pairs, with the new program as the old."""
        other = copy(self)
        other.old, other.new = self.new, self.old
        other.paired = {earlier.id: self.new.ops[op] for op, earlier in self.paired.items()}
        other.ids = {old: new for new, old in self.ids.items()}
        other.moved = {self.paired[op].id for op in self.moved}
        return other

    def _match_pending(self) -> None:
        while self._pending:
            self._match_region(self._pending.pop())

    def _pair(self, old: Op, new: Op) -> None:
        self.paired[new.id] = old
        self.ids[new.id] = old.id
        self._pair_values(old.results, new.results)
        for old_region, new_region in zip(old.regions, new.regions):
            pairs = list(zip(old_region, new_region))
            if len(old_region) != len(new_region):
                starts = aligned(_block_starts(self.old, old_region), _block_starts(self.new, new_region))
                later = [pair for pair in starts if 0 not in pair]
                pairs[1:] = [(old_region[left], new_region[right]) for left, right in later]
            for old_block, new_block in pairs:
                self.ids[new_block.id] = old_block.id
                self._pair_values(old_block.arguments, new_block.arguments)
            old_ids = {new_block.id: old_block.id for old_block, new_block in pairs}
            kept = set(old_ids.values())
            self._pending.append(
                [(old_ids.get(block.id, NONE), block.id) for block in new_region]
                + [(block.id, NONE) for block in old_region if block.id not in kept]
            )

    def _pair_values(self, old: Sequence[Value], new: Sequence[Value]) -> None:
        if new and new[0].kind in ("outside", "dangling"):
            # These are listed in the order of their first use, so only the name tells them apart.
            by_name = {_undefined(self.old, value): value for value in old}
            keys = ((_undefined(self.new, value), value) for value in new)
            pairs = [(by_name.pop(key), value) for key, value in keys if key in by_name]
        else:
            pairs = list(zip(old, new))
        self.ids.update((right.id, left.id) for left, right in pairs)

    def _gaps(self, blocks: list[tuple[int, int]]) -> Gaps:
        """`blocks` holds the old and new id of each; NONE where one side lacks it."""
        return [(_ops_in(self.old, old), _ops_in(self.new, new)) for old, new in blocks]

    def _match_region(self, blocks: list[tuple[int, int]]) -> None:
        gaps = self._pair_moved(self._align(self._align(self._gaps(blocks), Side.in_context), self._wired))
        if len(blocks) > 1:
            gaps = self._pair_across_blocks(gaps, Side.in_context)
        gaps = self._align(gaps, Side.shallow)
        if len(blocks) > 1:
            gaps = self._pair_across_blocks(gaps, Side.shallow)
        self._align(self._align(gaps, Side.typed), Side.kind)

    def _wired(self, side: Side, op: Op) -> Hashable:
        """The op with its operands, by their old ids."""
        operands = op.operands if side is self._sides[0] else tuple(map(self.ids.get, op.operands))
        return side.deep[op.id], operands

    def _pair_across_blocks(self, gaps: Gaps, key: OpKey) -> Gaps:
        old, new = ([op for gap in gaps for op in gap[side]] for side in (0, 1))
        self._align([(old, new)], key)
        self.moved.update(op.id for op in new if op.id in self.paired)
        return self._unpaired(gaps)

    def _unpaired(self, gaps: Gaps) -> Gaps:
        taken = {self.paired[op.id].id for _, new in gaps for op in new if op.id in self.paired}
        return [
            ([op for op in old if op.id not in taken], [op for op in new if op.id not in self.paired])
            for old, new in gaps
        ]

    def _align(self, gaps: Gaps, key: OpKey) -> Gaps:
        """Pair the ops that are alike and in the same order, and return the runs between them."""
        remaining = []
        for old, new in gaps:
            left = [key(self._sides[0], op) for op in old]
            right = [key(self._sides[1], op) for op in new]
            pairs = list(enumerate(range(len(old)))) if left == right else aligned(left, right)
            for old_index, new_index in pairs:
                self._pair(old[old_index], new[new_index])
            remaining += [(old[one], new[other]) for one, other in gaps_between(pairs, len(old), len(new))]
        return remaining

    def _pair_moved(self, gaps: Gaps) -> Gaps:
        """Pair ops that are the same, with the same operands, but out of order."""
        waiting: defaultdict[Hashable, list[Op]] = defaultdict(list)
        for old, _ in reversed(gaps):
            for op in reversed(old):
                waiting[self._wired(self._sides[0], op)].append(op)
        for _, new in gaps:
            for op in new:
                if same := waiting.get(self._wired(self._sides[1], op)):
                    self.moved.add(op.id)
                    self._pair(same.pop(), op)
        return self._unpaired(gaps)

    def _pair_leftovers(self) -> None:
        """A new result that stands wherever a removed one did takes its id, so their users are unchanged."""
        kept = set(self.ids.values())
        replacements: defaultdict[int, set[int]] = defaultdict(set)
        for new_id, earlier in self.paired.items():
            for old_operand, new_operand in zip(earlier.operands, self.new.ops[new_id].operands):
                if old_operand not in kept:
                    replacements[old_operand].add(new_operand)
        for old_id, (new_id, *others) in replacements.items():
            old, new = self.old.values[old_id], self.new.values[new_id]
            if not others and new_id not in self.ids and (old.type, old.kind) == (new.type, new.kind):
                self.ids[new_id] = old_id


def _undefined(program: Program, value: Value) -> Hashable:
    """Each function has its own dangling values, so two may share a name."""
    users = program.users(value.id) if value.kind == "dangling" else ()
    function = program.function_of(users[0]) if users else None
    return value.name, value.kind, function and function.symbol
