"""The ops of two functions as one graph, in which equal computations are one node."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from irscope.dialects.effects import MEMREF_VIEWS, is_pure
from irscope.dialects.frontends.common import FRONTENDS
from irscope.ir.captures import captured_values
from irscope.ir.operation_equivalence import operation_key
from irscope.ir.ops import Block, Op, Value
from irscope.ir.program import Program
from irscope.ir.traits import Trait
from irscope.ir.types import is_memref
from irscope.prover.encoder import is_elided_constant
from irscope.prover.outcome import NotModelled
from irscope.prover.registry import require_modelled

_CONTROL_FLOW = ("scf.", "affine.")
_ON_VALUES = (
    *_CONTROL_FLOW,
    "arith.",
    "math.",
    "index.",
    "tensor.",
    "linalg.",
    "ub.",
    "vector.vscale",
    *FRONTENDS,
)
"""An op of these that has no effect and takes no memref gives equal results for equal operands."""
_ON_DESCRIPTORS = (*MEMREF_VIEWS, "memref.extract_strided_metadata")
_EXPOSE_STORAGE = ("bufferization.to_buffer", "bufferization.to_memref")
"""After these, two equal tensors are no longer as good as one."""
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
    """An op with all that it holds; or, of a loop or conditional, its start, a block's start or its end."""

    program: Program
    op: Op
    kind: int
    """Equal for two ops that differ in nothing but the values that they take."""
    captured: Sequence[int]
    taken: list[Wire]
    is_pure: bool
    """Any other node counts as an effect."""
    is_later: bool
    place: int
    """Above that of each node whose results it takes, and for a later node above every earlier one."""
    effects_before: int
    scope: tuple[int, ...]
    """The blocks around it, each as the count of effects before its start, which the two sides share."""
    results: tuple[Wire, ...] = ()

    @property
    def operands(self) -> list[Wire]:
        return [wire.resolved for wire in self.taken]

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

    @cached_property
    def is_modelled(self) -> bool:
        try:
            require_modelled(self.op)
        except NotModelled:
            return False
        return True

    def has_run_by(self, other: "Node") -> bool:
        """Whether no abort, endless loop or branch can keep it from running once `other` is reached."""
        is_around = other.scope[: len(self.scope)] == self.scope
        return self.is_literal or (is_around and self.effects_before <= other.effects_before)


class Graph:
    def __init__(self, shares_ids: bool, trusts_names: bool) -> None:
        self._shares_ids, self._trusts_names = shares_ids, trusts_names
        self._kinds: dict[Hashable, int] = {}
        self._nodes = self._sources = self._effects = 0

    def source(self, value: Value, producer: Node | None = None, is_argument: bool = False) -> Wire:
        self._sources += 1
        return Wire(value, producer, 1 << self._sources, is_argument)

    def nodes(self, program: Program, block: Block, wires: dict[int, Wire], is_later: bool) -> Iterator[Node]:
        """In order. Before it asks for the next, the caller enters each node's results in `wires`."""
        self._program, self._wires, self._is_later, self._effects = program, wires, is_later, 0
        return self._nodes_in(block, ())

    def _nodes_in(self, block: Block, scope: tuple[int, ...]) -> Iterator[Node]:
        for op in self._program.ops_in(block.id):
            is_plain = all(len(region) <= 1 for region in op.regions)
            if not (op.regions and is_plain and op.name.startswith(_CONTROL_FLOW)):
                yield self._whole(op, scope)
                continue
            _require_self_contained(op)
            yield self._node(op, operation_key(op, blocks=True), op.operands, (), scope)
            for inner in op.blocks:
                inner_scope = (*scope, self._effects)
                yield self._node(op, "block", (), inner.arguments, inner_scope)
                yield from self._nodes_in(inner, inner_scope)
            yield self._node(op, "end", (), op.results, scope)

    def _whole(self, op: Op, scope: tuple[int, ...]) -> Node:
        inside = list(self._program.walk(op))
        for each in inside:
            _require_self_contained(each)
        numbers: dict[int, int] = {}
        text = operation_key(op, bodies=self._program, values=lambda at: numbers.setdefault(at, len(numbers)))
        if unknown := [each.id for each in inside if self._has_unknown_data(each)]:
            text = text, tuple(unknown) if self._shares_ids else self._nodes
        return self._node(op, text, captured_values(inside), op.results, scope, _is_pure(inside))

    def _has_unknown_data(self, op: Op) -> bool:
        is_nameless = _NAMELESS_DATA in op.properties or _NAMELESS_DATA in op.attributes
        return is_nameless or (not self._trusts_names and is_elided_constant(op))

    def _node(
        self,
        op: Op,
        text: Hashable,
        captured: Sequence[int],
        results: Sequence[Value],
        scope: tuple[int, ...],
        pure: bool = False,
    ) -> Node:
        if not all(value in self._wires for value in captured):
            raise NotModelled("invalid", op.name)
        kind, taken = self._kinds.setdefault(text, len(self._kinds)), [self._wires[at] for at in captured]
        node = Node(
            self._program, op, kind, captured, taken, pure, self._is_later, self._nodes, self._effects, scope
        )
        self._nodes += 1
        self._effects += not pure
        if node.is_weight or not pure:
            node.results = tuple(self.source(value, node) for value in results)
        else:
            node.results = tuple(Wire(value, node, node.sources) for value in results)
        return node


def _require_self_contained(op: Op) -> None:
    """Equal keys must mean equal behaviour. They leave out an opaque op's text, and what a symbol names."""
    if op.has_error:
        raise NotModelled("invalid", op.name)
    if op.opaque or op.name in _EXPOSE_STORAGE or "@" in op.properties or "@" in op.attributes:
        raise NotModelled("op", op.name)


def _is_pure(ops: Sequence[Op]) -> bool:
    if ops[0].name in _ON_DESCRIPTORS:
        return True
    types = (text for op in ops for text in (*op.operand_types, *(value.type for value in op.results)))
    on_values = all(op.name.startswith(_ON_VALUES) for op in ops) and not any(map(is_memref, types))
    return on_values and is_pure(ops) and bool(ops[0].results) and ops[0].has(Trait.REGISTERED)
