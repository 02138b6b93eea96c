"""Paints a layout with box-drawing characters."""

from itertools import groupby, pairwise
from typing import NamedTuple

from irscope.captions.caption import SIGNS
from irscope.graph.layout.geometry import Box, Frame, Label, Layout, Point, Wire
from irscope.graph.scene.scene import Line, State, Tone, tone_of
from irscope.ir.ops import NONE

UP, DOWN, LEFT, RIGHT = 1, 2, 4, 8
"""The arms of a cell. Their sum is the index of its glyph."""
LIGHT = " ╵╷│╴╯╮┤╶╰╭├─┴┬┼"
HEAVY = " ╹╻┃╸┛┓┫╺┗┏┣━┻┳╋"
_DASHED = " ╵╷┆╴╯╮┤╶╰╭├┄┴┬┼"
# Corners clockwise from the top left, the two sides, and where an edge leaves.
_ROUND, _BOLD, _DOUBLE = "╭╮╯╰─│┬", "┏┓┛┗━┃┯", "╔╗╝╚═║╤"
_FAINT, _FRAME = "╭╮╯╰┄┆┬", "┌┐┘└╌╎╌"


class Ink(NamedTuple):
    tone: Tone = "text"
    fill: Tone = "background"
    bold: bool = False


Run = tuple[str, Ink]
_BLANK: Run = (" ", Ink())


def painted(layout: Layout, value: int = NONE) -> list[list[Run]]:
    """Each row as runs of one ink. The edges of `value` stand out."""
    canvas = _Canvas(layout)
    for frame in layout.frames:
        canvas.frame(frame)
    for box in layout.boxes:
        if not box.node.is_chip:
            canvas.box(box, box.node.key == layout.scene.selected, value)
    for wire in layout.wires:
        canvas.wire(wire, value)
    # A chip has no border for edges to end on, so it covers their ends.
    chips = {box.node.key: box for box in layout.boxes if box.node.is_chip}
    for box in chips.values():
        canvas.chip(box)
    for wire in layout.wires:
        if wire.edge and wire.edge.upward and wire.edge.target in chips:
            x, y = wire.points[0]
            canvas.write(x, y + 1, "▲", Ink(tone_of(wire.edge.state, "muted")))
    for label in (*layout.labels, *(frame.title for frame in layout.frames)):
        canvas.label(label)
    return [
        [("".join([cell[0] for cell in run]), ink) for ink, run in groupby(row, key=lambda cell: cell[1])]
        for row in canvas.rows
    ]


def cropped(row: list[Run], left: int, width: int) -> list[Run]:
    """Exactly `width` cells. A word that either end cuts is marked, so that `f32` never reads as `f3`."""
    runs, x = [(" " * min(max(-left, 0), width), Ink())], -left
    for text, ink in row:
        start, end = max(-x, 0), max(width - x, 0)
        if shown := text[start:end]:
            if text[end : end + 1].isalnum():
                shown = shown[:-1] + "…"
            if text[:start][-1:].isalnum():
                shown = "…" + shown[1:]
            runs.append((shown, ink))
        x += len(text)
    return [*runs, (" " * (width - max(x, 0)), Ink())]


def as_text(layout: Layout) -> str:
    return "".join("".join(text for text, _ in row).rstrip() + "\n" for row in painted(layout))


