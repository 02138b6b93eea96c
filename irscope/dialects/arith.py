"""The arith dialect."""

from irscope.dialects.view import Attribute, Operand, OpView, T, integer
from irscope.ir.program import Program

_BINARY = """addi subi muli divsi divui ceildivsi ceildivui floordivsi remsi remui minsi minui maxsi maxui
    andi ori xori shli shrsi shrui addui_extended mulsi_extended mului_extended
    addf subf mulf divf remf minimumf maximumf minnumf maxnumf"""


class Constant(OpView[T]):
    names = ("arith.constant",)
    value = Attribute(str)


def index_constant(program: Program, value: int) -> int | None:
    producer = program.producer(value)
    if producer and producer.name in ("arith.constant", "index.constant") and producer.result.type == "index":
        return next(iter(producer.integers("value")), None)
    return None


class _TwoSided(OpView[T]):
    lhs = Operand("left operand")
    rhs = Operand("right operand")


class Binary(_TwoSided[T]):
    names = tuple(f"arith.{name}" for name in _BINARY.split())


class Compare(_TwoSided[T]):
    names = ("arith.cmpi", "arith.cmpf")
    predicate = Attribute(integer)


class Select(OpView[T]):
    names = ("arith.select",)
    condition = Operand("condition", "if")
    true_value = Operand("true value", "then")
    false_value = Operand("false value", "else")
