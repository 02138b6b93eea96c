"""The casts of the arith dialect."""

import numpy as np

from irscope.interpreter.dialects.arith_floats import unspecified_bits, unspecified_non_finite
from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.numbers import element_of
from irscope.interpreter.poison_flags import REWRITING, flags_of, ruled_out, wrapped
from irscope.interpreter.registry import Operands, impl
from irscope.interpreter.rounding import narrowed, rounding_mode
from irscope.interpreter.values import ANY_NAN, ANY_ZERO, CAST_NAN, DIRECTED, Data, computed, either
from irscope.ir.ops import Op


@impl("arith.extsi", "arith.extui", "arith.trunci", reads="overflowFlags nonNeg")
@impl("arith.index_cast", "arith.index_castui", reads="overflowFlags nonNeg")
@impl("arith.sitofp", "arith.uitofp", reads="nonNeg")
def from_integer(interp: Interpreter, op: Op, operands: Operands) -> Data:
    source, target = element_of(op.operand_types[0]), element_of(op.result.type)
    given, flags = operands[0].values, flags_of(op)
    values = source.unsigned(given) if "ui" in op.name else given
    values = narrowed(values, target) if target.is_float else target.cast(values)
    poison = given < 0 if "nneg" in flags else wrapped(flags, np.positive, [given], source, values, target)
    rounding = target.epsilon if operands[0].rounding else 0.0
    return computed(interp.widened(values, target), operands, rounding, poison)


@impl("arith.extf", "arith.truncf", "arith.convertf", reads="fastmath roundingmode")
def between_floats(interp: Interpreter, op: Op, operands: Operands) -> Data:
    target, flags, mode = element_of(op.result.type), flags_of(op), rounding_mode(op)
    given = values = operands[0].values
    # Under `contract`, MLIR drops a truncf together with the extf that follows it.
    is_optional = op.name != "arith.extf" and bool(flags & REWRITING) and not mode
    if op.name != "arith.extf" and not (is_optional and interp.settings.wide):
        values = narrowed(given, target, mode)
    values = interp.widened(values, target)
    poison = either(ruled_out(flags, [given, values]), None if target.has_nan else np.isnan(given))
    if is_optional:
        poison = either(poison, unspecified_non_finite(interp, flags, values))
    # Rounding a value that was only moved is repeatable; it only magnifies an earlier error.
    rounding = target.epsilon if operands[0].rounding or is_optional else 0.0
    marks = ANY_NAN | ANY_ZERO * ("nsz" in flags) | DIRECTED * bool(mode)
    return computed(values, operands, rounding, poison, marks)


@impl("arith.fptosi", "arith.fptoui")
def float_to_integer(interp: Interpreter, op: Op, operands: Operands) -> Data:
    target = element_of(op.result.type)
    whole = np.trunc(operands[0].values.astype(np.float64))
    low = 0.0 if op.name == "arith.fptoui" else -(2.0 ** (target.bits - 1))
    fits = (whole >= low) & (whole < low + 2.0**target.bits)
    values = np.where(fits, whole, 0).astype(np.int64 if low else np.uint64)
    return computed(target.cast(values), operands, poison=~fits, marks=CAST_NAN * bool(np.isnan(whole).any()))


@impl("arith.bitcast", "tensor.bitcast")
def bitcast(interp: Interpreter, op: Op, operands: Operands) -> Data:
    source, target = element_of(op.operand_types[0]), element_of(op.result.type)
    given = source.cast(operands[0].values)
    poison = None
    if source.is_float and interp.settings.is_reference:
        poison = unspecified_bits(given, operands[0].marks)
    values = target.from_bits(given.view(f"u{given.itemsize}"))
    return computed(interp.widened(values, target), operands, poison=poison)
