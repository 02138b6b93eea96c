"""The types that pads, packs, reshapes and slices have by MLIR's rules. An extent of None is `?`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from irscope.dialects.tensor import kept_dims
from irscope.ir.affine import Symbol
from irscope.ir.types import Extent, Shaped
from irscope.shapes import expr

Shape = tuple[Extent, ...]
Extents = Sequence[Extent]
Groups = Sequence[Sequence[int]]
Item = TypeVar("Item")

_UNKNOWN = Symbol(0)
# As a map, the second is (d0) -> (d0), and MLIR reshapes it as it does the first.
_IDENTITY_LAYOUTS = ("", "strided<[1]>")


def _sizes(extents: Iterable[Extent]) -> list[expr.Expr]:
    return [_UNKNOWN if extent is None else extent for extent in extents]


def _extent(size: expr.Expr) -> Extent:
    """A formula folds to a number just if no `?` enters it, which is MLIR's rule for types."""
    return size if isinstance(size, int) else None


def total(terms: Iterable[Extent]) -> Extent:
    return _extent(expr.total(_sizes(terms)))


def product(factors: Iterable[Extent]) -> Extent:
    return _extent(expr.product(_sizes(factors)))


def tile_count(size: Extent, tile: Extent) -> Extent:
    return packed_shape([size], [0], [tile])[0]


def conflict(first: Extent, second: Extent) -> bool:
    """Whether both are known and differ."""
    return first is not None and second is not None and first != second


def compatible(first: Extents, second: Extents) -> bool:
    """Whether two shapes can be the same at run time, so that a cast joins them."""
    return len(first) == len(second) and not any(map(conflict, first, second))


def is_permutation(order: Sequence[int]) -> bool:
    return sorted(order) == list(range(len(order)))


def permuted(items: Sequence[Item], order: Sequence[int]) -> tuple[Item, ...]:
    """Entry i is `items[order[i]]`. An empty order is the identity, as for `outer_dims_perm`."""
    return tuple(items[index] for index in order) if order else tuple(items)


def inverse_permutation(order: Sequence[int]) -> tuple[int, ...]:
    return tuple(sorted(range(len(order)), key=order.__getitem__))


def padded_shape(source: Extents, low: Extents, high: Extents) -> Shape:
    return tuple(map(_extent, expr.padded(_sizes(source), _sizes(low), _sizes(high))))


def packed_shape(
    source: Extents, inner_dims_pos: Sequence[int], tiles: Extents, outer_dims_perm: Sequence[int] = ()
) -> Shape:
    """The tile counts in permuted order, then the tiles."""
    outer = expr.tile_counts(_sizes(source), inner_dims_pos, _sizes(tiles), outer_dims_perm)
    return (*map(_extent, outer), *tiles)


def collapsed_shape(source: Extents, groups: Groups) -> Shape:
    return tuple(map(_extent, expr.collapsed(_sizes(source), groups)))


def collapsed_type(source: Shaped, groups: Groups) -> Shaped:
    """For a memref this assumes that the groups are contiguous: see `stride_conditions`."""
    result = source.with_shape(collapsed_shape(source.shape, groups))
    if source.layout in _IDENTITY_LAYOUTS or (layout := source.strides_and_offset()) is None:
        return _laid_out_anew(result)
    strides, offset = layout
    return result.with_strides((_group_stride(source.shape, strides, group) for group in groups), offset)


def expanded_type(source: Shaped, groups: Groups, shape: Extents) -> Shaped:
    result = source.with_shape(shape)
    if source.layout in _IDENTITY_LAYOUTS or (layout := source.strides_and_offset()) is None:
        return _laid_out_anew(result)
    strides: list[Extent] = [1] * len(shape)
    for group, stride in zip(groups, layout[0]):
        for dim in reversed(group):
            strides[dim] = stride
            stride = _scaled(stride, shape[dim])
    return result.with_strides(strides, layout[1])


class StrideCondition(NamedTuple):
    """Where a collapse joins `dim` to the dims after it, which span `needed` elements."""

    dim: int
    needed: Extent
    found: Extent


def stride_conditions(source: Shaped, groups: Groups) -> Iterator[StrideCondition]:
    """A memref collapse is sound if `needed` equals `found` in each condition. Unit dims have none."""
    if source.layout in _IDENTITY_LAYOUTS or (layout := source.strides_and_offset()) is None:
        return
    strides = layout[0]
    for group in groups:
        needed = _group_stride(source.shape, strides, group)
        for dim in reversed(group[1:]):
            needed = _scaled(needed, source.shape[dim])
            if source.shape[dim - 1] != 1:
                yield StrideCondition(dim - 1, needed, strides[dim - 1])


def subview_type(source: Shaped, offsets: Extents, sizes: Extents, steps: Extents) -> Shaped:
    """The type of a memref.subview that drops no dim."""
    result = source.with_shape(sizes)
    if (layout := source.strides_and_offset()) is None:
        return result
    strides, offset = layout
    return result.with_strides(map(_scaled, strides, steps), total((offset, *map(_scaled, offsets, strides))))


def reduces_to(sizes: Extents, piece: Shaped) -> bool:
    """Whether dropping unit dims from a slice's sizes gives that shape."""
    return tuple(sizes[dim] for dim in kept_dims(sizes, str(piece))) == piece.shape


def _laid_out_anew(result: Shaped) -> Shaped:
    return replace(result, layout="") if result.layout in _IDENTITY_LAYOUTS else result


def _group_stride(shape: Extents, strides: Extents, group: Sequence[int]) -> Extent:
    last = next((dim for dim in reversed(group) if shape[dim] != 1), group[0])
    # A dynamic size may turn out to be 1, and the stride of such a dim means nothing.
    return strides[last] if shape[last] is not None or last == group[0] else None


def _scaled(first: Extent, second: Extent) -> Extent:
    """A product in a layout, where MLIR lets 0 absorb `?`."""
    return 0 if 0 in (first, second) else product((first, second))
