"""Explains a pad, pack or unpack whose types do not add up."""

from functools import partial

from irscope.diagnostics.explain.explanation import Explanation, differences, has_negative, listed
from irscope.dialects import linalg, tensor
from irscope.dialects.arith import index_constant
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.ir.types import Extent, Shaped, spell
from irscope.shapes import static_types
from irscope.support.messages import counted


def pad(program: Program, op: Op, source: Shaped, result: Shaped) -> Explanation:
    why, view = Explanation(), tensor.Pad(op, op.operands)
    low, high = view.low.static, view.high.static
    for side, amounts in (("low", low), ("high", high)):
        if len(amounts) != source.rank:
            why.say(f"The source has rank {source.rank}, but {side} has {counted(len(amounts), 'amount')}.")
    if why.lines:
        return why
    expected = static_types.padded_shape(source.shape, low, high)
    if result.rank != source.rank:
        why.say(f"A pad keeps the rank, {source.rank}, but the result has rank {result.rank}.")
    else:
        for dim, (needed, found) in enumerate(zip(expected, result.shape)):
            if needed is not None and needed != found:
                terms = f"low {low[dim]} + size {source.shape[dim]} + high {high[dim]}"
                why.say(f"Dim {dim}: {terms} = {needed}, but the result has {spell(found)}.")
        expected = tuple(found if needed is None else needed for needed, found in zip(expected, result.shape))
    why.same_elements(source, result)
    if not has_negative(expected):
        why.result_should_be(source.with_shape(expected))
    for block in op.blocks:
        if [argument.type for argument in block.arguments] != ["index"] * source.rank:
            why.result_type = None
            why.say(f"The body must take {counted(source.rank, 'index argument')}, one for each dim.")
        for last in program.ops_in(block.id)[-1:]:
            if last.name == "tensor.yield" and last.operand_types != (source.element,):
                why.result_type = None
                why.say(
                    f"The body yields {', '.join(last.operand_types)}, but the source holds {source.element}."
                )
    return why


def pack(program: Program, op: Op, source: Shaped, destination: Shaped) -> Explanation:
    """For an unpack too: the same arithmetic relates its result to its source."""
    why, view = Explanation(), linalg.Pack(op, op.operands)
    packs = op.name == "linalg.pack"
    plain, packed = (source, destination) if packs else (destination, source)
    dims, order, tiles = view.inner_dims_pos, view.outer_dims_perm, view.inner_tiles.static
    _tiling(why, view, plain, packed)
    if not why.lines:
        padding = linalg.Pack(op, op.operand_types).padding_value if packs else None
        _sizes(why, view, plain, packed)
        if why.lines:
            expected = packed.with_shape(static_types.packed_shape(plain.shape, dims, tiles, order))
            why.say(f"The packed type for {plain} is {expected}.", 1 if packs else 0)
        if packs and not padding:
            if view.is_well_formed:
                tiles = view.inner_tiles.merged(partial(index_constant, program))
            _remainders(why, plain, dict(zip(dims, tiles)))
        if padding and padding != source.element:
            why.say(f"The padding value is {padding}, but the source holds {source.element}.", 2)
    why.same_elements(source, destination, "the destination")
    if op.results and op.result.type != str(destination):
        why.say(f"The result is {op.result.type}, but it must have the destination's type, {destination}.")
        why.lines += differences(op.result.type, str(destination))
    return why


def _tiling(why: Explanation, view: linalg.Pack[int], plain: Shaped, packed: Shaped) -> None:
    dims, order, tiles = view.inner_dims_pos, view.outer_dims_perm, view.inner_tiles.static
    if len(dims) != len(tiles):
        why.say(
            f"inner_dims_pos names {counted(len(dims), 'dim')}, but there are {counted(len(tiles), 'tile')}."
        )
    if len(set(dims)) != len(dims) or not all(0 <= dim < plain.rank for dim in dims):
        why.say(
            f"inner_dims_pos {listed(dims)} must name distinct dims of the {plain.rank} that {plain} has."
        )
    if order and (len(order) != plain.rank or not static_types.is_permutation(order)):
        why.say(f"outer_dims_perm {listed(order)} must be a permutation of {listed(range(plain.rank))}.")
    if any(tile is not None and tile <= 0 for tile in tiles):
        why.say(f"The tiles {listed(tiles)} must all be positive.")
    if packed.rank != plain.rank + len(tiles):
        terms = f"{counted(plain.rank, 'outer dim')} + {counted(len(tiles), 'tile')}"
        why.say(
            f"The packed rank is {terms} = {plain.rank + len(tiles)}, but {packed} has rank {packed.rank}."
        )


def _sizes(why: Explanation, view: linalg.Pack[int], plain: Shaped, packed: Shaped) -> None:
    tiles = dict(zip(view.inner_dims_pos, view.inner_tiles.static))
    side = "the result" if view.op.name == "linalg.pack" else "the source"
    for place, dim in enumerate(view.outer_dims_perm or range(plain.rank)):
        size, tile, found = plain.shape[dim], tiles.get(dim, 1), packed.shape[place]
        needed = static_types.tile_count(size, tile)
        if size is None or tile is None or needed is None or found is None or needed == found:
            continue
        moved = f" in dim {place}, where outer_dims_perm puts it" if place != dim else ""
        where = f"{side} has {found}{moved}"
        if dim not in tiles:
            why.say(f"Dim {dim} is not tiled and keeps its size, {size}, but {where}.")
            continue
        why.say(f"Dim {dim}: ceil({size} / {tile}) = {counted(needed, 'tile')}, but {where}.")
        held = f"{found} x {tile} = {found * tile}"
        if found > needed:
            spare = counted(found - needed, "whole tile")
            why.say(f"{held} leaves {spare} of nothing but padding; only the last tile may be partial.")
        else:
            why.say(f"{held} is {size - found * tile} short of {size}.")
    for place, (dim, tile) in enumerate(tiles.items(), plain.rank):
        if tile != packed.shape[place] and tile is not None:
            why.say(f"Dim {dim} has tile {tile}, but dim {place} of {side} is {spell(packed.shape[place])}.")


def _remainders(why: Explanation, plain: Shaped, tiles: dict[int, Extent]) -> None:
    said = len(why.lines)
    for dim, tile in tiles.items():
        size = plain.shape[dim]
        if size is not None and tile and size % tile:
            whole, remainder = divmod(size, tile)
            why.say(
                f"Dim {dim}: {size} = {whole} x {tile} + {remainder}; "
                f"the remainder leaves the last tile {tile - remainder} short."
            )
    if len(why.lines) > said:
        why.say("Add a padding_value to fill it, or choose tiles that divide the sizes.")
