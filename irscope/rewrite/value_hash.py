"""Hashes how values are computed, so that two results compare equal whatever their names and ids."""

from collections.abc import Callable, Iterable

from irscope.ir.operation_equivalence import operation_key
from irscope.ir.ops import Op
from irscope.ir.program import Program, defined_by


class ValueHash:
    """Looks into the ops that `is_open` accepts. Any other value stands for itself."""

    def __init__(self, program: Program, is_open: Callable[[Op], bool]) -> None:
        self.program, self.is_open = program, is_open
        self._known: dict[int, int] = {}

    def forget(self, ops: Iterable[int]) -> None:
        """These ops were altered."""
        for op in ops:
            self._known.pop(op, None)

    def of_value(self, value: int) -> int:
        op = self.program.producer(value)
        if op is None or not (self.is_open(op) or op.name == "arith.constant"):
            return value
        return hash((self.of_op(op), self.program.values[value].index))

    def of_op(self, op: Op) -> int:
        if op.id not in self._known:
            # In broken IR an op can reach itself.
            self._known[op.id] = op.id
            inner = (value for each in self.program.walk(op) for value in defined_by(each))
            own = {value.id: (place,) for place, value in enumerate(inner)}
            key = operation_key(op, bodies=self.program, values=lambda v: own.get(v) or self.of_value(v))
            self._known[op.id] = hash(key)
        return self._known[op.id]
