"""Integer arithmetic, with the poison and the undefined behaviour that it can have."""

from typing import Any

import numpy as np

from irscope.interpreter.dialects.arith import Function, arrays_of
from irscope.interpreter.faults import UndefinedBehaviour
from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.numbers import Array, Element, element_of
from irscope.interpreter.poison_flags import Flags, flags_of, wrapped
from irscope.interpreter.registry import Operands, impl
from irscope.interpreter.values import Data, computed, either
from irscope.ir.ops import Op

SIGNED: dict[str, Function] = {
    "arith.addi": np.add,
    "arith.subi": np.subtract,
    "arith.muli": np.multiply,
    "arith.andi": np.bitwise_and,
    "arith.ori": np.bitwise_or,
    "arith.xori": np.bitwise_xor,
    "arith.maxsi": np.maximum,
    "arith.minsi": np.minimum,
    "arith.divsi": lambda left, right: (left - np.fmod(left, right)) // right,
    "arith.remsi": np.fmod,
    "arith.floordivsi": np.floor_divide,
    "arith.ceildivsi": lambda left, right: left // right + (left % right != 0),
    "arith.shli": np.left_shift,
    "arith.shrsi": np.right_shift,
}
UNSIGNED: dict[str, Function] = {
    "arith.maxui": np.maximum,
    "arith.minui": np.minimum,
    "arith.divui": np.floor_divide,
    "arith.remui": np.remainder,
    "arith.ceildivui": SIGNED["arith.ceildivsi"],
    "arith.shrui": np.right_shift,
}
_EXTENDED: dict[str, Function] = {
    "arith.addui_extended": np.add,
    "arith.subui_extended": np.subtract,
    "arith.mulsi_extended": np.multiply,
    "arith.mului_extended": np.multiply,
}


@impl(*SIGNED, *UNSIGNED, reads="overflowFlags isExact")
def integer_arithmetic(interp: Interpreter, op: Op, operands: Operands) -> Data:
    element = element_of(op.result.type)
    left, right = arrays_of(op, operands)
    if "div" in op.name or "rem" in op.name:
        _require_quotient(interp, op, *operands)
    poison = element.unsigned(right) >= element.bits if op.name.startswith("arith.sh") else None
    if op.name in UNSIGNED:
        values = element.cast(UNSIGNED[op.name](element.unsigned(left), element.unsigned(right)))
    else:
        values = element.cast(SIGNED[op.name](left, right))
    if flags := flags_of(op):
        poison = either(poison, _broken(op.name, flags, left, right, values, element))
    return computed(values, operands, poison=poison)


def _require_quotient(interp: Interpreter, op: Op, dividend: Data, divisor: Data) -> None:
    if not divisor.defined().all():
        raise UndefinedBehaviour("it divides by zero")
    # arith gives the remainder of this division, but LLVM's srem, which it lowers to, does not.
    may_overflow = op.name in SIGNED and (op.name != "arith.remsi" or interp.settings.is_reference)
    if may_overflow and (by_minus_one := divisor.values == -1).any():
        lowest = -(1 << (element_of(op.result.type).bits - 1))
        if (by_minus_one & (dividend.values == lowest) & ~dividend.mask()).any():
            raise UndefinedBehaviour(f"it divides {lowest} by -1")


def _broken(name: str, flags: Flags, left: Array, right: Array, values: Array, element: Element) -> Any:
    if "exact" in flags:
        undone = values * right if "div" in name else values << right
        return element.cast(undone) != left
    exact = (lambda x, by: x * np.exp2(np.clip(by, 0, 64))) if name == "arith.shli" else SIGNED[name]
    return wrapped(flags, exact, (left, right), element, values, element)


@impl(*_EXTENDED)
def extended(interp: Interpreter, op: Op, operands: Operands) -> list[Data]:
    """The result in full, in Python's integers, split into its low half and its high half or carry."""
    element = element_of(op.operand_types[0])
    sides = [side if "si_" in op.name else element.unsigned(side) for side in arrays_of(op, operands)]
    full = _EXTENDED[op.name](*(side.astype(object) for side in sides))
    halves = (np.asarray(half % 2**64, np.uint64) for half in (full, full >> element.bits))
    return [
        computed(element_of(result.type).cast(half), operands) for result, half in zip(op.results, halves)
    ]
