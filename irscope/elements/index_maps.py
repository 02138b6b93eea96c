"""The kinds of index arithmetic behind every op that only moves elements.

Each gives every element of an inner tensor a place in an outer one. Pad, pack and insert_slice
go outward; unpack, extract_slice and gather read inward.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Protocol

Index = tuple[int, ...]
Shape = tuple[int, ...]


class Placement(Protocol):
    def outward(self, inner: Index) -> Index: ...

    def inward(self, outer: Index) -> Index | None:
        """None where no inner element lands."""

    def arithmetic(self, outer: Index) -> list[str]:
        """The sums that tie an outer index to its inner one, or that show it has none."""


def flattened(index: Sequence[int], shape: Sequence[int]) -> int:
    """The position in row-major order."""
    position = 0
    for coordinate, size in zip(index, shape):
        position = position * size + coordinate
    return position


def unflattened(position: int, shape: Sequence[int]) -> Index:
    index = []
    for size in reversed(shape):
        position, coordinate = divmod(position, size)
        index.append(coordinate)
    return tuple(reversed(index))


@dataclass(frozen=True)
class Box:
    """Element i stands at offset + i × stride: a slice, or a pad's source within its result."""

    offsets: Index
    sizes: Shape
    strides: Index
    kept: tuple[int, ...]
    """The outer dims that the inner tensor has; a rank-reducing slice drops the rest."""
    offset_name: str = "offset"

    def outward(self, inner: Index) -> Index:
        steps = dict(zip(self.kept, inner))
        return tuple(start + steps.get(dim, 0) * self.strides[dim] for dim, start in enumerate(self.offsets))

    def _step(self, dim: int, coordinate: int) -> int | None:
        step, between = divmod(coordinate - self.offsets[dim], self.strides[dim])
        return step if not between and 0 <= step < self.sizes[dim] else None

    def inward(self, outer: Index) -> Index | None:
        steps = [self._step(dim, coordinate) for dim, coordinate in enumerate(outer)]
        inside = [step for step in steps if step is not None]
        return tuple(inside[dim] for dim in self.kept) if len(inside) == len(outer) else None

    def arithmetic(self, outer: Index) -> list[str]:
        inside, outside = [], []
        for dim, coordinate in enumerate(outer):
            start, stride, step = self.offsets[dim], self.strides[dim], self._step(dim, coordinate)
            if step is None:
                every = "" if stride == 1 else f" in steps of {stride}"
                last = start + (self.sizes[dim] - 1) * stride
                outside.append(f"dim {dim}: {coordinate} is not in {start}..{last}{every}")
            else:
                times = "" if stride == 1 else f" × stride {stride}"
                inside.append(f"dim {dim}: {self.offset_name} {start} + {step}{times} = {coordinate}")
        return outside or inside


