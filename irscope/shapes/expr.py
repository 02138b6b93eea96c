"""The expression tree for sizes, offsets and indices, and for conditions on them.

A tree is immutable data. Whatever reads one (evaluation, the polynomial form, a solver) is a `fold`.
"""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce
from typing import Any, TypeVar

from msgspec import Struct

from irscope.ir import affine
from irscope.ir.affine import Symbol
from irscope.ir.ops import Value

T = TypeVar("T")


class ValueRef(Struct, frozen=True):
    """The number that an SSA value holds, or its size in a dim."""

    value: Value
    dim: int | None = None

    def __str__(self) -> str:
        return self.value.label if self.dim is None else f"dim({self.value.label}, {self.dim})"


class Binary(Struct, frozen=True):
    operator: str
    """A key of `OPERATORS`."""
    left: "Expr"
    right: "Expr"

    def __str__(self) -> str:
        if self.operator.isalpha():
            return f"{self.operator}({self.left}, {self.right})"
        left, right = (
            f"({side})" if isinstance(side, Binary) and not side.operator.isalpha() else side
            for side in (self.left, self.right)
        )
        return f"{left} {self.operator} {right}"


Leaf = int | ValueRef | Symbol
"""A Symbol is a variable that no one SSA value stands for, such as vscale."""
Expr = Leaf | Binary
Shape = tuple[Expr, ...]


def _divsi(left: Any, right: Any) -> Any:
    return left // right + ((left % right != 0) & ((left < 0) != (right < 0)))


OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "floordiv": operator.floordiv,
    "ceildiv": lambda left, right: -(-left // right),
    "mod": operator.mod,
    "divsi": _divsi,
    "remsi": lambda left, right: left - right * _divsi(left, right),
    "min": lambda left, right: left + (right - left) * (right < left),
    "max": lambda left, right: left + (right - left) * (right > left),
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
"""Each works on unbounded integers, and on NumPy arrays of integers."""
UNSIGNED = {"divui": "floordiv", "ceildivui": "ceildiv", "remui": "mod", "minui": "min", "maxui": "max"}
"""What each equals where no operand is negative. Evaluation takes that for granted; a proof must not."""
OPERATORS |= {name: OPERATORS[signed] for name, signed in UNSIGNED.items()}
DIVISIONS = {"floordiv", "ceildiv", "mod", "divsi", "remsi", "divui", "ceildivui", "remui"}


def fold(expr: Expr | affine.Expr, leaf: Callable[[Any], T], node: Callable[[str, T, T], T]) -> T:
    """Reduces a tree from its leaves up. An affine expression is such a tree too, with dims as leaves."""
    if isinstance(expr, (Binary, affine.Binary)):
        return node(expr.operator, fold(expr.left, leaf, node), fold(expr.right, leaf, node))
    return leaf(expr)


def leaves(expr: Expr) -> Iterator[Leaf]:
    pending = [expr]
    while pending:
        if isinstance(item := pending.pop(), Binary):
            pending += (item.right, item.left)
        else:
            yield item


def evaluate(expr: Expr, number_of: Callable[[Any], int]) -> int:
    """`number_of` gives each variable's value. Raises ZeroDivisionError."""
    return fold(
        expr,
        lambda leaf: leaf if isinstance(leaf, int) else number_of(leaf),
        lambda name, left, right: int(OPERATORS[name](left, right)),
    )


def binary(name: str, left: Expr, right: Expr) -> Expr:
    """A node, or its value if both sides are numbers."""
    if isinstance(left, int) and isinstance(right, int) and (right or name not in DIVISIONS):
        return int(OPERATORS[name](left, right))
    return right if (name, left) in (("*", 1), ("+", 0)) else Binary(name, left, right)


def total(terms: Iterable[Expr]) -> Expr:
    return reduce(partial(binary, "+"), [0, *terms])


def product(factors: Iterable[Expr]) -> Expr:
    return reduce(partial(binary, "*"), [1, *factors])


def padded(source: Iterable[Expr], low: Iterable[Expr], high: Iterable[Expr]) -> Shape:
    return tuple(map(total, zip(low, source, high)))


def collapsed(source: Sequence[Expr], groups: Iterable[Iterable[int]]) -> Shape:
    return tuple(product(source[dim] for dim in group) for group in groups)


def tile_counts(
    source: Sequence[Expr],
    inner_dims_pos: Iterable[int],
    tiles: Iterable[Expr],
    outer_dims_perm: Iterable[int],
    node: Callable[[str, Expr, Expr], Expr] = binary,
) -> Shape:
    """The outer dims of a pack's result."""
    outer = list(source)
    for dim, tile in zip(inner_dims_pos, tiles):
        outer[dim] = node("ceildiv", source[dim], tile)
    return tuple([outer[dim] for dim in outer_dims_perm] or outer)


def apply_map(
    mapping: affine.AffineMap, operands: Sequence[Expr], node: Callable[[str, Expr, Expr], Expr] = binary
) -> list[Expr]:
    """The results of an affine map, given its dims and then its symbols."""

    def operand(leaf: int | affine.Dim | Symbol) -> Expr:
        if isinstance(leaf, int):
            return leaf
        return operands[leaf.position + (mapping.dims if isinstance(leaf, Symbol) else 0)]

    return [fold(result, operand, node) for result in mapping.results]
