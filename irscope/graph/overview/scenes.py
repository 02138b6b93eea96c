"""A group's inside as a scene: a box for each of its members."""

from collections import defaultdict
from itertools import count

from msgspec.structs import replace

from irscope.graph.overview.groups import Group, Hierarchy
from irscope.graph.overview.titles import Titles
from irscope.graph.scene import captions
from irscope.graph.scene.builder import SceneBuilder
from irscope.graph.scene.effect_order import effect_order
from irscope.graph.scene.overlay import Overlay
from irscope.graph.scene.regions import FoldedProgram, is_blank, is_container
from irscope.graph.scene.scene import GLYPHS, STATES, Edge, Line, Node, Scene, State, tone_of
from irscope.graph.scene.shading import CostShades
from irscope.ir.ops import NONE, Op
from irscope.ir.types import is_tensor
from irscope.support.messages import counted

_MOST_WIRES = 3
"""Between two boxes. More values than that share one edge."""
_MOST_INPUTS = 4
"""From outside into one closed group. A model's weights are often arguments."""
_WIDEST = 56


class Overview:
    """Draws one hierarchy. Build it with the overlay that the hierarchy was built with."""

    def __init__(self, hierarchy: Hierarchy, overlay: Overlay | None = None) -> None:
        self.hierarchy, self.program = hierarchy, hierarchy.program
        self.overlay = overlay or Overlay(self.program)
        self.titles = Titles(hierarchy)
        self.states: defaultdict[int, list[State]] = defaultdict(list)
        """By group: one for each finding and each change that it holds."""
        self.marked: list[tuple[int, State]] = list(self.overlay.marks.items())
        """Each change, finding and unchecked op."""
        self.marked += [(op, each.severity) for op, found in self.overlay.findings.items() for each in found]
        if self.program.opaque_count:
            self.marked += [(op.id, "unchecked") for op in self.program.ops.values() if op.opaque]
        for op, state in self.marked:
            for group in hierarchy.path(op):
                self.states[group.key].append(state_around(state))
        self._closed = FoldedProgram(self.program, self.overlay, lambda _: True)
        self._taken: dict[int, list[int]] = {}

    def scene(self, within: Group | None = None, selected: int = NONE) -> Scene:
        """`within` defaults to the top level. `selected` is the key of a group, or an op's id."""
        return replace(_Drawing(self, within or self.hierarchy.top).scene(), selected=selected)

    def heading(self, group: Group) -> str:
        """`layer × 12`."""
        return self.titles.of(group).name + f" × {group.count:,}" * (group.kind == "repeat")

    def node(self, group: Group) -> Node:
        title, states = self.titles.of(group), self.states.get(group.key, [])
        present = [state for state in reversed(STATES) if state in states]
        glyphs = [(GLYPHS[state] + " ", tone_of(state, "text")) for state in present]
        spans = [*glyphs, ("▸ ", "muted"), (captions.clipped(title.name, _WIDEST), "text")]
        if group.kind == "repeat":
            spans.append((f" × {group.count:,}", "number"))
        elif copy := self.hierarchy.copy_number(group.key):
            spans.append((f" {copy[0]:,}", "number"))
        if title.contents:
            lines = [Line((*spans, (f"  {title.size}", "muted")), kind="title"), _line(title.contents, "op")]
        else:
            lines = [Line(tuple(spans), kind="title"), _line(title.size, "muted")]
        for state in present:
            number = states.count(state)
            words = counted(number, state) if state in ("error", "warning") else f"{number:,} {state}"
            lines.append(_line(f"{words} inside", tone_of(state, "text")))
        shades = self.overlay.shades
        if shade := shades.of_group(group.ops()) if isinstance(shades, CostShades) else None:
            lines.append(captions.shade_line(shade))
        state = present[0] if present else ""
        return Node(
            group.key,
            "group",
            group.first,
            tuple(lines),
            state=state,
            stands_for=group.count,
            family=title.family,
            weight=shade.weight if shade else 0,
        )

    def taken(self, group: Group) -> list[int]:
        """The values that it uses and does not define, without constants and empty tensors."""
        if group.key not in self._taken:
            program, known, inside = self.program, self.hierarchy.taken, dict.fromkeys(group.ops())
            ops = [op for key in inside if (op := program.ops.get(key)) and op.parent not in inside]
            used = dict.fromkeys([value for op in ops for value in known.get(op.id, op.operands)])
            values = [value for value in used if value != NONE and program.values[value].op not in inside]
            self._taken[group.key] = [v for v in values if not self._closed.is_inline(self._closed.source(v))]
        return self._taken[group.key]


