"""One transfer function for each op: its result's value or shape, and what it requires of its operands."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial, reduce
from typing import Any, NamedTuple, TypeVar, get_origin

from irscope.dialects import affine, bufferization, linalg, tensor
from irscope.ir.ops import Op
from irscope.ir.types import is_integer, shaped
from irscope.shapes import expr
from irscope.shapes.expr import UNSIGNED, Expr, Shape, ValueRef, apply_map, binary, product, total
from irscope.shapes.inference import SizeInference

Function = Callable[[SizeInference, Op], Expr | Shape | None]
F = TypeVar("F", bound=Callable[..., Expr | Shape | None])

_ARITHMETIC = {
    **{"addi": "+", "subi": "-", "muli": "*", "minsi": "min", "maxsi": "max"},
    **{"floordivsi": "floordiv", "ceildivsi": "ceildiv"},
    **{name: name for name in ("divsi", "remsi", *UNSIGNED)},
}
"""By an op's name in arith. The index dialect leaves out the last `i`."""


class Transfer(NamedTuple):
    function: Function
    folds: bool = False
    """Patterns may replace a size that the op gives by arithmetic on its operands."""


_TRANSFERS: dict[str, Transfer] = {}


def _transfer(*names: str, folds: bool = False) -> Callable[[F], F]:
    """Registers `(sizes, pad: tensor.Pad[int])`, by default for the view's names, or `(sizes, op)`."""

    def register(function: F) -> F:
        view: Any = get_origin(list(function.__annotations__.values())[1])
        on_op: Function = (lambda sizes, op: function(sizes, view(op, op.operands))) if view else function
        _TRANSFERS.update(dict.fromkeys(names or view.names, Transfer(on_op, folds)))
        return function

    return register


def transfer_of(op: Op) -> Transfer | None:
    if op.opaque:
        return None
    if op.name.startswith(("arith.", "math.")) and op.operands and op.results and shaped(op.result.type):
        return Transfer(_elementwise)
    return _TRANSFERS.get(op.name) or (Transfer(_structured, True) if linalg.is_structured(op) else None)


def infer(sizes: SizeInference, op: Op) -> None:
    """Defines the op's results, if their sizes can be told. For a broken op it may raise ValueError."""
    if transfer := transfer_of(op):
        with suppress(LookupError):
            if (found := transfer.function(sizes, op)) is not None and op.results:
                sizes.define(op.result.id, found)


@_transfer("arith.constant", "index.constant")
def _constant(sizes: SizeInference, op: Op) -> Expr | None:
    if op.result.type == "i1":
        return int(op.attribute("value") == "true")
    return op.integers("value")[0] if is_integer(op.result.type) else None


@_transfer("vector.vscale")
def _vscale(sizes: SizeInference, op: Op) -> Expr:
    return sizes.vscale


@_transfer(*(f"arith.{name}" for name in _ARITHMETIC), folds=True)
@_transfer(*(f"index.{name[:-1]}" for name in _ARITHMETIC if name != "floordivsi"))
def _arithmetic(sizes: SizeInference, op: Op) -> Expr | None:
    name = _ARITHMETIC[f"{op.name.partition('.')[2].removesuffix('i')}i"]
    return sizes.apply(name, *sizes.each(op.operands)) if len(op.operands) == 2 else None


@_transfer("affine.apply", folds=True)
@_transfer("affine.min", "affine.max")
def _affine(sizes: SizeInference, op: Op) -> Expr:
    mapping = affine.Apply(op, op.operands).map
    if len(op.operands) != mapping.dims + mapping.symbols or not mapping.results:
        raise ValueError("does not fit its map")
    results = apply_map(mapping, sizes.each(op.operands), sizes.apply)
    return reduce(partial(sizes.apply, "min" if op.name == "affine.min" else "max"), results)


