"""How a pack lays a plain tensor out, and whether its tiles come out whole."""

from collections.abc import Sequence
from dataclasses import dataclass

from irscope.patterns.api import Builder, Pack, Size, Sizes, Unpack, Val, refuse, require, same
from irscope.rewrite.values import with_its_number
from irscope.shapes.static_types import compatible, inverse_permutation, packed_shape


@dataclass(frozen=True)
class Layout:
    outer: tuple[int, ...]
    """The plain dim behind each outer dim."""
    tiled: tuple[int, ...]
    """The plain dim behind each tile dim."""
    tiles: Sizes

    @staticmethod
    def of(op: Pack | Unpack) -> "Layout":
        """Refuses if the op is sure to be undefined when it runs: a rewrite would make that an error."""
        plain, packed, tiles = op.plain.sizes, op.packed.sizes, known_tiles(op)
        if any(tile is not None and tile <= 0 for tile in tiles.shape):
            refuse(f"{op} has the tiles {tiles}")
        derived = packed_shape(plain.shape, op.inner_dims_pos, tiles.shape, op.outer_dims_perm)
        if not compatible(derived, packed.shape):
            refuse(f"{op} is undefined: {plain} in tiles of {tiles} is not {packed}")
        if isinstance(op, Pack) and op.padding_value is None:
            for size, tile in zip(plain.pick(op.inner_dims_pos), tiles):
                if size.number and tile.number and size.number % tile.number:
                    refuse(f"{op} is undefined without a padding value: {not_a_multiple(size, tile)}")
        return Layout(op.outer_dims_perm, op.inner_dims_pos, op.tiles)

    @property
    def rank(self) -> int:
        """That of the plain tensor."""
        return len(self.outer)

    @property
    def origins(self) -> tuple[int, ...]:
        """The plain dim behind each packed dim."""
        return (*self.outer, *self.tiled)

    def tile(self, dim: int) -> Size:
        """1 for a dim that is not tiled."""
        return self.tiles[self.tiled.index(dim)] if dim in self.tiled else Size.of(1)

    def packed_dims(self, dim: int) -> list[int]:
        """A plain dim's outer dim, then its tile dim if it has one."""
        return [at for at, origin in enumerate(self.origins) if origin == dim]

    def packed_sizes(self, plain: Sizes) -> Sizes:
        return Sizes([*(plain[dim].ceildiv(self.tile(dim)) for dim in self.outer), *self.tiles])

    def renamed(self, new_dims: Sequence[int]) -> "Layout":
        """The same packed tensor, from a plain one in which dim `d` is at `new_dims[d]`."""
        outer, tiled = (tuple(new_dims[dim] for dim in dims) for dims in (self.outer, self.tiled))
        return Layout(outer, tiled, self.tiles)

    def transposed(self, permutation: Sequence[int]) -> "Layout":
        """The layout of the packed tensor's transpose. Refuses if there is none."""
        outer, inner = permutation[: self.rank], permutation[self.rank :]
        require(
            all(dim < self.rank for dim in outer),
            f"the permutation mixes the {self.rank} outer dims with the tile dims",
        )
        tiles = self.tiles.pick(dim - self.rank for dim in inner)
        return Layout(
            tuple(self.outer[dim] for dim in outer), tuple(self.origins[dim] for dim in inner), tiles
        )

    def pack(self, b: Builder, source: Val, value: Val | None = None, dest: Val | None = None) -> Val:
        return b.pack(source, self.tiled, self.tiles, self.outer, value, dest)

    def unpack(self, b: Builder, source: Val, dest: Val) -> Val:
        return b.unpack(source, dest, self.tiled, self.tiles, self.outer)

    def __str__(self) -> str:
        order = "" if list(self.outer) == sorted(self.outer) else f" in the order {list(self.outer)}"
        return f"dims {list(self.tiled)} by {self.tiles}{order}"


def known_tiles(op: Pack | Unpack) -> Sizes:
    """The tiles, as numbers where the packed side gives them."""
    return Sizes(
        size if size.is_static and not tile.is_static else tile
        for tile, size in zip(op.tiles, op.packed.sizes[op.plain.rank :])
    )


def packed_sizes(op: Pack | Unpack) -> Sizes:
    """The sizes of the packed side, with every number that either side gives."""
    derived = Layout.of(op).packed_sizes(op.plain.sizes)
    outer = (new if new.is_static else own for new, own in zip(derived[: op.plain.rank], op.packed.sizes))
    return Sizes([*outer, *op.tiles])


def tile_counts(op: Pack | Unpack) -> Sizes:
    """The outer sizes, in the order of the plain dims."""
    return packed_sizes(op).pick(inverse_permutation(op.outer_dims_perm))


def partial_dims(op: Pack | Unpack) -> list[int]:
    """The dims whose last tile may be partial. A pack without a padding value promises that none is."""
    if isinstance(op, Pack) and op.padding_value is None:
        return []
    sizes, counts = op.plain.sizes, tile_counts(op)
    return [
        dim
        for dim, tile in zip(op.inner_dims_pos, op.tiles)
        if sizes[dim].exact_quotient(tile) is None and sizes[dim] != counts[dim] * tile
    ]


def require_whole_tiles(op: Pack | Unpack, dims: Sequence[int] | None = None) -> None:
    for dim in partial_dims(op):
        if dims is None or dim in dims:
            size, tile = op.plain.sizes[dim], Layout.of(op).tile(dim)
            refuse(f"{op} has a partial tile in dim {dim}: {not_a_multiple(size, tile)}")


def require_padding_value(pack: Pack, value: Val) -> None:
    """Refuse if the pack writes any padding other than `value`."""
    require(
        not partial_dims(pack) or same(pack.padding_value, value),
        f"{pack} pads with {with_its_number(pack.padding_value)}, not with {with_its_number(value)}",
    )


def not_a_multiple(size: Size, tile: Size) -> str:
    return f"{size} is not {'' if size.is_static and tile.is_static else 'known to be '}a multiple of {tile}"
