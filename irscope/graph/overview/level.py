"""Lays one level of a hierarchy out for a pane."""

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from irscope.graph.layout.geometry import Layout, Point
from irscope.graph.layout.layout import laid_out
from irscope.graph.scene.condensing import as_bare, as_chips, only
from irscope.graph.scene.network import untangled
from irscope.graph.scene.scene import Edge, Line, Node, Scene
from irscope.graph.viewport import fits

_MOST_USERS = 2
_ROWS_OF_A_BOX = 4


def level_layout(scene: Scene, size: Point) -> tuple[Layout, int]:
    """The fullest drawing that shows the whole level, or else all its width; and how many edges it lacks."""
    scene = untangled(scene)
    inner = only(scene, {node.key for node in scene.nodes if node.kind not in ("argument", "connector")})
    # Few levels are wider than two boxes, so a longer one gets no layout with boxes.
    if len(inner.nodes) * _ROWS_OF_A_BOX <= 2 * size[1]:
        for boxes in (scene, as_bare(scene, size[0]), as_bare(inner, size[0])):
            if fits((layout := laid_out(boxes)).boxes, size) and layout.width <= size[0]:
                return layout, 0
    for chips in _ever_narrower(inner, size[0]):
        if (layout := laid_out(chips)).width <= size[0]:
            break
    return layout, len(inner.edges) - len(chips.edges)


def _ever_narrower(scene: Scene, columns: int) -> Iterator[Scene]:
    """Only the selection keeps its box."""
    others = {node.key for node in scene.nodes} - {scene.selected}
    nodes = tuple(
        _chip(node) if node.key in others and node.kind == "group" else node for node in scene.nodes
    )
    chips = as_chips(replace(scene, nodes=nodes), others)
    yield as_bare(chips, columns)
    chips = replace(chips, edges=_main_edges(chips))
    yield as_bare(chips, columns)
    untyped = tuple(
        replace(node, outputs=tuple((value, "") for value, _ in node.outputs)) for node in chips.nodes
    )
    yield as_bare(replace(chips, nodes=untyped), columns)
    yield as_bare(replace(chips, nodes=untyped), columns // 2)


def _main_edges(scene: Scene) -> tuple[Edge, ...]:
    """One for each pair of boxes. What feeds many, such as a mask, keeps only its first. Faults stay."""
    place = {node.key: index for index, node in enumerate(scene.nodes)}
    pairs = {(edge.source, edge.target) for edge in scene.edges}
    users, producers = Counter(source for source, _ in pairs), Counter(target for _, target in pairs)
    fed: set[int] = set()
    kept: dict[object, Edge] = {}
    for edge in sorted(scene.edges, key=lambda edge: place[edge.target]):
        if edge.state in ("error", "warning"):
            kept[edge] = edge
        elif users[edge.source] <= _MOST_USERS or edge.source not in fed or producers[edge.target] == 1:
            kept.setdefault(edge.ends, edge)
        fed.add(edge.source)
    return tuple(kept.values())


def _chip(group: Node) -> Node:
    """Its states, its name and its count. It keeps its shade."""
    spans = group.lines[0].spans
    line = Line(spans[:-1] if spans[-1][1] == "muted" else spans)
    return replace(group, lines=(line,), is_chip=True, operands_left_out=0, users_left_out=0)