@dataclass(frozen=True)
class Tiling:
    """A plain tensor within its packed form: which tile, then the place in that tile."""

    plain: Shape
    tiles: dict[int, int]
    """The tile size of each tiled dim, in the order of the packed tensor's last dims."""
    outer_order: tuple[int, ...]

    @property
    def packed(self) -> Shape:
        counts = (-(-self.plain[dim] // self.tiles.get(dim, 1)) for dim in self.outer_order)
        return (*counts, *self.tiles.values())

    def outward(self, inner: Index) -> Index:
        which = (inner[dim] // self.tiles.get(dim, 1) for dim in self.outer_order)
        return (*which, *(inner[dim] % tile for dim, tile in self.tiles.items()))

    def _unpacked(self, outer: Index) -> Index:
        which = dict(zip(self.outer_order, outer))
        place = dict(zip(self.tiles, outer[len(self.plain) :]))
        return tuple(which[dim] * self.tiles.get(dim, 1) + place.get(dim, 0) for dim in sorted(which))

    def inward(self, outer: Index) -> Index | None:
        inner = self._unpacked(outer)
        return inner if all(coordinate < size for coordinate, size in zip(inner, self.plain)) else None

    def arithmetic(self, outer: Index) -> list[str]:
        lines = []
        for dim, coordinate in enumerate(self._unpacked(outer)):
            if tile := self.tiles.get(dim):
                past = f", past the last ({self.plain[dim] - 1})" if coordinate >= self.plain[dim] else ""
                which, place = divmod(coordinate, tile)
                lines.append(f"dim {dim}: {coordinate} = tile {which} × {tile} + place {place}{past}")
        names = [f"tile of dim {dim}" if dim in self.tiles else f"dim {dim}" for dim in self.outer_order]
        names += [f"place in dim {dim}" for dim in self.tiles]
        return [*lines, f"packed index: [{', '.join(names)}]"]


@dataclass(frozen=True)
class Regrouping:
    """A reshape: every element keeps its row-major position."""

    inner: Shape
    outer: Shape
    groups: tuple[tuple[tuple[int, ...], tuple[int, ...]], ...]
    """Inner dims, and the outer dims that hold the same elements."""

    def outward(self, inner: Index) -> Index:
        return unflattened(flattened(inner, self.inner), self.outer)

    def inward(self, outer: Index) -> Index:
        return unflattened(flattened(outer, self.outer), self.inner)

    def arithmetic(self, outer: Index) -> list[str]:
        inner = self.inward(outer)
        return [
            f"{dims_named(ours)} → {dims_named(theirs)}: "
            f"{_sum(inner, self.inner, ours)} = {_sum(outer, self.outer, theirs)}"
            for ours, theirs in self.groups
            if len(ours) > 1 or len(theirs) > 1
        ]


def dims_named(dims: tuple[int, ...]) -> str:
    return f"dim{'s' * (len(dims) != 1)} {','.join(map(str, dims))}"


def _sum(index: Index, shape: Shape, dims: tuple[int, ...]) -> str:
    terms = [f"{index[dim]} × {prod(shape[dim + 1 : dims[-1] + 1])}" for dim in dims[:-1]]
    return " + ".join([*terms, str(index[dims[-1]])]) if dims else "0"


@dataclass(frozen=True)
class Permuting:
    """Outer dim i is inner dim order[i]. A cast is the order that moves nothing."""

    order: tuple[int, ...]

    def outward(self, inner: Index) -> Index:
        return tuple(inner[dim] for dim in self.order)

    def inward(self, outer: Index) -> Index:
        return tuple(coordinate for _, coordinate in sorted(zip(self.order, outer)))

    def arithmetic(self, outer: Index) -> list[str]:
        if list(self.order) == sorted(self.order):
            return ["the index stays as it is"]
        return [f"the index is read in the order of dims {', '.join(map(str, self.order))}"]


@dataclass(frozen=True)
class Lookup:
    """A table says where each slice of the inner tensor lies. It may name one place twice."""

    batch: Shape
    """The inner tensor's first dims, which pick a row of the table."""
    points: tuple[Index, ...]
    dims: tuple[int, ...]
    """The outer dims that a row gives."""
    kept: tuple[int, ...]
    """The outer dims that follow the batch in the inner tensor."""

    @cached_property
    def _first_rows(self) -> dict[Index, int]:
        return {point: row for row, point in reversed(list(enumerate(self.points)))}

    def outward(self, inner: Index) -> Index:
        outer = dict(zip(self.kept, inner[len(self.batch) :]))
        outer.update(zip(self.dims, self.points[flattened(inner, self.batch)]))
        return tuple(outer[dim] for dim in sorted(outer))

    def inward(self, outer: Index) -> Index | None:
        """The first of its copies."""
        if (row := self._first_rows.get(tuple(outer[dim] for dim in self.dims))) is None:
            return None
        return (*unflattened(row, self.batch), *(0 if dim in self.dims else outer[dim] for dim in self.kept))

    def arithmetic(self, outer: Index) -> list[str]:
        point = tuple(outer[dim] for dim in self.dims)
        said, count = f"{dims_named(self.dims)}: {list(point)} is", self.points.count(point)
        if not count:
            return [f"{said} not among the indices"]
        others = f", and {count - 1} more" if count > 1 else ""
        return [f"{said} at indices{list(unflattened(self._first_rows[point], self.batch))}{others}"]
