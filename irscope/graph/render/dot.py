"""A picture as DOT for other tools: every edge is whole, and nothing has a position."""

import graphviz

from irscope.captions.caption import SIGNS
from irscope.graph.picture import Picture
from irscope.graph.scene.scene import tone_of
from irscope.ir.ops import NONE
from irscope.support.messages import without_controls
from irscope.support.theme import Theme


def graph_dot(picture: Picture, theme: Theme, title: str = "") -> str:
    scene, font = picture.scene, {"fontname": "monospace", "fontsize": "11", "fontcolor": theme.text}
    graph = graphviz.Digraph(
        "def_use",
        graph_attr={"label": _literal(title), "labelloc": "t", "bgcolor": theme.background} | font,
        node_attr={"shape": "box"} | font,
        edge_attr=font,
    )
    graphs = {NONE: graph}
    for cluster in scene.clusters:
        frame = {"label": _literal(cluster.title), "color": theme.border, "style": "rounded"}
        graphs[cluster.key] = graphviz.Digraph(f"cluster_{cluster.key}", graph_attr=frame)
    for node in scene.nodes:
        is_selected = node.key == scene.selected
        sign = f"{SIGNS[node.family]} " if node.family else ""
        graphs[node.cluster].node(
            str(node.key),
            _literal(sign + "".join(line.text + "\n" for line in node.lines)),
            tooltip=_literal(picture.tooltip(node), "\\n"),
            style="rounded,filled" + ",dashed" * (node.state == "removed") + ",bold" * is_selected,
            color=getattr(theme, tone_of(node.state, "accent" if is_selected else node.family or "muted")),
            fillcolor=theme.colour(node.fill("surface")),
        )
    for cluster in reversed(scene.clusters):
        graphs[cluster.parent].subgraph(graphs[cluster.key])
    types = {value: label for node in scene.nodes for value, label in node.outputs}
    for edge in scene.edges:
        graph.edge(
            str(edge.source),
            str(edge.target),
            _literal("".join(f" {text}\n" for text in (types.get(edge.value), edge.role) if text)),
            color=getattr(theme, tone_of(edge.state, "muted")),
            style="dashed" if edge.is_dashed else "bold" if edge.state == "error" else None,
        )
    return str(graph.source)


def _literal(text: str, line_end: str = "\\l") -> str:
    """Graphviz reads backslashes, entities and outer angle brackets in a label; here they are text."""
    escaped = graphviz.escape(without_controls(text).replace("&", "&amp;"))
    return graphviz.nohtml(escaped.replace("\n", line_end))  # type: ignore[no-any-return]
