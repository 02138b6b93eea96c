"""Draws a chain's grids in terminal cells, as many and as large as a pane has room for."""

from dataclasses import dataclass
from math import prod

from rich.style import Style
from rich.text import Text

from irscope.elements.chain import Cell, Chain, Trail
from irscope.elements.grid import Axis, Grid, Slot, around_cursor, lay_out
from irscope.elements.sizes import spelled
from irscope.support.theme import Theme

_MOST_CELLS = 24
_LONG_TITLE, _SHORT_TITLE = 30, 16
_ARROW = " → "
_EDGES = ("tile", "block")


@dataclass
class Painter:
    chain: Chain
    theme: Theme
    cursor: Trail
    active: int
    """The stage that the cursor is in."""
    labelled: bool = True
    addressed: bool = True
    roomy: bool = True
    """With coordinates and ruled lines. Without, an underline ends each tile."""
    longest_title: int = _LONG_TITLE

    def side_by_side(self, move: int, width: int, height: int) -> list[Text]:
        """Both sides of a move and the neighbours that fit, in at most `height` lines if possible."""
        self.roomy = height >= 10 and width >= 50
        self.addressed = self._has_room(move, width)
        self.labelled = self._has_room(move, width)
        stages = [move, move + 1]
        self.longest_title = _LONG_TITLE
        if not self.roomy and sum(map(self._full_width, stages)) + len(_ARROW) > width:
            self.longest_title = _SHORT_TITLE
        for stage in sorted(range(len(self.chain.stages)), key=lambda stage: abs(stage - move - 0.5))[2:]:
            more = sorted([*stages, stage])
            if sum(min(self._full_width(n), 40) + len(_ARROW) for n in more) > width:
                break
            stages = more
        panels = [self._panel(grid) for grid in self._fitted(stages, width, height)]
        lines = []
        for number in range(max(map(len, panels))):
            joint = Text(_ARROW if number == 0 else " " * len(_ARROW), self.theme.muted)
            lines.append(
                joint.join(p[number] if number < len(p) else Text(" " * p[0].cell_len) for p in panels)
            )
        return lines

    def alone(self, width: int, height: int) -> list[Text]:
        """The tensor of a chain that has no move."""
        self.roomy = height >= 10
        return self._panel(self._fitted([0], width, height)[0])

    def strip(self, stage: int, width: int) -> Text:
        """The first elements in row-major order."""
        size, count = self._cell_width(stage), prod(self.chain.stages[stage].shape)
        cells = self.chain.in_memory_order(stage, (width - 1) // size)
        drawn = [self._cell(stage, cell, size) for cell in cells]
        return Text.assemble(*drawn, "…" if len(cells) < count else "")

    def _has_room(self, move: int, width: int) -> bool:
        return (self._cell_width(move) + self._cell_width(move + 1)) * 4 <= width

    def _grid(self, stage: int, rows: int, columns: int) -> Grid:
        return lay_out(self.chain, stage, self.cursor, rows, columns, around_cursor)

    def _fitted(self, stages: list[int], width: int, height: int) -> list[Grid]:
        rows = dict.fromkeys(stages, max(min(_MOST_CELLS, height), 1))
        columns = dict.fromkeys(stages, _MOST_CELLS)
        grids = {stage: self._grid(stage, rows[stage], _MOST_CELLS) for stage in stages}
        for stage in stages:
            while rows[stage] > 1 and self._height(grids[stage]) > height:
                rows[stage] -= 1
                grids[stage] = self._grid(stage, rows[stage], _MOST_CELLS)
        while sum(map(self._width, grids.values())) + len(_ARROW) * (len(stages) - 1) > width:
            widest = max(stages, key=lambda stage: (columns[stage] > 1, self._width(grids[stage])))
            if columns[widest] == 1:
                break
            columns[widest] -= 1
            grids[widest] = self._grid(widest, rows[widest], columns[widest])
        return list(grids.values())

    def _cell_width(self, stage: int) -> int:
        if not self.labelled:
            return 2
        first = self.chain.stages[0]
        ends = (self.chain.address(stage, corner) for corner in self.chain.stages[stage].corners)
        address = max((len(f"@{end}") for end in ends if end is not None), default=0) * self.addressed
        return len(first.label(first.corners[0])) + address + 1

    def _tick_widths(self, rows: Axis) -> list[int]:
        return [digits + 1 for digits in rows.digits] if self.roomy else []

    def _title(self, grid: Grid) -> str:
        stage = self.chain.stages[grid.stage]
        return f"{stage.name}{grid.held()} {spelled(stage.shape)}"

    def _width(self, grid: Grid) -> int:
        size = self._cell_width(grid.stage)
        cells = sum(size if slot.kind == "cell" else 1 for slot in grid.columns.slots)
        return max(cells + sum(self._tick_widths(grid.rows)), min(len(self._title(grid)), self.longest_title))

    def _full_width(self, stage: int) -> int:
        return self._width(self._grid(stage, 1, _MOST_CELLS))

    def _height(self, grid: Grid) -> int:
        if self.roomy:
            return 1 + len(grid.columns.dims) + len(grid.rows.slots)
        return 1 + sum(slot.kind == "cell" for slot in grid.rows.slots)

    def _panel(self, grid: Grid) -> list[Text]:
        theme, size, ticks = self.theme, self._cell_width(grid.stage), self._tick_widths(grid.rows)
        is_active = grid.stage == self.active
        title = Style(color=theme.accent if is_active else theme.text, bold=True, underline=is_active)
        lines = [Text.assemble((self._title(grid), title))]
        for depth in range(len(grid.columns.dims) if self.roomy else 0):
            heads = (
                f"{head if len(head) < size else '':>{size - 1}} " if slot.kind == "cell" else " "
                for slot, head in zip(grid.columns.slots, _heads(grid.columns, depth))
            )
            lines.append(Text(" " * sum(ticks) + "".join(heads), theme.muted))
        row_heads = [_heads(grid.rows, depth) for depth in range(len(ticks))]
        for number, row in enumerate(grid.rows.slots):
            if self.roomy or row.kind == "cell":
                margin = "".join(f"{heads[number]:>{width - 1}} " for heads, width in zip(row_heads, ticks))
                parts = (self._crossing(grid, row, column, size) for column in grid.columns.slots)
                lines.append(Text.assemble((margin, theme.muted), *parts))
            elif number and row.kind in _EDGES:
                lines[-1].stylize("underline")
        for line in lines:
            line.truncate(self._width(grid), overflow="ellipsis", pad=True)
        return lines

    def _crossing(self, grid: Grid, row: Slot, column: Slot, size: int) -> Text:
        if row.kind == column.kind == "cell":
            return self._cell(grid.stage, self.chain.cell(grid.stage, grid.index(row, column)), size)
        width = size if column.kind == "cell" else 1
        if row.kind in _EDGES:
            glyphs = "┼" if column.kind in _EDGES else "─" * width
        else:
            glyphs = "│" if column.kind in _EDGES else "…" if row.kind == "cell" else "⋮".center(width)
        return Text(glyphs, self.theme.muted)

    def _cell(self, stage: int, cell: Cell, size: int) -> Text:
        theme = self.theme
        address = "" if cell.address is None or not self.addressed else f"@{cell.address}"
        if cell.shade is None:
            text = ("╱" * size if cell.is_padding else (self.labelled and cell.label) or "·") + address
            style = Style(color=theme.muted, bgcolor=theme.surface)
        else:
            text = (cell.label if self.labelled else "▪") + address
            style = Style(color=theme.text, bgcolor=theme.palette[cell.shade % len(theme.palette)])
        if cell.trail[stage] == self.cursor[stage]:
            style = Style(color=theme.accent, bgcolor=theme.background, reverse=True, bold=True)
        style += Style.from_meta({"element": (stage, cell.trail[stage])})
        return Text.assemble((text[-size:] if cell.is_padding else f"{text:>{size - 1}} ", style))


def _heads(axis: Axis, depth: int) -> list[str]:
    """Each slot's coordinate in one of the axis's dims. A block's is given only once."""
    heads, seen = [], set()
    for slot in axis.slots:
        heads.append(str(slot.at[depth]) if slot.at and slot.at[: depth + 1] not in seen else "")
        seen.add(slot.at[: depth + 1])
    return heads
