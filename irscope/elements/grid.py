"""Lays a window of a tensor out as rows and columns, for the terminal and for SVG alike.

The last two dims are the rows and columns of a block, and the two before them arrange the blocks.
So a packed matrix shows as its tiles. Any further dims are held at the cursor.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise, product
from math import prod
from typing import Literal

from irscope.elements.chain import Chain, Trail
from irscope.elements.move import Index
from irscope.elements.sizes import Shape, flattened, unflattened

Chooser = Callable[[Shape, list[Index], int], list[Index]]
"""Picks at most so many coordinates of an axis, given its sizes and landmarks. The first is the cursor."""


@dataclass(frozen=True)
class Slot:
    """A row or column of cells, or what stands between two: a `gap` for those left out, or an edge."""

    kind: Literal["cell", "gap", "tile", "block"]
    at: Index = ()
    """A cell's coordinates in the axis's dims."""


@dataclass(frozen=True)
class Axis:
    dims: tuple[int, ...]
    slots: list[Slot]

    @property
    def digits(self) -> list[int]:
        """Of the largest coordinate shown in each dim."""
        return [len(str(max(column))) for column in zip(*(slot.at for slot in self.slots if slot.at))]


@dataclass(frozen=True)
class Grid:
    stage: int
    rows: Axis
    columns: Axis
    anchor: Index
    """Supplies the dims that neither axis shows."""

    def index(self, row: Slot, column: Slot) -> Index:
        shown = dict(zip(self.rows.dims + self.columns.dims, row.at + column.at))
        return tuple(shown.get(dim, held) for dim, held in enumerate(self.anchor))

    def held(self) -> str:
        """`[0, 3, :, :, :, :]` if some dims are held, else empty."""
        shown = self.rows.dims + self.columns.dims
        parts = [":" if dim in shown else str(held) for dim, held in enumerate(self.anchor)]
        return f"[{', '.join(parts)}]" if len(shown) < len(parts) else ""


def axis_dims(shape: Shape) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The dims along the rows, and those along the columns."""
    dims = list(range(len(shape)))
    while len(dims) > 4:
        dims.remove(next((dim for dim in dims[:-2] if shape[dim] == 1), dims[0]))
    return tuple(dims[-2::-2][::-1]), tuple(dims[::-2][::-1])


def lay_out(
    chain: Chain, stage: int, cursor: Trail, most_rows: int, most_columns: int, choose: Chooser
) -> Grid:
    shape, tiles = chain.stages[stage].shape, chain.stages[stage].tiles
    landmarks = [index for trail in (cursor, *chain.corners()) if (index := trail[stage]) is not None]
    landmarks.append((0,) * len(shape))
    axes = []
    for dims, most in zip(axis_dims(shape), (most_rows, most_columns)):
        sizes = tuple(shape[dim] for dim in dims)
        shown = choose(sizes, [tuple(landmark[dim] for dim in dims) for landmark in landmarks], most)
        axes.append(Axis(dims, _slots(shown, sizes, tiles.get(dims[-1], 0) if dims else 0)))
    return Grid(stage, axes[0], axes[1], landmarks[0])


def around_cursor(sizes: Shape, landmarks: list[Index], most: int) -> list[Index]:
    """One unbroken stretch, which scrolls with the cursor."""
    count = min(most, prod(sizes))
    start = min(max(flattened(landmarks[0], sizes) - (count - 1) // 2, 0), prod(sizes) - count)
    return [unflattened(position, sizes) for position in range(start, start + count)]


def around_edges(sizes: Shape, landmarks: list[Index], most: int) -> list[Index]:
    """The start, the end, and the edges where padding begins, for a picture that cannot scroll."""
    counts = [most]
    if len(sizes) == 2:
        blocks = min(sizes[0], max(most // sizes[1], 3 if sizes[0] == 3 else 2))
        counts = [blocks, most // blocks]
    windows = list(map(_window, sizes, zip(*landmarks), counts))
    if windows:
        windows[-1] = _without_lone_gaps(windows[-1], sizes[-1])
    return list(product(*windows))


def _without_lone_gaps(window: list[int], size: int) -> list[int]:
    """An ellipsis for a single cell would save next to no room."""
    return sorted(window + [low + 1 for low, high in pairwise([-1, *window, size]) if high - low == 2])


def _window(size: int, landmarks: Index, count: int) -> list[int]:
    wanted = [landmarks[0], landmarks[0] + 1, 0, *landmarks, size - 1]
    for distance in range(1, count + 1):
        wanted += [mark + side * distance for mark in (0, *landmarks) for side in (-1, 1)]
    return sorted([place for place in dict.fromkeys(wanted) if 0 <= place < size][:count])


def _slots(shown: list[Index], sizes: Shape, tile: int) -> list[Slot]:
    gap = [Slot("gap")]
    slots = gap * any(shown[0])
    slots.append(Slot("cell", shown[0]))
    for previous, at in pairwise(shown):
        if previous[:-1] != at[:-1]:
            slots += gap * (previous[1] < sizes[1] - 1) + [Slot("block")]
            slots += [*gap, Slot("block")] * (at[0] > previous[0] + 1) + gap * (at[1] > 0)
        else:
            slots += gap * (at[-1] > previous[-1] + 1) + [Slot("tile")] * (tile > 0 and at[-1] % tile == 0)
        slots.append(Slot("cell", at))
    return slots + gap * (flattened(shown[-1], sizes) < prod(sizes) - 1)


def legend(chain: Chain) -> str:
    first = chain.stages[0]
    label = "index" if first.labels_are_indexes else "row-major position"
    colour = ", and coloured by its row there" if prod(first.shape[:-1]) > 1 else ""
    return f"Each element is labelled with its {label} in {first.name}{colour}."


def stepped(index: Index, shape: Shape, dims: Iterable[int], by: int) -> Index:
    """The index moved along some dims, which carry into each other like digits and stop at the ends."""
    dims = tuple(dims)
    sizes = [shape[dim] for dim in dims]
    position = min(max(flattened([index[dim] for dim in dims], sizes) + by, 0), prod(sizes) - 1)
    moved = dict(zip(dims, unflattened(position, sizes)))
    return tuple(moved.get(dim, coordinate) for dim, coordinate in enumerate(index))
