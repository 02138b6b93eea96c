"""Rounds to a float type once, in any of arith's rounding modes."""

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from irscope.interpreter.faults import TooLarge, Unsupported
from irscope.interpreter.numbers import Array, Element
from irscope.ir.ops import Op

NEAREST_EVEN, DOWNWARD, UPWARD, TOWARD_ZERO, NEAREST_AWAY = range(5)
_MOST_FRACTIONS = 1 << 16
_EXACT: dict[str, Callable[..., Any]] = {
    "arith.addf": operator.add,
    "arith.subf": operator.sub,
    "arith.mulf": operator.mul,
    "arith.divf": operator.truediv,
    "math.fma": lambda left, right, addend: left * right + addend,
}


def half_away(values: Array) -> Array:
    part, whole = np.modf(values)
    return np.asarray(np.copysign(whole + np.trunc(2 * part), values))


_ON_ARRAYS: tuple[Callable[[Any], Any], ...] = (np.rint, np.floor, np.ceil, np.trunc, half_away)
_ON_FRACTIONS: tuple[Callable[[Any], Any], ...] = (
    *(round, math.floor, math.ceil, math.trunc),
    lambda value: math.trunc(value + Fraction(1 if value > 0 else -1, 2)),
)


def rounding_mode(op: Op) -> int:
    (mode,) = op.integers("roundingmode") if "roundingmode" in op.properties else (NEAREST_EVEN,)
    if mode not in range(len(_ON_ARRAYS)):
        raise Unsupported(f"its rounding mode {mode} is not supported")
    return mode


def narrowed(values: Array, element: Element, mode: int = NEAREST_EVEN) -> Array:
    """Floats or integers in a float type."""
    is_native = element.name in ("f16", "f32", "f64")
    # ml_dtypes converts through f32, which would round twice.
    if mode == NEAREST_EVEN and (is_native or values.dtype == np.float32):
        return element.cast(values)
    wide = _sticky(values) if values.dtype.kind in "iu" else values.astype(np.float64)
    exponent = np.maximum(np.frexp(wide)[1] - 1, element.limits.minexp) - element.limits.nmant
    with np.errstate(all="ignore"):
        nearest = np.ldexp(_ON_ARRAYS[mode](np.ldexp(wide, -exponent)), exponent)
    return _in_range(nearest, np.isfinite(wide), element, mode)


def _sticky(integers: Array) -> Array:
    """As f64, with the bits that do not fit gathered in one that does."""
    odd = integers // 4096 | (integers % 4096 != 0) if integers.itemsize == 8 else 0
    wide = integers.astype(np.float64)
    return np.where(np.abs(wide) >= 2.0**53, odd * 4096.0, wide)


def _in_range(values: Array, is_finite: Any, element: Element, mode: int) -> Array:
    """An overflow stops at the largest number unless the mode rounds away from it."""
    largest = float(element.limits.max)
    low = -largest if mode in (UPWARD, TOWARD_ZERO) else -np.inf
    high = largest if mode in (DOWNWARD, TOWARD_ZERO) else np.inf
    return element.cast(np.where(is_finite, np.clip(values, low, high), values))


def directed(op: Op, arrays: Sequence[Array], element: Element) -> Array:
    """Arithmetic in the op's rounding mode, from the exact result of each element."""
    mode, function, limits = rounding_mode(op), _EXACT[op.name], element.limits
    sides = np.broadcast_arrays(*(array.astype(np.float64) for array in arrays))
    if sides[0].size > _MOST_FRACTIONS:
        raise TooLarge(f"it has a rounding mode and over {_MOST_FRACTIONS:,} elements")
    is_finite = np.isfinite(sides).all(0) & ((sides[1] != 0) | (op.name != "arith.divf"))
    with np.errstate(all="ignore"):
        values = np.array(function(*sides))
    for at in map(tuple, np.argwhere(is_finite)):
        if exact := function(*(Fraction(side[at]) for side in sides)):
            power = exact.numerator.bit_length() - exact.denominator.bit_length()
            power -= abs(exact) < Fraction(2) ** power
            unit = Fraction(2) ** (max(power, int(limits.minexp)) - int(limits.nmant))
            size = abs(_ON_FRACTIONS[mode](exact / unit) * unit)
            values[at] = math.copysign(size if size < 2**1024 else math.inf, 1 if exact > 0 else -1)
    return _in_range(values, is_finite, element, mode)
