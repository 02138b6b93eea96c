"""A scene as a networkx graph, and the cycles in it."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from irscope.graph.scene.scene import Edge, Node, Scene

if TYPE_CHECKING:
    import networkx


def as_networkx(nodes: Iterable[Node], edges: Iterable[Edge]) -> "networkx.MultiDiGraph[int]":
    """Keyed by op or argument id, with the records under `node` and `edge`."""
    import networkx

    graph: networkx.MultiDiGraph[int] = networkx.MultiDiGraph()
    graph.add_nodes_from((node.key, {"node": node}) for node in nodes)
    graph.add_edges_from((edge.source, edge.target, {"edge": edge}) for edge in edges)
    return graph


def untangled(scene: Scene) -> Scene:
    """Turns upward each edge that closes a loop, and says `cycle` where a value depends on itself."""
    nodes, edges = scene.nodes, scene.edges
    place = {node.key: index for index, node in enumerate(nodes)}
    if all(place[edge.source] < place[edge.target] for edge in edges):
        return scene
    loop_of = _components(nodes, edges)
    # Turning only some of the edges that run against the text could close a loop.
    keeps_text_order = any(edge.upward for edge in edges)
    cycle_of = _components(nodes, (e for e in edges if e.is_dependence))

    def turned(edge: Edge) -> Edge:
        is_loop = loop_of[edge.source] == loop_of[edge.target]
        if place[edge.source] < place[edge.target] or not (is_loop or keeps_text_order):
            return edge
        is_cycle = edge.is_dependence and cycle_of[edge.source] == cycle_of[edge.target]
        return replace(edge, upward=True, role=f"{edge.role} ↻ cycle".strip() if is_cycle else edge.role)

    return replace(scene, edges=tuple(map(turned, edges)))


def _components(nodes: Sequence[Node], edges: Iterable[Edge]) -> dict[int, int]:
    import networkx

    components = networkx.strongly_connected_components(as_networkx(nodes, edges))
    return {key: number for number, keys in enumerate(components) for key in keys}
