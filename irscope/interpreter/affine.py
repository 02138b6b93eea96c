"""Evaluates affine expressions, on numbers or on arrays of them."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from irscope.ir.affine import AffineMap, Binary, Dim, Expr, dims_in

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "mod": operator.mod,
    "floordiv": operator.floordiv,
    "ceildiv": lambda left, right: left // right + (left % right != 0),
    "min": np.minimum,
    "max": np.maximum,
}
Operators = dict[str, Callable[[Any, Any], Any]]


def value_of(expr: Expr, dims: Sequence[Any], symbols: Sequence[Any] = (), by: Operators = OPERATORS) -> Any:
    if isinstance(expr, int):
        return expr
    if isinstance(expr, Binary):
        return by[expr.operator](
            value_of(expr.left, dims, symbols, by), value_of(expr.right, dims, symbols, by)
        )
    return (dims if isinstance(expr, Dim) else symbols)[expr.position]


def results_of(mapping: AffineMap, operands: Sequence[Any], by: Operators = OPERATORS) -> list[Any]:
    dims, symbols = operands[: mapping.dims], operands[mapping.dims :]
    return [value_of(result, dims, symbols, by) for result in mapping.results]


def is_linear(expr: Expr) -> bool:
    if not isinstance(expr, Binary):
        return True
    if expr.operator == "*" and list(dims_in(expr.left)) and list(dims_in(expr.right)):
        return False
    return expr.operator in ("+", "-", "*") and is_linear(expr.left) and is_linear(expr.right)
