"""A program as it was before a change and as it is after, read without copying or altering it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from irscope.ir.captures import captured_values
from irscope.ir.change import Change
from irscope.ir.ops import NONE, Op, Value
from irscope.ir.program import Program, defined_by
from irscope.ir.symbol_table import symbols_in

_REFERENCES = ("callee", "name", "global", "entry_points")
"""The attributes by which an op that is run names a function or a global."""


class Version:
    def __init__(self, program: Program, undone: Change) -> None:
        """The program without `undone`, which has been applied to it."""
        self._program = program
        self._hidden = {op.id for op in undone.after}
        self._hidden_values = {value.id for op in undone.after for value in defined_by(op)}
        self._ops = {op.id: op for op in undone.before}
        self._values = {value.id: value for op in undone.before for value in defined_by(op)}
        self._members: defaultdict[int, list[Op]] = defaultdict(list)
        self._altered_blocks = {op.block for op in (*undone.before, *undone.after)}
        self._used = {operand for op in undone.before for operand in op.operands}
        for op in undone.before:
            self._members[op.block].append(op)

    def has(self, op: int) -> bool:
        return op in self._ops or (op in self._program.ops and op not in self._hidden)

    def op(self, op: int) -> Op:
        return self._ops.get(op) or self._program.ops[op]

    def ops(self, keys: Iterable[int]) -> list[Op]:
        """Those of them that it has."""
        return [self.op(key) for key in keys if self.has(key)]

    def has_value(self, value: int) -> bool:
        return value in self._values or (value in self._program.values and value not in self._hidden_values)

    def value(self, value: int) -> Value:
        return self._values.get(value) or self._program.values[value]

    def is_used(self, value: int) -> bool:
        return value in self._used or any(user.id not in self._hidden for user in self._program.users(value))

    def ops_in(self, block: int) -> list[Op]:
        ops = self._program.ops_in(block)
        if block not in self._altered_blocks:
            return ops
        kept = [op for op in ops if op.id not in self._hidden]
        return sorted(kept + self._members.get(block, []), key=lambda op: op.order)

    def walk(self, op: Op) -> Iterator[Op]:
        pending = [op]
        while pending:
            yield (op := pending.pop())
            for region in op.regions:
                for block in region:
                    pending += self.ops_in(block.id)

    def chain(self, op: Op) -> list[Op]:
        """The op, then each op around it."""
        ops = [op]
        while ops[-1].parent != NONE:
            ops.append(self.op(ops[-1].parent))
        return ops

    def free_values(self, op: Op) -> list[int]:
        """What an op and its regions use from outside it."""
        return captured_values(self.walk(op)) if op.regions else list(op.operands)

    def with_symbols(self, tops: list[Op]) -> list[Op]:
        """The ops, then the functions and globals that they refer to, directly or not."""
        found, seen = list(tops), {op.id for op in tops}
        for top in found:
            for user in self.walk(top):
                if "@" in user.properties and (target := self._target(user)) and target.id not in seen:
                    seen.add(target.id)
                    found.append(target)
        return found

    def _target(self, user: Op) -> Op | None:
        # Of `[@outer::@inner]`, the outer op is taken whole.
        reference = next(filter(None, map(user.attribute, _REFERENCES)), "")
        names = [] if reference.startswith('"') else symbols_in(reference)[:1]
        scopes = (op for op in self.chain(user) if op.symbol or op.parent == NONE or op is user)
        tables = (op.block for op in scopes if op.block != NONE)
        return next((op for table in tables for op in self.ops_in(table) if op.symbol in names), None)
