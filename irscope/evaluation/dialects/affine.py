"""The affine dialect."""

import operator
import re
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from irscope.evaluation.data import Data, computed
from irscope.evaluation.dialects import memref
from irscope.evaluation.dialects.scf import branched, looped, steps
from irscope.evaluation.expressions import OPERATORS, results_of
from irscope.evaluation.faults import UndefinedBehaviour
from irscope.evaluation.machine import Machine
from irscope.evaluation.operands import attribute, grouped, mixed, numbers
from irscope.evaluation.registry import Operands, runs
from irscope.model.affine import AffineMap, affine_map
from irscope.model.attributes import DYNAMIC
from irscope.model.ir import Op


def _positive(divisor: Any) -> Any:
    if divisor < 1 if isinstance(divisor, int) else (divisor < 1).any():
        raise UndefinedBehaviour("it divides by a number below 1")
    return divisor


def _dividing(name: str) -> Callable[[Any, Any], Any]:
    return lambda left, right: OPERATORS[name](left, _positive(right))


_CHECKED = OPERATORS | {name: _dividing(name) for name in ("mod", "floordiv", "ceildiv")}


def _applied(mapping: str, operands: Operands) -> list[Data]:
    results = results_of(affine_map(mapping), [operand.values for operand in operands], _CHECKED)
    return [_index(result, operands) for result in results]


def _index(values: Any, sources: Operands) -> Data:
    values = np.asarray(values, np.int64)
    if any(source.undefined is not None for source in sources):
        values = np.broadcast_arrays(values, *(source.values for source in sources))[0]
    return computed(values, sources)


@runs("affine.apply", "affine.min", "affine.max")
def apply(machine: Machine, op: Op, operands: Operands) -> Data:
    results = _applied(attribute(op, "map"), operands)
    pick = np.minimum if op.name == "affine.min" else np.maximum
    return computed(reduce(pick, [result.values for result in results]), results)


def _basis(op: Op, operands: Operands, length: int) -> list[Any]:
    """The sizes of all but the outermost of `length` indices."""
    dynamic = operands[len(operands) - op.integers("static_basis").count(DYNAMIC) :]
    (basis,) = mixed(op, ["static_basis"], [operand.defined() for operand in dynamic])
    return [_positive(size) for size in basis[len(basis) - length + 1 :]]


@runs("affine.delinearize_index")
def delinearize_index(machine: Machine, op: Op, operands: Operands) -> list[Data]:
    rest, digits = operands[0].values, []
    for size in reversed(_basis(op, operands, len(op.results))):
        rest, digit = np.divmod(rest, size)
        digits.append(digit)
    return [_index(values, operands) for values in (rest, *reversed(digits))]


@runs("affine.linearize_index")
def linearize_index(machine: Machine, op: Op, operands: Operands) -> Data:
    indices = grouped(op, operands)[0]
    total = indices[0].values
    for size, index in zip(_basis(op, operands, len(indices)), indices[1:]):
        if op.attribute("disjoint") and np.any((index.values < 0) | (index.values >= size)):
            raise UndefinedBehaviour("an index is outside its basis, though the op is marked disjoint")
        total = total * size + index.values
    return _index(total, operands)


@runs("affine.load")
def load(machine: Machine, op: Op, operands: Operands) -> Any:
    return memref.load(machine, op, [operands[0], *_applied(attribute(op, "map"), operands[1:])])


@runs("affine.store")
def store(machine: Machine, op: Op, operands: Operands) -> None:
    memref.store(machine, op, [*operands[:2], *_applied(attribute(op, "map"), operands[2:])])


@runs("affine.for")
def for_loop(machine: Machine, op: Op, operands: Operands) -> list[Any]:
    lower, upper, carried = grouped(op, operands)
    start = max(bound.integer() for bound in _applied(attribute(op, "lowerBoundMap"), lower))
    stop = min(bound.integer() for bound in _applied(attribute(op, "upperBoundMap"), upper))
    return looped(machine, op, steps(start, stop, op.integers("step")[0]), carried)


def integer_set(op: Op) -> tuple[list[Callable[[Any, Any], Any]], AffineMap]:
    """The condition of an `affine.if`: how each result of a map must compare with 0, and the map."""
    condition = attribute(op, "condition")
    as_map = re.sub(r" [>=]= 0", "", condition).replace("affine_set", "affine_map").replace(" : ", " -> ")
    relations = [operator.eq if text == "==" else operator.ge for text in re.findall("[>=]=", condition)]
    return relations, affine_map(as_map)


@runs("affine.if")
def if_else(machine: Machine, op: Op, operands: Operands) -> list[Any]:
    relations, mapping = integer_set(op)
    sides = results_of(mapping, numbers(operands), _CHECKED)
    return branched(
        machine, op, 0 if all(relation(side, 0) for relation, side in zip(relations, sides)) else 1
    )
