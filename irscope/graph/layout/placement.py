"""Asks Graphviz for the order and the column of every slot."""

from collections import defaultdict
from functools import lru_cache

import pygraphviz

from irscope.graph.layout.layering import Layers
from irscope.graph.scene.scene import Cluster
from irscope.ir.ops import NONE

FRAME_MARGIN = 2
_CELLS_PER_INCH = 8
_POINTS_PER_CELL = 72 // _CELLS_PER_INCH
_NARROWEST = 'ratio=compress size="1,10000" '
"""Bends edges to save width. The plain format gives its points unscaled."""
_DEFAULTS = (
    f"splines=none newrank=true nodesep={2 / _CELLS_PER_INCH} "
    'node [shape=box fixedsize=true label="" height=0.5]'
)


def place(layers: Layers, clusters: tuple[Cluster, ...], *, narrowest: bool) -> None:
    """Sets each slot's `row` and left edge `x`."""
    for slot, (row, centre) in zip(layers.slots, _rows_and_centres(_dot(layers, clusters, narrowest))):
        slot.row, slot.x = row, int(centre - slot.width / 2 + 0.55)


@lru_cache(maxsize=512)
def _rows_and_centres(dot: str) -> list[tuple[int, float]]:
    """By slot. The DOT holds only sizes, so parts whose types differ can still share an answer."""
    plain = pygraphviz.AGraph(string=dot).draw(format="plain", prog="dot").decode()
    records = (line.split(maxsplit=4) for line in plain.splitlines() if line.startswith("node "))
    points = sorted((int(name), float(x), float(y)) for _, name, x, y, _ in records)
    rows = {height: row for row, height in enumerate(sorted({y for _, _, y in points}, reverse=True))}
    return [(rows[y], x * _CELLS_PER_INCH) for _, x, y in points]


def _dot(layers: Layers, clusters: tuple[Cluster, ...], narrowest: bool) -> str:
    """Sizes only. With no text to measure, Graphviz never starts fontconfig, which is slow and noisy."""
    names = {slot: index for index, slot in enumerate(layers.slots)}
    bodies: defaultdict[int, list[str]] = defaultdict(list)
    for slot, name in names.items():
        bodies[slot.cluster].append(f"{name} [width={slot.width / _CELLS_PER_INCH}]\n")
    margin = (FRAME_MARGIN + 1) * _POINTS_PER_CELL
    for index, cluster in enumerate(reversed(clusters)):
        body = "".join(bodies[cluster.key])
        bodies[cluster.parent].append(f"subgraph cluster{index} {{margin={margin}\n{body}}}\n")
    weights: defaultdict[tuple[int, int], int] = defaultdict(int)
    for slot, name in names.items():
        for hop in slot.inputs:
            # Long edges pull hardest, so that they run straight.
            weights[names[hop.upper], name] = 2 if slot.node or hop.upper.node else 8
    for upper, lower in layers.ties:
        weights[names[upper], names[lower]] += 1
    edges = [f"{upper} -> {lower} [weight={weight}]\n" for (upper, lower), weight in weights.items()]
    return f"digraph {{{_NARROWEST * narrowest}{_DEFAULTS}\n{''.join(bodies[NONE] + edges)}}}"