class _Canvas:
    def __init__(self, layout: Layout) -> None:
        self.rows = [[_BLANK] * layout.width for _ in range(layout.height)]
        self._arms: dict[tuple[Point, Point], int] = {}
        self._exits: dict[int, Run] = {}
        self._uprights: set[Point] = set()

    def write(self, x: int, y: int, text: str, ink: Ink) -> None:
        self.rows[y][x : x + len(text)] = [(letter, ink) for letter in text]

    def label(self, label: Label) -> None:
        self.write(label.x, label.y, label.text, Ink(label.tone, bold=label.tone == "error"))

    def outline(self, shape: Box | Frame, glyphs: str, ink: Ink) -> None:
        x, y, inner = shape.x, shape.y, shape.width - 2
        self.write(x, y, glyphs[0] + glyphs[4] * inner + glyphs[1], ink)
        self.write(x, y + shape.height - 1, glyphs[3] + glyphs[4] * inner + glyphs[2], ink)
        for row in self.rows[y + 1 : y + shape.height - 1]:
            row[x] = row[x + inner + 1] = (glyphs[5], ink)

    def frame(self, frame: Frame) -> None:
        self.outline(frame, _FRAME, Ink("border"))
        self.write(frame.title.x - 1, frame.y, " " * (len(frame.title.text) + 2), Ink())

    def box(self, box: Box, is_selected: bool, value: int) -> None:
        node = box.node
        is_faint = node.state == "removed" or node.kind in ("more", "connector")
        glyphs = (
            _BOLD if is_selected else _DOUBLE if node.state == "error" else _FAINT if is_faint else _ROUND
        )
        ink = Ink(tone_of(node.state, "accent" if is_selected else node.family or "muted"))
        self.outline(box, glyphs, ink)
        if node.family:
            self.write(box.x + 1, box.y, SIGNS[node.family], Ink(node.family, bold=True))
        self._exits[node.key] = (glyphs[6], ink)
        fill = node.fill("selection" if is_selected else "background")
        for y, line in enumerate(node.lines, box.y + 1):
            self.write(box.x + 1, y, " " * (box.width - 2), Ink(fill=fill))
            is_bold = line.kind == "title" or line.value == value != NONE or (is_selected and y == box.y + 1)
            self._line(box.x + 2, y, line, node.state, fill, is_bold)
        for y, note in ((box.y, box.note_above), (box.y + box.height - 1, box.note_below)):
            self.write(box.x + box.width - 1 - len(note), y, note, Ink("muted"))

    def chip(self, box: Box) -> None:
        line, fill = box.node.lines[0], box.node.fill("surface")
        ink = Ink(tone_of(box.node.state, box.node.family or "muted"), fill)
        self.write(box.x, box.y, f"[{' ' * (box.width - 2)}]", ink)
        self._line(box.x + (box.width - len(line.text)) // 2, box.y, line, box.node.state, fill, False)

    def _line(self, x: int, y: int, line: Line, state: State, fill: Tone, is_bold: bool) -> None:
        for text, tone in line.spans:
            self.write(x, y, text, Ink("removed" if state == "removed" else tone, fill, is_bold))
            x += len(text)

    def wire(self, wire: Wire, value: int) -> None:
        (first_x, first_y), (last_x, last_y) = wire.points[0], wire.points[-1]
        edge = wire.edge
        if edge is None:
            border, ink = self.rows[first_y][first_x]
            self.write(first_x, first_y, {"━": "┯", "═": "╤"}.get(border, "┬"), ink)
            for y in range(first_y + 1, last_y + 1):
                self.write(first_x, y, "╵" if y == last_y else "│", Ink("muted"))
            return
        is_lit = edge.value == value != NONE
        ink = Ink(tone_of(edge.state, "accent" if is_lit else "muted"))
        glyphs = HEAVY if edge.state == "error" else _DASHED if edge.is_dashed else LIGHT
        for point, arms in _arms_along(wire.points).items():
            # Wires that leave one port join; any others only cross.
            shared = self._arms.get((wire.points[0], point), 0)
            arms = self._arms[wire.points[0], point] = arms | shared
            is_crossing = not shared and arms == LEFT | RIGHT and point in self._uprights
            if not is_crossing:
                self.rows[point[1]][point[0]] = (glyphs[arms], ink)
            if arms & (UP | DOWN):
                self._uprights.add(point)
        self.rows[first_y][first_x] = ("▲", ink) if edge.upward else self._exits.get(edge.source, _BLANK)
        self.rows[last_y][last_x] = ("┴" if edge.upward else "▼", ink)


def _arms_along(points: list[Point]) -> dict[Point, int]:
    """For each cell of a wire, the sides by which the wire leaves it."""
    arms: dict[Point, int] = {}
    for (x, y), (end_x, end_y) in pairwise(points):
        step = (end_x > x) - (end_x < x)
        forward, back = {0: (DOWN, UP), 1: (RIGHT, LEFT), -1: (LEFT, RIGHT)}[step]
        for _ in range(abs(end_x - x) + end_y - y):
            arms[x, y] = arms.get((x, y), 0) | forward
            x, y = x + step, y + (not step)
            arms[x, y] = back
    return arms