def state_around(state: State) -> State:
    """What holds an added or a removed op has changed."""
    return "changed" if state in ("added", "removed") else state


def _line(text: str, tone: str) -> Line:
    return Line(((captions.clipped(text, _WIDEST), tone),))


class _Drawing:
    def __init__(self, overview: Overview, within: Group) -> None:
        self.overview, self.program, overlay = overview, overview.program, overview.overlay
        self.keys, self.closed = within.member_keys, within.groups
        first = self.program.ops.get(within.first) or overlay.removed_ops[within.first]
        open_ops = {op.id for op in self.program.ancestors(first)}
        if within.kind == "region":
            open_ops.add(first.id)
            is_notable = first.id in overlay.findings or first.id in overlay.marks
            if is_notable or not is_container(first) or not within.members:
                self.keys.append(first.id)
        self.folding = FoldedProgram(self.program, overlay, lambda op: op.id in open_ops)
        groups = overview.hierarchy.groups
        self.holders = {op: key for key in self.keys for op in (groups[key].ops() if key < NONE else (key,))}
        """By op: its own id, or the key of the group that it is in."""
        self.sources: dict[int, Node] = {}
        """By value: an argument, or a connector for what comes from outside the picture."""
        self._spare_keys = count(NONE - 1, -1)
        self._places: dict[int, list[Line]] = {}
        """By connector or group: the lines of the definitions in it that do not dominate a use."""

    def scene(self) -> Scene:
        nodes, edges = self._ops()
        for group in self.closed:
            nodes[group.key] = self.overview.node(group)
            taken = self.overview.taken(group)
            outer = [value for value in taken if self._holder(value) is None]
            left_out = set(sorted(outer, key=self._interest)[:-1] if len(outer) > _MOST_INPUTS else ())
            nodes[group.key] = replace(nodes[group.key], operands_left_out=len(left_out))
            edges += [Edge(self._source(value), group.key, value) for value in taken if value not in left_out]
        edges = _bundled([edge for edge in edges if edge.source != edge.target])
        if self.closed:
            edges += self._control({(edge.source, edge.target) for edge in edges})
            self._label_results(nodes, edges)
        used = {edge.source for edge in edges}
        boxes = [node for node in self.sources.values() if node.key in used]
        boxes += [replace(nodes[key], cluster=NONE) for key in self.keys]
        return Scene(tuple(map(self._with_places, boxes)), tuple(edges))

    def _with_places(self, node: Node) -> Node:
        places = [line for line in dict.fromkeys(self._places.get(node.key, ())) if line not in node.lines]
        return replace(node, lines=(*node.lines, *places)) if places else node

    def _interest(self, value: int) -> tuple[bool, int, int]:
        """A model's data is computed, or used more often than a weight is."""
        record = self.program.values[value]
        return record.kind == "result", self.program.use_count(value), -record.index

    def _ops(self) -> tuple[dict[int, Node], list[Edge]]:
        """The ops are drawn with their producers, for the sake of the edges' roles and faults."""
        folding, shown = self.folding, {key for key in self.keys if key > NONE}
        uses = [
            use for key in shown if key in self.program.ops for use in folding.uses(self.program.ops[key])
        ]
        producers = [key for use in uses if not folding.is_inline(key := folding.source(use.value))]
        drawn = SceneBuilder(folding, shown.union(producers), crowded=None).scene()
        nodes = {node.key: node for node in drawn.nodes}
        self.sources = {key: replace(n, cluster=NONE) for key, n in nodes.items() if n.kind == "argument"}
        edges = []
        for edge in drawn.edges:
            if edge.target in shown and edge.source in shown:
                edges.append(edge)
            elif edge.target in shown and edge.value in self.program.values and edge.state != "removed":
                edges.append(replace(edge, source=self._source(edge.value)))
                places = [line for line in nodes[edge.source].lines if line.kind == "place"]
                self._places.setdefault(edges[-1].source, []).extend(places)
        return nodes, edges

    def _holder(self, value: int) -> int | None:
        """The box that defines a value. A block's argument is in the closed group that holds the block."""
        record = self.program.values[value]
        if record.kind == "result":
            holder = self.holders.get(self.folding.source(value)) or self.holders.get(record.op)
            # A changed empty tensor lies with one of its users, so an edge from there would be no dependence.
            return None if holder != record.op and is_blank(self.program.ops[record.op]) else holder
        ops = self.program.ops_in(record.block)
        ends = {self.holders.get(self.overview.hierarchy.placed(op.id)) for op in ops[:1] + ops[-1:]}
        holder = ends.pop() if len(ends) == 1 else None
        return holder if holder and holder < NONE and ops[-1].id in self.holders else None

    def _source(self, value: int) -> int:
        if (holder := self._holder(value)) is not None:
            return holder
        if value not in self.sources:
            record = self.program.values[value]
            outputs = captions.output_labels((record,))
            if record.kind == "result":
                name = Line(((captions.abridged(record.label, 20), "value"),))
                node = Node(next(self._spare_keys), "connector", NONE, (name,), NONE, outputs, link=record.op)
            else:
                node = Node(
                    value, "argument", record.op, (captions.argument_heading(record, []),), NONE, outputs
                )
            self.sources[value] = node
        return self.sources[value].key

    def _control(self, joined: set[tuple[int, int]]) -> list[Edge]:
        """Branches and the order of effects, where they pass between boxes that nothing else joins."""
        ops = [op for key in self.holders if (op := self.program.ops.get(key))]
        edges = [
            Edge(self.holders[earlier.id], self.holders[later.id], role="next", kind="order")
            for earlier, later in effect_order(self.folding, filter(_may_have_effects, ops))
            if not earlier.name.endswith(".assert")
        ]
        for op in ops:
            ends = [
                self.program.ops_in(block)[-1].id for block in op.successors if self.program.ops_in(block)
            ]
            edges += [
                Edge(self.holders[op.id], self.holders[e], kind="branch") for e in ends if e in self.holders
            ]
        return [
            e for e in dict.fromkeys(edges) if e.source != e.target and (e.source, e.target) not in joined
        ]

    def _label_results(self, nodes: dict[int, Node], edges: list[Edge]) -> None:
        leaving: defaultdict[int, dict[int, None]] = defaultdict(dict)
        for edge in edges:
            if edge.value != NONE:
                leaving[edge.source][edge.value] = None
        for group in self.closed:
            values = tuple(self.program.values[value] for value in leaving[group.key])
            last = self.program.ops.get(group.ops()[-1])
            values = values or (last.results[:1] if last else ())
            outputs = tuple((value.id, captions.short_type(value.type)) for value in values)
            nodes[group.key] = replace(nodes[group.key], outputs=outputs)


def _may_have_effects(op: Op) -> bool:
    return not (op.results and is_tensor(op.result.type))


def _bundled(edges: list[Edge]) -> list[Edge]:
    between: defaultdict[tuple[int, int], list[Edge]] = defaultdict(list)
    for edge in edges:
        between[edge.source, edge.target].append(edge)
    kept = []
    for ends, together in between.items():
        if len(together) > _MOST_WIRES and min(ends) < NONE:
            faulty = [edge for edge in together[1:] if edge.state in ("error", "warning")]
            together = [replace(together[0], role=f"and {len(together) - 1 - len(faulty):,} more"), *faulty]
        kept += together
    return kept
