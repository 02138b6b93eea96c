"""Ways to make a neighbourhood smaller. What they leave out is counted on the boxes' borders."""

from collections import defaultdict
from collections.abc import Callable, Container
from itertools import starmap

from msgspec.structs import replace

from irscope.captions.caption import SIGNS
from irscope.graph.scene.captions import SIDES
from irscope.graph.scene.scene import Edge, Line, Node, Scene, Span, frames_for, without_outer_frames
from irscope.ir.ops import NONE

_LONGEST_TITLE = 26


def only(scene: Scene, keys: Container[int]) -> Scene:
    """A chip keeps its type only if an edge still leaves it."""
    nodes = {node.key: node for node in scene.nodes}
    operands: defaultdict[int, set[int]] = defaultdict(set)
    users: defaultdict[int, dict[tuple[int, int], int]] = defaultdict(dict)
    for edge in scene.edges:
        if edge.value != NONE and edge.state != "removed":
            if edge.source not in keys:
                operands[edge.target].add(edge.value)
            if edge.target not in keys:
                users[edge.source][edge.value, edge.target] = nodes[edge.target].stands_for
    edges = tuple(edge for edge in scene.edges if edge.source in keys and edge.target in keys)
    used = {edge.source for edge in edges}
    kept = tuple(
        replace(
            node,
            operands_left_out=node.operands_left_out + len(operands[key]),
            users_left_out=node.users_left_out + sum(users[key].values()),
        )
        if not node.is_chip
        else replace(node, outputs=node.outputs * (key in used))
        for key, node in nodes.items()
        if key in keys
    )
    clusters = frames_for(kept, {cluster.key: cluster for cluster in scene.clusters})
    return without_outer_frames(replace(scene, nodes=kept, edges=edges, clusters=clusters))


def as_headlines(scene: Scene, keys: Container[int]) -> Scene:
    """These boxes keep their names and titles. Inline operands join those that the border counts."""

    def headline(node: Node) -> Node:
        lines = tuple(line for line in node.lines if line.kind != "detail" and line.text[0] not in "◦▸")
        inline = sum(line.stands_for for line in node.lines)
        return replace(node, lines=lines, operands_left_out=node.operands_left_out + inline)

    return _redrawn(scene, keys, headline)


def as_chips(scene: Scene, keys: Container[int]) -> Scene:
    """One line for each of these nodes."""
    return _redrawn(scene, keys, _chip)


def as_names(chips: Scene) -> Scene:
    """`%x` for each `⇄ %x pad`."""

    def named(node: Node) -> Node:
        spans = node.lines[0].spans
        if not node.is_chip or all(tone not in ("value", "attribute") for _, tone in spans):
            return node
        kept = [span for span in spans if span[1] not in ("op", "muted", node.family)]
        return replace(node, lines=(Line(tuple(kept[: -1 if kept[-1][0].isspace() else None])),))

    return replace(chips, nodes=tuple(map(named, chips.nodes)))


def as_bare(scene: Scene, columns: int) -> Scene:
    """No frames, no box wider than the pane, and only the roles that tell the selection's operands apart."""
    has_several = sum(edge.target == scene.selected for edge in scene.edges) > 1

    def plainer(edge: Edge) -> Edge:
        tells_apart = has_several and edge.target == scene.selected and edge.kind == "use"
        return edge if _is_fault(edge) or edge.role in SIDES or tells_apart else replace(edge, role="")

    nodes = tuple(_narrowed(replace(node, cluster=NONE), columns - 4) for node in scene.nodes)
    return replace(scene, nodes=nodes, edges=tuple(map(plainer, scene.edges)), clusters=())


def as_numbered(bare: Scene) -> Scene:
    """No types, and `#2` for an operand's long role or for one of several results."""

    def numbered(node: Node) -> Node:
        several = len(node.outputs) > 1
        labels = ((value, f"#{place}" * several) for place, (value, _) in enumerate(node.outputs))
        return replace(node, outputs=tuple(labels))

    edges = (
        replace(edge, role=f"#{edge.operand}")
        if len(edge.role) > len("outs") and not _is_fault(edge)
        else edge
        for edge in bare.edges
    )
    return replace(bare, nodes=tuple(map(numbered, bare.nodes)), edges=tuple(edges))


def _is_fault(edge: Edge) -> bool:
    return edge.state in ("error", "warning") or edge.upward


def _redrawn(scene: Scene, keys: Container[int], redraw: Callable[[Node], Node]) -> Scene:
    return replace(scene, nodes=tuple(redraw(node) if node.key in keys else node for node in scene.nodes))


def _narrowed(node: Node, width: int) -> Node:
    def cut(line: Line) -> Line:
        if line.kind == "place":
            return replace(line, spans=line.spans[-1:])
        spans, room = [], max(width - 1, 0)
        for text, tone in line.spans:
            spans.append((text[:room], tone))
            room -= len(spans[-1][0])
        return replace(line, spans=(*spans, ("…", "muted")))

    return replace(node, lines=tuple(cut(line) if len(line.text) > width else line for line in node.lines))


def _chip(node: Node) -> Node:
    """`⇄ %x pad` for `%x = tensor.pad`, and `ƒ %y matmul` for a generic that is one."""
    if node.is_chip:
        return node
    first = node.lines[0].spans
    spans = (*first, *node.lines[1].spans) if first[-1][0] == " =" else first
    titles = [line.text for line in node.lines if line.kind == "title" and len(line.text) <= _LONGEST_TITLE]

    def shortened(text: str, tone: str) -> Span:
        if tone == "op":
            return titles[0] if titles else text if text[0] == "…" else text.partition(".")[2] or text, tone
        return " " if text.strip() == "=" else text, tone

    sign = [(SIGNS[node.family] + " ", node.family)] if node.family else []
    places = [(" " + line.spans[-1][0], "error") for line in node.lines if line.kind == "place"]
    line = Line((*sign, *starmap(shortened, spans), *places))
    return replace(node, lines=(line,), is_chip=True, operands_left_out=0, users_left_out=0)
