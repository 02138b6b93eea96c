"""Draws a move's two sides to scale in terminal cells."""

from dataclasses import dataclass

from rich.style import Style
from rich.text import Text

from irscope.elements.chain import Trail
from irscope.elements.plane import Piece, Plane, Side, cell_at
from irscope.support.theme import Theme

_ARROW = " → "
_SQUARE = 1, 2
"""The rows and columns of cells that look square."""
_SHORTEST = 3


@dataclass
class PlanePainter:
    plane: Plane
    theme: Theme
    width: int
    height: int

    def __post_init__(self) -> None:
        beside = max(self.height - 2, 1), max((self.width - len(_ARROW)) // 2, 2)
        above = max(self.height // 2 - 1, 1), self.width
        self.rulers = self.plane.rulers(beside, _SQUARE, _SHORTEST)
        wide = self.plane.rulers(above, _SQUARE, _SHORTEST)
        # A wide tensor is drawn larger with one side above the other.
        self._is_stacked = above[0] >= _SHORTEST and (
            wide[1].length / wide[1].step > self.rulers[1].length / self.rulers[1].step
        )
        if self._is_stacked:
            self.rulers = wide

    def lines(self, cursor: Trail, active: int) -> list[Text]:
        muted, panels = self.theme.muted, []
        for side in self.plane.sides:
            is_active = side.number == active
            colour = self.theme.accent if is_active else self.theme.text
            title = Text.assemble((side.title, Style(color=colour, bold=True, underline=is_active)))
            axes = Text.assemble((side.axes, muted))
            head = [Text("  ").join([title, axes])] if self._is_stacked else [title, axes]
            panels.append([*head, *self._picture(side, cursor)])
        if self._is_stacked:
            return panels[0] + panels[1]
        left = min(max(line.cell_len for line in panels[0]), (self.width - len(_ARROW)) // 2)
        lines = []
        for number in range(max(map(len, panels))):
            first, second = (panel[number] if number < len(panel) else Text() for panel in panels)
            first.truncate(left, overflow="ellipsis", pad=True)
            lines.append(Text.assemble(first, (_ARROW if number == 0 else " " * len(_ARROW), muted), second))
        return lines

    def facts(self) -> list[str]:
        return self.plane.facts(self.rulers, {"padding": "╱╱", "other": "··"})

    def stride(self, side: Side, along: str) -> tuple[tuple[int, ...], int]:
        """The dims of the `rows`, the `columns` or those `held`, and the elements that a key moves by."""
        if along == "held":
            shown = side.rows.dims + side.columns.dims
            return tuple(dim for dim in range(len(side.stage.shape)) if dim not in shown), 1
        axis = along == "columns"
        return (side.rows, side.columns)[axis].dims, self.rulers[axis ^ side.is_turned].step

    def pieces(self, side: Side) -> tuple[list[Piece], list[Piece]]:
        rows, columns = self.rulers
        if side.is_turned:
            rows, columns = columns.scaled(1 / 2), rows.scaled(2)
        return rows.pieces(side.rows, 1), columns.pieces(side.columns, 1)

    def _picture(self, side: Side, cursor: Trail) -> list[Text]:
        rows, columns = self.pieces(side)
        index, shape = cursor[side.number], side.stage.shape
        lines = []
        for row in rows:
            line = Text.assemble(*(self._square(side, row, column) for column in columns))
            lines += [line.copy() for _ in range(row.length)]
        if index is not None:
            y, x = (
                cell_at(rows, side.rows.position(index, shape)),
                cell_at(columns, side.columns.position(index, shape)),
            )
            mark = Text("◆", Style(color=self.theme.accent, bgcolor=self.theme.background, reverse=True))
            lines[y] = Text.assemble(lines[y][:x], mark, lines[y][x + 1 :])
        return lines

    def _square(self, side: Side, row: Piece, column: Piece) -> tuple[str, Style]:
        theme, shade = self.theme, self.plane.shade(side, row, column)
        place = Style.from_meta({"square": (side.number, row.elements.start, column.elements.start)})
        if shade is None:
            glyph = "╱" if side.margin == "padding" else "·"
            return glyph * column.length, Style(color=theme.text, bgcolor=theme.surface) + place
        colour = theme.palette[shade % len(theme.palette)]
        return " ░"[shade % 2] * column.length, Style(color=theme.border, bgcolor=colour) + place
