"""Shrinks a scene so that a low pane still shows the selection, its producers and its users."""

from msgspec.structs import replace

from irscope.drawing.scene import Edge, Line, Node, Scene

_ROOM_FOR_BOXES, _ROOM_FOR_DETAIL = 12, 18


def condensed(scene: Scene, rows: int) -> Scene:
    if rows >= _ROOM_FOR_DETAIL:
        return scene

    def shrunk(node: Node) -> Node:
        if rows >= _ROOM_FOR_BOXES:
            return node if node.key == scene.selected else _headline(node)
        return _headline(node) if node.key == scene.selected else _chip(node)

    return replace(scene, nodes=tuple(map(shrunk, scene.nodes)), edges=tuple(map(_without_role, scene.edges)))


def _headline(node: Node) -> Node:
    """Inline operands join those that the border counts as left out."""
    lines = tuple(line for line in node.lines if line.text[0] not in "◦▸")
    inline = sum(bool(line.ops) for line in node.lines)
    return replace(node, lines=lines, operands_left_out=node.operands_left_out + inline)


def _chip(node: Node) -> Node:
    """`%x pad` for `%x = tensor.pad`."""
    first = node.lines[0].spans
    spans = (*first, *node.lines[1].spans) if first[-1][0] == " =" else first
    short = tuple(
        (text.partition(".")[2] or text, tone)
        if tone == "op"
        else (" " if text.strip() == "=" else text, tone)
        for text, tone in spans
    )
    return replace(node, lines=(Line(short),), is_chip=True, operands_left_out=0, users_left_out=0)


def _without_role(edge: Edge) -> Edge:
    return edge if edge.state in ("error", "warning") or edge.upward else replace(edge, role="")
