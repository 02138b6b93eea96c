"""Lays one level of a hierarchy out for a pane."""

from collections.abc import Iterator

from msgspec.structs import replace

from irscope.graph.layout.geometry import Layout, Point
from irscope.graph.layout.layout import laid_out
from irscope.graph.scene.condensing import as_bare, as_chips, only
from irscope.graph.scene.network import untangled
from irscope.graph.scene.scene import Node, Scene
from irscope.graph.viewport import fits


def level_layout(scene: Scene, size: Point) -> Layout:
    """The fullest drawing that shows all of the level. If none does, the smallest, to be panned."""
    for candidate in _ever_smaller(untangled(scene), size[0]):
        if fits((layout := laid_out(candidate)).boxes, size):
            break
    return layout


def _ever_smaller(scene: Scene, columns: int) -> Iterator[Scene]:
    yield scene
    yield as_bare(scene, columns)
    inputs = {node.key for node in scene.nodes if node.kind in ("argument", "connector")}
    own = {node.key for node in scene.nodes} - inputs
    inner = only(scene, own)
    yield as_bare(inner, columns)
    for keys in (own - {scene.selected}, own):
        brief = replace(
            inner, nodes=tuple(_brief(node) if node.key in keys else node for node in inner.nodes)
        )
        yield as_bare(as_chips(brief, keys), columns)


def _brief(node: Node) -> Node:
    """A group's chip is its states, its name and its count."""
    if node.kind != "group":
        return node
    first = node.lines[0]
    spans = first.spans[:-1] if first.spans[-1][1] == "muted" else first.spans
    return replace(node, lines=(replace(first, spans=spans),), is_chip=True, operands_left_out=0)
