"""Calls, and the terminators that hand values to the op around them, of any dialect."""

from irscope.dialects.view import Attribute, OpView, T, Variadic


class Call(OpView[T]):
    names = ("*.call",)
    arguments = Variadic("argument", "arg")
    callee = Attribute(str)


class Return(OpView[T]):
    names = ("*.return",)
    values = Variadic("returned value")


class Yield(OpView[T]):
    names = ("*.yield",)
    values = Variadic("yielded value")
