"""Makes a linalg op compute on packed operands."""

from collections.abc import Sequence

from irscope.dialects.effects import is_pure
from irscope.ir.affine import Dim
from irscope.patterns.api import (
    Builder,
    Empty,
    Pack,
    Rewrite,
    Size,
    Sizes,
    Structured,
    Unpack,
    Val,
    maybe_producer,
    pattern,
    require,
)
from irscope.patterns.pack.layout import Layout, partial_dims, require_whole_tiles
from irscope.patterns.structured.nest import Feeder, Index, Nest, its_loops
from irscope.patterns.structured.neutral import Padding, combiner, order_bound_flags
from irscope.rewrite.pattern import fed_by


@pattern("pack-operands", upstream="transform.structured.pack", hint=its_loops)
def pack_operands(op: Structured, tiles: tuple[int, ...]) -> Rewrite:
    """op(x) -> unpack(generic(pack(x))), with a tile for each loop, or 0 to leave it whole."""
    nest = Nest(op)
    chosen = nest.per_loop("tiles", tiles)
    partial = [loop for loop, tile in chosen.items() if nest.sizes[loop] % tile != 0]
    tiling = _Tiling(nest, {loop: Size.of(tile) for loop, tile in chosen.items()}, partial)
    return lambda b: tiling.restored(b, tiling.build(b))


@pattern("swap-pack-of-generic", upstream="BubbleUpPackOpThroughGenericOpPattern")
def swap_pack_of_generic(pack: Pack) -> Rewrite:
    """pack(generic(x)) -> generic(pack(x)), when the pack writes no padding."""
    nest = Feeder(pack)
    require_whole_tiles(pack)
    tiling = _tiling_like(pack, nest, nest.init)
    return lambda b: nest.hand_over(b, tiling.build(b), tiling.restored)


@pattern("swap-generic-of-unpack", upstream="PushDownUnPackOpThroughGenericOp", only_if=fed_by(Unpack))
def swap_generic_of_unpack(op: Structured) -> Rewrite:
    """generic(unpack(x)) -> unpack(generic(x)), with the other operands packed alike."""
    nest = Nest(op)

    def match(operand: int, unpack: Unpack) -> Rewrite:
        # What lies in the padding of x is not known, so it must not reach a reduction.
        reduced = [
            dim for dim in unpack.inner_dims_pos if nest.loops_of(operand, [dim])[0] in nest.reductions
        ]
        require_whole_tiles(unpack, reduced)
        tiling = _tiling_like(unpack, nest, operand)
        return lambda b: tiling.restored(b, tiling.build(b))

    return nest.at_some_input(Unpack, match)


class _Tiling:
    """Adds an inner loop for each tile. Operands list their outer dims in the given `order` of loops."""

    def __init__(
        self, nest: Nest, tiles: dict[int, Size], partial: Sequence[int], order: Sequence[int] = ()
    ) -> None:
        nest.require_plain(tiles)
        self.nest, self.tiles, self.partial, self.order = nest, tiles, partial, order
        self.inner = {loop: inner for inner, loop in enumerate(tiles, len(nest.iterators))}
        self.padding = Padding(nest, partial)
        is_reordered = any(loop in tiles for loop in nest.reductions[:-1])
        is_safe = not is_reordered or is_pure(nest.op.program.walk(nest.op.op))
        require(is_safe, f"the body of {nest.op} may have side effects, and tiles would reorder them")
        self.stale_flags = order_bound_flags(combiner(nest)[0]) if is_reordered else []
        unpacks = enumerate(maybe_producer(value, Unpack) for value in nest.operands)
        self.already_packed = {
            operand: unpack.source
            for operand, unpack in unpacks
            if unpack and Layout.of(unpack) == self._layout(operand)
        }

    def build(self, b: Builder) -> list[Val]:
        nest = self.nest
        operands = [self._packed(b, operand) for operand in range(len(nest.operands))]
        indices = []
        for operand, indexing in enumerate(nest.maps):
            outer = [indexing.results[dim] for dim in self._layout(operand).outer]
            indices.append([*outer, *(Dim(self.inner[loop]) for loop, _ in self._tiled(operand))])

        def old_index(new_index: Index, loop: int) -> Size:
            if loop in self.tiles:
                return new_index(loop) * self.tiles[loop] + new_index(self.inner[loop])
            return new_index(loop)

        iterators = [*nest.iterators, *(nest.iterators[loop] for loop in self.tiles)]
        return nest.build(b, operands, indices, iterators, old_index, self.padding.masked, self.stale_flags)

    def restored(self, b: Builder, results: Sequence[Val]) -> list[Val]:
        return [
            self._layout(operand).unpack(b, result, self.nest.operands[operand])
            if self._tiled(operand)
            else result
            for operand, result in enumerate(results, self.nest.first_init)
        ]

    def _tiled(self, operand: int) -> list[tuple[int, int]]:
        """The loop and the dim of each of an operand's tiles."""
        indices = self.nest.maps[operand].results
        return [(loop, dim) for loop in self.tiles for dim, expr in enumerate(indices) if expr == Dim(loop)]

    def _layout(self, operand: int) -> Layout:
        indices, tiled = self.nest.maps[operand].results, self._tiled(operand)
        moved = [
            dim for loop in self.order for dim, expr in enumerate(indices) if expr == Dim(loop) and tiled
        ]
        places = dict(zip(sorted(moved), moved))
        outer = tuple(places.get(dim, dim) for dim in range(len(indices)))
        return Layout(outer, tuple(dim for _, dim in tiled), Sizes(self.tiles[loop] for loop, _ in tiled))

    def _packed(self, b: Builder, operand: int) -> Val:
        value, layout = self.nest.operands[operand], self._layout(operand)
        padded = [loop for loop, _ in self._tiled(operand) if loop in self.partial]
        if not layout.tiled:
            return value
        if not any(loop in self.nest.reductions for loop in padded):
            if operand in self.already_packed:
                return self.already_packed[operand]
            if maybe_producer(value, Empty):
                return b.empty(layout.packed_sizes(value.sizes), value)
        return layout.pack(b, value, self.padding.value(b, operand) if padded else None)


def _tiling_like(op: Pack | Unpack, nest: Nest, operand: int) -> _Tiling:
    """The tiling that gives an operand the layout of a pack or an unpack."""
    layout = Layout.of(op)
    require(layout.tiled, f"{op} tiles no dim")
    tiles = dict(zip(nest.loops_of(operand, layout.tiled), layout.tiles))
    moved = [dim for place, dim in enumerate(layout.outer) if dim != place]
    return _Tiling(nest, tiles, nest.loops_of(operand, partial_dims(op)), nest.loops_of(operand, moved))
