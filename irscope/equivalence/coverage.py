"""Finds the code that a change affects and that no run has entered."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Set
from functools import cached_property
from typing import NamedTuple

from irscope.equivalence.constant_branches import ConstantBranches
from irscope.equivalence.entries import Entry
from irscope.interpreter.faults import name_as_written
from irscope.interpreter.symbols import callee_of
from irscope.ir.ops import Op
from irscope.ir.program import Program


class Gap(NamedTuple):
    side: int
    """0 for the earlier IR, 1 for the later."""
    block: int
    op: Op

    def describe(self) -> str:
        line = f" on line {self.op.line}" if self.op.line else ""
        return f"{name_as_written(self.op)}{line} of the {('earlier', 'later')[self.side]} IR"


class Coverage:
    def __init__(self, before: Entry, after: Entry) -> None:
        self._entries = before, after
        self.entered: tuple[set[int], set[int]] = (set(), set())
        """The blocks of each side that ran in a run that agreed."""

    def gaps(self) -> list[Gap]:
        found = []
        for side, entry in enumerate(self._entries):
            for block in _missed(entry, self.entered[side]):
                own, other = self._fingerprints[side], self._fingerprints[1 - side]
                ops = entry.program.ops_in(block)
                if ops and own.blocks[block] not in other.known:
                    op = next((op for op in ops if own.ops[op.id] not in other.known), ops[0])
                    found.append(Gap(side, block, entry.program.written(op)))
        # An op that differs says more than the loop around it or the yield after it.
        return sorted(found, key=lambda gap: bool(gap.op.regions) or not gap.op.results)

    @cached_property
    def _fingerprints(self) -> list["_Fingerprints"]:
        numbers: dict[Hashable, int] = {}
        return [_Fingerprints(entry, numbers) for entry in self._entries]


def _missed(entry: Entry, entered: Set[int]) -> Iterator[int]:
    """The blocks that did not run, but for those that no input could make run."""
    program, branches = entry.program, ConstantBranches(entry.program)
    pending = [entry.region[0].id]
    seen = set(pending)
    for block in pending:
        if block not in entered:
            yield block
        for op in program.ops_in(block):
            for target in _targets(program, op):
                is_dead = block in entered and target not in entered and branches.always_goes_one_way(op)
                if target not in seen and not is_dead:
                    seen.add(target)
                    pending.append(target)


def _targets(program: Program, op: Op) -> list[int]:
    if op.regions and op.symbol:
        return []
    # A dispatch's second region only counts its workgroups.
    regions = (callee_of(program, op) or op).regions[: 1 if op.name.startswith("flow.") else None]
    return [*op.successors, *(region[0].id for region in regions if region)]


class _Fingerprints:
    """Numbers ops and blocks so that two get the same number if they do the same to the same values."""

    def __init__(self, entry: Entry, numbers: dict[Hashable, int]) -> None:
        def number(*key: Hashable) -> int:
            return numbers.setdefault(key, len(numbers))

        self._program, self._number = entry.program, number
        self._values = {value.id: number("input", place) for place, value in enumerate(entry.inputs)}
        self._guards: defaultdict[int, list[int]] = defaultdict(list)
        """What leads into each block."""
        self.ops: dict[int, int] = {}
        bodies: dict[int, int] = {}
        for op in reversed(entry.ops):
            inside = (bodies[inner.id] for inner in entry.program.children(op))
            bodies[op.id] = number(op.name, op.properties, op.attributes, op.opaque and op.text, *inside)
        contents: defaultdict[int, list[int]] = defaultdict(list)
        for op in entry.ops:
            self._add(op, bodies[op.id])
            # A constant counts where it is used, since passes move constants about.
            contents[op.block] += [] if op.name == "arith.constant" else [self.ops[op.id]]
        self.blocks = {block: number(*self._guards[block], None, *ops) for block, ops in contents.items()}
        self.known = {*self.ops.values(), *self.blocks.values()}

    def _add(self, op: Op, body: int) -> None:
        number, operands = self._number, [self._value(operand) for operand in op.operands]
        self.ops[op.id] = own = number(body, *operands, *(value.type for value in op.results))
        self._values.update((value.id, number(own, value.index)) for value in op.results)
        head = (op.symbol,) if op.symbol else (op.properties, *operands, *self._guards[op.block])
        for place, target in enumerate((*op.successors, *(block.id for block in op.blocks))):
            self._guards[target].append(number(place, *head))

    def _value(self, key: int) -> int:
        if key not in self._values:
            value = self._program.values[key]
            self._values[key] = self._number("argument", value.index, *self._guards[value.block])
        return self._values[key]
