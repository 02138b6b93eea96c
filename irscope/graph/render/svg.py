"""Def-use graphs as SVG documents: a title, one panel for each part, the findings and a legend."""

from collections.abc import Iterable, Sequence
from math import sqrt
from textwrap import wrap
from typing import NamedTuple, Unpack
from zlib import crc32

from irscope.captions.caption import SIGNS
from irscope.graph.layout.geometry import Layout
from irscope.graph.layout.layout import laid_out
from irscope.graph.picture import Picture, View
from irscope.graph.render.svg_shapes import COLUMN, ROW, family_sign, shapes, stylesheet, xml_text
from irscope.graph.scene.control_flow import control_flow_scene
from irscope.graph.scene.overlay import Overlay
from irscope.graph.scene.scene import GLYPHS, STATES, tone_of
from irscope.ir.change import Change
from irscope.ir.finding import Finding
from irscope.ir.ops import NONE, Op
from irscope.ir.program import Program
from irscope.support.theme import Theme

_MARGIN, _GAP, _NARROWEST = 24, 48, 420
_LINE = 20
_MOST_NOTES = 8
_PAD, _SCREEN = 12, 1872


class Panel(NamedTuple):
    markup: list[str]
    """Joined once, at the end: a whole model's is tens of megabytes."""
    width: int
    height: int


def graph_svg(program: Program, theme: Theme, *, title: str = "", **view: Unpack[View]) -> str:
    """A node has `data-op` and `data-values`, and an edge `data-value`, with the program's ids."""
    picture = Picture.of(program, **view)
    anchor = "node-" if len(picture.parts) > 1 or picture.overview else ""
    panels = [drawn_panel(layout, picture, layout.scene.caption, anchor) for layout in picture.layouts()]
    if picture.overview:
        panels = [_framed(panel, picture.insides.get(at)) for at, panel in enumerate(panels)]
    return _document((_packed if picture.overview else shelved)(panels), [picture], theme, title)


def step_svg(
    program: Program, change: Change, theme: Theme, findings: Iterable[Finding] = (), title: str = ""
) -> str:
    """Before and after, side by side. `change` is already applied, and is again on return."""
    program.apply(change.inverse())
    try:
        before = Picture.of_step(program, Overlay(program, change.inverse()).looking_forward())
        left = _side_panel(before, "before")
    finally:
        program.apply(change)
    after = Picture.of_step(program, Overlay(program, change, findings).without_removed())
    right = _side_panel(after, "after")
    middle = left.width + _GAP // 2
    height = max(left.height, right.height)
    divider = f'<path class="g-wire g-dashed" opacity=".5" d="M{middle} 0V{height}"/>'
    markup = [*left.markup, divider, *_moved(right.markup, left.width + _GAP, 0)]
    return _document(Panel(markup, left.width + _GAP + right.width, height), [before, after], theme, title)


def control_flow_svg(program: Program, op: Op, theme: Theme, findings: Iterable[Finding] = ()) -> str | None:
    """None if no region around `op` branches, or if it has too many blocks to draw."""
    if (scene := control_flow_scene(program, op, findings)) is None:
        return None
    picture = Picture(program, Overlay(program), scene)
    return _document(drawn_panel(laid_out(picture.scene), picture, ""), [], theme, scene.caption)


def _side_panel(picture: Picture, side: str) -> Panel:
    return shelved(
        [
            drawn_panel(part, picture, f"{side} · {part.scene.caption}".rstrip(" ·"))
            for part in picture.layouts()
        ]
    )


def drawn_panel(layout: Layout, picture: Picture, caption: str, anchor: str = "") -> Panel:
    markup = ["\n".join(shapes(layout, picture, anchor))]
    if not caption:
        return Panel(markup, layout.width * COLUMN, layout.height * ROW)
    heading = f'<text class="g-caption g-text" x="4" y="13">{xml_text(caption)}</text>'
    width = max(layout.width, len(caption) + 1) * COLUMN
    return Panel([heading, *_moved(markup, 0, 2 * ROW)], width, (layout.height + 2) * ROW)


def _moved(markup: list[str], x: int, y: int) -> list[str]:
    return [f'<g transform="translate({x} {y})">', *markup, "</g>"]


def _framed(panel: Panel, group: int | None) -> Panel:
    width, height = panel.width + 2 * _PAD, panel.height + 2 * _PAD
    identity = f' id="inside-{group}"' * (group is not None)
    frame = f'<rect class="g-panel"{identity} width="{width}" height="{height}" rx="10"/>'
    return Panel([frame, *_moved(panel.markup, _PAD, _PAD)], width, height)


def _packed(panels: Sequence[Panel]) -> Panel:
    """Each goes as high as it can, beside or below the last few, on a sheet at least as wide as a screen."""
    area = sum((panel.width + _MARGIN) * (panel.height + _MARGIN) for panel in panels)
    limit = max(1.5 * sqrt(area), _SCREEN)
    markup: list[str] = []
    placed: list[tuple[int, int, int]] = []  # Left, right and bottom, with the margin.
    for panel in panels:
        places = [
            (
                max(
                    [low for left, right, low in placed if left < x + panel.width + _MARGIN and x < right],
                    default=0,
                ),
                x,
            )
            for x in (0, *(right for _, right, _ in placed[-12:] if right + panel.width <= limit))
        ]
        y, x = min(places)
        markup += _moved(panel.markup, x, y)
        placed.append((x, x + panel.width + _MARGIN, y + panel.height + _MARGIN))
    return Panel(markup, max(each[1] for each in placed) - _MARGIN, max(each[2] for each in placed) - _MARGIN)


