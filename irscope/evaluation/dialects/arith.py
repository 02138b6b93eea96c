"""The arith dialect, and `ub.poison`."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from irscope.evaluation.data import Data, computed, reserve
from irscope.evaluation.faults import UndefinedBehaviour
from irscope.evaluation.machine import Machine
from irscope.evaluation.numbers import Array, element_of, spell_shape
from irscope.evaluation.operands import attribute
from irscope.evaluation.registry import Operands, runs
from irscope.model.ir import Op
from irscope.model.types import shaped

Function = Callable[..., Any]

ROUNDED: dict[str, Function] = {
    "arith.addf": np.add,
    "arith.subf": np.subtract,
    "arith.mulf": np.multiply,
    "arith.divf": np.divide,
    "arith.remf": np.fmod,
}
EXACT: dict[str, Function] = {
    "arith.negf": np.negative,
    "arith.maximumf": np.maximum,
    "arith.minimumf": np.minimum,
    "arith.maxnumf": np.fmax,
    "arith.minnumf": np.fmin,
}
SIGNED: dict[str, Function] = {
    "arith.addi": np.add,
    "arith.subi": np.subtract,
    "arith.muli": np.multiply,
    "arith.andi": np.bitwise_and,
    "arith.ori": np.bitwise_or,
    "arith.xori": np.bitwise_xor,
    "arith.maxsi": np.maximum,
    "arith.minsi": np.minimum,
    "arith.divsi": lambda left, right: (left - np.fmod(left, right)) // right,
    "arith.remsi": np.fmod,
    "arith.floordivsi": np.floor_divide,
    "arith.ceildivsi": lambda left, right: left // right + (left % right != 0),
    "arith.shli": np.left_shift,
    "arith.shrsi": np.right_shift,
}
_UNSIGNED: dict[str, Function] = {
    "arith.maxui": np.maximum,
    "arith.minui": np.minimum,
    "arith.divui": np.floor_divide,
    "arith.remui": np.remainder,
    "arith.ceildivui": SIGNED["arith.ceildivsi"],
    "arith.shrui": np.right_shift,
}
_OVERFLOWING = ("arith.addi", "arith.subi", "arith.muli")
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


def float_result(machine: Machine, op: Op, operands: Operands, function: Function, exact: bool) -> Data:
    element = element_of(op.result.type)
    values = machine.widened(np.asarray(function(*arrays_of(op, operands))), element)
    return computed(values, operands, 0.0 if exact else element.epsilon)


@runs("arith.constant")
def constant(machine: Machine, op: Op, operands: Operands) -> Data:
    return machine.constant(attribute(op, "value"), op.result.type)


@runs("ub.poison")
def poison(machine: Machine, op: Op, operands: Operands) -> Data:
    shape = machine.static_shape(shaped(op.result.type))
    return Data.empty(shape, machine.dtype(element_of(op.result.type)))


@runs(*ROUNDED, *EXACT)
def float_arithmetic(machine: Machine, op: Op, operands: Operands) -> Data:
    return float_result(machine, op, operands, ROUNDED.get(op.name) or EXACT[op.name], op.name in EXACT)


@runs(*SIGNED, *_UNSIGNED)
def integer_arithmetic(machine: Machine, op: Op, operands: Operands) -> Data:
    element = element_of(op.result.type)
    left, right = arrays_of(op, operands)
    if ("div" in op.name or "rem" in op.name) and not operands[1].defined().all():
        raise UndefinedBehaviour("it divides by zero")
    poisoned = element.unsigned(right) >= element.bits if op.name.startswith("arith.sh") else None
    if op.name in _UNSIGNED:
        values = _UNSIGNED[op.name](element.unsigned(left), element.unsigned(right))
    else:
        values = SIGNED[op.name](left, right)
    values = element.cast(values)
    if "nsw" in op.properties and element.bits < 64 and op.name in _OVERFLOWING:
        poisoned = SIGNED[op.name](left.astype(np.int64), right.astype(np.int64)) != values
    return computed(values, operands, poison=poisoned)


@runs("arith.cmpi")
def compare_integers(machine: Machine, op: Op, operands: Operands) -> Data:
    (predicate,) = op.integers("predicate")
    sides = arrays_of(op, operands)
    if predicate >= 6:
        sides = [element_of(op.operand_types[0]).unsigned(side) for side in sides]
    return computed(element_of("i1").cast(INTEGER_PREDICATES[predicate](*sides)), operands)


@runs("arith.cmpf")
def compare_floats(machine: Machine, op: Op, operands: Operands) -> Data:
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
    return computed(element_of("i1").cast(truth), operands)


@runs("arith.select")
def select(machine: Machine, op: Op, operands: Operands) -> Data:
    condition, yes, no = operands
    if shaped(op.result.type) and not shaped(op.operand_types[0]):
        chosen: Data = yes if condition.integer() else no
        return chosen
    values = np.where(*arrays_of(op, operands))
    poisoned = None
    if yes.undefined is not None or no.undefined is not None:
        poisoned = np.where(condition.values, yes.mask(), no.mask())
    return computed(values, [condition], max(yes.rounding, no.rounding), poisoned)


@runs("arith.extsi", "arith.trunci", "arith.index_cast", "arith.extf", "arith.truncf", "arith.sitofp")
@runs("arith.extui", "arith.index_castui", "arith.uitofp")
def convert(machine: Machine, op: Op, operands: Operands) -> Data:
    source, target = element_of(op.operand_types[0]), element_of(op.result.type)
    values = source.unsigned(operands[0].values) if "ui" in op.name else operands[0].values
    # Rounding a value that was only moved is repeatable; it only magnifies an earlier error.
    rounding = target.epsilon if operands[0].rounding else 0.0
    if op.name != "arith.extf":
        values = target.cast(values)
    return computed(machine.widened(values, target), operands, rounding)


@runs("arith.fptosi", "arith.fptoui")
def float_to_integer(machine: Machine, op: Op, operands: Operands) -> Data:
    target = element_of(op.result.type)
    whole = np.trunc(operands[0].values.astype(np.float64))
    low = 0.0 if op.name == "arith.fptoui" else -(2.0 ** (target.bits - 1))
    fits = (whole >= low) & (whole < low + 2.0**target.bits)
    values = whole.astype(np.int64 if low else np.uint64)
    return computed(target.cast(values), operands, poison=~fits)


@runs("arith.bitcast", "tensor.bitcast")
def bitcast(machine: Machine, op: Op, operands: Operands) -> Data:
    source, target = element_of(op.operand_types[0]), element_of(op.result.type)
    return computed(machine.widened(source.cast(operands[0].values).view(target.dtype), target), operands)
