"""Asks Graphviz for the order and the column of every slot."""

from collections import defaultdict

import graphviz
import pygraphviz

from irscope.drawing.layering import Layers
from irscope.drawing.scene import Cluster
from irscope.model.ir import NONE

FRAME_MARGIN = 2
_CELLS_PER_INCH = 8
_POINTS_PER_CELL = 72 // _CELLS_PER_INCH


def place(layers: Layers, clusters: tuple[Cluster, ...]) -> None:
    """Sets each slot's `row` and left edge `x`."""
    plain = pygraphviz.AGraph(string=_dot(layers, clusters)).draw(format="plain", prog="dot").decode()
    records = [line.split(maxsplit=4) for line in plain.splitlines() if line.startswith("node ")]
    heights = sorted({float(record[3]) for record in records}, reverse=True)
    rows = {height: row for row, height in enumerate(heights)}
    for _, name, x, y, _ in records:
        slot = layers.slots[int(name)]
        slot.row = rows[float(y)]
        slot.x = int(float(x) * _CELLS_PER_INCH - slot.width / 2 + 0.55)


def _dot(layers: Layers, clusters: tuple[Cluster, ...]) -> str:
    """Sizes only. With no text to measure, Graphviz never starts fontconfig, which is slow and noisy."""
    names = {slot: str(index) for index, slot in enumerate(layers.slots)}
    graph = graphviz.Digraph(
        graph_attr={"splines": "none", "newrank": "true", "nodesep": str(2 / _CELLS_PER_INCH)},
        node_attr={"shape": "box", "fixedsize": "true", "label": "", "height": "0.5"},
    )
    margin = {"margin": str((FRAME_MARGIN + 1) * _POINTS_PER_CELL)}
    graphs = {c.key: graphviz.Digraph(f"cluster {c.key}", graph_attr=margin) for c in clusters} | {
        NONE: graph
    }
    # Node and edge statements hold nothing but numbers, so they skip the library's costly quoting.
    for slot, name in names.items():
        graphs[slot.cluster].body.append(f"{name} [width={slot.width / _CELLS_PER_INCH}]\n")
    for cluster in reversed(clusters):
        graphs[cluster.parent].subgraph(graphs[cluster.key])
    weights: defaultdict[tuple[str, str], int] = defaultdict(int)
    for slot in layers.slots:
        for hop in slot.inputs:
            # Long edges pull hardest, so that they run straight.
            weights[names[hop.upper], names[slot]] = 2 if slot.node or hop.upper.node else 8
    for upper, lower in layers.ties:
        weights[names[upper], names[lower]] += 1
    graph.body += [f"{upper} -> {lower} [weight={weight}]\n" for (upper, lower), weight in weights.items()]
    return str(graph.source)
