"""Pairs the ops that did not change, and proves what lies between them.

The later ops are taken in order. One is paired when it equals an earlier op and each of its operands is known
to refine that op's, so no proof rests on a claim that is still open. Ops with effects pair one for one, in
order. Which earlier op to try is a guess: a wrong one costs time, and proves nothing.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import islice
from time import monotonic
from typing import NamedTuple

from irscope.equivalence.regions.graph import Graph, Node, Wire
from irscope.equivalence.regions.region import Region
from irscope.ir.ops import Op
from irscope.ir.types import is_memref
from irscope.prover.encoder import is_elided_constant
from irscope.prover.outcome import Allowance, Candidate, NoProof, NotModelled, Outcome, Proved, Undecided
from irscope.prover.prove import prove
from irscope.prover.sides import Side

_MOST_GUESSES = 2
_MOST_FAILURES = 6
"""In a row. After a real difference every region fails, and each is larger than the last."""
_REGION_SECONDS = 3.0


class Composed(NamedTuple):
    outcome: Proved | NoProof
    regions: int = 0
    proofs: int = 0
    """How many of the regions were unlike any before."""
    stuck_at: Op | None = None
    """The later op at the end of the first region that stayed unproved."""
    may_differ: bool = False
    """Whether the solver found inputs on which that region, by itself, may differ."""
    pairs_weights_by_name: bool = False


def prove_by_regions(before: Side, after: Side, seconds: float) -> Composed:
    """Takes two resources of one name for the same data, unless the name is `__elided__`."""
    composer = _Composer(monotonic() + seconds, before.shares_ids and after.shares_ids)
    try:
        return composer.composed(before, after)
    except NotModelled as stop:
        op, outcome = composer.failures[0] if composer.failures else (None, stop.outcome)
        reason = outcome if isinstance(outcome, NoProof) else NoProof("undecided")
        return Composed(reason, stuck_at=op, may_differ=isinstance(outcome, Candidate))


class _Composer:
    def __init__(self, deadline: float, shares_ids: bool) -> None:
        self.deadline, self.graph = deadline, Graph(shares_ids)
        self.known: dict[Hashable, Node] = {}
        self.alike: defaultdict[tuple[int, int], list[Node]] = defaultdict(list)
        self.effects: list[Node] = []
        self.unsettled: set[Node] = set()
        self.unproved: dict[Node, None] = {}
        """The later nodes that are not yet known to be free of new undefined behaviour."""
        self.outcomes: dict[Hashable, Outcome] = {}
        self.failures: list[tuple[Op, Outcome]] = []
        self.allowances: set[Allowance] = set()
        self.regions = 0

    def composed(self, before: Side, after: Side) -> Composed:
        _require_same_signature(before, after)
        computed = {*before.computed, *after.computed}
        inputs = [self.graph.source(v, is_argument=at not in computed) for at, v in enumerate(before.inputs)]
        old, new = ({v.id: wire for v, wire in zip(side.inputs, inputs)} for side in (before, after))
        self._add_earlier(before, old)
        self._add_later(after, new)
        for first, second in zip(before.outputs, after.outputs, strict=True):
            if first not in old or second not in new:
                raise NotModelled("signature")
            if not self._refines(old[first], new[second], after.program.root):
                raise Undecided
        while self.unproved:
            node = next(reversed(self.unproved))
            if not self._is_proved(Region([], [node], self.unsettled), node.op):
                raise Undecided
        proofs = sum(isinstance(outcome, Proved) for outcome in self.outcomes.values())
        by_name = any(map(is_elided_constant, after.program.ops.values()))
        proved = Proved(tuple(sorted(self.allowances)))
        return Composed(proved, self.regions, proofs, pairs_weights_by_name=by_name)

    def _add_earlier(self, side: Side, wires: dict[int, Wire]) -> None:
        for op in side.program.ops_in(side.region[0].id):
            node = self.graph.node(side.program, op, wires, False, len(self.effects))
            if not node.is_pure:
                self.effects.append(node)
            elif self.known.setdefault(node.key, node) is node:
                self.alike[node.kind, node.sources].append(node)
                self.unsettled.add(node)
            else:
                node = self.known[node.key]
            wires.update(zip((value.id for value in op.results), node.results))

    def _add_later(self, side: Side, wires: dict[int, Wire]) -> None:
        done = 0
        for op in side.program.ops_in(side.region[0].id):
            node = self.graph.node(side.program, op, wires, True, done)
            if node.is_pure:
                partner = self._partner(node)
            elif done == len(self.effects) or (partner := self.effects[done]).kind != node.kind:
                raise NotModelled("op", op.name)
            elif not self._takes_the_same(partner, node):
                raise Undecided
            done += not node.is_pure
            self.unsettled.discard(partner)
            wires.update(zip((value.id for value in op.results), partner.results))
        if done < len(self.effects):
            raise NotModelled("op", self.effects[done].op.name)

    def _partner(self, node: Node) -> Node:
        """The node that stands for a later one from here on, which may be itself."""
        for other in self._guesses(node):
            has_run = other.is_literal or other.effects_before <= node.effects_before
            if has_run and self._takes_the_same(other, node):
                return other
        self.known[node.key], self.unproved[node] = node, None
        return node

    def _guesses(self, node: Node) -> Iterator[Node]:
        if node.key in self.known:
            yield self.known[node.key]
        elif node.sources:
            alike = self.alike.get((node.kind, node.sources), ())
            yield from islice(filter(self.unsettled.__contains__, alike), _MOST_GUESSES)

    def _takes_the_same(self, earlier: Node, later: Node) -> bool:
        pairs = zip(earlier.operands, later.taken, strict=True)
        return all(self._refines(old, new, later.op) for old, new in pairs)

    def _refines(self, old: Wire, new: Wire, user: Op) -> bool:
        if old is (new := new.resolved):
            return True
        if old.value.type != new.value.type or is_memref(old.value.type):
            return False
        later = new.producer if new.producer and new.producer.is_later else None
        if not self._is_proved(Region([(old, new)], [], self.unsettled), later.op if later else user):
            return False
        if later:
            new.earlier = old
        return True

    def _is_proved(self, region: Region, end: Op) -> bool:
        if region.passes_an_effect:
            outcome: Outcome = NoProof("control flow", end.name)
        elif (key := region.key) in self.outcomes:
            outcome = self.outcomes[key]
        else:
            seconds = min(_REGION_SECONDS, self.deadline - monotonic())
            outcome = self.outcomes[key] = prove(*region.sides(), seconds)
        if not isinstance(outcome, Proved):
            self.failures.append((end, outcome))
            if len(self.failures) == _MOST_FAILURES or monotonic() > self.deadline:
                raise Undecided
            return False
        self.regions += 1
        self.allowances.update(outcome.allowances)
        self.unsettled.difference_update(region.nodes)
        ops = {node.op.id for node in region.nodes if node.is_later}
        self.failures = [failure for failure in self.failures if failure[0].id not in ops]
        for node in region.nodes:
            self.unproved.pop(node, None)
        return True


def _require_same_signature(before: Side, after: Side) -> None:
    if len(before.region) != 1 or len(after.region) != 1:
        raise NotModelled("control flow")
    types = ([value.type for value in side.inputs] for side in (before, after))
    if next(types) != next(types) or len(before.outputs) != len(after.outputs):
        raise NotModelled("signature")
    owners = [side.program.ops[side.program.block_owner[side.region[0].id]] for side in (before, after)]
    for name in ("arg_attrs", "res_attrs"):
        if owners[0].attribute(name) != owners[1].attribute(name):
            raise NotModelled("attribute", name)
