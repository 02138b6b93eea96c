"""Reads an op that only moves elements as a `Move`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import prod

from irscope.dialects import linalg, memref, tensor
from irscope.elements.index_maps import Box, Index, Lookup, Permuting, Placement, Regrouping, Shape, Tiling
from irscope.elements.sizes import ChosenSizes, NoElements, spelled
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.shapes.expr import Expr
from irscope.shapes.inference import SizeInference

_MOST_COORDINATES = 1 << 16


@dataclass(frozen=True)
class Move:
    op: Op
    source: Shape
    result: Shape
    placement: Placement
    summary: str
    """The op's parameters, in a few words."""
    shrinks: bool = False
    """The result is the placement's inner tensor, so some of the source may be left behind."""
    filler: str = ""
    """What the result holds where no source element lands."""
    source_tiles: dict[int, int] = field(default_factory=dict)
    result_tiles: dict[int, int] = field(default_factory=dict)

    @property
    def pads(self) -> bool:
        return not self.op.name.endswith("insert_slice")

    def forward(self, index: Index) -> Index | None:
        return self.placement.inward(index) if self.shrinks else self.placement.outward(index)

    def back(self, index: Index) -> Index | None:
        return self.placement.outward(index) if self.shrinks else self.placement.inward(index)


def target_of(op: Op) -> int:
    """The value that receives the elements: the result, or the memref written."""
    return op.result.id if op.results else op.operands[1]


def moves_elements(op: Op) -> bool:
    if op.name not in _READERS or op.opaque:
        return False
    # Unverified IR may lack the destination or the result that every valid op has.
    has_second = op.name.startswith("linalg.") or op.name.endswith(("insert_slice", ".reshape"))
    writes_in_place = op.name.startswith("linalg.") or op.name == "tensor.parallel_insert_slice"
    return len(op.operands) > has_second and (writes_in_place or bool(op.results))


def joins_chain(program: Program, op: Op) -> bool:
    """Whether to follow it from a neighbour. A gather by run-time data would hide the rest of the chain."""
    is_by_data = op.name in tensor.Gather.names and _coordinates(program, op) is None
    return moves_elements(op) and not is_by_data


def read_move(sizes: ChosenSizes, op: Op) -> Move:
    source, target = sizes.shape(op.operands[0]), target_of(op)
    move = _READERS[op.name](sizes, op, source)
    for shape in (source, move.result):
        sizes.require(min(shape, default=1) > 0, f"a shape of {spelled(shape)} holds no elements")
    sizes.agree(sizes.program.values[target].label, sizes.type_of(target).shape, move.result)
    return move


def moved_shape(sizes: ChosenSizes, op: Op) -> Shape | None:
    ranked = joins_chain(sizes.program, op) and "<*x" not in op.operand_types[0]
    return read_move(sizes, op).result if ranked else None


def _fills(sizes: ChosenSizes, op: Op, shape: Shape) -> None:
    destination = op.operands[1]
    sizes.agree(sizes.program.values[destination].label, sizes.shape(destination, shape, True), shape)


def _permutation(sizes: ChosenSizes, order: Sequence[int], rank: int) -> tuple[int, ...]:
    sizes.require(sorted(order) == list(range(rank)), f"{list(order)} is not a permutation of {rank} dims")
    return tuple(order)


def _pad(sizes: ChosenSizes, op: Op, source: Shape) -> Move:
    pad, ones = tensor.Pad(op, op.operands), (1,) * len(source)
    low, high = sizes.mixed(pad.low, ones), sizes.mixed(pad.high, ones)
    summary = f"low {list(low)} high {list(high)}"
    for amount in low + high:
        sizes.require(amount >= 0, f"a padding amount is negative: {summary}")
    yielded = [value for last in sizes.program.children(op)[-1:] for value in sizes.program.operands(last)]
    outside = [
        value.label for value in yielded if op.id not in (value.op, sizes.program.ops[value.op].parent)
    ]
    filler = f"padding, {outside[0] if outside else 'computed by the region'}"
    result = tuple(map(sum, zip(low, source, high)))
    box = Box(low, source, ones, tuple(range(len(source))), "low")
    return Move(op, source, result, box, summary, filler=filler)


