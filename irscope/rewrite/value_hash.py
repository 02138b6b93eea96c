"""Hashes how values are computed, so that two results compare equal whatever their names and ids."""

from collections.abc import Callable, Iterable

from irscope.ir.ops import Op
from irscope.ir.program import Program, defined_by


class Structure:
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
            family = list(self.program.walk(op))
            own = {
                value.id: place
                for place, value in enumerate(v for inner in family for v in defined_by(inner))
            }
            self._known[op.id] = hash(
                tuple(
                    (
                        inner.name,
                        inner.properties,
                        inner.attributes,
                        tuple(result.type for result in inner.results),
                        tuple(
                            (own[value],) if value in own else self.of_value(value)
                            for value in inner.operands
                        ),
                    )
                    for inner in family
                )
            )
        return self._known[op.id]
