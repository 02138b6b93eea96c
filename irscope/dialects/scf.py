"""The scf dialect."""

from irscope.dialects.view import Attribute, Indices, Mixed, Operand, OpView, Role, T, Variadic, flag
from irscope.ir.attributes import integers
from irscope.ir.ops import Op
from irscope.support.messages import ordinal


class IterArgs(Variadic):
    def roles(self, op: Op, count: int) -> list[Role]:
        return [Role(f"the {ordinal(index)} {self.noun}", f"{self.short} {index}") for index in range(count)]


class For(OpView[T]):
    names = ("scf.for",)
    lower = Operand("lower bound", "from")
    upper = Operand("upper bound", "to")
    step = Operand("step", "step")
    inits = IterArgs("iter_args value", "iter")
    is_unsigned = Attribute(flag, "unsignedCmp")


class Forall(OpView[T]):
    names = ("scf.forall",)
    lower = Mixed("staticLowerBound", "lower bound", "from")
    upper = Mixed("staticUpperBound", "upper bound", "to")
    step = Mixed("staticStep", "step")
    inits = Variadic("shared_outs value", "outs")


class Parallel(OpView[T]):
    names = ("scf.parallel",)
    lower = Indices("lower bound", "from")
    upper = Indices("upper bound", "to")
    step = Indices("step")
    inits = Variadic("initial value", "init")
    is_unsigned = Attribute(flag, "unsignedCmp")


class While(OpView[T]):
    names = ("scf.while",)
    inits = Variadic("initial value", "init")


class Condition(OpView[T]):
    names = ("scf.condition",)
    condition = Operand("condition", "if")
    forwarded = Variadic("forwarded value")


class If(OpView[T]):
    names = ("scf.if",)
    condition = Operand("condition", "if")


class IndexSwitch(OpView[T]):
    names = ("scf.index_switch",)
    flag = Operand("operand")
    cases = Attribute(integers)
