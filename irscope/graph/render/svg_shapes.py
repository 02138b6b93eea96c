"""One layout as SVG elements. Colours come from the classes that `stylesheet` defines."""

from collections.abc import Iterator
from functools import lru_cache
from html import escape

from irscope.captions.caption import SIGNS, Family
from irscope.graph.layout.geometry import Box, Frame, Label, Layout, Wire
from irscope.graph.picture import Picture
from irscope.graph.scene.scene import STATES, Line, Span, fill_of, tone_of
from irscope.ir.ops import NONE
from irscope.support.messages import without_controls
from irscope.support.theme import SHADES, Theme, mixed

COLUMN, ROW = 8, 16
"""A cell, in pixels."""
MONOSPACE = "'DejaVu Sans Mono',Menlo,Consolas,'Liberation Mono','JetBrains Mono',monospace"
_BEND = 6
TINT = 0.1
_TONES = "text muted accent added removed changed error warning value op type attribute number"


def xml_text(text: str) -> str:
    return escape(without_controls(text), quote=False)


def stylesheet(theme: Theme, scope: str) -> str:
    """Every rule is under `scope`, so that pictures in several themes can share a page."""
    rules = {
        "text": f"font:13px {MONOSPACE};white-space:pre",
        ".g-ground": f"fill:{theme.background}",
        ".g-note": "font-size:12px",
        ".g-badge": "font-size:10px",
        ".g-sign": f"font-size:12px;font-weight:bold;text-anchor:middle;fill:{theme.background}",
        ".g-caption": "font-weight:bold",
        ".g-title": "font-size:16px;font-weight:bold",
        ".g-frame": f"fill:{theme.muted};fill-opacity:.05;stroke:{theme.border}",
        ".g-box": f"fill:{theme.surface};stroke:{theme.muted};stroke-opacity:.7",
        ".g-argument": f"fill:{theme.background}",
        ".g-connector": f"fill:{theme.background};stroke:{theme.accent}",
        ".g-group": "stroke-width:2",
        ".g-panel": f"fill:none;stroke:{theme.border}",
        ".g-wire": f"fill:none;stroke:{theme.muted};stroke-width:1.25",
        ".g-dashed": "stroke-dasharray:5 3",
    }
    rules |= {f".g-{tone}": f"fill:{getattr(theme, tone)}" for tone in (*_TONES.split(), *SIGNS)}
    for family in SIGNS:
        colour = theme.colour(family)
        rules[f".g-box-{family}"] = (
            f"fill:{mixed(theme.surface, colour, TINT)};stroke:{colour};stroke-opacity:1"
        )
    rules[".g-selected"] = f"fill:{theme.selection};stroke:{theme.accent};stroke-opacity:1"
    rules |= {f".g-{shade}": f"fill:{theme.colour(shade)}" for shade in SHADES}
    for state in STATES[1:]:
        colour, fill = getattr(theme, tone_of(state, "")), getattr(theme, fill_of(state, "surface"))
        rules[f".g-box-{state}"] = f"fill:{fill};stroke:{colour};stroke-opacity:1;stroke-width:1.5"
        rules[f".g-wire-{state}"] = f"stroke:{colour};stroke-width:{2.5 if state == 'error' else 1.5}"
    rules[".g-bold"] = "stroke-width:2.5"
    # Where a link lands.
    rules[":target>.g-box"] = f"fill:{theme.selection};stroke:{theme.accent};stroke-opacity:1;stroke-width:5"
    rules[".g-panel:target"] = f"stroke:{theme.accent};stroke-width:5"
    rules[":target"] = "scroll-margin:30vh 30vw"
    return "".join(f".{scope} {selector}{{{body}}}" for selector, body in rules.items())


def shapes(layout: Layout, picture: Picture, anchor: str = "") -> Iterator[str]:
    """With an `anchor`, nodes get ids that start with it, and connectors link to their far ends."""
    yield from map(_frame, layout.frames)
    yield from map(_wire, layout.wires)
    for box in layout.boxes:
        yield _box(box, picture, box.node.key == layout.scene.selected, anchor)
    yield from (_label(label, shift=-5) for label in layout.labels)
    yield from (_label(frame.title) for frame in layout.frames)


def _frame(frame: Frame) -> str:
    return (
        f'<rect class="g-frame" x="{frame.x * COLUMN + COLUMN // 2}" '
        f'y="{frame.y * ROW + 5}" width="{(frame.width - 1) * COLUMN}" '
        f'height="{frame.height * ROW - 12}" rx="8"/>'
    )


def _label(label: Label, shift: int = 0) -> str:
    """On a patch of background, since it may lie across a line."""
    x, y, size = label.x * COLUMN + 2, label.y * ROW, len(label.text)
    text = f'class="g-note g-{label.tone}"'
    if label.is_on_line:
        width = round(size * 7.3) + 8
        x += (size * COLUMN - width) // 2
        patch = f'<rect class="g-ground" x="{x - 2}" y="{y - 1}" width="{width}" height="15" rx="4"/>'
        return f'{patch}<text {text} x="{x + 2}" y="{y + 10}">{xml_text(label.text)}</text>'
    if label.is_before_line:
        text += ' text-anchor="end"'
        x += size * COLUMN - 4 - 2 * shift
    return f'<text {text} x="{x + shift}" y="{y + 11}">{xml_text(label.text)}</text>'