def shelved(panels: Sequence[Panel]) -> Panel:
    """Left to right in rows, on a sheet about as wide as it is tall."""
    area = sum((panel.width + _GAP) * (panel.height + _GAP) for panel in panels)
    limit = max(1.3 * sqrt(area), 1600)
    placed, x, y, width, height = [], 0, 0, 0, 0
    for panel in panels:
        if x and x + panel.width > limit:
            x, y = 0, height + _GAP
        placed += _moved(panel.markup, x, y)
        width, height = max(width, x + panel.width), max(height, y + panel.height)
        x += panel.width + _GAP
    return Panel(placed, width, height)


def _document(body: Panel, pictures: list[Picture], theme: Theme, title: str) -> str:
    inner = max(body.width, _NARROWEST)
    parts, y = [], _MARGIN
    for line in wrap(title, min(inner // 10, 120)):
        parts.append(f'<text class="g-title g-text" x="{_MARGIN}" y="{y + 14}">{xml_text(line)}</text>')
        y += _LINE + 6
    legend = _legend(pictures, inner) if pictures else Panel([], 0, 0)
    graph = Panel(_moved(body.markup, (inner - body.width) // 2, 0), inner, body.height)
    notes = _notes(pictures[-1], inner) if pictures else legend
    # Nobody would find a legend at the foot of a whole model.
    for panel in (legend, notes, graph) if body.height > 2000 else (graph, notes, legend):
        if panel.height:
            parts += _moved(panel.markup, _MARGIN, y)
            y += panel.height + 12
    width, height = inner + 2 * _MARGIN, y + _MARGIN - 12
    scope = f"irscope-{crc32(repr(theme).encode()):08x}"
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="{scope}" role="img" width="{width}" '
        f'height="{height}" viewBox="0 0 {width} {height}" xml:space="preserve">\n'
        f"<desc>{xml_text(title or 'Def-use graph')}</desc>\n"
        f"<style>{stylesheet(theme, scope)}</style>\n"
        f'<rect class="g-ground" width="{width}" height="{height}"/>'
    )
    return "\n".join([head, *parts, "</svg>\n"])


def _notes(picture: Picture, width: int) -> Panel:
    """The findings in words, since a slide has no tooltips."""
    notes, columns = picture.notes(), min(int(width / 7.3), 160)
    rows = [
        (row, tone)
        for note, tone in notes[:_MOST_NOTES]
        for row in wrap(note, columns, subsequent_indent="  ", max_lines=4)
    ]
    if len(notes) > _MOST_NOTES:
        rows.append((f"and {len(notes) - _MOST_NOTES:,} more findings", "muted"))
    markup = [
        f'<text class="g-note g-{tone}" y="{index * ROW + 12}">{xml_text(row)}</text>'
        for index, (row, tone) in enumerate(rows)
    ]
    return Panel(markup, width, len(rows) * ROW)


def _legend(pictures: list[Picture], width: int) -> Panel:
    """Only what the picture uses."""
    nodes = [node for picture in pictures for node in picture.scene.nodes]
    is_cut = any(node.op == NONE for picture in pictures for part in picture.parts for node in part.nodes)
    edges = [edge for picture in pictures for edge in picture.scene.edges]
    glyphs = {line.spans[0][0][:1] for node in nodes for line in node.lines if node.kind != "group"}
    kinds, states = {edge.kind for edge in edges}, {node.state for node in nodes}
    families = {node.family for node in nodes if node.kind == "op"}
    has_left_out = any(node.operands_left_out or node.users_left_out for node in nodes)
    box = '<rect class="g-box {}" y="2" width="22" height="14" rx="{}"/>'
    wire = '<path class="g-wire {}" d="M0 9H22"/>'
    sign = '<text class="g-note g-{}" x="11" y="13" text-anchor="middle">{}</text>'
    entries = [
        *((family_sign(family, 13, 9), family, family in families) for family in SIGNS),
        (box.format("", 3), "other op" if any(families) else "op", "" in families),
        (box.format("g-group g-box-compute", 3), "group of ops", any(node.kind == "group" for node in nodes)),
        (box.format("g-argument", 7), "argument", any(node.kind == "argument" for node in nodes)),
        (box.format("g-connector g-dashed", 7), "continued elsewhere", is_cut),
        (wire.format(""), "use, with its type", "use" in kinds),
        (wire.format("g-dashed"), "capture or control", bool(kinds - {"use"})),
        (sign.format("muted", "◦"), "inline operand", "◦" in glyphs),
        (sign.format("muted", "▸"), "folded region", "▸" in glyphs),
        (sign.format("muted", "↑↓"), "not drawn", has_left_out),
    ]
    for state in STATES[1:]:
        swatch = box.format(f"g-box-{state}", 3) + sign.format(tone_of(state, ""), GLYPHS[state])
        entries.append((swatch, state, state in states or GLYPHS[state] in glyphs - {"+"}))
    parts, x, y = [], 0, 0
    for swatch, name, is_used in entries:
        size = 28 + round(len(name) * 7.3)
        if is_used:
            x, y = (0, y + _LINE) if x + size > width else (x, y)
            parts += _moved([swatch, f'<text class="g-note g-muted" x="28" y="13">{name}</text>'], x, y)
            x += size + 16
    return Panel(['<g class="legend">', *parts, "</g>"], width, y + _LINE)
