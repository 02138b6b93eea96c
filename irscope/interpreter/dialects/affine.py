"""The affine dialect."""

import operator
import re
from collections.abc import Callable
from functools import reduce
from math import prod
from typing import Any

import numpy as np

from irscope.interpreter.affine import OPERATORS, Operators, results_of
from irscope.interpreter.dialects import memref
from irscope.interpreter.dialects.scf import branched, looped, steps
from irscope.interpreter.faults import UndefinedBehaviour
from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.operands import attribute, grouped, is_set, mixed, numbers
from irscope.interpreter.registry import Operands, impl
from irscope.interpreter.values import Data, computed, either, extremes
from irscope.ir.affine import AffineMap, affine_map
from irscope.ir.attributes import DYNAMIC
from irscope.ir.ops import Op

_NEAR_OVERFLOW = 2**62
"""Lowering negates terms and adds to them, so a number this large is not safe either."""


def _positive(divisor: Any) -> Any:
    if divisor < 1 if isinstance(divisor, int) else (divisor < 1).any():
        raise UndefinedBehaviour("it divides by a number below 1")
    return divisor


def _dividing(name: str) -> Callable[[Any, Any], Any]:
    return lambda left, right: OPERATORS[name](left, _positive(right))


_CHECKED = OPERATORS | {name: _dividing(name) for name in ("mod", "floordiv", "ceildiv")}


def _without_overflow(name: str) -> Callable[[Any, Any], Any]:
    def apply(left: Any, right: Any) -> Any:
        sizes = [max(map(abs, extremes(side))) for side in (left, right)]
        if max(*sizes, prod(sizes) if name == "*" else 0) >= _NEAR_OVERFLOW:
            raise UndefinedBehaviour("its arithmetic may overflow")
        return _CHECKED[name](left, right)

    return apply


def _wrapping(name: str) -> Callable[[Any, Any], Any]:
    def apply(left: Any, right: Any) -> Any:
        result = _CHECKED[name](left, right)
        return (result + 2**63) % 2**64 - 2**63 if isinstance(result, int) else result

    return apply


_FOR_REFERENCE, _FOR_LATER = (
    {name: rule(name) for name in _CHECKED} for rule in (_without_overflow, _wrapping)
)


def _operators(interp: Interpreter) -> Operators:
    """Overflow is undefined. MLIR regroups affine terms freely, so only the earlier IR is held to that."""
    return _FOR_REFERENCE if interp.settings.is_reference else _FOR_LATER


def _plain(operand: Data) -> Any:
    """What lies under poison must not count as an overflow."""
    values = operand.values if operand.undefined is None else np.where(operand.undefined, 0, operand.values)
    return values if values.ndim else values.item()


def _applied(interp: Interpreter, mapping: str, operands: Operands) -> list[Data]:
    results = results_of(affine_map(mapping), list(map(_plain, operands)), _operators(interp))
    return [_index(result, operands) for result in results]


def _index(values: Any, sources: Operands, poison: Any = None) -> Data:
    values = np.asarray(values, np.int64)
    if poison is not None or any(source.undefined is not None for source in sources):
        values = np.broadcast_arrays(values, *(source.values for source in sources))[0]
    return computed(values, sources, poison=poison)


@impl("affine.apply", "affine.min", "affine.max", reads="map")
def apply(interp: Interpreter, op: Op, operands: Operands) -> Data:
    results = _applied(interp, attribute(op, "map"), operands)
    pick = np.minimum if op.name == "affine.min" else np.maximum
    return computed(reduce(pick, [result.values for result in results]), results)


def _basis(op: Op, operands: Operands, length: int) -> list[Any]:
    """The size of each of `length` indices. The outermost is None if it is not given."""
    dynamic = operands[len(operands) - op.integers("static_basis").count(DYNAMIC) :]
    (basis,) = mixed(op, ["static_basis"], [operand.defined() for operand in dynamic])
    return [None, *basis][-length:]


def _outside(index: Any, size: Any) -> Any:
    return None if size is None else np.asarray((index < 0) | (index >= size))


@impl("affine.delinearize_index", reads="static_basis")
def delinearize_index(interp: Interpreter, op: Op, operands: Operands) -> list[Data]:
    rest, digits = operands[0].values, []
    bound, *sizes = (
        size if size is None else _positive(size) for size in _basis(op, operands, len(op.results))
    )
    reduce(_operators(interp)["*"], sizes, 1)  # Raises if the product overflows.
    for size in reversed(sizes):
        rest, digit = np.divmod(rest, size)
        digits.append(digit)
    # The outer bound takes no part in the arithmetic, but canonicalization relies on it.
    poison = _outside(rest, bound) if interp.settings.is_reference else None
    return [_index(values, operands, poison) for values in (rest, *reversed(digits))]


@impl("affine.linearize_index", reads="static_basis disjoint")
def linearize_index(interp: Interpreter, op: Op, operands: Operands) -> Data:
    (total, *indices), by = map(_plain, grouped(op, operands)[0]), _operators(interp)
    bound, *sizes = _basis(op, operands, 1 + len(indices))
    is_disjoint, poison = is_set(op, "disjoint"), None
    if interp.settings.is_reference:
        poison = _outside(total, bound)
    elif is_disjoint and bound is not None:
        poison = np.asarray(total >= bound)
    for size, index in zip(sizes, indices):
        poison = either(poison, _outside(index, size) if is_disjoint else None)
        total = by["+"](by["*"](total, size), index)
    return _index(total, operands, poison)


@impl("affine.load", reads="map alignment")
def load(interp: Interpreter, op: Op, operands: Operands) -> Any:
    return memref.load(interp, op, [operands[0], *_applied(interp, attribute(op, "map"), operands[1:])])


@impl("affine.store", reads="map alignment")
def store(interp: Interpreter, op: Op, operands: Operands) -> None:
    memref.store(interp, op, [*operands[:2], *_applied(interp, attribute(op, "map"), operands[2:])])


@impl("affine.for", reads="lowerBoundMap upperBoundMap step")
def for_loop(interp: Interpreter, op: Op, operands: Operands) -> list[Any]:
    lower, upper, carried = grouped(op, operands)
    start = max(bound.integer() for bound in _applied(interp, attribute(op, "lowerBoundMap"), lower))
    stop = min(bound.integer() for bound in _applied(interp, attribute(op, "upperBoundMap"), upper))
    return looped(interp, op, steps(start, stop, op.integers("step")[0]), carried)


def integer_set(op: Op) -> tuple[list[Callable[[Any, Any], Any]], AffineMap]:
    """The condition of an `affine.if`: how each result of a map must compare with 0, and the map."""
    condition = attribute(op, "condition")
    as_map = re.sub(r" [>=]= 0", "", condition).replace("affine_set", "affine_map").replace(" : ", " -> ")
    relations = [operator.eq if text == "==" else operator.ge for text in re.findall("[>=]=", condition)]
    return relations, affine_map(as_map)


@impl("affine.if", reads="condition")
def if_else(interp: Interpreter, op: Op, operands: Operands) -> list[Any]:
    relations, mapping = integer_set(op)
    sides = results_of(mapping, numbers(operands), _operators(interp))
    return branched(
        interp, op, 0 if all(relation(side, 0) for relation, side in zip(relations, sides)) else 1
    )
