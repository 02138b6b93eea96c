"""Sizes as formulas in the numbers that a run is free to choose."""

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

from irscope.interpreter.affine import OPERATORS, Operators

_MOST_NODES = 200


class Term(NamedTuple):
    at: Callable[[Sequence[Any]], Any]
    """Its value, given each variable's. One variable may be an array of candidates."""
    variables: frozenset[int]
    nodes: int = 1


Size = int | Term | None
"""None where the formula is not known."""


def variable(place: int) -> Term:
    return Term(operator.itemgetter(place), frozenset((place,)))


def as_term(size: int | Term) -> Term:
    return Term(lambda _: size, frozenset()) if isinstance(size, int) else size


def _dividing(name: str) -> Callable[[Any, Any], Any]:
    return lambda left, right: OPERATORS[name](left, right + (right == 0))


_TOTAL = OPERATORS | {name: _dividing(name) for name in ("mod", "floordiv", "ceildiv")}


def formula(name: str, left: Size, right: Size) -> Size:
    if left is None or right is None:
        return None
    function = _TOTAL[name]
    if isinstance(left, int) and isinstance(right, int):
        return int(function(left, right))
    if (name, left) in (("*", 1), ("+", 0)):
        return right
    first, second = as_term(left), as_term(right)
    if (nodes := first.nodes + second.nodes + 1) > _MOST_NODES:
        return None
    one, two = first.at, second.at
    return Term(lambda at: function(one(at), two(at)), first.variables | second.variables, nodes)


SYMBOLIC: Operators = {name: partial(formula, name) for name in OPERATORS}


def total(sizes: Iterable[Size]) -> Size:
    result: Size = reduce(SYMBOLIC["+"], sizes, 0)
    return result


def product(sizes: Iterable[Size]) -> Size:
    result: Size = reduce(SYMBOLIC["*"], sizes, 1)
    return result


class Constraint(NamedTuple):
    left: Term
    relation: Callable[[Any, Any], Any]
    right: Term
    variables: frozenset[int]

    def holds(self, numbers: Sequence[Any]) -> Any:
        return self.relation(self.left.at(numbers), self.right.at(numbers))


def constraint(left: Size, relation: Callable[[Any, Any], Any], right: Size) -> list[Constraint]:
    """Empty if there is nothing that a choice could change."""
    if left is None or right is None or left is right:
        return []
    first, second = as_term(left), as_term(right)
    variables = first.variables | second.variables
    return [Constraint(first, relation, second, variables)] if variables else []
