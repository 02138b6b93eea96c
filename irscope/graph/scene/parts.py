"""Cuts a large scene into parts that are quick to lay out and short enough to read.

Long edges are what make a layout slow and a picture unreadable, so an edge between two parts
becomes a pair of labelled connectors.
"""

from collections import Counter, defaultdict
from itertools import accumulate, count, groupby

from msgspec.structs import replace

from irscope.graph.scene.captions import abridged
from irscope.graph.scene.scene import Cluster, Edge, Line, Node, Scene, frames_for
from irscope.ir.ops import NONE
from irscope.ir.program import Program

_UNCUT = 90
_SHORTEST, _LONGEST = 30, 50
_MOST_CONNECTORS = 8


def split(scene: Scene, program: Program) -> list[Scene]:
    """Functions never share a part of a large scene. Each part's caption is its number."""
    if len(scene.nodes) <= _UNCUT:
        return [scene]
    clusters = {cluster.key: cluster for cluster in scene.clusters}
    function_of = {NONE: NONE}
    for cluster in scene.clusters:
        is_function = program.ops[cluster.op].symbol is not None
        function_of[cluster.key] = cluster.op if is_function else function_of[cluster.parent]
    nodes = _with_arguments_late(scene)
    crossing = _crossing_counts(nodes, scene.edges)
    runs, start = [], 0
    for _, members in groupby(nodes, key=lambda node: function_of[node.cluster]):
        end = start + len(list(members))
        while start < end:
            choices = range(start + _LONGEST, start + _SHORTEST, -1)
            cut = end if end - start <= _LONGEST + 10 else min(choices, key=crossing.__getitem__)
            runs.append(nodes[start:cut])
            start = cut
    return _joined(runs, scene, clusters, program)


def _with_arguments_late(scene: Scene) -> list[Node]:
    """A model's weights are often arguments: each belongs just before its first user."""
    place = {node.key: index for index, node in enumerate(scene.nodes)}
    first_use: dict[int, int] = {}
    for edge in scene.edges:
        if scene.nodes[place[edge.source]].kind == "argument":
            first_use[edge.source] = min(first_use.get(edge.source, len(place)), place[edge.target])
    return sorted(scene.nodes, key=lambda node: first_use.get(node.key, place[node.key] + 0.5))


def _crossing_counts(nodes: list[Node], edges: tuple[Edge, ...]) -> list[int]:
    """How many edges a cut before each node would sever."""
    place = {node.key: index for index, node in enumerate(nodes)}
    changes = [0] * (len(nodes) + 1)
    for edge in edges:
        first, last = sorted((place[edge.source], place[edge.target]))
        changes[first + 1] += 1
        changes[last + 1] -= 1
    return list(accumulate(changes))


def _joined(
    runs: list[list[Node]], scene: Scene, clusters: dict[int, Cluster], program: Program
) -> list[Scene]:
    part_of = {node.key: number for number, run in enumerate(runs) for node in run}
    nodes = {node.key: node for node in scene.nodes}
    # The parts' numbers already give the order of their effects.
    far = [e for e in scene.edges if part_of[e.source] != part_of[e.target] and e.kind != "order"]
    edges: list[list[Edge]] = [[] for _ in runs]
    for edge in scene.edges:
        if part_of[edge.source] == part_of[edge.target]:
            edges[part_of[edge.source]].append(edge)
    keys = count(min(NONE, *nodes) - 1, -1)
    far_operands = Counter(edge.target for edge in far)
    listed: defaultdict[int, list[Line]] = defaultdict(list)
    arrivals: dict[tuple[int, int, int], Node] = {}
    departures: defaultdict[tuple[int, int], dict[int, int]] = defaultdict(dict)
    for edge in far:
        source, part = nodes[edge.source], part_of[edge.target]
        departures[edge.source, edge.value].setdefault(part, edge.target)
        named = program.values.get(edge.value) or program.ops.get(source.op)
        name = abridged(named.label, 20) if named else "removed"
        spans = (name, "value"), (f" from part {part_of[edge.source] + 1}", "muted")
        line = Line(spans, value=edge.value)
        if far_operands[edge.target] > _MOST_CONNECTORS and not edge.state:
            listed[edge.target].append(replace(line, link=source.key))
            continue
        if (arrival := (part, edge.source, edge.value)) not in arrivals:
            outputs = tuple(output for output in source.outputs if output[0] == edge.value)
            cluster = nodes[edge.target].cluster
            arrivals[arrival] = Node(
                next(keys), "connector", NONE, (line,), cluster, outputs, link=source.key
            )
        edges[part].append(replace(edge, source=arrivals[arrival].key, upward=False))
    runs = [
        [replace(n, lines=(*n.lines, *listed[n.key])) if n.key in listed else n for n in run] for run in runs
    ]
    for (part, _, _), connector in arrivals.items():
        runs[part].insert(0, connector)
    for (key, value), targets in departures.items():
        lines = tuple(_destination(part, nodes[targets[part]], program) for part in sorted(targets))
        lines = lines if lines[1:] else (replace(lines[0], link=NONE),)
        connector = Node(next(keys), "connector", NONE, lines, nodes[key].cluster, link=targets[min(targets)])
        runs[part_of[key]].append(connector)
        edges[part_of[key]].append(Edge(key, connector.key, value, kind="branch" if value == NONE else "use"))
    return [
        Scene(
            tuple(run), tuple(edges[number]), frames_for(run, clusters), scene.selected, f"part {number + 1}"
        )
        for number, run in enumerate(runs)
    ]


def _destination(part: int, user: Node, program: Program) -> Line:
    named = program.ops.get(user.op) if user.kind == "op" else program.values.get(user.key)
    name = abridged(named.label, 20) if named else "a box"
    return Line((("to ", "muted"), (name, "value"), (f" in part {part + 1}", "muted")), link=user.key)
