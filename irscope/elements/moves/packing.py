"""A plain tensor within its packed form: which tile, then the place in that tile."""

from irscope.dialects import linalg
from irscope.elements.move import Index, Move, Span, chief_spans, permutation, require_dest
from irscope.elements.sizes import ChosenSizes, Shape, spelled
from irscope.ir.ops import Op


class _Tiling(Move):
    plain: Shape
    can_pad = True

    def read_tiles(self, sizes: ChosenSizes, rank: int, implied: Shape = ()) -> None:
        """`implied` are the only tile sizes that the op allows, if those are known."""
        pack = linalg.Pack(self.op, self.op.operands)
        dims = pack.inner_dims_pos
        tiles = sizes.mixed(pack.inner_tiles, implied or (2,) * len(dims), implied=bool(implied))
        is_valid = len(set(dims) & set(range(rank))) == len(tiles)
        sizes.require(is_valid, f"inner_dims_pos {list(dims)} is invalid")
        sizes.require(min(tiles, default=1) > 0, f"a tile size is not positive: {list(tiles)}")
        self.tiles = dict(zip(dims, tiles))
        """The tile size of each tiled dim, in the order of the packed tensor's last dims."""
        self.outer_order = order = permutation(sizes, pack.outer_dims_perm or range(rank), rank)
        reordered = f", outer dims {list(order)}" if list(order) != sorted(order) else ""
        self.summary = f"tiles {list(self.tiles.values())} of dims {list(self.tiles)}{reordered}"

    @property
    def packed(self) -> Shape:
        counts = (-(-self.plain[dim] // self.tiles.get(dim, 1)) for dim in self.outer_order)
        return (*counts, *self.tiles.values())

    def outward(self, inner: Index) -> Index:
        which = (inner[dim] // self.tiles.get(dim, 1) for dim in self.outer_order)
        return (*which, *(inner[dim] % tile for dim, tile in self.tiles.items()))

    def spans(self) -> tuple[Span, Span]:
        def weight(dim: int) -> tuple[int, ...]:
            tile = self.tiles.get(dim, 1)
            return self.plain[dim] % tile > 0, tile > 1, self.plain[dim]

        def span(dim: int) -> Span:
            place = [len(self.plain) + list(self.tiles).index(dim)] if dim in self.tiles else []
            outer = (self.outer_order.index(dim), *place)
            return Span((dim,), outer, range(self.plain[dim]), self.tiles.get(dim, 0))

        return chief_spans(len(self.plain), weight, span)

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


class Pack(_Tiling):
    names = ("linalg.pack",)

    def read(self, sizes: ChosenSizes, op: Op, source: Shape) -> Shape:
        self.read_tiles(sizes, len(source))
        self.plain, self.source_tiles = source, self.tiles
        padding = linalg.Pack(op, sizes.program.operands(op)).padding_value
        for dim, tile in () if padding else self.tiles.items():
            reason = f"tiles of {tile} do not divide dim {dim} of size {source[dim]}"
            sizes.require(source[dim] % tile == 0, f"{reason}, and it has no padding_value", 2 * tile)
        require_dest(sizes, op, self.packed)
        self.filler = f"padding, {padding.label}" if padding else ""
        return self.packed


class Unpack(_Tiling):
    names = ("linalg.unpack",)
    shrinks = True

    def read(self, sizes: ChosenSizes, op: Op, source: Shape) -> Shape:
        rank = sizes.type_of(op.operands[1]).rank
        self.read_tiles(sizes, rank, source[rank:])
        self.result_tiles = tiles = self.tiles
        sizes.require(len(source) == rank + len(tiles), f"the source should have rank {rank + len(tiles)}")
        whole = {dim: count * tiles.get(dim, 1) for dim, count in zip(self.outer_order, source)}
        partial = tuple(whole[dim] - (tiles.get(dim, 1) > 1) for dim in range(rank))
        self.plain = plain = sizes.shape(op.operands[1], partial)
        reason = f"{spelled(plain)} packs to {spelled(self.packed)}, but the source is {spelled(source)}"
        for needed, held in zip(self.packed, source):
            sizes.require(needed == held, reason, needed, held)
        return plain
