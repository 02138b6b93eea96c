"""Evaluates affine expressions, on numbers or on arrays of them."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from irscope.ir.affine import AffineMap, Binary, Dim, Expr, dims_in

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "mod": operator.mod,
    "floordiv": operator.floordiv,
    "ceildiv": lambda left, right: left // right + (left % right != 0),
}
Arithmetic = Callable[[str, Any, Any], Any]


def unchecked(name: str, left: Any, right: Any) -> Any:
    return _OPERATORS[name](left, right)


def value_of(expr: Expr, dims: Sequence[Any], symbols: Sequence[Any] = (), by: Arithmetic = unchecked) -> Any:
    if isinstance(expr, int):
        return expr
    if isinstance(expr, Binary):
        left = value_of(expr.left, dims, symbols, by)
        return by(expr.operator, left, value_of(expr.right, dims, symbols, by))
    return (dims if isinstance(expr, Dim) else symbols)[expr.position]


def results_of(mapping: AffineMap, operands: Sequence[Any], by: Arithmetic = unchecked) -> list[Any]:
    dims, symbols = operands[: mapping.dims], operands[mapping.dims :]
    return [value_of(result, dims, symbols, by) for result in mapping.results]


def is_linear(expr: Expr) -> bool:
    if not isinstance(expr, Binary):
        return True
    if expr.operator == "*" and list(dims_in(expr.left)) and list(dims_in(expr.right)):
        return False
    return expr.operator in ("+", "-", "*") and is_linear(expr.left) and is_linear(expr.right)
