"""The affine dialect."""

import re
from collections.abc import Sequence
from functools import partial, reduce
from itertools import accumulate, pairwise
from math import prod
from operator import and_
from typing import Any

import numpy as np

from irscope.dialects import affine, memref
from irscope.dialects.view import MixedList, T
from irscope.interpreter.affine import Arithmetic, results_of, unchecked
from irscope.interpreter.dialects.memref import load, store
from irscope.interpreter.dialects.scf import branched, counter, iterations, looped, plain, uniform
from irscope.interpreter.faults import UndefinedBehaviour, Unsupported
from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.numbers import Element, element_of
from irscope.interpreter.operands import attribute
from irscope.interpreter.reduction import Combiner, combined
from irscope.interpreter.registry import Operands, handler_of, impl
from irscope.interpreter.values import Data, computed, either, extremes
from irscope.interpreter.vectorize import stacked
from irscope.ir.affine import AffineMap, affine_map
from irscope.ir.ops import Op

_NEAR_OVERFLOW = 2**62
"""Lowering negates terms and adds to them, so a number this large is not safe either."""
_REDUCTIONS = (
    *("addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxsi", "maxui"),
    *("minimumf", "minnumf", "minsi", "minui", "mulf", "muli", "ori", "xori"),
)
"""By the number of each AtomicRMWKind."""


def _positive(divisor: Any) -> Any:
    if divisor < 1 if isinstance(divisor, int) else (divisor < 1).any():
        raise UndefinedBehaviour("it divides by a number below 1")
    return divisor


def _checked(name: str, left: Any, right: Any) -> Any:
    return unchecked(name, left, _positive(right) if name in ("mod", "floordiv", "ceildiv") else right)


def _without_overflow(name: str, left: Any, right: Any) -> Any:
    sizes = [max(map(abs, extremes(side))) for side in (left, right)]
    if max(*sizes, prod(sizes) if name == "*" else 0) >= _NEAR_OVERFLOW:
        raise UndefinedBehaviour("its arithmetic may overflow")
    return _checked(name, left, right)


def _wrapping(name: str, left: Any, right: Any) -> Any:
    result = _checked(name, left, right)
    return (result + 2**63) % 2**64 - 2**63 if isinstance(result, int) else result


def _arithmetic(interp: Interpreter) -> Arithmetic:
    """Overflow is undefined. MLIR regroups affine terms freely, so only the earlier IR is held to that."""
    return _without_overflow if interp.settings.is_reference else _wrapping


def _plain(operand: Data) -> Any:
    """What lies under poison must not count as an overflow."""
    values = operand.values if operand.undefined is None else np.where(operand.undefined, 0, operand.values)
    return values if values.ndim else values.item()


def _applied(interp: Interpreter, mapping: AffineMap, operands: Operands) -> list[Data]:
    results = results_of(mapping, list(map(_plain, operands)), _arithmetic(interp))
    return [_index(result, operands) for result in results]


def _index(values: Any, sources: Operands, poison: Any = None) -> Data:
    values = np.asarray(values, np.int64)
    if poison is not None or any(source.undefined is not None for source in sources):
        values = np.broadcast_arrays(values, *(source.values for source in sources))[0]
    return computed(values, sources, poison=poison)


@impl(reads="map")
def apply(interp: Interpreter, view: affine.Apply[Data]) -> Data:
    results = _applied(interp, view.map, view.operands)
    pick = np.minimum if view.op.name == "affine.min" else np.maximum
    return computed(reduce(pick, [result.values for result in results]), results)


def _basis(basis: MixedList[Data], length: int) -> list[Any]:
    """The size of each of `length` indices. The outermost is None if it is not given."""
    return [None, *basis.merged(Data.defined)][-length:]


def _outside(index: Any, size: Any) -> Any:
    return None if size is None else np.asarray((index < 0) | (index >= size))


@impl()
def delinearize_index(interp: Interpreter, view: affine.DelinearizeIndex[Data]) -> list[Data]:
    rest, digits = view.index.values, []
    basis = _basis(view.basis, len(view.op.results))
    bound, *sizes = (size if size is None else _positive(size) for size in basis)
    reduce(partial(_arithmetic(interp), "*"), sizes, 1)  # Raises if the product overflows.
    for size in reversed(sizes):
        rest, digit = np.divmod(rest, size)
        digits.append(digit)
    # The outer bound takes no part in the arithmetic, but canonicalization relies on it.
    poison = _outside(rest, bound) if interp.settings.is_reference else None
    return [_index(values, view.operands, poison) for values in (rest, *reversed(digits))]


@impl(reads="disjoint")
def linearize_index(interp: Interpreter, view: affine.LinearizeIndex[Data]) -> Data:
    (total, *indices), by = map(_plain, view.indices), _arithmetic(interp)
    bound, *sizes = _basis(view.basis, 1 + len(indices))
    is_disjoint, poison = view.disjoint, None
    if interp.settings.is_reference:
        poison = _outside(total, bound)
    elif is_disjoint and bound is not None:
        poison = np.asarray(total >= bound)
    for size, index in zip(sizes, indices):
        poison = either(poison, _outside(index, size) if is_disjoint else None)
        total = by("+", by("*", total, size), index)
    return _index(total, view.operands, poison)


