"""The affine dialect."""

from irscope.dialects.scf import IterArgs
from irscope.dialects.view import Attribute, Mixed, Operand, OpView, T, Variadic, flag, integer
from irscope.ir.affine import affine_map
from irscope.ir.attributes import integers


class Apply(OpView[T]):
    names = ("affine.apply", "affine.min", "affine.max")
    map_operands = Variadic("operand")
    map = Attribute(affine_map)


class Load(OpView[T]):
    names = ("affine.load",)
    memref = Operand("memref")
    map_operands = Variadic("index", "index")
    map = Attribute(affine_map)


class Store(OpView[T]):
    names = ("affine.store",)
    value = Operand("stored value", "value")
    memref = Operand("memref")
    map_operands = Variadic("index", "index")
    map = Attribute(affine_map)


class For(OpView[T]):
    names = ("affine.for",)
    lower_operands = Variadic("operand of the lower bound", "from")
    upper_operands = Variadic("operand of the upper bound", "to")
    inits = IterArgs("iter_args value", "iter")
    lower_map = Attribute(affine_map, "lowerBoundMap")
    upper_map = Attribute(affine_map, "upperBoundMap")
    step = Attribute(integer)


class Parallel(OpView[T]):
    names = ("affine.parallel",)
    map_operands = Variadic("operand of the bounds", "bound")
    lower_map = Attribute(affine_map, "lowerBoundsMap")
    upper_map = Attribute(affine_map, "upperBoundsMap")
    lower_groups = Attribute(integers, "lowerBoundsGroups")
    upper_groups = Attribute(integers, "upperBoundsGroups")
    steps = Attribute(integers)
    reductions = Attribute(integers)


class DelinearizeIndex(OpView[T]):
    names = ("affine.delinearize_index",)
    index = Operand("linear index")
    basis = Mixed("static_basis", "basis")


class LinearizeIndex(OpView[T]):
    names = ("affine.linearize_index",)
    indices = Variadic("index", "index")
    basis = Mixed("static_basis", "basis")
    disjoint = Attribute(flag)
