"""A graph as one HTML file that loads nothing. Each group's inside is a panel, added when it is unfolded."""

import json
import re
from base64 import b64encode
from collections import defaultdict
from hashlib import sha256
from html import escape
from importlib.resources import files
from itertools import count
from string import Template
from typing import Unpack

from irscope.captions.registry import title_of
from irscope.graph.layout.layout import laid_out
from irscope.graph.overview.groups import Group
from irscope.graph.overview.panels import lines_of, top_of
from irscope.graph.overview.scenes import Overview
from irscope.graph.picture import Picture, View
from irscope.graph.render.svg import drawn_panel, shelved
from irscope.graph.render.svg_shapes import stylesheet
from irscope.graph.scene.scene import GLYPHS, Node, Scene
from irscope.ir.ops import NONE
from irscope.ir.program import Program
from irscope.support.messages import without_controls
from irscope.support.theme import Theme

_COLOURS = ("background", "surface", "border", "text", "muted", "accent", "selection", "error", "warning")
_PIECE = re.compile(r'((?:%\w+|(?:node-|data-\w+=")[\d -]+)|<title>[^<]*</title>)')
"""Names, ids and tooltips: what tells one layer's markup from the next's."""


class _Untitled(Picture):
    """The page holds each op's text once, and not again as a tooltip."""

    def tooltip(self, node: Node) -> str:
        return super().tooltip(node) if node.kind == "argument" else ""


def graph_html(program: Program, theme: Theme, *, title: str = "", **view: Unpack[View]) -> str:
    picture = Picture.of(program, **view)
    overview = picture.overview
    if overview:
        top = top_of(overview)
        root, panels = top.key, {group.key: _panel_of(overview, group) for group in top.walk()}
        homes = {key: _home(overview, key) for key in (*program.ops, *picture.overlay.removed_ops)}
    else:
        root, panels = NONE, {NONE: {"parent": None, **_drawn(picture, picture.scene)}}
        homes = {node.op: (NONE, node.op) for node in picture.scene.nodes if node.kind == "op"}
        for node in picture.scene.nodes:
            homes |= {op: (NONE, node.key) for line in node.lines for op in line.ops if op not in homes}
    ops = {}
    for key, (panel, box) in homes.items():
        op = program.ops.get(key) or picture.overlay.removed_ops[key]
        is_in_a_formula = box == op.parent and key not in picture.overlay.findings
        if panel in panels and not is_in_a_formula and (op.text or box == key):
            name = title_of(program, op) if op.regions and not op.symbol else op.name
            ops[key] = [panel, box, op.line, op.label, name, picture.op_text(key)]
    findings = [
        [op, each.severity, f"{GLYPHS[each.severity]} {each.message}"]
        for op, found in picture.overlay.findings.items()
        for each in found
        if op in ops
    ]
    # A model's layers are drawn alike, so each piece of markup is written once and then named by its number.
    pieces: defaultdict[str, int] = defaultdict(count().__next__)
    for drawn in panels.values():
        drawn["svg"] = [pieces[piece] for piece in _PIECE.split(str(drawn.get("svg", "")))]
    page = {"root": root, "panels": panels, "pieces": list(pieces), "ops": ops, "findings": findings}
    data = json.dumps(page, separators=(",", ":"))
    folder = files("irscope.graph.render") / "page_parts"
    script = (folder / "page.js").read_text("utf-8")
    colours = "".join(f"--{name}:{getattr(theme, name)};" for name in _COLOURS)
    colours += f"color-scheme:{'dark' if theme.dark else 'light'}"
    return Template((folder / "page.html").read_text("utf-8")).substitute(
        title=escape(without_controls(title or "Def-use graph")),
        digest=b64encode(sha256(script.encode()).digest()).decode(),
        style=f":root{{{colours}}}{stylesheet(theme, 'graph')}" + (folder / "page.css").read_text("utf-8"),
        # Only these two can end a script element, or keep it from ending.
        data=data.replace("</", "<\\/").replace("<!--", "\\u003c!--"),
        script=script,
    )


def _home(overview: Overview, op: int) -> tuple[int, int]:
    """The panel that shows an op, and its box there."""
    hierarchy = overview.hierarchy
    placed = hierarchy.placed(op)
    return hierarchy.parents.get(placed, hierarchy.root).key, placed


def _panel_of(overview: Overview, group: Group) -> dict[str, object]:
    """A repeat of groups has no picture of its own: the page shows one of its copies."""
    parent = overview.hierarchy.parents.get(group.key)
    panel: dict[str, object] = {"parent": parent and parent.key, "size": group.size}
    panel |= {"title": overview.heading(group), "lines": lines_of(overview, group)}
    if group.name:
        panel["name"] = group.name
    if _shows_copies(group):
        return panel | {"copies": [copy.key for copy in group.groups]}
    return panel | _drawn(overview, overview.scene(group))


def _shows_copies(group: Group) -> bool:
    copies = [member for member in group.groups if member.kind != "repeat"]
    return group.kind == "repeat" and len(copies) == len(group.members)


def _drawn(of: Picture | Overview, scene: Scene) -> dict[str, object]:
    picture = _Untitled(of.program, of.overlay, scene)
    parts = [drawn_panel(laid_out(part), picture, part.caption, "node-") for part in picture.parts]
    whole = shelved(parts)
    return {"svg": "".join(whole.markup), "width": whole.width, "height": whole.height}
