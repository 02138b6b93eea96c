"""The ops that lead to an earlier and a later value, from the values that the two sides share."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import count

from msgspec.structs import replace

from irscope.ir.ops import NONE, ROOT, Block, Op, Value
from irscope.ir.program import Program, defined_by
from irscope.ir.types import is_memref, shaped
from irscope.prover.outcome import NotModelled, Undecided
from irscope.prover.regions.graph import Node, Wire
from irscope.prover.sides import Side

_MOST_NODES = 64
_MOST_CONTEXT = 16
"""How many nodes are taken in only for what they say of a size or a scalar."""
_BLOCK = 1


class Region:
    """`unsettled` holds the earlier nodes that nothing later is known to stand for."""

    def __init__(
        self, pairs: Sequence[tuple[Wire, Wire]], later: Sequence[Node], unsettled: set[Node]
    ) -> None:
        self.pairs = pairs
        self._sides: defaultdict[Node, set[int]] = defaultdict(set)
        self._pending: set[Node] = set()
        self._taken: tuple[set[Wire], set[Wire]] = set(), set()
        for pair in pairs:
            for side, wire in enumerate(pair):
                self._need([wire], {side})
        for node in later:
            self._sides[node].add(1)
            self._pending.add(node)
        self.nodes = self._gathered(unsettled)
        """In an order in which they can run."""
        inside = set(self.nodes)
        used = [
            *(wire for node in self.nodes for wire in node.operands),
            *(w for pair in pairs for w in pair),
        ]
        self.inputs = list(dict.fromkeys(wire for wire in used if wire.producer not in inside))
        wires = (*self.inputs, *(wire for node in self.nodes for wire in node.results))
        self._numbers = {wire: number for number, wire in enumerate(wires, _BLOCK + 1)}

    def _need(self, wires: Iterable[Wire], sides: set[int]) -> None:
        for wire in wires:
            for side in () if wire.producer and wire.producer.is_literal else sides:
                self._taken[side].add(wire)
            if wire.producer and wire.producer.is_pure:
                self._sides[wire.producer] |= sides
                self._pending.add(wire.producer)

    def _gathered(self, unsettled: set[Node]) -> list[Node]:
        """Users first, so that it is known which sides need a node by the time that it is reached."""
        found: list[Node] = []
        context = 0
        while self._pending:
            node = max(self._pending, key=lambda each: each.place)
            self._pending.remove(node)
            sides = self._sides[node]
            # What one side lacks may be computed from what the other uses.
            is_one_sided = len(sides) == 1 and (node in unsettled or self._awaits(1 - min(sides)))
            if not node.is_later:
                if node.is_weight or not (node.is_modelled or (is_one_sided and node in unsettled)):
                    continue
                if not (is_one_sided or node.is_literal):
                    if context == _MOST_CONTEXT or not (
                        _gives_a_size_or_scalar(node) or self._joins_the_sides(node)
                    ):
                        continue
                    context += 1
            if len(found) == _MOST_NODES:
                raise Undecided
            found.append(node)
            self._need(node.operands, sides)
        return found[::-1]

    def _awaits(self, side: int) -> bool:
        return any(self._sides[node] == {side} and not node.is_literal for node in self._pending)

    def _joins_the_sides(self, node: Node) -> bool:
        """Whether one side alone needs it, and it takes a value that the other uses."""
        sides = self._sides[node]
        return len(sides) == 1 and not self._taken[1 - min(sides)].isdisjoint(node.operands)

    @property
    def key(self) -> Hashable:
        """All that `sides` is made from, so two regions with one key have one proof."""
        number = self._numbers.__getitem__
        return (
            tuple((wire.value.type, wire.is_argument) for wire in self.inputs),
            tuple((node.kind, *self._runs_on(node), *map(number, node.operands)) for node in self.nodes),
            tuple((number(old), number(new)) for old, new in self.pairs),
        )

    def _runs_on(self, node: Node) -> tuple[bool, bool]:
        """Every earlier op did run, so the earlier side may assume that it was defined."""
        return not node.is_later, 1 in self._sides[node]

    @property
    def passes_an_effect(self) -> bool:
        """Whether a later op relies on an earlier one that may not have run."""
        later = [node for node in self.nodes if node.is_later and not node.is_literal]
        nodes = (*self.nodes, *filter(None, (wire.producer for wire in self.inputs)))
        return not all(node.has_run_by(other) for node in nodes if not node.is_later for other in later)

    def sides(self, passes_on_nans: bool) -> tuple[Side, Side]:
        return self._side(0, passes_on_nans), self._side(1, passes_on_nans)

    def _side(self, side: int, passes_on_nans: bool) -> Side:
        inputs = tuple(
            Value(self._numbers[wire], wire.value.name, wire.value.type, ROOT, place, _BLOCK, "outside")
            for place, wire in enumerate(self.inputs)
        )
        region = (Block(_BLOCK, "", inputs),)
        ops = [Op(ROOT, "builtin.module", (), (), (), "", "", (region,), (), NONE, NONE, (0,), (), "", 0, 0)]
        fresh = count(_BLOCK + 1 + len(self._numbers))
        for order, node in enumerate(node for node in self.nodes if self._runs_on(node)[side]):
            ids = defaultdict[int, int](fresh.__next__, {NONE: NONE})
            ids.update(zip(node.captured, map(self._numbers.__getitem__, node.operands)))
            ids.update((wire.value.id, self._numbers[wire]) for wire in node.results)
            top, *inner = (_renumbered(op, ids) for op in node.program.walk(node.op))
            ops += (replace(top, parent=ROOT, block=_BLOCK, order=(order,)), *inner)
        outputs = tuple(self._numbers[pair[side]] for pair in self.pairs)
        for output, (wire, _) in zip(outputs, self.pairs):
            if is_memref(wire.value.type):
                ops.append(_metadata(output, wire.value.type, len(ops), fresh))
                outputs += tuple(value.id for value in ops[-1].results[1:])
        computed = tuple(place for place, wire in enumerate(self.inputs) if not wire.is_argument)
        return Side(Program(ops), region, inputs, outputs, computed, passes_on_nans=passes_on_nans)


def _gives_a_size_or_scalar(node: Node) -> bool:
    """Whether a free input in its place would lose a size, a scalar or a padding value."""
    types = [wire.value.type for wire in node.results]
    return node.op.name == "linalg.fill" or any("?" in text or not shaped(text) for text in types)


def _metadata(view: int, type_text: str, order: int, fresh: Iterator[int]) -> Op:
    """Two views of the same elements can differ in the stride of a unit dim, which a later op may read."""
    if not (shape := shaped(type_text)):
        raise NotModelled("type", type_text)
    key, types = next(fresh), [str(replace(shape, shape=(), layout="")), *["index"] * (1 + 2 * shape.rank)]
    results = tuple(Value(next(fresh), "", text, key, place) for place, text in enumerate(types))
    name = "memref.extract_strided_metadata"
    return Op(key, name, (view,), (type_text,), results, "", "", (), (), ROOT, _BLOCK, (order,), (), "", 0, 0)


def _renumbered(op: Op, ids: defaultdict[int, int]) -> Op:
    values = {v.id: replace(v, id=ids[v.id], op=ids[v.op], block=ids[v.block]) for v in defined_by(op)}
    regions = tuple(
        tuple(Block(ids[each.id], each.label, tuple(values[v.id] for v in each.arguments)) for each in region)
        for region in op.regions
    )
    return replace(
        op,
        id=ids[op.id],
        operands=tuple(ids[value] for value in op.operands),
        results=tuple(values[value.id] for value in op.results),
        regions=regions,
        successors=tuple(ids[block] for block in op.successors),
        parent=ids[op.parent],
        block=ids[op.block],
        text=(),
    )
