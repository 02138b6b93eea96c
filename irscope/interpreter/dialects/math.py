"""The math dialect."""

import math

import numpy as np

from irscope.interpreter.dialects.arith import Function, arrays_of
from irscope.interpreter.dialects.arith_floats import float_result, maximum, minimum
from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.numbers import Array, element_of
from irscope.interpreter.poison_flags import flags_of, ruled_out
from irscope.interpreter.registry import Operands, impl
from irscope.interpreter.rounding import half_away
from irscope.interpreter.values import Data, computed
from irscope.ir.ops import Op

_ERF_LIMIT, _ERF_STEPS = 6, 1024
_KNOTS = np.arange(-_ERF_LIMIT * _ERF_STEPS, _ERF_LIMIT * _ERF_STEPS + 1) / _ERF_STEPS
_ERF_AT_KNOTS = np.array([math.erf(knot) for knot in _KNOTS])


def _erf(values: Array) -> Array:
    """NumPy has none: three terms of the Taylor series about the nearest knot."""
    clipped = np.clip(values.astype(np.float64), -_ERF_LIMIT, _ERF_LIMIT)
    nearest = np.rint((np.nan_to_num(clipped) + _ERF_LIMIT) * _ERF_STEPS).astype(np.intp)
    knot = _KNOTS[nearest]
    step = clipped - knot
    series = step * (1 - knot * step + (2 * knot * knot - 1) * step * step / 3)
    total = _ERF_AT_KNOTS[nearest] + 2 / math.sqrt(math.pi) * np.exp(-knot * knot) * series
    return np.asarray(np.copysign(total, clipped))


def _power(base: Array, exponent: Array) -> Array:
    # NumPy takes a root for a lone exponent of 0.5, which differs at -0 and -inf.
    if (is_root := exponent == 0.5).any():
        base = np.where(is_root & ((base == 0) | np.isinf(base)), np.abs(base), base)
    return np.asarray(np.power(base, exponent))


def _integer_power(base: Array, exponent: Array) -> Array:
    """A large exponent would lose its parity as a float."""
    size = np.power(np.abs(base.astype(np.float64)), exponent.astype(np.float64))
    return np.where(np.signbit(base) & (exponent % 2 != 0), -size, size)


def _fused(left: Array, right: Array, addend: Array) -> Array:
    return np.asarray(left.astype(np.longdouble if left.itemsize == 8 else np.float64) * right + addend)


_SAME_NAME = (
    *("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sqrt", "cbrt", "sin", "cos", "tan"),
    *("sinh", "cosh", "tanh", "asin", "acos", "atan", "asinh", "acosh", "atanh"),
)
_ROUNDED: dict[str, Function] = {
    **{f"math.{name}": getattr(np, name) for name in _SAME_NAME},
    "math.rsqrt": lambda values: 1 / np.sqrt(values),
    "math.powf": _power,
    "math.fpowi": _integer_power,
    "math.erf": _erf,
}
_EXACT: dict[str, Function] = {
    "math.absf": np.abs,
    "math.ceil": np.ceil,
    "math.floor": np.floor,
    "math.trunc": np.trunc,
    "math.roundeven": np.rint,
    "math.round": half_away,
    "math.copysign": np.copysign,
}
_BIT_COUNTS: dict[str, Function] = {
    "math.ctpop": lambda bits, width: np.bitwise_count(bits),
    "math.cttz": lambda bits, width: np.minimum(np.bitwise_count(~bits & (bits - np.uint64(1))), width),
    "math.ctlz": lambda bits, width: sum(bits >> np.uint64(place) == 0 for place in range(width)),
}
_CLASSES: dict[str, Function] = {"math.isnan": np.isnan, "math.isinf": np.isinf, "math.isfinite": np.isfinite}


@impl(*_ROUNDED, *_EXACT, reads="fastmath")
def float_function(interp: Interpreter, op: Op, operands: Operands) -> Data:
    return float_result(interp, op, operands, _ROUNDED.get(op.name) or _EXACT[op.name], op.name in _EXACT)


@impl("math.fma", "vector.fma", reads="fastmath roundingmode")
def fused_multiply_add(interp: Interpreter, op: Op, operands: Operands) -> Data:
    return float_result(interp, op, operands, _fused, exact=False)


@impl("math.atan2", reads="fastmath")
def angle(interp: Interpreter, op: Op, operands: Operands) -> Data:
    result = float_result(interp, op, operands, np.atan2, exact=False)
    # At the origin MLIR's folder gives NaN, and the C library that it lowers to gives a number.
    at_origin = (operands[0].values == 0) & (operands[1].values == 0)
    return computed(result.values, [result], poison=at_origin if interp.settings.is_reference else None)


@impl("math.clampf", reads="fastmath")
def clamp(interp: Interpreter, op: Op, operands: Operands) -> Data:
    result = float_result(interp, op, operands, lambda x, low, high: maximum(minimum(x, high), low), True)
    return computed(result.values, [result], poison=operands[1].values > operands[2].values)


@impl(*_CLASSES, reads="fastmath")
def classify(interp: Interpreter, op: Op, operands: Operands) -> Data:
    values = element_of("i1").cast(_CLASSES[op.name](operands[0].values))
    return computed(values, operands, poison=ruled_out(flags_of(op), arrays_of(op, operands)))


@impl(*_BIT_COUNTS)
def count_bits(interp: Interpreter, op: Op, operands: Operands) -> Data:
    element = element_of(op.result.type)
    count = _BIT_COUNTS[op.name](element.unsigned(operands[0].values), element.bits)
    return computed(element.cast(count), operands)


@impl("math.absi")
def absolute(interp: Interpreter, op: Op, operands: Operands) -> Data:
    return computed(element_of(op.result.type).cast(np.abs(operands[0].values)), operands)
