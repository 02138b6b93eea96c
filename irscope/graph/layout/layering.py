"""Puts a scene's nodes in rows, and carries each long edge through the rows between its ends."""

from collections import Counter, defaultdict
from graphlib import TopologicalSorter
from itertools import pairwise

from msgspec import Struct, field

from irscope.graph.scene.scene import Edge, Node, Scene
from irscope.ir.ops import NONE

_ROW_CAPACITY = 5
Net = tuple[int, int, str]
"""Edges that leave one node together: its key, their value, and what sets them apart from others."""


class Slot(Struct, eq=False):
    """A place in a row: for a node, or for a net that passes by."""

    node: Node | None
    cluster: int
    width: int = 2
    x: int = 0
    row: int = 0
    inputs: "list[Hop]" = field(default_factory=list)
    outputs: dict[Net, int] = field(default_factory=dict)
    """The column at which each net leaves."""


class Hop(Struct, eq=False):
    """A net's way from one row to the next."""

    net: Net
    upper: Slot
    lower: Slot
    edge: Edge | None = None
    """The edge that ends at `lower`."""
    x: int = 0
    """The column at which it arrives."""
    track: int = 0


class Layers(Struct):
    slots: list[Slot]
    routes: list[tuple[Edge, list[Hop]]]
    ties: list[tuple[Slot, Slot]]
    """Unseen links that keep a node with no edges near its neighbour in the text."""


def layered(scene: Scene) -> Layers:
    slots = {node.key: Slot(node, node.cluster) for node in scene.nodes}
    ties = _ties(scene)
    parents = {cluster.key: cluster.parent for cluster in scene.clusters}
    bodies = _bodies(scene, parents)
    links = [edge.ends for edge in scene.edges] + ties + list(scene.stacked)
    place = {node.key: index for index, node in enumerate(scene.nodes)}
    # Where data flows against the text, an order taken from the text could close a loop.
    if all(place[edge.ends[0]] < place[edge.ends[1]] for edge in scene.edges):
        links += _block_order(scene, place) + _body_order(scene, place, bodies)
    rows = _rows(scene, links, {key for body in bodies.values() for key in body})
    passing: dict[tuple[Net, int, int], Slot] = {}
    routes = []
    for edge in scene.edges:
        top, bottom = edge.ends
        net = (top, edge.value, f"up {bottom} {edge.role}" if edge.upward else "")
        upper, hops = slots[top], []
        upper.outputs[net] = 0
        cluster = _common(parents, upper.cluster, slots[bottom].cluster)
        for row in range(rows[top] + 1, rows[bottom]):
            if (net, cluster, row) not in passing:
                slot = passing[net, cluster, row] = Slot(None, cluster, outputs={net: 0})
                slot.inputs.append(Hop(net, upper, slot))
            upper = passing[net, cluster, row]
            hops.append(upper.inputs[0])
        hops.append(Hop(net, upper, slots[bottom], edge))
        slots[bottom].inputs.append(hops[-1])
        routes.append((edge, hops))
    near = [(slots[a], slots[b]) for a, b in ties if rows[b] - rows[a] == 1]
    return Layers([*slots.values(), *passing.values()], routes, near)


def _ties(scene: Scene) -> list[tuple[int, int]]:
    joined = {key for edge in scene.edges for key in edge.ends}
    members = defaultdict(list)
    for node in scene.nodes:
        members[node.cluster].append(node.key)
    ties = []
    for keys in members.values():
        loose = [key for key in keys if key not in joined]
        ties += [(a, b) for a, b in zip(loose, loose[_ROW_CAPACITY - 2 :])]
        anchor = next((key for key in reversed(keys) if key in joined), None)
        if anchor is not None:
            ties += [(key, anchor) for key in loose[2 - _ROW_CAPACITY :] if key != keys[-1]]
            ties += [pair for pair in pairwise((anchor, keys[-1])) if keys[-1] not in joined]
    return ties


def _block_order(scene: Scene, place: dict[int, int]) -> list[tuple[int, int]]:
    """Keeps a block wholly below those that branch forward to it."""
    links = []
    for top, bottom in (edge.ends for edge in scene.edges if edge.kind == "branch"):
        upper, lower = scene.nodes[place[top]], scene.nodes[place[bottom]]
        if upper.kind == "op" and upper.cluster != lower.cluster:
            links += [(node.key, top) for node in scene.nodes[: place[top]] if node.cluster == upper.cluster]
            links += [
                (top, node.key) for node in scene.nodes[place[top] + 1 :] if node.cluster == lower.cluster
            ]
    return links


def _bodies(scene: Scene, parents: dict[int, int]) -> dict[int, list[int]]:
    """The nodes in the frames that yield to each op."""
    cluster_of = {node.key: node.cluster for node in scene.nodes}
    owners = {}
    for edge in scene.edges:
        frame = cluster_of[edge.source] if edge.kind == "region" else NONE
        while frame != NONE and parents[frame] != cluster_of[edge.target]:
            frame = parents[frame]
        owners[frame] = edge.target
    bodies = defaultdict(list)
    for key, frame in cluster_of.items():
        while frame != NONE:
            if frame in owners:
                bodies[owners[frame]].append(key)
            frame = parents[frame]
    return bodies


def _body_order(scene: Scene, place: dict[int, int], bodies: dict[int, list[int]]) -> list[tuple[int, int]]:
    """Keeps a body between its op and that op's operands. A selection's neighbours must stay near instead."""
    if scene.selected != NONE:
        return []
    order = [(key, op) for op, body in bodies.items() for key in body]
    for edge in scene.edges:
        if edge.kind != "region":
            order += [(edge.source, key) for key in bodies.get(edge.target, ())]
    return [(top, bottom) for top, bottom in order if place[top] < place[bottom]]


def _rows(scene: Scene, links: list[tuple[int, int]], sinking: set[int]) -> dict[int, int]:
    """Each node just above its first user, or just below its last producer. Full rows spill downward.

    The nodes in `sinking` always do the former, so that a frame ends at its op and is no taller than need be.
    """
    above: dict[int, list[int]] = {node.key: [] for node in scene.nodes}
    below = defaultdict(list)
    for top, bottom in links:
        above[bottom].append(top)
        below[top].append(bottom)
    order = list(TopologicalSorter(above).static_order())
    rows: dict[int, int] = {}
    filled: Counter[int] = Counter()
    for key in order:
        row = max((rows[top] + 1 for top in above[key]), default=0)
        while row and filled[row] >= _ROW_CAPACITY:
            row += 1
        rows[key] = row
        filled[row] += 1
    for key in reversed(order):
        if below[key] and (key in sinking or len(set(below[key])) >= len(set(above[key]))):
            row = min(rows[bottom] for bottom in below[key]) - 1
            while row > rows[key] and filled[row] >= _ROW_CAPACITY + 1:
                row -= 1
            filled[rows[key]] -= 1
            filled[row] += 1
            rows[key] = row
    return rows


def _common(parents: dict[int, int], one: int, other: int) -> int:
    """The innermost cluster that holds both."""
    around = {NONE}
    while one not in around:
        around.add(one)
        one = parents[one]
    while other not in around:
        other = parents[other]
    return other
