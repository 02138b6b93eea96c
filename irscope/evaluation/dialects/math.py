"""The math dialect."""

import math

import numpy as np

from irscope.evaluation.data import Data, computed
from irscope.evaluation.dialects.arith import Function, float_result
from irscope.evaluation.machine import Machine
from irscope.evaluation.numbers import Array, element_of
from irscope.evaluation.registry import Operands, runs
from irscope.model.ir import Op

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
    return np.asarray(_ERF_AT_KNOTS[nearest] + 2 / math.sqrt(math.pi) * np.exp(-knot * knot) * series)


_SAME_NAME = (
    *("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sqrt", "cbrt", "sin", "cos", "tan"),
    *("sinh", "cosh", "tanh", "asin", "acos", "atan", "atan2", "asinh", "acosh", "atanh"),
)
_ROUNDED: dict[str, Function] = {
    **{f"math.{name}": getattr(np, name) for name in _SAME_NAME},
    "math.rsqrt": lambda values: 1 / np.sqrt(values),
    "math.powf": np.power,
    "math.fpowi": np.power,
    "math.fma": lambda left, right, addend: left.astype(np.float64) * right + addend,
    "math.erf": _erf,
}
_EXACT: dict[str, Function] = {
    "math.absf": np.abs,
    "math.ceil": np.ceil,
    "math.floor": np.floor,
    "math.trunc": np.trunc,
    "math.roundeven": np.rint,
    "math.round": lambda values: np.trunc(values) + np.trunc(2 * (values - np.trunc(values))),
    "math.copysign": np.copysign,
    "math.clampf": np.clip,
}
_TO_INTEGER: dict[str, Function] = {
    "math.absi": np.abs,
    "math.isnan": np.isnan,
    "math.isinf": np.isinf,
    "math.isfinite": np.isfinite,
}


@runs(*_ROUNDED, *_EXACT)
def float_function(machine: Machine, op: Op, operands: Operands) -> Data:
    return float_result(machine, op, operands, _ROUNDED.get(op.name) or _EXACT[op.name], op.name in _EXACT)


@runs(*_TO_INTEGER)
def integer_function(machine: Machine, op: Op, operands: Operands) -> Data:
    return computed(element_of(op.result.type).cast(_TO_INTEGER[op.name](operands[0].values)), operands)
