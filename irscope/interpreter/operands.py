"""Reads what a handler cannot do without, and refuses the op where that is missing."""

from collections.abc import Iterable, Sequence

from irscope.dialects.view import MixedList
from irscope.interpreter.faults import Unsupported
from irscope.interpreter.values import Data, Shape
from irscope.ir.ops import Op
from irscope.ir.types import Shaped, shaped


def numbers(operands: Iterable[Data]) -> list[int]:
    return [operand.integer() for operand in operands]


def ranked(type_text: str) -> Shaped:
    if shape := shaped(type_text):
        return shape
    raise Unsupported(f"the type {type_text} is not supported")


def filled(type_text: str, dynamic_sizes: Sequence[Data]) -> Shape:
    """A type's sizes, with each `?` taken from the operands in turn."""
    return MixedList(ranked(type_text).shape, dynamic_sizes).merged(Data.integer)


def attribute(op: Op, name: str) -> str:
    if found := op.attribute(name):
        return found
    raise Unsupported(f"it has no attribute {name}")
