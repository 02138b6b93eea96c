"""Affine maps, read from and written as MLIR prints them."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from msgspec import Struct

from irscope.ir.lexer import split_top_level
from irscope.support.lazy_regex import regex


class Dim(Struct, frozen=True):
    position: int

    def __str__(self) -> str:
        return f"d{self.position}"


class Symbol(Struct, frozen=True):
    position: int

    def __str__(self) -> str:
        return f"s{self.position}"


class Binary(Struct, frozen=True):
    operator: str
    """One of `+`, `-`, `*`, `mod`, `floordiv` and `ceildiv`."""
    left: "Expr"
    right: "Expr"

    def __str__(self) -> str:
        left, right = (f"({side})" if isinstance(side, Binary) else side for side in (self.left, self.right))
        return f"{left} {self.operator} {right}"


Expr = Dim | Symbol | Binary | int


class AffineMap(Struct, frozen=True):
    dims: int
    symbols: int
    results: tuple[Expr, ...]

    @staticmethod
    def selecting(dims: int, positions: Iterable[int]) -> "AffineMap":
        return AffineMap(dims, 0, tuple(Dim(position) for position in positions))

    def projection(self) -> tuple[int, ...] | None:
        """The dim of each result if they are distinct plain dims, else None."""
        positions = tuple(result.position for result in self.results if isinstance(result, Dim))
        return positions if len(set(positions)) == len(self.results) else None

    def __str__(self) -> str:
        dims = ", ".join(f"d{position}" for position in range(self.dims))
        symbols = ", ".join(f"s{position}" for position in range(self.symbols))
        inputs = f"({dims})[{symbols}]" if symbols else f"({dims})"
        return f"affine_map<{inputs} -> ({', '.join(map(str, self.results))})>"


def dims_in(expr: Expr) -> Iterator[int]:
    if isinstance(expr, Dim):
        yield expr.position
    elif isinstance(expr, Binary):
        yield from dims_in(expr.left)
        yield from dims_in(expr.right)


_MAP = regex(r"affine_map<\((.*?)\)(?:\[(.*?)\])? -> \((.*)\)>")
_TOKEN = regex(r"\w+|\S")


@lru_cache(maxsize=4096)
def affine_map(attribute: str) -> AffineMap:
    match = _MAP.fullmatch(attribute)
    if not match:
        raise ValueError(f"not an affine map: {attribute}")
    results = tuple(affine_expr(result) for result in split_top_level(match[3]))
    return AffineMap(match[1].count("d"), (match[2] or "").count("s"), results)


def affine_expr(text: str) -> Expr:
    return _sum(_TOKEN.findall(text)[::-1])


def _sum(tokens: list[str]) -> Expr:
    expr = _product(tokens)
    while tokens and tokens[-1] in ("+", "-"):
        expr = Binary(tokens.pop(), expr, _product(tokens))
    return expr


def _product(tokens: list[str]) -> Expr:
    expr = _atom(tokens)
    while tokens and tokens[-1] in ("*", "mod", "floordiv", "ceildiv"):
        expr = Binary(tokens.pop(), expr, _atom(tokens))
    return expr


def _atom(tokens: list[str]) -> Expr:
    token = tokens.pop()
    if token == "-":
        operand = _atom(tokens)
        return -operand if isinstance(operand, int) else Binary("*", operand, -1)
    if token == "(":
        inner = _sum(tokens)
        tokens.pop()
        return inner
    if token.isdigit():
        return int(token)
    return Dim(int(token[1:])) if token[0] == "d" else Symbol(int(token[1:]))
