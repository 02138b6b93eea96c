"""The memref dialect. Its casts, dims, reshapes and subviews are declared with their tensor forms."""

from irscope.dialects.view import Attribute, Indices, Operand, OpView, T, Variadic
from irscope.ir.affine import affine_map


class Alloc(OpView[T]):
    names = ("memref.alloc", "memref.alloca")
    dynamic_sizes = Variadic("dynamic size", "size")
    symbols = Variadic("layout symbol", "symbol")


class Load(OpView[T]):
    names = ("memref.load",)
    memref = Operand("memref")
    indices = Indices("index")


class Store(OpView[T]):
    names = ("memref.store",)
    value = Operand("stored value", "value")
    memref = Operand("memref")
    indices = Indices("index")


class Copy(OpView[T]):
    names = ("memref.copy",)
    source = Operand("source")
    dest = Operand("destination", "dest")


class Transpose(OpView[T]):
    names = ("memref.transpose",)
    source = Operand("source")
    permutation = Attribute(affine_map)
