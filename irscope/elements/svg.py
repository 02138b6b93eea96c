"""Draws a chain of tensors side by side as SVG grids, with one element followed through them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from html import escape
from itertools import accumulate, groupby
from math import prod
from typing import Literal, NamedTuple

from irscope.elements.chain import Cell, Chain, Trail, element_chain, spelled_free_sizes
from irscope.elements.grid import Axis, Grid, Slot, around_edges, lay_out, legend
from irscope.elements.move import Index, dims_named
from irscope.elements.plane import Plane, Ruler, Side, cell_at, plane_of
from irscope.elements.sizes import NoElements, spelled
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.support.theme import Theme

_CHARACTER = 7.3
"""The width of a monospace character at the 12px that most text has."""
_LINE = 18
_MARGIN = 16
_WRAP_AT = 1100
_MOST_CELLS = 12
_PLANE_ROOM, _SQUARE, _SHORTEST, _THINNEST = (300, 480), 4, 12, 5
_BETWEEN = {"gap": 16, "tile": 0, "block": 8}


class Sentence(NamedTuple):
    text: str
    tone: Literal["text", "muted", "accent"] = "text"
    indent: int = 0


def elements_svg(
    program: Program, op: Op, theme: Theme, *, sizes: Mapping[str, int] | None = None
) -> str | None:
    """None if the op has no element map. `sizes` sets free sizes by name, such as `%x dim 0`."""
    try:
        chain = element_chain(program, op, sizes)
    except NoElements:
        return None
    return chain_svg(chain, chain.corners()[0], theme)


def chain_svg(chain: Chain, followed: Trail, theme: Theme) -> str:
    picture = _Picture(chain, theme, followed)
    y = picture.strips(picture.grids(picture.plane(), range(len(chain.stages))) + _LINE)
    return picture.drawn(picture.notes(y))


def chain_svgs(chain: Chain, followed: Trail, theme: Theme) -> list[str]:
    """The same in parts and without its `sentences`, for a page to wrap at its own width."""

    def part(draw: Callable[[_Picture], float]) -> str:
        picture = _Picture(chain, theme, followed, margin=4)
        bottom = draw(picture)
        return picture.drawn(bottom + 4) if picture.parts else ""

    grids = [partial(_Picture.grids, top=0, numbers=[number]) for number in range(len(chain.stages))]
    parts = [part(_Picture.plane), *map(part, grids), part(partial(_Picture.strips, y=0))]
    return [svg for svg in parts if svg]


def sentences(chain: Chain, followed: Trail) -> list[Sentence]:
    """The arithmetic of the followed element, then how to read the grids."""
    lines = [Sentence("Following the marked element:", "muted")]
    for number in range(len(chain.moves)):
        for place, line in enumerate(chain.explain(followed, number)):
            lines.append(Sentence(line, "text", 2) if place else Sentence(line, "accent", 1))
    key = ["", legend(chain)]
    for move in chain.moves:
        if move.filler and prod(move.result) > prod(move.source):
            key.append(f"{'Hatched' if move.pads else 'Blank'} cells: {move.filler}.")
        elif prod(move.result) < prod(move.source):
            key.append(f"Elements with no colour are left behind by {move.op.name}.")
    if any(stage.layout for stage in chain.stages):
        key.append("@n is the address, in elements from the start of the buffer.")
    if chain.free_sizes:
        key.append(f"Dynamic, and drawn with {spelled_free_sizes(chain.free_sizes)}.")
    return lines + [Sentence(line, "muted") for line in key]


@dataclass
class _Picture:
    chain: Chain
    theme: Theme
    followed: Trail
    margin: int = _MARGIN
    parts: list[str] = field(default_factory=list)
    right: float = 0

    def drawn(self, y: float) -> str:
        theme, width, hatch = self.theme, round(self.right + self.margin), self._hatch_id
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" class="elements" width="{width}" height="{y:g}" '
            f'viewBox="0 0 {width} {y:g}" font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" '
            f'font-size="12" fill="{theme.text}">'
            f'<defs><pattern id="{hatch}" width="6" height="6" patternUnits="userSpaceOnUse" '
            f'patternTransform="rotate(45)"><path d="M3 0V6" stroke="{theme.muted}"/></pattern></defs>'
            f'<rect width="100%" height="100%" fill="{theme.background}"/>{"".join(self.parts)}</svg>\n'
        )

    @property
    def _hatch_id(self) -> str:
        return f"hatch-{self.theme.muted[1:]}"

    def _text(self, x: float, y: float, text: str, colour: str = "", style: str = "") -> None:
        fill = f' fill="{colour}"' if colour else ""
        self.parts.append(f'<text x="{x:g}" y="{y:g}"{fill}{style}>{escape(text)}</text>')
        self.right = max(self.right, x + len(text) * _CHARACTER * (0.5 if "middle" in style else 1))

    def _tick(self, x: float, y: float, text: str, colour: str = "") -> None:
        self._text(x, y + 3.5, text, colour or self.theme.muted, ' text-anchor="middle" font-size="10"')

    def _outline(self, x: float, y: float, width: float, height: float, colour: str, weight: float) -> None:
        self.parts.append(
            f'<rect x="{x:g}" y="{y:g}" width="{width:g}" height="{height:g}" fill="none" '
            f'stroke="{colour}" stroke-width="{weight}" pointer-events="none"/>'
        )
        self.right = max(self.right, x + width)

    def _mark(self, x: float, y: float, width: float, height: float, weight: float) -> None:
        self.parts.append('<g class="marked">')
        self._outline(x, y, width, height, self.theme.accent, weight)
        self.parts.append("</g>")

    def plane(self) -> float:
        """Draws a large move to scale, and returns where the numbers start."""
        plane = plane_of(self.chain, self.chain.selected)
        if not (plane and plane.is_large):
            return self.margin
        theme, rulers = self.theme, plane.rulers(_PLANE_ROOM, (_SQUARE, _SQUARE), _SHORTEST)
        self._text(self.margin, self.margin + 12, f"{plane.move.op.name} {plane.move.summary}", theme.op)
        x: float = self.margin
        top = y = self.margin + 4 * _LINE
        for side in plane.sides:
            if side is plane.sides[1]:
                self._text(x, top + 24, "→", theme.accent, ' font-size="24"')
                x += 36
            self._text(x, top - 26, side.title, style=' font-weight="bold"')
            self._text(x, top - 10, side.axes, theme.muted)
            width, height = self._side(plane, side, rulers, x, top)
            x, y = (
                x + max(width, max(len(side.title), len(side.axes)) * _CHARACTER) + 16,
                max(y, top + height),
            )
        for fact in plane.facts(rulers, {"padding": "The hatched", "other": "The blank"}):
            y += _LINE
            self._text(self.margin, y + 4, fact)
        self._text(
            self.margin, y + 2 * _LINE + 4, "The numbers, at the edges and the marked element:", theme.muted
        )
        return y + 3 * _LINE

    def _side(
        self, plane: Plane, side: Side, rulers: tuple[Ruler, Ruler], x: float, y: float
    ) -> tuple[int, int]:
        theme, extents = self.theme, (side.rows, side.columns)
        rows, columns = (
            ruler.pieces(extent, _THINNEST)
            for ruler, extent in zip(rulers[:: -1 if side.is_turned else 1], extents)
        )
        ys, xs = ([*accumulate((piece.length for piece in each), initial=0)] for each in (rows, columns))
        margin = f"url(#{self._hatch_id})" if side.margin == "padding" else theme.surface
        self.parts.append(f'<rect x="{x:g}" y="{y:g}" width="{xs[-1]}" height="{ys[-1]}" fill="{margin}"/>')
        paths: dict[int, str] = {}
        for row, top in zip(rows, ys):
            left = x
            for shade, alike in groupby(columns, key=partial(plane.shade, side, row)):
                width = sum(piece.length for piece in alike)
                if shade is not None:
                    paths[shade] = (
                        paths.get(shade, "") + f"M{left:g} {y + top:g}h{width}v{row.length}h-{width}z"
                    )
                left += width
        for shade, path in paths.items():
            edge = f' stroke="{theme.muted}" stroke-width="0.4"' * plane.is_tiled
            self.parts.append(f'<path d="{path}" fill="{theme.palette[shade % len(theme.palette)]}"{edge}/>')
        self._outline(x, y, xs[-1], ys[-1], theme.text, 1)
        if (index := self.followed[side.number]) is not None:
            down, across = (
                cell_at(each, extent.position(index, side.stage.shape))
                for each, extent in zip((rows, columns), extents)
            )
            self._mark(x + across - 4, y + down - 4, 9, 9, 3)
        return xs[-1], ys[-1]

    def grids(self, top: float, numbers: Sequence[int]) -> float:
        """Draws the stages left to right, wrapping, and returns where they end."""
        x: float = self.margin
        bottom = top
        for number in numbers:
            stage = self.chain.stages[number]
            grid = lay_out(self.chain, number, self.followed, _MOST_CELLS, _MOST_CELLS, around_edges)
            cells = {
                (row.at, column.at): self.chain.cell(number, grid.index(row, column))
                for row in grid.rows.slots
                for column in grid.columns.slots
                if row.kind == column.kind == "cell"
            }
            size = _cell_size(list(cells.values()))
            captions = [f"{stage.name}{grid.held()} : {spelled(stage.shape)}", *self._captions(grid)]
            ticks = _tick_widths(grid.rows)
            width = max(sum(ticks) + _edges(grid.columns, size[0])[-1], max(map(len, captions)) * _CHARACTER)
            if number > numbers[0] and x + width > _WRAP_AT:
                x, top = self.margin, bottom + _LINE
            if number > numbers[0]:
                self._text(x, top + 130, "→", self.theme.accent, ' font-size="24"')
                x += 30
            self.parts.append(f'<g class="tensor" data-values="{self.chain.values[number]}">')
            self._text(x, top + 12, captions[0], style=' font-weight="bold"')
            self.parts.append("</g>")
            for line, caption in enumerate(captions[1:], 1):
                is_selected = line == 1 and number == self.chain.selected + 1
                colour = self.theme.op if is_selected else self.theme.muted
                self._text(x, top + 12 + line * 16, caption, colour)
            bottom = max(bottom, self._grid(grid, cells, size, x + sum(ticks), top + 100))
            x += width + 14
        return bottom

    def _captions(self, grid: Grid) -> list[str]:
        move = self.chain.moves[grid.stage - 1] if grid.stage else None
        axes = [
            f"{dims_named(axis.dims)} {way}"
            for way, axis in (("down", grid.rows), ("across", grid.columns))
            if axis.dims
        ]
        return [move.op.name if move else "the source", move.summary if move else "", ", ".join(axes)]

    def _grid(
        self, grid: Grid, cells: Mapping[tuple[Index, Index], Cell], size: tuple[int, int], x: float, y: float
    ) -> float:
        xs = [x + edge for edge in _edges(grid.columns, size[0])]
        ys = [y + edge for edge in _edges(grid.rows, size[1])]
        followed = None
        for row, top, bottom in zip(grid.rows.slots, ys, ys[1:]):
            for column, left, right in zip(grid.columns.slots, xs, xs[1:]):
                if row.kind == column.kind == "cell":
                    cell = cells[row.at, column.at]
                    self._cell(cell, left, top, size)
                    if cell.trail[grid.stage] == self.followed[grid.stage]:
                        followed = left, top
                elif {row.kind, column.kind} == {"gap", "cell"}:
                    self._tick((left + right) / 2, (top + bottom) / 2, "⋮" if row.kind == "gap" else "…")
        for top, bottom, _ in _runs(grid.rows, ys, ("tile", "block")):
            for left, right, _ in _runs(grid.columns, xs, ("tile", "block")):
                self._outline(left, top, right - left, bottom - top, self.theme.text, 1.5)
        if followed:
            self._mark(*followed, *size, 4)
        for middle, depth, text, colour in self._ticks(grid.columns, xs):
            self._tick(middle, y - 9 - 13 * depth, text, colour)
        widths = _tick_widths(grid.rows)[::-1]
        for middle, depth, text, colour in self._ticks(grid.rows, ys):
            self._tick(x - sum(widths[:depth]) - widths[depth] / 2, middle, text, colour)
        return ys[-1]

    def _ticks(self, axis: Axis, edges: list[float]) -> Iterator[tuple[float, int, str, str]]:
        """Each coordinate's place along the axis, how far out it stands, its text and its colour."""
        for slot, start, end in zip(axis.slots, edges, edges[1:]):
            if slot.at:
                yield (start + end) / 2, 0, str(slot.at[-1]), self.theme.muted
        for start, end, slot in _runs(axis, edges, ("block",)) if len(axis.dims) == 2 else ():
            yield (start + end) / 2, 1, str(slot.at[0]), self.theme.text

    def _cell(self, cell: Cell, x: float, y: float, size: tuple[int, int]) -> None:
        theme, (width, height) = self.theme, size
        fill = f"url(#{self._hatch_id})" if cell.is_padding else theme.surface
        if cell.shade is not None:
            fill = theme.palette[cell.shade % len(theme.palette)]
        steps = [stage.at(index) for stage, index in zip(self.chain.stages, cell.trail) if index is not None]
        born = cell.trail.index(next(index for index in cell.trail if index is not None))
        filler = f" ({self.chain.moves[born - 1].filler})" if born else ""
        self.parts.append(
            f'<g data-element="{escape(steps[0])}"><title>{escape(" → ".join(steps) + filler)}</title>'
            f'<rect x="{x:g}" y="{y:g}" width="{width}" height="{height}" '
            f'fill="{fill}" stroke="{theme.border}"/>'
        )
        if cell.label:
            self._text(x + width / 2, y + 17, cell.label, style=' text-anchor="middle"')
        if cell.address is not None:
            self._tick(x + width / 2, y + height - 9, f"@{cell.address}", theme.text)
        self.parts.append("</g>")

    def strips(self, y: float) -> float:
        """The order in memory is what a pack is for, and a grid of tiles does not show it."""
        chain = self.chain
        ends = (0, len(chain.stages) - 1)
        if any(move.op.name.startswith("memref.") for move in chain.moves):
            return y
        width = max(self.right, 600) if self.parts else 430
        self._text(self.margin, y + 12, "In row-major order:", self.theme.muted)
        left = self.margin + (max(len(chain.stages[end].name) for end in ends) + 1) * _CHARACTER
        strips = [chain.in_memory_order(end, 32) for end in ends]
        size = _cell_size(strips[0] + strips[1])
        room = int((width - left - _LINE) // size[0])
        y += _LINE + 4
        for end, strip in zip(ends, strips):
            shape, cells = chain.stages[end].shape, strip[:room]
            self._text(self.margin, y + 17, chain.stages[end].name)
            for position, cell in enumerate(cells):
                self._cell(cell, left + position * size[0], y, size)
            run = prod(shape[-2:] if len(shape) > 2 else shape[-1:])
            for start in range(0, len(cells), run):
                count = min(run, len(cells) - start)
                self._outline(left + start * size[0], y, count * size[0], size[1], self.theme.text, 1.5)
            if len(cells) < prod(shape):
                self._text(left + len(cells) * size[0] + 4, y + 17, "…", self.theme.muted)
            y += size[1] + 8
        return y + 8

    def notes(self, y: float) -> float:
        for text, tone, indent in sentences(self.chain, self.followed):
            self._text(self.margin + 16 * indent, y + 12, text, getattr(self.theme, tone))
            y += _LINE if text else 8
        return y + self.margin


def _cell_size(cells: list[Cell]) -> tuple[int, int]:
    addresses = [len(f"@{cell.address}") for cell in cells if cell.address is not None]
    longest = max([len(cell.label) for cell in cells] + addresses)
    return max(26, round(longest * _CHARACTER) + 8), 38 if addresses else 26


def _edges(axis: Axis, cell: int) -> list[int]:
    return list(accumulate((_BETWEEN.get(slot.kind, cell) for slot in axis.slots), initial=0))


def _tick_widths(rows: Axis) -> list[int]:
    return [digits * 6 + 10 for digits in rows.digits]


def _runs(axis: Axis, edges: list[float], cut_at: tuple[str, ...]) -> Iterator[tuple[float, float, Slot]]:
    """Where each stretch of cells between two cuts starts and ends, and its first cell."""
    for _, group in groupby(enumerate(axis.slots), key=lambda entry: entry[1].kind in cut_at):
        entries = list(group)
        if cells := [slot for _, slot in entries if slot.kind == "cell"]:
            yield edges[entries[0][0]], edges[entries[-1][0] + 1], cells[0]
