"""Pairs the ops that did not change, and proves what lies between them.

The later ops are taken in order. One is paired when it equals an earlier op and each of its operands is known
to refine that op's, so no proof rests on a claim that is still open. Ops with effects pair one for one, in
order, and so do the starts and ends of loops and conditionals, whose blocks take any arguments. Which
earlier op to try is a guess: a wrong one costs time, and proves nothing.
"""

from collections import defaultdict
from collections.abc import Hashable
from itertools import islice
from time import monotonic
from typing import NamedTuple

from irscope.dialects.effects import tell_nans_apart
from irscope.ir.ops import Op
from irscope.prover.outcome import Allowance, Candidate, NoProof, NotModelled, Outcome, Proved, Undecided
from irscope.prover.prove import prove
from irscope.prover.regions.graph import Graph, Node, Wire
from irscope.prover.regions.region import Region
from irscope.prover.sides import Side, require_same_signature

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


def prove_by_regions(before: Side, after: Side, seconds: float, trusts_names: bool = False) -> Composed:
    """`trusts_names`: two resources of one name hold the same data, unless the name is `__elided__`."""
    graph = Graph(before.shares_ids and after.shares_ids, trusts_names)
    passes_on_nans = any(side.passes_on_nans or tell_nans_apart(side.program) for side in (before, after))
    composer = _Composer(monotonic() + seconds, graph, passes_on_nans)
    try:
        return composer.composed(before, after)
    except NotModelled as stop:
        op, outcome = composer.failures[0] if composer.failures else (None, stop.outcome)
        reason = outcome if isinstance(outcome, NoProof) else NoProof("undecided")
        return Composed(reason, stuck_at=op, may_differ=isinstance(outcome, Candidate))


class _Composer:
    def __init__(self, deadline: float, graph: Graph, passes_on_nans: bool) -> None:
        self.deadline, self.graph, self.passes_on_nans = deadline, graph, passes_on_nans
        self.known: defaultdict[Hashable, list[Node]] = defaultdict(list)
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
        require_same_signature(before, after)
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
        return Composed(Proved(tuple(sorted(self.allowances))), self.regions, proofs)

    def _add_earlier(self, side: Side, wires: dict[int, Wire]) -> None:
        for node in self.graph.nodes(side.program, side.region[0], wires, is_later=False):
            partner = node
            if not node.is_pure:
                self.effects.append(node)
            elif equivalent := self._equivalent(node):
                partner = equivalent
            else:
                self.known[node.kind, *node.operands].append(node)
                self.alike[node.kind, node.sources].append(node)
                self.unsettled.add(node)
            wires.update(zip((wire.value.id for wire in node.results), partner.results, strict=True))

    def _add_later(self, side: Side, wires: dict[int, Wire]) -> None:
        effects = iter(self.effects)
        for node in self.graph.nodes(side.program, side.region[0], wires, is_later=True):
            if node.is_pure:
                partner = self._partner(node)
            elif (effect := next(effects, None)) is None or (partner := effect).kind != node.kind:
                raise NotModelled("op", node.op.name)
            elif not self._takes_the_same(partner, node):
                raise Undecided
            self.unsettled.discard(partner)
            wires.update(zip((wire.value.id for wire in node.results), partner.results, strict=True))
        if lost := next(effects, None):
            raise NotModelled("op", lost.op.name)

    def _equivalent(self, node: Node) -> Node | None:
        """One that does the same to the same values."""
        others = self.known.get((node.kind, *node.operands), ())
        return next((other for other in others if other.has_run_by(node)), None)

    def _partner(self, node: Node) -> Node:
        """The node that stands for a later one from here on, which may be itself."""
        if equivalent := self._equivalent(node):
            return equivalent
        alike = self.alike.get((node.kind, node.sources), ()) if node.sources else ()
        guesses = (other for other in alike if other in self.unsettled and other.has_run_by(node))
        for other in islice(guesses, _MOST_GUESSES):
            if self._takes_the_same(other, node):
                return other
        self.known[node.kind, *node.operands].append(node)
        self.unproved[node] = None
        return node

    def _takes_the_same(self, earlier: Node, later: Node) -> bool:
        pairs = zip(earlier.operands, later.taken, strict=True)
        return all(self._refines(old, new, later.op) for old, new in pairs)

    def _refines(self, old: Wire, new: Wire, user: Op) -> bool:
        if old is (new := new.resolved):
            return True
        if old.value.type != new.value.type:
            return False
        later = new.producer if new.producer and new.producer.is_later else None
        if not self._is_proved(Region([(old, new)], [], self.unsettled), later.op if later else user):
            return False
        # A literal may be used again where the earlier value has not been computed.
        if later and not later.is_literal:
            new.earlier = old
        return True

    def _is_proved(self, region: Region, end: Op) -> bool:
        if region.passes_an_effect:
            outcome: Outcome = NoProof("control flow", end.name)
        elif (key := region.key) in self.outcomes:
            outcome = self.outcomes[key]
        else:
            seconds = min(_REGION_SECONDS, self.deadline - monotonic())
            outcome = self.outcomes[key] = prove(
                *region.sides(self.passes_on_nans), seconds, wants_example=False
            )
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
