"""Ways to make a neighbourhood smaller. What they leave out is counted on the boxes' borders."""

from collections import defaultdict
from collections.abc import Callable, Container

from msgspec.structs import replace

from irscope.graph.scene.captions import SIDES
from irscope.graph.scene.scene import Edge, Line, Node, Scene, frames_for, without_outer_frames
from irscope.ir.ops import NONE


def only(scene: Scene, keys: Container[int]) -> Scene:
    nodes = {node.key: node for node in scene.nodes}
    operands: defaultdict[int, set[int]] = defaultdict(set)
    users: defaultdict[int, dict[tuple[int, int], int]] = defaultdict(dict)
    for edge in scene.edges:
        if edge.value != NONE and edge.state != "removed":
            if edge.source not in keys:
                operands[edge.target].add(edge.value)
            if edge.target not in keys:
                users[edge.source][edge.value, edge.target] = nodes[edge.target].stands_for
    kept = tuple(
        replace(
            node,
            operands_left_out=node.operands_left_out + len(operands[key]),
            users_left_out=node.users_left_out + sum(users[key].values()),
        )
        if not node.is_chip
        else node
        for key, node in nodes.items()
        if key in keys
    )
    edges = tuple(edge for edge in scene.edges if edge.source in keys and edge.target in keys)
    clusters = frames_for(kept, {cluster.key: cluster for cluster in scene.clusters})
    return without_outer_frames(replace(scene, nodes=kept, edges=edges, clusters=clusters))


def as_headlines(scene: Scene) -> Scene:
    """No roles, and only the selection shows its body and inline operands."""
    return _redrawn(scene, _headline)


def as_chips(scene: Scene) -> Scene:
    """One line for each node but the selection, with a type only where an edge leaves it."""
    used = {edge.source for edge in scene.edges}
    return _redrawn(scene, lambda node: _chip(node if node.key in used else replace(node, outputs=())))


def as_bare(scene: Scene, columns: int) -> Scene:
    """No frames, and the selection is a headline no wider than the pane."""
    nodes = tuple(replace(node, cluster=NONE) for node in scene.nodes)
    bare = replace(scene, nodes=nodes, clusters=())
    return _redrawn(bare, lambda node: _narrowed(_headline(node), columns - 4), selected=True)


def as_names(chips: Scene) -> Scene:
    """`%x` for `%x pad`."""

    def named(node: Node) -> Node:
        spans = node.lines[0].spans
        end = next((index for index, (_, tone) in enumerate(spans, 1) if tone == "value"), None)
        return replace(node, lines=(Line(spans[:end]),))

    return _redrawn(chips, named)


def _redrawn(scene: Scene, redraw: Callable[[Node], Node], *, selected: bool = False) -> Scene:
    """Redraws the selected node, or else all the others."""
    nodes = tuple(redraw(node) if (node.key == scene.selected) == selected else node for node in scene.nodes)
    return replace(scene, nodes=nodes, edges=tuple(map(_without_role, scene.edges)))


def _headline(node: Node) -> Node:
    """Inline operands join those that the border counts as left out."""
    lines = tuple(line for line in node.lines if line.text[0] not in "◦▸")
    inline = sum(line.stands_for for line in node.lines)
    return replace(node, lines=lines, operands_left_out=node.operands_left_out + inline)


def _narrowed(node: Node, width: int) -> Node:
    def cut(line: Line) -> Line:
        spans, room = [], max(width - 1, 0)
        for text, tone in line.spans:
            spans.append((text[:room], tone))
            room -= len(spans[-1][0])
        return replace(line, spans=(*spans, ("…", "muted")))

    return replace(node, lines=tuple(cut(line) if len(line.text) > width else line for line in node.lines))


def _chip(node: Node) -> Node:
    """`%x pad` for `%x = tensor.pad`."""
    first = node.lines[0].spans
    spans = (*first, *node.lines[1].spans) if first[-1][0] == " =" else first
    short = tuple(
        (text.partition(".")[2] or text, tone)
        if tone == "op" and text[0] != "…"
        else (" " if text.strip() == "=" else text, tone)
        for text, tone in spans
    )
    return replace(node, lines=(Line(short),), is_chip=True, operands_left_out=0, users_left_out=0)


def _without_role(edge: Edge) -> Edge:
    is_needed = edge.state in ("error", "warning") or edge.upward or edge.role in SIDES
    return edge if is_needed else replace(edge, role="")
