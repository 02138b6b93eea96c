"""Affine maps and the ops that compute indexes. Their arithmetic is assumed not to overflow."""

from collections.abc import Iterator, Sequence
from functools import reduce

from irscope.dialects import affine
from irscope.ir.affine import AffineMap, Binary, Dim, Expr, Symbol
from irscope.ir.ops import Op
from irscope.prover.elementwise import computed
from irscope.prover.encoder import Encoder
from irscope.prover.integers import kept_small
from irscope.prover.registry import encodes
from irscope.prover.terms import Int, all_of, ite, number
from irscope.prover.values import Element, Symbolic

_RING = {"+": "add", "-": "sub", "*": "mul"}


def evaluated(e: Encoder, expr: Expr, dims: Sequence[Int], symbols: Sequence[Int] = ()) -> Int:
    if isinstance(expr, int):
        return number(expr)
    if isinstance(expr, Dim | Symbol):
        return (dims if isinstance(expr, Dim) else symbols)[expr.position]
    left, right = (evaluated(e, side, dims, symbols) for side in (expr.left, expr.right))
    if expr.operator in _RING:
        return kept_small(e.math, getattr(e.math, _RING[expr.operator])(left, right))
    e.require(e.math.less(0, right))
    if expr.operator == "ceildiv":
        return e.math.ceildiv(left, right)
    return e.math.divmod(left, right)[("floordiv", "mod").index(expr.operator)]


def _in_divisors(expr: Expr, is_divisor: bool = False) -> Iterator[Dim | Symbol]:
    if isinstance(expr, Binary):
        yield from _in_divisors(expr.left, is_divisor)
        yield from _in_divisors(expr.right, is_divisor or expr.operator not in _RING)
    elif is_divisor and not isinstance(expr, int):
        yield expr


def results_of(e: Encoder, mapping: AffineMap, operands: Sequence[Element]) -> list[Int]:
    for leaf in (leaf for expr in mapping.results for leaf in _in_divisors(expr)):
        e.require(operands[leaf.position + mapping.dims * isinstance(leaf, Symbol)].defined)
    terms = [operand.term for operand in operands]
    return [evaluated(e, expr, terms[: mapping.dims], terms[mapping.dims :]) for expr in mapping.results]


@encodes("affine.apply", "affine.min", "affine.max", reads=("map",))
def apply(e: Encoder, op: Op, operands: Sequence[Element]) -> Element:
    def extreme(left: Int, right: Int) -> Int:
        is_less = e.math.less(left, right)
        return ite(is_less, left, right) if op.name == "affine.min" else ite(is_less, right, left)

    return computed(reduce(extreme, results_of(e, affine.Apply(op, operands).map, operands)), operands)


@encodes("affine.delinearize_index", reads=("static_basis",))
def delinearize(e: Encoder, op: Op, operands: Sequence[Element]) -> list[Symbolic]:
    view = affine.DelinearizeIndex(op, operands)
    basis = e.mixed(view.basis)
    divisors = basis[len(basis) + 1 - len(op.results) :]
    e.require(*(e.math.less(0, size) for size in basis))
    return [computed(at, operands) for at in e.math.delinearized(view.index.term, [number(0), *divisors])]


@encodes("affine.linearize_index", reads=("static_basis", "disjoint"))
def linearize(e: Encoder, op: Op, operands: Sequence[Element]) -> Element:
    view = affine.LinearizeIndex(op, operands)
    index, basis = [operand.term for operand in view.indices], e.mixed(view.basis)
    inner = basis[len(basis) + 1 - len(index) :]
    promises = []
    if view.disjoint:
        promises += [e.math.inside(index[1:], inner), *(e.math.at_most(0, size) for size in basis)]
        # The first index alone may be negative.
        promises += [e.math.less(index[0], bound) for bound in basis[: len(basis) - len(inner)]]
    return computed(e.math.linearized(index, [number(0), *inner]), operands, all_of(promises))
