"""The vector dialect's memory accesses and single lanes."""

from irscope.dialects.view import Attribute, Indices, Mixed, Operand, OptionalOperand, OpView, T, flag
from irscope.ir.affine import affine_map
from irscope.ir.attributes import elements


class _Transfer(OpView[T]):
    permutation_map = Attribute(affine_map)
    in_bounds = Attribute(lambda text: [flag(item) for item in elements(text)])


class TransferRead(_Transfer[T]):
    names = ("vector.transfer_read",)
    base = Operand("source")
    indices = Indices("index")
    padding = Operand("padding value", "padding")
    mask = OptionalOperand("mask", "mask")


class TransferWrite(_Transfer[T]):
    names = ("vector.transfer_write",)
    value = Operand("stored value", "value")
    base = Operand("destination", "dest")
    indices = Indices("index")
    mask = OptionalOperand("mask", "mask")


class Extract(OpView[T]):
    names = ("vector.extract",)
    source = Operand("source")
    position = Mixed("static_position", "index")


class Insert(OpView[T]):
    names = ("vector.insert",)
    value = Operand("stored value", "value")
    dest = Operand("destination", "dest")
    position = Mixed("static_position", "index")


class _AtIndices(OpView[T]):
    base = Operand("memref")
    indices = Indices("index")


class Load(_AtIndices[T]):
    names = ("vector.load",)


class Store(OpView[T]):
    names = ("vector.store",)
    value = Operand("stored value", "value")
    base = Operand("memref")
    indices = Indices("index")


class MaskedLoad(_AtIndices[T]):
    names = ("vector.maskedload", "vector.expandload")
    mask = Operand("mask", "mask")
    pass_thru = Operand("pass-through value", "else")


class MaskedStore(_AtIndices[T]):
    names = ("vector.maskedstore", "vector.compressstore")
    mask = Operand("mask", "mask")
    value = Operand("stored value", "value")


class _Indexed(OpView[T]):
    base = Operand("base")
    offsets = Indices("offset")
    indices = Operand("index vector", "at")
    mask = Operand("mask", "mask")


class Gather(_Indexed[T]):
    names = ("vector.gather",)
    pass_thru = Operand("pass-through value", "else")


class Scatter(_Indexed[T]):
    names = ("vector.scatter",)
    value = Operand("stored value", "value")