def _tiling(
    sizes: ChosenSizes, op: Op, rank: int, defaults: Shape | None = None
) -> tuple[dict[int, int], Index]:
    pack = linalg.Pack(op, op.operands)
    dims = pack.inner_dims_pos
    tiles = sizes.mixed(pack.inner_tiles, defaults or (2,) * len(dims), implied=bool(defaults))
    sizes.require(len(set(dims) & set(range(rank))) == len(tiles), f"inner_dims_pos {list(dims)} is invalid")
    sizes.require(min(tiles, default=1) > 0, f"a tile size is not positive: {list(tiles)}")
    return dict(zip(dims, tiles)), _permutation(sizes, pack.outer_dims_perm or range(rank), rank)


def _tile_summary(tiling: Tiling) -> str:
    order = list(tiling.outer_order)
    reordered = f", outer dims {order}" if order != sorted(order) else ""
    return f"tiles {list(tiling.tiles.values())} of dims {list(tiling.tiles)}{reordered}"


def _pack(sizes: ChosenSizes, op: Op, source: Shape) -> Move:
    tiling = Tiling(source, *_tiling(sizes, op, len(source)))
    padding = linalg.Pack(op, sizes.program.operands(op)).padding_value
    for dim, tile in () if padding else tiling.tiles.items():
        reason = f"tiles of {tile} do not divide dim {dim} of size {source[dim]}, and it has no padding_value"
        sizes.require(source[dim] % tile == 0, reason, 2 * tile)
    _fills(sizes, op, tiling.packed)
    filler = f"padding, {padding.label}" if padding else ""
    summary = _tile_summary(tiling)
    return Move(op, source, tiling.packed, tiling, summary, filler=filler, source_tiles=tiling.tiles)


def _unpack(sizes: ChosenSizes, op: Op, source: Shape) -> Move:
    rank = sizes.type_of(op.operands[1]).rank
    tiles, order = _tiling(sizes, op, rank, source[rank:])
    sizes.require(len(source) == rank + len(tiles), f"the source should have rank {rank + len(tiles)}")
    whole = {dim: count * tiles.get(dim, 1) for dim, count in zip(order, source)}
    partial = tuple(whole[dim] - (tiles.get(dim, 1) > 1) for dim in range(rank))
    tiling = Tiling(sizes.shape(op.operands[1], partial), tiles, order)
    reason = f"{spelled(tiling.plain)} packs to {spelled(tiling.packed)}, but the source is {spelled(source)}"
    for needed, held in zip(tiling.packed, source):
        sizes.require(needed == held, reason, needed, held)
    return Move(op, source, tiling.plain, tiling, _tile_summary(tiling), shrinks=True, result_tiles=tiles)


def _require_in_order(sizes: ChosenSizes, groups: Sequence[Index], expanded_rank: int) -> None:
    listed = [dim for group in groups for dim in group]
    complete = all(groups) and (not groups or listed == list(range(expanded_rank)))
    sizes.require(complete, f"its groups do not list the {expanded_rank} dims in order")


def _tiles_of_groups(groups: Sequence[tuple[int, ...]], expanded: Shape) -> dict[int, int]:
    runs = {dim: prod(expanded[inner] for inner in group[1:]) for dim, group in enumerate(groups)}
    return {dim: run for dim, run in runs.items() if run > 1}