@_transfer(folds=True)
def _dim(sizes: SizeInference, dim: tensor.Dim[int]) -> Expr:
    if shape := sizes.shape(dim.source):
        sizes.within([sizes.number(dim.index)], [len(shape)])
    if not (shape or shaped(dim.op.operand_types[0])) or (position := sizes.constant(dim.index)) is None:
        return ValueRef(dim.op.result)
    if not 0 <= position < len(shape):
        raise ValueError(f"asks for dim {position} of {len(shape)}")
    return shape[position]


def _elementwise(sizes: SizeInference, op: Op) -> Shape:
    *others, last = map(sizes.shape, op.operands)
    for other in others:
        sizes.equal(other, last)
    return last


def _stated(sizes: SizeInference, op: Op, dynamic_sizes: Sequence[int]) -> Shape:
    """The shape of the result's type, with operands for its `?`."""
    supply = list(sizes.each(dynamic_sizes))[::-1]
    return tuple([size if isinstance(size, int) else supply.pop() for size in sizes.stated(op.result.id)])


@_transfer(*tensor.Empty.names, "tensor.splat", folds=True)
@_transfer("memref.alloc", "memref.alloca", "flow.tensor.splat", "flow.tensor.empty")
def _allocate(sizes: SizeInference, op: Op) -> Shape:
    shape = _stated(sizes, op, op.operands[op.name.endswith(".splat") :])
    sizes.extents(*shape)
    return shape


@_transfer()
def _alloc_tensor(sizes: SizeInference, alloc: bufferization.AllocTensor[int]) -> Shape:
    return _allocate(sizes, alloc.op) if alloc.copy is None else sizes.shape(alloc.copy)


@_transfer(*tensor.Cast.names, folds=True)
@_transfer("tensor.bitcast", "bufferization.to_tensor", "bufferization.to_buffer", "bufferization.clone")
def _same_shape(sizes: SizeInference, op: Op) -> Shape:
    return sizes.shape(op.operands[0])


@_transfer("memref.copy", "linalg.softmax", "bufferization.materialize_in_destination")
def _copy(sizes: SizeInference, op: Op) -> Shape:
    sizes.equal(sizes.shape(op.operands[0]), sizes.shape(op.operands[1]))
    return sizes.shape(op.operands[1])


@_transfer("tensor.extract", "memref.load", "affine.load", "tensor.insert", "memref.store", "affine.store")
def _access(sizes: SizeInference, op: Op) -> Expr | Shape | None:
    writes = op.name.endswith(("insert", "store"))
    source, indices = op.operands[writes], sizes.each(op.operands[writes + 1 :])
    if op.name.startswith("affine."):
        indices = tuple(apply_map(affine.Load(op, op.operands).map, indices))
    sizes.within(indices, sizes.shape(source))
    if writes:
        return sizes.shape(source)
    listed = sizes.elements(source) if len(indices) == 1 else None
    return listed[indices[0]] if listed and isinstance(indices[0], int) else None


@_transfer()
def _reshape(sizes: SizeInference, reshape: tensor.Reshape[int]) -> Shape | None:
    if (shape := sizes.elements(reshape.shape)) is not None:
        sizes.extents(*shape)
        sizes.require(product(shape), "==", product(sizes.shape(reshape.source)))
    return shape


@_transfer("flow.tensor.reshape")
def _flow_reshape(sizes: SizeInference, op: Op) -> Shape:
    shape = _stated(sizes, op, op.operands[sum(op.integers("operandSegmentSizes")[:2]) :])
    sizes.require(product(shape), "==", product(sizes.shape(op.operands[0])))
    return shape


@_transfer(folds=True)
def _collapse(sizes: SizeInference, collapse: tensor.CollapseShape[int]) -> Shape:
    shape = sizes.shape(collapse.source)
    if not collapse.reassociation:
        sizes.equal(shape, [1] * len(shape))
    return expr.collapsed(shape, collapse.reassociation)