def _wire(wire: Wire) -> str:
    points = [(x * COLUMN + COLUMN // 2, y * ROW + ROW // 2) for x, y in wire.points]
    (first_x, first_y), (last_x, last_y) = points[0], points[-1]
    first_y += 1
    edge = wire.edge
    if edge is None:
        dot = f'<circle class="g-muted" cx="{last_x}" cy="{last_y}" r="2"/>'
        return f'<path class="g-wire" d="M{first_x} {first_y}V{last_y}"/>{dot}'
    last_y -= 1
    path = f"M{first_x} {first_y + 7 * edge.upward}"
    for (from_x, y), (to_x, _) in zip(points[1:-1:2], points[2:-1:2]):
        bend = min(_BEND, abs(to_x - from_x) // 2)
        side = bend if to_x > from_x else -bend
        path += f"V{y - bend}q0 {bend} {side} {bend}H{to_x - side}q{side} 0 {side} {bend}"
    path += f"V{last_y - 7 * (not edge.upward)}"
    head = f"M{first_x} {first_y}l4 8h-8z" if edge.upward else f"M{last_x} {last_y}l4 -8h-8z"
    style = "g-wire" + f" g-wire-{edge.state}" * bool(edge.state) + " g-dashed" * edge.is_dashed
    value = "" if edge.value == NONE else f' data-value="{edge.value}"'
    return (
        f'<g class="edge"{value}><path class="{style}" d="{path}"/>'
        f'<path class="g-{tone_of(edge.state, "muted")}" d="{head}"/></g>'
    )


def _box(box: Box, picture: Picture, is_selected: bool, anchor: str) -> str:
    node = box.node
    x, y = box.x * COLUMN + COLUMN // 2, box.y * ROW + ROW // 2 - 1
    width, height = (box.width - 1) * COLUMN, (box.height - 1) * ROW + 2
    style = "g-box" + {"op": "", "argument": " g-argument", "group": " g-group"}.get(
        node.kind, " g-connector g-dashed"
    )
    style += f" g-box-{node.family}" * bool(node.family) + f" g-{node.fill('')}" * (node.fill("") in SHADES)
    style += " g-selected g-bold" * is_selected + f" g-box-{node.state}" * bool(node.state)
    style += " g-dashed" * (node.state == "removed")
    radius = 6 if node.kind in ("op", "group") else 16
    parts = [f'<rect class="{style}" x="{x}" y="{y}" width="{width}" height="{height}" rx="{radius}"/>']
    if node.family and node.kind == "op":
        parts.append(family_sign(node.family, x + 1, y + 1))
    if node.kind == "group" and node.stands_for > 1:
        parts[:0] = (parts[0].replace("<rect", f'<rect transform="translate({d} {d})"') for d in (6, 3))
    for row, line in enumerate(node.lines, box.y + 1):
        text = _line(line, x + 12, row * ROW + 12, picture)
        parts.append(f'<a href="#{anchor}{line.link}">{text}</a>' if anchor and line.link != NONE else text)
    for op in node.unlisted:
        parts.append(f'<g class="inline" data-op="{op}" data-values="{picture.program.ops[op].result.id}"/>')
    for row, note in ((box.y, box.note_above), (box.y + box.height - 1, box.note_below)):
        if note:
            parts.append(_badge(note, x + width - 4, row * ROW + ROW // 2 + (1 if row > box.y else -1)))
    if node.op == NONE:
        body = "".join(parts)
        is_one_link = anchor and node.link != NONE and len(node.lines) == 1
        return f'<a href="#{anchor}{node.link}">{body}</a>' if is_one_link else body
    if node.kind == "argument" and picture.overview:
        anchor = ""  # Several panels can show one argument.
    identity = f' id="{anchor}{node.key}"' * bool(anchor) + f' data-op="{node.op}"' * (node.kind == "op")
    values = " ".join([str(value) for value, _ in node.outputs])
    title = xml_text(picture.tooltip(node))
    identity += f' data-group="{node.key}"' * (node.kind == "group")
    drawn = f'<g class="node"{identity} data-values="{values}"><title>{title}</title>{"".join(parts)}</g>'
    return f'<a href="#inside-{node.link}">{drawn}</a>' if node.link != NONE else drawn


def family_sign(family: Family, x: int, y: int) -> str:
    return (
        f'<circle class="g-{family}" cx="{x}" cy="{y}" r="8"/>'
        f'<text class="g-sign" x="{x}" y="{y + 4}">{SIGNS[family]}</text>'
    )


def _badge(text: str, right: int, y: int) -> str:
    width = 6 * len(text) + 8
    return (
        f'<rect class="g-box g-argument" x="{right - width}" y="{y - 6}" width="{width}" height="12" rx="6"/>'
        f'<text class="g-badge g-muted" x="{right - width + 4}" y="{y + 3.5}">{text}</text>'
    )


@lru_cache(maxsize=4096)
def _span(span: Span) -> str:
    return f'<tspan class="g-{span[1]}">{xml_text(span[0])}</tspan>'


def _line(line: Line, x: int, y: int, picture: Picture) -> str:
    bold = ' class="g-caption"' * (line.kind == "title")
    text = f'<text x="{x}" y="{y}"{bold}>{"".join(map(_span, line.spans))}</text>'
    if not line.ops:
        return text if line.value == NONE else f'<g data-value="{line.value}">{text}</g>'
    title = xml_text("\n".join(map(picture.op_text, reversed(line.ops))))
    text = f"<title>{title}</title>{text}"
    for op in line.ops:
        text = (
            f'<g class="inline" data-op="{op}" data-values="{picture.program.ops[op].result.id}">{text}</g>'
        )
    return text
