"""The top-level ops of two functions as one graph, in which equal computations are one node."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

from irscope.dialects.effects import is_pure
from irscope.equivalence.slicing.context import VALUE_DIALECTS
from irscope.ir.captures import captured_values
from irscope.ir.operation_equivalence import operation_key
from irscope.ir.ops import Op, Value
from irscope.ir.program import Program
from irscope.ir.traits import Trait
from irscope.ir.types import is_memref
from irscope.prover.outcome import NotModelled

_BY_OPERANDS = (*VALUE_DIALECTS, "memref.", "vector.", "hal.tensor.", "cf.assert", "func.return", "util.return")
"""What these do depends on their text, their operands and memory, and on nothing else."""
_NAMELESS_DATA = "dense_resource<__elided__>"


@dataclass(eq=False)
class Wire:
    """A value."""

    value: Value
    producer: "Node | None" = None
    sources: int = 0
    """A bit for each argument, weight and effect that it is computed from. It only guides guesses."""
    is_argument: bool = False
    """It is an argument of the whole function, and so holds no poison."""
    earlier: "Wire | None" = None
    """For a later value, the earlier one that it is proved to refine."""

    @property
    def resolved(self) -> "Wire":
        return self.earlier or self


@dataclass(eq=False)
class Node:
    """An op with all that it holds."""

    program: Program
    op: Op
    kind: int
    """Equal for two ops that differ in nothing but the values that they take."""
    captured: list[int]
    taken: list[Wire]
    is_pure: bool
    is_later: bool
    place: int
    """Above that of each node whose results it takes, and for a later node above every earlier one."""
    effects_before: int
    results: tuple[Wire, ...] = ()

    @property
    def operands(self) -> list[Wire]:
        return [wire.resolved for wire in self.taken]

    @property
    def key(self) -> Hashable:
        return self.kind, *self.operands

    @property
    def sources(self) -> int:
        found = 0
        for wire in self.operands:
            found |= wire.sources
        return found

    @property
    def is_literal(self) -> bool:
        """A constant or a static empty, which cannot be undefined behaviour wherever it stands."""
        return self.is_pure and not (self.op.operands or self.op.regions)

    @property
    def is_weight(self) -> bool:
        return self.is_literal and "dense_resource<" in self.op.properties


class Graph:
    def __init__(self, shares_ids: bool) -> None:
        self._shares_ids = shares_ids
        self._kinds: dict[Hashable, int] = {}
        self._nodes = self._sources = 0

    def source(self, value: Value, producer: Node | None = None, is_argument: bool = False) -> Wire:
        self._sources += 1
        return Wire(value, producer, 1 << self._sources, is_argument)

    def node(self, program: Program, op: Op, wires: dict[int, Wire], is_later: bool, effects: int) -> Node:
        inside = list(program.walk(op))
        _require_self_contained(inside)
        captured = captured_values(inside)
        if not all(value in wires for value in captured):
            raise NotModelled("invalid", op.name)
        numbers: dict[int, int] = {}
        text = operation_key(op, bodies=program, values=lambda at: numbers.setdefault(at, len(numbers)))
        self._nodes += 1
        if nameless := [each.id for each in inside if _NAMELESS_DATA in each.properties]:
            text = text, tuple(nameless) if self._shares_ids else self._nodes
        kind = self._kinds.setdefault(text, len(self._kinds))
        taken = [wires[value] for value in captured]
        node = Node(program, op, kind, captured, taken, _is_pure(inside), is_later, self._nodes, effects)
        if node.is_weight or not node.is_pure:
            node.results = tuple(self.source(value, node) for value in op.results)
        else:
            node.results = tuple(Wire(value, node, node.sources) for value in op.results)
        return node


def _require_self_contained(ops: Iterable[Op]) -> None:
    """Equal text must mean equal behaviour, which a symbol or an unknown dialect does not promise."""
    for op in ops:
        if op.has_error:
            raise NotModelled("invalid", op.name)
        is_known = op.name.startswith(_BY_OPERANDS) and op.has(Trait.REGISTERED) and not op.opaque
        if not is_known or "@" in op.properties:
            raise NotModelled("op", op.name)


def _is_pure(ops: Sequence[Op]) -> bool:
    types = (text for op in ops for text in (*op.operand_types, *(value.type for value in op.results)))
    on_values = all(op.name.startswith(VALUE_DIALECTS) for op in ops) and not any(map(is_memref, types))
    return on_values and is_pure(ops) and not ops[0].has(Trait.TERMINATOR)
