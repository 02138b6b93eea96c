"""A condition on the variables that the search chooses, compiled so that it is quick to test."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any, NamedTuple

from irscope.ir.affine import Symbol
from irscope.shapes.expr import DIVISIONS, OPERATORS, Binary, Expr, ValueRef, fold, leaves

Formula = Callable[[Sequence[Any]], Any]
"""Takes the value of each Symbol, by position. One of them may be an array of candidates."""


class Constraint(NamedTuple):
    condition: Binary
    holds: Formula
    variables: frozenset[int]
    usual: bool = False
    """It only keeps a shape from being empty, or binds only if some loop runs."""


def constraint(left: Expr, relation: str, right: Expr, usual: bool = False) -> list[Constraint]:
    """Empty if no choice could change it, or if it depends on more than the choice."""
    if left == right or (isinstance(left, int) and isinstance(right, int)):
        return []
    condition = Binary(relation, left, right)
    variables = variables_in(condition)
    return [Constraint(condition, compiled(condition), variables, usual)] if variables else []


@lru_cache(maxsize=4096)
def variables_in(expr: Expr) -> frozenset[int]:
    """None at all if it also reads a value that is not known before the run."""
    found = [leaf for leaf in leaves(expr) if not isinstance(leaf, int)]
    symbols = [leaf.position for leaf in found if not isinstance(leaf, ValueRef)]
    return frozenset(symbols if len(symbols) == len(found) else ())


@lru_cache(maxsize=4096)
def compiled(expr: Expr) -> Formula:
    found = fold(expr, lambda leaf: itemgetter(leaf.position) if isinstance(leaf, Symbol) else leaf, _closure)
    return (lambda _: found) if isinstance(found, int) else found


def _closure(name: str, left: Formula | int, right: Formula | int) -> Formula | int:
    """It divides by 1 in place of 0, since the search passes through choices that are not valid."""
    function, divides = OPERATORS[name], name in DIVISIONS
    first = compiled(left) if isinstance(left, int) else left
    if isinstance(right, int):
        number = right or int(divides)
        return lambda at: function(first(at), number)
    if divides:
        return lambda at: function(first(at), (divisor := right(at)) + (divisor == 0))
    return lambda at: function(first(at), right(at))
