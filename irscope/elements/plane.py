"""The two sides of a move seen from afar: tiles and padding to scale, for tensors too large to number.

Each side is a rectangle. Its axes are the dims that the move does most to, and the other dims are left out.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil, prod
from typing import Literal

from irscope.elements.chain import Chain, Stage
from irscope.elements.grid import stepped
from irscope.elements.move import Index, Move, Span, dims_named
from irscope.elements.sizes import flattened, spelled

LARGE = 1000
"""A tensor of more elements first shows to scale."""
_BANDS = 4

Margin = Literal["padding", "other"]


@dataclass(frozen=True)
class Extent:
    """One axis of one side."""

    dims: tuple[int, ...]
    size: int
    carried: range
    """The coordinates between which the other side has these elements too."""
    tile: int
    """0 if it is not tiled."""

    def moved(self, index: Index, shape: Index, position: int) -> Index:
        """The index with this axis at `position`, or as near as it goes."""
        return stepped(index, shape, self.dims, position - self.position(index, shape))

    def position(self, index: Index, shape: Index) -> int:
        return flattened([index[dim] for dim in self.dims], [shape[dim] for dim in self.dims])


@dataclass(frozen=True)
class Side:
    number: int
    stage: Stage
    rows: Extent
    columns: Extent
    margin: Margin
    """What lies outside the elements that are carried."""
    is_turned: bool
    """The source's rows are its columns."""

    @property
    def title(self) -> str:
        return f"{self.stage.name} {spelled(self.stage.shape)}"

    @property
    def axes(self) -> str:
        ways = (("↓", self.rows), ("→", self.columns))
        named = [way + ",".join(map(str, extent.dims)) for way, extent in ways if extent.dims]
        return " ".join(["dims", *named]) if named else ""


@dataclass(frozen=True)
class Piece:
    """A stretch of an axis that is drawn alike."""

    elements: range
    length: int
    """In cells or pixels."""
    square: int | None
    """Which tile, group of tiles or band it is. None in the margin."""


@dataclass(frozen=True)
class Ruler:
    """How one axis is drawn, alike on both sides."""

    step: int
    """The elements of one square."""
    length: int
    """The cells or pixels of one square."""

    def scaled(self, factor: float) -> "Ruler":
        return Ruler(self.step, max(int(self.length * factor), 1))

    def pieces(self, extent: Extent, thinnest: int) -> list[Piece]:
        """A margin is at least `thinnest`, however few its elements."""
        carried = extent.carried

        def piece(start: int, stop: int, square: int | None) -> Piece:
            length = max(round((stop - start) * self.length / self.step), thinnest if square is None else 1)
            return Piece(range(start, stop), length, square)

        starts = range(carried.start, carried.stop, self.step)
        inside = [piece(start, min(start + self.step, carried.stop), n) for n, start in enumerate(starts)]
        pieces = [piece(0, carried.start, None), *inside, piece(carried.stop, extent.size, None)]
        return [each for each in pieces if each.elements]


