"""Float arithmetic, and what fastmath flags and rounding modes do to any float op."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from irscope.interpreter.assumptions import Assumption
from irscope.interpreter.dialects.arith import Function, arrays_of
from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.numbers import Array, element_of
from irscope.interpreter.poison_flags import REWRITING, Flags, flags_of, ruled_out
from irscope.interpreter.registry import Operands, impl
from irscope.interpreter.rounding import directed, rounding_mode
from irscope.interpreter.values import ANY_NAN, ANY_ZERO, CAST_NAN, DIRECTED, Data, computed, either
from irscope.ir.ops import Op

_APPROXIMATE = 2.0**-12
"""The rounding of a function under `afn`, which names no bound."""
ON_THE_SIGN_BIT = ("arith.negf", "math.absf", "math.copysign")
POLES = ("arith.divf", "math.powf", "math.fpowi", "math.rsqrt")
SHOWING_SIGNS = (*POLES, "math.copysign", "math.atan2")
"""The ops that can turn the sign of a zero or of a NaN into a difference between numbers."""


def has_negative_zero(*arrays: Array) -> bool:
    """Of f32 or f64 arrays, in one pass with no copy: as an integer, -0 is the lowest there is."""
    return any(
        array.view(f"i{array.itemsize}").min(initial=0) == -(1 << (8 * array.itemsize - 1))
        for array in arrays
    )


def _ordered(function: Function, on_bits: Function) -> Function:
    """With -0 below +0: where the two are equal, only the sign bit can differ."""

    def pick(left: Array, right: Array) -> Array:
        values = np.asarray(function(left, right))
        if not has_negative_zero(left, right):
            return values
        bits = on_bits(*(side.view(f"u{side.itemsize}") for side in (left, right)))
        return np.where(left == right, np.asarray(bits).view(values.dtype), values)

    return pick


def _of_numbers(function: Function) -> Function:
    def pick(left: Array, right: Array) -> Array:
        values: Array = function(left, right)
        if not np.isnan(values).any():
            return values
        return np.where(np.isnan(left), right, np.where(np.isnan(right), left, values))

    return pick


maximum, minimum = _ordered(np.maximum, np.bitwise_and), _ordered(np.minimum, np.bitwise_or)
ROUNDED: dict[str, Function] = {
    "arith.addf": np.add,
    "arith.subf": np.subtract,
    "arith.mulf": np.multiply,
    "arith.divf": np.divide,
    "arith.remf": np.fmod,
}
_EXACT: dict[str, Function] = {
    "arith.negf": np.negative,
    "arith.maximumf": maximum,
    "arith.minimumf": minimum,
    **dict.fromkeys(("arith.maxnumf", "arith.maximumnumf"), _of_numbers(maximum)),
    **dict.fromkeys(("arith.minnumf", "arith.minimumnumf"), _of_numbers(minimum)),
}


def float_result(interp: Interpreter, op: Op, operands: Operands, function: Function, exact: bool) -> Data:
    element, flags, arrays = element_of(op.result.type), flags_of(op), arrays_of(op, operands)
    rounding, marks, poison = 0.0 if exact else element.epsilon, 0, None
    if op.name not in ON_THE_SIGN_BIT:
        marks = ANY_NAN
        if element.bits <= 16:
            arrays = [array.astype(np.float32) if array.dtype == element.dtype else array for array in arrays]
    if rounding_mode(op):
        # MLIR folds x + -0 to x in every mode, so it does not keep the -0 of a sum rounded downward.
        values, rounding, marks = directed(op, arrays, element), 0.0, marks | DIRECTED | ANY_ZERO
    else:
        values = np.asarray(function(*arrays))
    if not element.has_nan:
        poison = np.isnan(values)
    values = interp.widened(values, element)
    if flags:
        poison = either(poison, ruled_out(flags, [*arrays, values]))
        poison = poison if exact else either(poison, unspecified_non_finite(interp, flags, values))
        marks |= ANY_ZERO * ("nsz" in flags)
        if "afn" in flags and not exact and op.name not in (*ROUNDED, "math.fma"):
            rounding = max(rounding, _APPROXIMATE)
    if op.name in ("arith.maxnumf", "arith.minnumf") and has_negative_zero(*arrays):
        left, right = arrays
        marks |= ANY_ZERO * bool(((left == right) & (np.signbit(left) != np.signbit(right))).any())
    if interp.settings.is_reference and op.name in SHOWING_SIGNS:
        signed = _depends_on_unspecified_sign(function, operands, arrays, "nsz" in flags)
        if signed is not None and any((signed & (array == 0)).any() for array in arrays):
            interp.allowances.add("sign of zero")
        poison = either(poison, signed)
    if op.name == "arith.mulf" and (operands[0].marks | operands[1].marks) & CAST_NAN:
        operands = _scaling_nan(interp, operands)
    return computed(values, operands, rounding, poison, marks)


def _scaling_nan(interp: Interpreter, factors: Operands) -> Operands:
    """MLIR's approximation of `exp` multiplies a NaN by a power of two that it makes from that same NaN.

    Every target gives a NaN, so it is noted as an assumption and not blamed.
    """
    kept = list(factors)
    for place, (own, other) in enumerate(zip(factors, reversed(factors))):
        if own.marks & CAST_NAN and (hidden := own.mask() & np.isnan(other.values) & ~other.mask()).any():
            interp.assumed.add(Assumption("that a NaN times the poison from an fptosi of a NaN is a NaN"))
            if not interp.settings.is_reference:
                kept[place] = Data(own.values, own.mask() & ~hidden, own.rounding, own.marks)
    return kept


def unspecified_non_finite(interp: Interpreter, flags: Flags, values: Array) -> Any:
    """Another formula may meet an infinity or a NaN elsewhere, or not at all."""
    return ~np.isfinite(values) if interp.settings.is_reference and flags & REWRITING else None


def unspecified_bits(values: Array, marks: int) -> Any:
    """The zeros and NaNs whose bits MLIR leaves open. None if there can be none."""
    return either(values == 0 if marks & ANY_ZERO else None, np.isnan(values) if marks & ANY_NAN else None)


def _depends_on_unspecified_sign(
    function: Function, operands: Operands, arrays: Sequence[Array], nsz: bool
) -> Any:
    poison = None
    for place, (operand, array) in enumerate(zip(operands, arrays)):
        where = unspecified_bits(array, operand.marks | ANY_ZERO * nsz)
        if where is not None and where.any():
            flipped = [*arrays[:place], np.where(where, -array, array), *arrays[place + 1 :]]
            one, other = function(*arrays), function(*flipped)
            poison = either(poison, (one != other) & ~np.isnan(one))
    return poison


@impl(*ROUNDED, *_EXACT, reads="fastmath roundingmode")
def float_arithmetic(interp: Interpreter, op: Op, operands: Operands) -> Data:
    return float_result(interp, op, operands, ROUNDED.get(op.name) or _EXACT[op.name], op.name in _EXACT)