@_transfer(folds=True)
def _expand(sizes: SizeInference, expand: tensor.ExpandShape[int]) -> Shape:
    source, shape = sizes.shape(expand.source), expand.output_shape.merged(sizes.number)
    sizes.extents(*shape)
    sizes.equal(expr.collapsed(shape, expand.reassociation), source)
    unsplit = {group[0]: size for group, size in zip(expand.reassociation, source) if len(group) == 1}
    return tuple(size if isinstance(size, int) else unsplit.get(dim, size) for dim, size in enumerate(shape))


@_transfer()
def _concat(sizes: SizeInference, concat: tensor.Concat[int]) -> Shape:
    axis, shapes = concat.dim, list(map(sizes.shape, concat.inputs))
    before, after = shapes[0][:axis], shapes[0][axis + 1 :]
    for shape in shapes[1:]:
        sizes.equal(shape[:axis] + shape[axis + 1 :], before + after)
    return (*before, total(shape[axis] for shape in shapes), *after)


@_transfer(folds=True)
def _gather(sizes: SizeInference, gather: tensor.Gather[int]) -> Shape:
    source, batch, dims = sizes.shape(gather.source), sizes.shape(gather.indices)[:-1], gather.gather_dims
    coordinates = sizes.elements(gather.indices) or ()
    sizes.within(coordinates, [source[dim] for dim in dims] * len(coordinates))
    if len(sizes.stated(gather.op.result.id)) < len(batch) + len(source):
        return (*batch, *(size for dim, size in enumerate(source) if dim not in dims))
    return (*batch, *(1 if dim in dims else size for dim, size in enumerate(source)))


@_transfer(folds=True)
def _pad(sizes: SizeInference, pad: tensor.Pad[int]) -> Shape:
    low, high = pad.low.merged(sizes.number), pad.high.merged(sizes.number)
    sizes.at_least(0, *low, *high)
    return expr.padded(sizes.shape(pad.source), low, high)


def _slice(sizes: SizeInference, op: tensor.ExtractSlice[int] | tensor.InsertSlice[int], whole: int) -> Shape:
    offsets, counts, strides = (part.merged(sizes.number) for part in (op.offsets, op.sizes, op.strides))
    sizes.extents(*counts)
    sizes.at_least(1, *strides)
    sizes.at_least(0, *offsets)
    for offset, count, stride, size in zip(offsets, counts, strides, sizes.shape(whole)):
        sizes.at_least(total((offset, binary("*", binary("-", count, 1), stride), 1)), size)
    return tuple(counts[dim] for dim in op.kept_dims)


@_transfer("tensor.extract_slice", "memref.subview", folds=True)
def _extract_slice(sizes: SizeInference, extract: tensor.ExtractSlice[int]) -> Shape:
    return _slice(sizes, extract, extract.source)


@_transfer(folds=True)
def _insert_slice(sizes: SizeInference, insert: tensor.InsertSlice[int]) -> Shape:
    sizes.equal(_slice(sizes, insert, insert.dest), sizes.shape(insert.source))
    return sizes.shape(insert.dest)


@_transfer(folds=True)
def _pack(sizes: SizeInference, pack: linalg.Pack[int]) -> Shape:
    is_pack = pack.op.name == "linalg.pack"
    source, dest = sizes.shape(pack.source), sizes.shape(pack.dest)
    plain, packed = (source, dest) if is_pack else (dest, source)
    tiles = pack.inner_tiles.merged(sizes.number)
    sizes.equal(packed[len(plain) :], tiles)
    outer = expr.tile_counts(plain, pack.inner_dims_pos, tiles, pack.outer_dims_perm, sizes.tiled)
    if is_pack and pack.padding_value is None:
        for dim, tile in zip(pack.inner_dims_pos, tiles):
            sizes.require(binary("mod", plain[dim], tile), "==", 0)
    sizes.equal(outer, packed)
    return dest


def _structured(sizes: SizeInference, op: Op) -> None:
    for result, init in zip(reversed(op.results), reversed(op.operands)):
        sizes.define(result.id, sizes.shape(init))
