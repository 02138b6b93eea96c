"""Interpreters that answer a question about a run. Marking an element undefined follows it to the results."""

from collections.abc import Collection
from typing import Any

import numpy as np

from irscope.equivalence.arithmetic import is_float_arithmetic
from irscope.interpreter.dialects.arith_floats import POLES, SHOWING_SIGNS
from irscope.interpreter.interpreter import Exit, Interpreter
from irscope.interpreter.numbers import Array, element_of, tolerance
from irscope.interpreter.poison_flags import REWRITING, flags_of
from irscope.interpreter.values import ANY_NAN, Data, MemRef, computed
from irscope.ir.ops import Op

_STEPS = (
    *("math.floor", "math.ceil", "math.trunc", "math.round", "math.roundeven"),
    *("arith.fptosi", "arith.fptoui"),
)
ROOTS = ("math.sqrt", "math.log", "math.log2", "math.log10")


class ComparisonRecorder(Interpreter):
    """An ordinary run, which notes the outcomes of some comparisons."""

    watched: Collection[int] = ()
    outcomes: set[tuple[int, bool]]

    def run(self, op: Op) -> Exit | None:
        ending = super().run(op)
        if op.id in self.watched:
            result = self.values[op.result.id]
            self.outcomes.update((op.id, bool(bit)) for bit in np.unique(result.values[~result.mask()]))
        return ending


class MovedElements(Interpreter):
    """Leaves defined only the elements that no float arithmetic fed."""

    def run(self, op: Op) -> Exit | None:
        ending = super().run(op)
        if is_float_arithmetic(op):
            for result in op.results:
                self.values[result.id] = _undefined(self.values[result.id], True)
        elif op.name.startswith("linalg.") and op.blocks:
            self._mark_outputs(op)
        elif op.name == "arith.extf" and (data := self.values[op.result.id]).marks & ANY_NAN:
            self.values[op.result.id] = _undefined(data, np.isnan(data.values))
        return ending

    def reduced_floats(self, total: Data) -> Data:
        return _undefined(total, True)

    def _mark_outputs(self, op: Op) -> None:
        """The op that combines a reduction's terms is never run by itself."""
        yielded = self.program.children(op)[-1].operands
        outputs = [result.id for result in op.results] or op.operands[len(op.operands) - len(yielded) :]
        for output, producer in zip(outputs, map(self.program.producer, yielded)):
            if producer and producer.parent == op.id and is_float_arithmetic(producer):
                if isinstance(value := self.values[output], MemRef):
                    value.write(_undefined(value.read(), True))
                else:
                    self.values[output] = _undefined(value, True)


class RoundingSensitivity(Interpreter):
    """A run in f64 that leaves undefined what a rounding error or the sign of a zero could tip."""

    has_doubts = False
    trusts_signs = False
    """Whether the sign of a computed zero is as IEEE 754 fixes it, since no sum may have been reordered."""
    unit = 1.0
    """The size of the terms whose rounding errors a value near 0 may hold."""

    def run(self, op: Op) -> Exit | None:
        if not op.name.startswith(("arith.", "math.", "linalg.softmax")) or not op.operands:
            return super().run(op)
        operands = [self.read(operand) for operand in op.operands]
        keeps_range = op.name.startswith("math.") and op.name != "math.fma" and not self.settings.is_reference
        # A sum or a product that leaves f64's range in one order may not in another.
        is_ordered = op.name in ("arith.addf", "arith.subf", "arith.mulf", "math.fma")
        with np.errstate() if is_ordered else np.errstate(all="ignore"):
            if keeps_range and op.name in ROOTS and not flags_of(op) & REWRITING:
                self.values[op.operands[0]] = _in_range(operands[0], op.operand_types[0])
            super().run(op)
        self.values[op.operands[0]] = operands[0]
        with np.errstate(all="ignore"):
            result = self.values[op.results[0].id]
            result = _in_range(result, op.result.type) if keeps_range else result
            doubt = _may_flip(op, operands, result.values, self.unit)
            if op.name in SHOWING_SIGNS and np.any(signed := self._shows_sign(op, operands, result.values)):
                self.allowances.add("sign of zero")
                doubt = doubt | signed
        self.has_doubts |= bool(np.any(doubt))
        self.values[op.results[0].id] = _undefined(result, doubt)
        return None

    def _shows_sign(self, op: Op, operands: list[Data], result: Array) -> Any:
        """Where the result rests on the sign of a computed zero, which another order may give otherwise."""
        zeros: Any = False
        for item in operands[op.name == "arith.divf" :]:
            zeros = zeros | (item.values == 0) if item.rounding and not self.trusts_signs else zeros
        return zeros & np.isinf(result) if op.name in POLES else zeros


def _undefined(data: Any, where: Any) -> Data:
    return computed(data.values, [data], poison=np.asarray(where))


def _in_range(data: Data, type_text: str) -> Data:
    """An `exp`, or the square under a root, overflows in any order, so f64 must not excuse it."""
    if not (element := element_of(type_text)).is_float:
        return data
    is_beyond = np.abs(data.values) > float(element.limits.max)
    return computed(np.where(is_beyond, data.values * np.inf, data.values), [data])


def _may_flip(op: Op, operands: list[Data], result: Array, unit: float) -> Any:
    if not (rounding := max(item.rounding for item in operands)) or operands[0].values.dtype != np.float64:
        return False

    def near(values: Array, point: Any) -> Any:
        gap = np.abs(values - point)
        return (gap > 0) & (gap <= tolerance(rounding) * (unit + np.abs(point))) & np.isfinite(gap)

    first, last = operands[0].values, operands[-1].values
    if op.name == "arith.cmpf":
        return near(first, last)
    if op.name in (*_STEPS, "arith.remf"):
        steps = first / last if op.name == "arith.remf" else first
        return near(steps, np.rint(2 * steps) / 2)
    if op.name == "arith.bitcast":
        return True
    doubt: Any = False
    for values in (item.values for item in operands[op.name == "arith.divf" :] if item.rounding):
        doubt = doubt | (near(values, 0) & (op.name in (*SHOWING_SIGNS, *ROOTS) or ~np.isfinite(result)))
    return doubt
