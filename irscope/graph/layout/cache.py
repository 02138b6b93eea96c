"""Scenes that differ only in names and ids, as a model's layers do, have one outline and so one layout."""

from collections import defaultdict
from itertools import count

from msgspec.structs import replace

from irscope.graph.layout.geometry import Box, Frame, Layout, Wire
from irscope.graph.scene.captions import clipped
from irscope.graph.scene.scene import Cluster, Edge, Line, Scene
from irscope.ir.ops import NONE


def outline_of(scene: Scene) -> Scene:
    """Ids are numbered in order, and the text of boxes and frames is blanked."""
    ids = defaultdict(count().__next__, {NONE: NONE})
    nodes = [
        replace(
            node,
            key=ids[node.key],
            op=NONE,
            link=NONE,
            family="",
            weight=0,
            unlisted=(),
            lines=_blank(max([len(line.text) for line in node.lines]), len(node.lines)),
            cluster=ids[node.cluster],
            outputs=tuple([(ids[value], label) for value, label in node.outputs]),
        )
        for node in scene.nodes
    ]
    edges = [replace(e, source=ids[e.source], target=ids[e.target], value=ids[e.value]) for e in scene.edges]
    clusters = [Cluster(ids[c.key], ids[c.parent], NONE, " " * len(c.title)) for c in scene.clusters]
    stacked = tuple((ids[upper], ids[lower]) for upper, lower in scene.stacked)
    return Scene(tuple(nodes), tuple(edges), tuple(clusters), ids[scene.selected], stacked=stacked)


def _blank(width: int, height: int) -> tuple[Line, ...]:
    return (Line(((" " * width, "text"),)),) + (Line(()),) * (height - 1)


def filled_in(layout: Layout, scene: Scene) -> Layout:
    """The layout of a scene, from that of its outline."""
    edges: dict[Edge | None, Edge] = dict(zip(layout.scene.edges, scene.edges))
    clusters = dict(zip(layout.scene.clusters, scene.clusters))
    return replace(
        layout,
        scene=scene,
        boxes=[Box(node, b.x, b.y, b.width, b.height) for node, b in zip(scene.nodes, layout.boxes)],
        wires=[Wire(edges.get(wire.edge), wire.points) for wire in layout.wires],
        frames=[_titled(frame, clusters[frame.cluster]) for frame in layout.frames],
    )


def _titled(frame: Frame, cluster: Cluster) -> Frame:
    title = replace(frame.title, text=clipped(cluster.title, len(frame.title.text)))
    return replace(frame, cluster=cluster, title=title)