@dataclass(frozen=True)
class Plane:
    move: Move
    sides: tuple[Side, Side]

    @property
    def is_large(self) -> bool:
        return max(prod(self.move.source), prod(self.move.result)) > LARGE

    @property
    def is_tiled(self) -> bool:
        return bool(self.sides[0].rows.tile or self.sides[0].columns.tile)

    def extents(self, axis: int) -> list[Extent]:
        """The source's rows (0) or columns (1), and what they are in the result."""
        return [(side.rows, side.columns)[axis ^ side.is_turned] for side in self.sides]

    def rulers(self, room: tuple[int, int], least: tuple[int, int], shortest: int) -> tuple[Ruler, Ruler]:
        """For the source's rows and columns, to fit `room`, in which `least` is the smallest square.

        An axis that would be under `shortest` of those squares is stretched.
        """
        extents = [max(self.extents(axis), key=lambda extent: extent.size) for axis in (0, 1)]
        squares = [max(each // unit, 1) for each, unit in zip(room, least)]
        if self.sides[1].is_turned:
            squares = [min(squares)] * 2
        # Rounding may add a square for each margin.
        free = [
            max(count - (extent.carried.start > 0) - (extent.carried.stop < extent.size), 1)
            for count, extent in zip(squares, extents)
        ]
        scale = min(count / extent.size for count, extent in zip(free, extents))
        rows, columns = (
            _ruler(extent, min(max(scale * extent.size, shortest), count), unit)
            for extent, count, unit in zip(extents, free, least)
        )
        return rows, columns

    def facts(self, rulers: tuple[Ruler, Ruler], looks: Mapping[Margin, str]) -> list[str]:
        """What the picture can only show roughly. `looks` says how each kind of margin is drawn."""
        move, facts = self.move, []
        axes = [(self.extents(axis)[0], ruler) for axis, ruler in enumerate(rulers)]
        if tiled := [(extent, ruler) for extent, ruler in axes if extent.tile]:
            counts = [ceil(len(extent.carried) / extent.tile) for extent, _ in tiled]
            tile = spelled([extent.tile for extent, _ in tiled])
            along = f" along {dims_named(tiled[0][0].dims)}" * (len(tiled) == 1)
            grouped = [min(ruler.step // extent.tile, count) for (extent, ruler), count in zip(tiled, counts)]
            drawn = f", drawn {spelled(grouped)} as one" * (prod(grouped) > 1)
            facts.append(f"{spelled(counts)} tile{'s' * (prod(counts) > 1)} of {tile}{along}{drawn}.")
        if any(span.stride != 1 for span in move.spans() or ()):
            strided = (
                "The slice is strided: it skips elements" if not move.can_pad else "Interior padding lies"
            )
            facts.append(f"{strided} within the coloured part.")
        small, large = sorted((prod(move.source), prod(move.result)))
        if small < large:
            share = f"{looks[self.sides[0].margin]} {100 * (large - small) / large:.3g}%"
            what = "left behind" if move.shrinks else move.filler
            facts.append(f"{share} is {what}: {large - small:,} of {large:,} elements.")
        elif move.can_pad:
            facts.append("No padding.")
        return facts

    def shade(self, side: Side, row: Piece, column: Piece) -> int | None:
        """Tiles alternate. With none, bands of the source's rows show where those go."""
        if row.square is None or column.square is None:
            return None
        if self.is_tiled:
            return (row.square * bool(side.rows.tile) + column.square * bool(side.columns.tile)) % 2
        piece, extent = (column, side.columns) if side.is_turned else (row, side.rows)
        return (piece.elements.start - extent.carried.start) * _BANDS // len(extent.carried)


def _ruler(extent: Extent, squares: float, unit: int) -> Ruler:
    """A square is whole tiles, so that the tiles' edges are where they are drawn."""
    tile = extent.tile or 1
    tiles = ceil(extent.size / tile)
    group = ceil(tiles / squares - 1e-9)
    return Ruler(group * tile, max(int(squares * unit / ceil(tiles / group) + 1e-9), unit))


def plane_of(chain: Chain, number: int) -> Plane | None:
    """None for a move whose elements keep no order, such as a gather."""
    move = chain.moves[number]
    if not (spans := move.spans()):
        return None

    turns = move.can_turn and spans[0].outer > spans[1].outer

    def side(stage: int, is_outer: bool) -> Side:
        shape, is_turned = chain.stages[stage].shape, turns and is_outer
        rows, columns = (_extent(span, shape, is_outer) for span in (spans[::-1] if is_turned else spans))
        margin: Margin = "padding" if move.pads and not move.shrinks else "other"
        return Side(stage, chain.stages[stage], rows, columns, margin, is_turned)

    return Plane(move, (side(number, move.shrinks), side(number + 1, not move.shrinks)))


def _extent(span: Span, shape: Index, is_outer: bool) -> Extent:
    dims = span.outer if is_outer else span.inner
    size = prod(shape[dim] for dim in dims)
    carried = span.carried if is_outer and span.carried else range(size)
    return Extent(dims, size, carried, span.tile if span.tile > 1 else 0)


def cell_at(pieces: list[Piece], position: int) -> int:
    """The cell or pixel of a coordinate."""
    before = sum(piece.length for piece in pieces if piece.elements.stop <= position)
    piece = next(piece for piece in pieces if position in piece.elements)
    return before + (2 * (position - piece.elements.start) + 1) * piece.length // (2 * len(piece.elements))