@impl(reads="map alignment")
def affine_load(interp: Interpreter, view: affine.Load[Any]) -> Any:
    return load(interp, memref.Load(view.op, [view.memref, *_applied(interp, view.map, view.map_operands)]))


@impl(reads="map alignment")
def affine_store(interp: Interpreter, view: affine.Store[Any]) -> None:
    indices = _applied(interp, view.map, view.map_operands)
    store(interp, memref.Store(view.op, [view.value, view.memref, *indices]))


@impl("affine.vector_load", reads="map")
def vector_load(interp: Interpreter, view: affine.Load[Any]) -> Any:
    indices = _applied(interp, view.map, view.map_operands)
    return handler_of("vector.load")(interp, view.op, [view.memref, *indices])


@impl("affine.vector_store", reads="map")
def vector_store(interp: Interpreter, view: affine.Store[Any]) -> None:
    indices = _applied(interp, view.map, view.map_operands)
    handler_of("vector.store")(interp, view.op, [view.value, view.memref, *indices])


@impl(reads="lowerBoundMap upperBoundMap step")
def for_loop(interp: Interpreter, loop: affine.For[Any]) -> list[Any]:
    start = _bound(interp, np.maximum, loop.lower_map, loop.lower_operands)
    stop = _bound(interp, np.minimum, loop.upper_map, loop.upper_operands)
    return looped(interp, loop.op, counter(interp, start, stop, loop.step), loop.inits)


def _bound(interp: Interpreter, pick: np.ufunc, mapping: AffineMap, operands: Operands) -> Any:
    return plain(Data.index(reduce(pick, [each.defined() for each in _applied(interp, mapping, operands)])))


def parallel_bounds(loop: affine.Parallel[T]) -> list[list[tuple[AffineMap, Sequence[T]]]]:
    """The lower bounds and the upper ones: for each loop, a map with its operands."""
    split, count = loop.lower_map.dims + loop.lower_map.symbols, len(loop.steps)
    found = []
    for mapping, groups, operands in (
        (loop.lower_map, loop.lower_groups, loop.operands[:split]),
        (loop.upper_map, loop.upper_groups, loop.operands[split:]),
    ):
        # Equal numbers are printed as one.
        ends = pairwise(accumulate(groups * count if len(groups) == 1 else groups, initial=0))
        parts = (AffineMap(mapping.dims, mapping.symbols, mapping.results[low:high]) for low, high in ends)
        found.append([(part, operands) for part in parts])
    return found


def _identity(name: str, element: Element) -> Data:
    stem = name.removeprefix("arith.")
    if element.is_float:
        number = {"add": 0.0, "mul": 1.0, "max": -np.inf, "min": np.inf}[stem[:3]]
        return Data(element.cast(np.nan if stem.endswith("numf") else number))
    lowest = -(1 << (element.bits - 1))
    return Data(
        element.cast({"muli": 1, "andi": -1, "minui": -1, "maxsi": lowest, "minsi": ~lowest}.get(stem, 0))
    )


@impl(reads="lowerBoundsMap lowerBoundsGroups upperBoundsMap upperBoundsGroups steps reductions")
def parallel(interp: Interpreter, loop: affine.Parallel[Any]) -> list[Data]:
    bounds = [
        [_bound(interp, pick, *bound) for bound in side]
        for pick, side in zip((np.maximum, np.minimum), parallel_bounds(loop))
    ]
    names = [f"arith.{_REDUCTIONS[kind]}" for kind in loop.reductions]
    if "arith.assign" in names:
        raise Unsupported("a reduction by assign is not supported")
    ends = iterations(interp, loop.op, [*bounds, loop.steps], ())
    yielded = [list(map(interp.read, end.operands)) for end in ends]
    results = []
    for place, (name, result) in enumerate(zip(names, loop.op.results)):
        element = element_of(result.type)
        total = Data(interp.widened(_identity(name, element).values, element))
        if yielded:
            terms = stacked([values[place] for values in yielded])
            total = combined(interp, Combiner(name, frozenset(), element, (0,)), total.reshaped((1,)), terms)
        results.append(total.reshaped(()))
    return results


def integer_set(op: Op) -> tuple[list[str], AffineMap]:
    """The condition of an `affine.if`: whether each result of a map must be `==` or `>=` 0, and the map."""
    condition = attribute(op, "condition")
    as_map = re.sub(r" [>=]= 0", "", condition).replace("affine_set", "affine_map").replace(" : ", " -> ")
    return re.findall("[>=]=", condition), affine_map(as_map)


@impl("affine.if", reads="condition")
def if_else(interp: Interpreter, op: Op, operands: Operands) -> list[Any]:
    relations, mapping = integer_set(op)
    sides = results_of(mapping, list(map(plain, operands)), _arithmetic(interp))
    tests = (side == 0 if relation == "==" else side >= 0 for relation, side in zip(relations, sides))
    holds = uniform(interp, reduce(and_, tests, True))
    return branched(interp, op, 0 if holds else 1)
