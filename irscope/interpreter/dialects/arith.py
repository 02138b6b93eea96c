"""The arith dialect's constants, comparisons and select, and `ub.poison`."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from irscope.interpreter.faults import UndefinedBehaviour
from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.numbers import Array, element_of, spell_shape
from irscope.interpreter.operands import attribute
from irscope.interpreter.poison_flags import flags_of, ruled_out
from irscope.interpreter.registry import Operands, impl
from irscope.interpreter.values import Data, MemRef, Runtime, computed, reserve
from irscope.ir.ops import Op
from irscope.ir.types import shaped

Function = Callable[..., Any]

_ORDERS = (operator.lt, operator.le, operator.gt, operator.ge)
INTEGER_PREDICATES = (operator.eq, operator.ne, *_ORDERS, *_ORDERS)
_FLOAT_PREDICATES = (operator.eq, operator.gt, operator.ge, operator.lt, operator.le, operator.ne)


def arrays_of(op: Op, operands: Operands) -> list[Array]:
    """The operands of an elementwise op, whose shapes must agree unless they are lanes."""
    if len(operands) > 1 and operands[-1].shape != operands[-2].shape:
        if shaped(op.result.type):
            shapes = " and ".join(spell_shape(operand.shape) for operand in operands[-2:])
            raise UndefinedBehaviour(f"its operands are {shapes}")
        reserve(np.broadcast(*(operand.values for operand in operands)).shape)
    return [operand.values for operand in operands]


@impl("arith.constant", reads="value")
def constant(interp: Interpreter, op: Op, operands: Operands) -> Data:
    return interp.constant(attribute(op, "value"), op.result.type)


@impl("ub.poison", ignores="value")
def poison(interp: Interpreter, op: Op, operands: Operands) -> Data:
    shape = interp.static_shape(shaped(op.result.type))
    return Data.empty(shape, interp.dtype(element_of(op.result.type)))


@impl("arith.cmpi", reads="predicate")
def compare_integers(interp: Interpreter, op: Op, operands: Operands) -> Data:
    (predicate,) = op.integers("predicate")
    sides = arrays_of(op, operands)
    if predicate >= 6:
        sides = [element_of(op.operand_types[0]).unsigned(side) for side in sides]
    return computed(element_of("i1").cast(INTEGER_PREDICATES[predicate](*sides)), operands)


@impl("arith.cmpf", reads="predicate fastmath")
def compare_floats(interp: Interpreter, op: Op, operands: Operands) -> Data:
    # The order is: false, six ordered relations, ord, the same six unordered, uno, true.
    (predicate,) = op.integers("predicate")
    left, right = arrays_of(op, operands)
    unordered = np.isnan(left) | np.isnan(right)
    if predicate in (0, 15):
        truth = np.full_like(unordered, predicate == 15)
    elif predicate in (7, 14):
        truth = unordered == (predicate == 14)
    else:
        truth = np.where(unordered, predicate > 7, _FLOAT_PREDICATES[(predicate - 1) % 7](left, right))
    return computed(element_of("i1").cast(truth), operands, poison=ruled_out(flags_of(op), (left, right)))


@impl("arith.select")
def select(interp: Interpreter, op: Op, operands: Operands) -> Runtime:
    condition, yes, no = operands
    if isinstance(yes, MemRef) or (shaped(op.result.type) and not shaped(op.operand_types[0])):
        return _under(condition, yes if condition.values else no)
    values = np.where(*arrays_of(op, operands))
    poisoned = None
    if yes.undefined is not None or no.undefined is not None:
        poisoned = np.where(condition.values, yes.mask(), no.mask())
    return computed(values, [condition], max(yes.rounding, no.rounding), poisoned, yes.marks | no.marks)


def _under(condition: Data, chosen: Runtime) -> Runtime:
    if isinstance(chosen, MemRef):
        condition.defined()  # A memref cannot be poison here, and any access through one would be undefined.
        return chosen
    return computed(chosen.values, [chosen, condition.reshaped(())])