def _collapse(sizes: ChosenSizes, op: Op, source: Shape) -> Move:
    groups = tensor.CollapseShape(op, op.operands).reassociation
    _require_in_order(sizes, groups, len(source))
    result = tuple(prod(source[dim] for dim in group) for group in groups)
    sizes.require(prod(result) == prod(source), f"{spelled(source)} is more than one element")
    regrouping = Regrouping(source, result, tuple((group, (dim,)) for dim, group in enumerate(groups)))
    summary = f"joins dims {op.attribute('reassociation')}"
    return Move(op, source, result, regrouping, summary, result_tiles=_tiles_of_groups(groups, source))


def _expand(sizes: ChosenSizes, op: Op, source: Shape) -> Move:
    expand = tensor.ExpandShape(op, op.operands)
    (static, supplied), groups = expand.output_shape, expand.reassociation
    _require_in_order(sizes, groups, len(static))
    sizes.require(len(groups) == len(source), f"it has {len(groups)} groups for {len(source)} dims")
    sizes.require(static.count(None) == len(supplied), "its output_shape lacks operands")
    result, operands = [size or 0 for size in static], iter(supplied)
    for size, group in zip(source or (1,), groups or [tuple(range(len(static)))]):
        dynamic = [dim for dim in group if static[dim] is None]
        for dim in dynamic:
            is_last = dim == dynamic[-1]
            others = prod(result[other] for other in group if other != dim)
            result[dim] = sizes.index(next(operands), size // max(others, 1) if is_last else 2, is_last)
        parts = [result[dim] for dim in group]
        reason = f"a dim of size {size} does not split into {spelled(parts)}"
        sizes.require(prod(parts) == size, reason, prod(parts), 2 * prod(part or 1 for part in parts), size)
    shape = tuple(result)
    regrouping = Regrouping(source, shape, tuple(((dim,), group) for dim, group in enumerate(groups)))
    summary = f"splits into dims {op.attribute('reassociation')}"
    return Move(op, source, shape, regrouping, summary, source_tiles=_tiles_of_groups(groups, shape))


def _reshape(sizes: ChosenSizes, op: Op, source: Shape) -> Move:
    if (listed := SizeInference(sizes.program).elements(op.operands[1])) is not None:
        result = tuple(map(sizes.evaluated, listed))
    else:
        stated = enumerate(sizes.type_of(op.result.id).shape)
        result = tuple(
            sizes.knob(f"{op.label} dim {dim}", 2) if size is None else size for dim, size in stated
        )
    reason = f"{spelled(source)} and {spelled(result)} differ in their number of elements"
    sizes.require(prod(source) == prod(result), reason, prod(source), prod(result))
    everything = (tuple(range(len(source))), tuple(range(len(result))))
    return Move(op, source, result, Regrouping(source, result, (everything,)), "keeps row-major order")


def _transpose(sizes: ChosenSizes, op: Op, source: Shape) -> Move:
    if op.name == "memref.transpose":
        listed = (op.attribute("permutation") and memref.Transpose(op, ()).permutation.projection()) or ()
    else:
        listed = linalg.Structured(op, ()).permutation
    permuting = Permuting(_permutation(sizes, listed, len(source)))
    if op.name == "linalg.transpose":
        _fills(sizes, op, permuting.outward(source))
    return Move(op, source, permuting.outward(source), permuting, f"permutation {list(listed)}")


def _cast(sizes: ChosenSizes, op: Op, source: Shape) -> Move:
    return Move(op, source, source, Permuting(tuple(range(len(source)))), "changes only the type")


def _box(
    sizes: ChosenSizes, view: tensor.ExtractSlice[int] | tensor.InsertSlice[int], whole: Shape, part: int
) -> tuple[Box, str]:
    offsets = sizes.mixed(view.offsets, (1,) * len(whole))
    counts = sizes.mixed(view.sizes, tuple(max(min(size - 1, 3), 1) for size in whole))
    strides = sizes.mixed(view.strides, (1,) * len(whole))
    summary = f"offsets {list(offsets)} sizes {list(counts)} strides {list(strides)}"
    for start, count, stride, size in zip(offsets, counts, strides, whole):
        ends = (start, start + (count - 1) * stride)
        sizes.require(stride != 0 and count > 0, f"a stride is zero or a size not positive: {summary}")
        fits = min(ends) >= 0 and max(ends) < size
        sizes.require(fits, f"{summary} reach outside {spelled(whole)}", max(ends) + 2)
    kept, stated = tuple(view.kept_dims), sizes.type_of(part).shape
    sizes.require(len(kept) <= len(stated), f"sizes {list(counts)} do not reduce to {spelled(stated)}")
    return Box(offsets, counts, strides, kept), summary


def _extract(sizes: ChosenSizes, op: Op, source: Shape) -> Move:
    box, summary = _box(sizes, tensor.ExtractSlice(op, op.operands), source, op.result.id)
    return Move(op, source, tuple(box.sizes[dim] for dim in box.kept), box, summary, shrinks=True)


def _insert(sizes: ChosenSizes, op: Op, source: Shape) -> Move:
    whole = sizes.shape(op.operands[1])
    box, summary = _box(sizes, tensor.InsertSlice(op, op.operands), whole, op.operands[0])
    inserted, destination = sizes.program.operands(op)[:2]
    sizes.agree(inserted.label, source, tuple(box.sizes[dim] for dim in box.kept))
    return Move(op, source, whole, box, summary, filler=f"kept from {destination.label}")


def _coordinates(program: Program, op: Op) -> tuple[Expr, ...] | None:
    indices = op.operands[1:]
    return SizeInference(program).elements(indices[0], _MOST_COORDINATES) if indices else None


def _gather(sizes: ChosenSizes, op: Op, source: Shape) -> Move:
    if (listed := _coordinates(sizes.program, op)) is None:
        raise NoElements("its indices are not a constant that is written out in the IR")
    gather = tensor.Gather(op, op.operands)
    dims, shape = gather.gather_dims, sizes.shape(gather.indices)
    numbers, valid = tuple(map(sizes.evaluated, listed)), set(dims) & set(range(len(source)))
    fits = 0 < len(valid) == len(dims) and shape[-1:] == (len(dims),)
    sizes.require(fits, f"gather_dims {list(dims)} do not fit indices of {spelled(shape)}")
    sizes.require(len(numbers) == prod(shape), f"it has {len(numbers)} indices for {spelled(shape)}")
    points = tuple(numbers[start : start + len(dims)] for start in range(0, len(numbers), len(dims)))
    for dim, column in zip(dims, zip(*points)):
        for index in (min(column), max(column)):
            reason = f"index {index} is outside dim {dim} of {spelled(source)}"
            sizes.require(0 <= index < source[dim], reason, index + 1)
    is_reduced = sizes.type_of(op.result.id).rank < len(shape) - 1 + len(source)
    kept = tuple(dim for dim in range(len(source)) if not (is_reduced and dim in dims))
    result = (*shape[:-1], *(1 if dim in dims else source[dim] for dim in kept))
    lookup = Lookup(shape[:-1], points, dims, kept)
    return Move(op, source, result, lookup, f"gathers along dims {list(dims)}", shrinks=True)


_READERS: dict[str, Callable[[ChosenSizes, Op, Shape], Move]] = {
    "tensor.pad": _pad,
    "tensor.gather": _gather,
    "linalg.pack": _pack,
    "linalg.unpack": _unpack,
    **dict.fromkeys(tensor.CollapseShape.names, _collapse),
    **dict.fromkeys(tensor.ExpandShape.names, _expand),
    **dict.fromkeys(tensor.Reshape.names, _reshape),
    "linalg.transpose": _transpose,
    "memref.transpose": _transpose,
    **dict.fromkeys(tensor.Cast.names, _cast),
    "tensor.extract_slice": _extract,
    "memref.subview": _extract,
    **dict.fromkeys(tensor.InsertSlice.names, _insert),
}
