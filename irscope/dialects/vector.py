"""The vector dialect's transfers and single lanes."""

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
