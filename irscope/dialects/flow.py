"""IREE's flow dialect, in which a tensor is followed by its dynamic sizes."""

from irscope.dialects.view import Attribute, Indices, Operand, OpView, T, Variadic
from irscope.ir.attributes import integers


class _WithSource(OpView[T]):
    source = Operand("source")
    source_dims = Variadic("size of the source", "size")


class TensorLoad(_WithSource[T]):
    names = ("flow.tensor.load",)
    indices = Indices("index")


class TensorSlice(_WithSource[T]):
    names = ("flow.tensor.slice",)
    starts = Indices("offset")
    lengths = Indices("size")
    result_dims = Variadic("size of the result", "size")


class TensorUpdate(_WithSource[T]):
    names = ("flow.tensor.update",)
    starts = Indices("offset")
    update = Operand("update", "update")
    update_dims = Variadic("size of the update", "size")


class Dispatch(OpView[T]):
    names = ("flow.dispatch", "flow.dispatch.workgroups")
    workload = Variadic("workload value", "workload")
    arguments = Variadic("argument", "arg")
    argument_dims = Variadic("size of an argument", "size")
    result_dims = Variadic("size of a result", "size")
    tied_operands = Attribute(integers)
