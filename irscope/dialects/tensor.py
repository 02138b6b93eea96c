"""The tensor dialect, with the memref ops that differ from these only in their types."""

from collections.abc import Sequence

from irscope.dialects.view import Attribute, Indices, Mixed, Operand, OpView, T, Variadic, flag, integer
from irscope.ir.attributes import integer_groups, integers
from irscope.ir.types import Extent, shaped


class WithSource(OpView[T]):
    source = Operand("source")


class Cast(WithSource[T]):
    names = ("tensor.cast", "memref.cast")


class Dim(WithSource[T]):
    names = ("tensor.dim", "memref.dim")
    index = Operand("dim index", "dim")


class Empty(OpView[T]):
    names = ("tensor.empty", "tensor.generate")
    dynamic_sizes = Variadic("dynamic size", "size")


class Splat(OpView[T]):
    names = ("tensor.splat",)
    value = Operand("value", "value")
    dynamic_sizes = Variadic("dynamic size", "size")


class Extract(OpView[T]):
    names = ("tensor.extract",)
    source = Operand("tensor")
    indices = Indices("index")


class Insert(OpView[T]):
    names = ("tensor.insert",)
    value = Operand("stored value", "value")
    dest = Operand("destination", "dest")
    indices = Indices("index")


class Gather(WithSource[T]):
    names = ("tensor.gather",)
    indices = Operand("coordinates", "at")
    gather_dims = Attribute(integers)
    unique = Attribute(flag)


class Concat(OpView[T]):
    names = ("tensor.concat",)
    inputs = Variadic("operand")
    dim = Attribute(integer)


class Pad(WithSource[T]):
    names = ("tensor.pad",)
    low = Mixed("static_low", "low pad", "low")
    high = Mixed("static_high", "high pad", "high")
    nofold = Attribute(flag)


class Reshape(WithSource[T]):
    names = ("tensor.reshape", "memref.reshape")
    shape = Operand("shape", "shape")


class CollapseShape(WithSource[T]):
    names = ("tensor.collapse_shape", "memref.collapse_shape")
    reassociation = Attribute(integer_groups)


class ExpandShape(WithSource[T]):
    names = ("tensor.expand_shape", "memref.expand_shape")
    output_shape = Mixed("static_output_shape", "output size", "size")
    reassociation = Attribute(integer_groups)


def kept_dims(sizes: Sequence[Extent], piece_type: str) -> list[int]:
    """The dims of a slice that a rank-reduced type keeps. The sizes are not checked against it."""
    shape, kept = piece.shape if (piece := shaped(piece_type)) else sizes, list[int]()
    for dim, size in enumerate(sizes):
        may_drop = size == 1 and len(sizes) - dim > len(shape) - len(kept)
        if not may_drop or shape[len(kept) : len(kept) + 1] == (1,):
            kept.append(dim)
    return kept


class ExtractSlice(WithSource[T]):
    names = ("tensor.extract_slice", "memref.subview", "memref.reinterpret_cast")
    offsets = Mixed("static_offsets", "offset")
    sizes = Mixed("static_sizes", "size")
    strides = Mixed("static_strides", "stride")

    @property
    def kept_dims(self) -> list[int]:
        """The dims of the slice that its result has: a rank-reducing slice drops some of size 1."""
        return kept_dims(self.sizes.static, self.op.result.type)


class InsertSlice(WithSource[T]):
    names = ("tensor.insert_slice", "tensor.parallel_insert_slice")
    dest = Operand("destination", "dest")
    offsets = Mixed("static_offsets", "offset")
    sizes = Mixed("static_sizes", "size")
    strides = Mixed("static_strides", "stride")

    @property
    def kept_dims(self) -> list[int]:
        """The dims of the slice that its source has."""
        return kept_dims(self.sizes.static, self.op.operand_types[0])
