"""What arithmetic on data each side does, which decides the inputs to try and the differences to allow."""

from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cached_property
from math import isfinite

from irscope.dialects import linalg
from irscope.equivalence.entries import Entry
from irscope.equivalence.inputs.thresholds import constants_of
from irscope.interpreter.dialects.arith_floats import ON_THE_SIGN_BIT
from irscope.interpreter.poison_flags import REWRITING, flags_of
from irscope.ir.ops import Op, Value
from irscope.ir.program import Program
from irscope.ir.types import element_type, is_float

_WHOLE_TENSOR = (
    *("linalg.softmax", "tm_tensor.scan", "vector.multi_reduction", "vector.reduction"),
    *("vector.contract", "vector.outerproduct", "vector.fma", "vector.scan"),
    "iree_codegen.ukernel.generic",
)
_KEEPS_THE_NUMBER = (
    *ON_THE_SIGN_BIT,
    *("arith.select", "arith.cmpf", "arith.bitcast", "arith.extf"),
    *("math.isnan", "math.isinf", "math.isfinite"),
)


def computes(op: Op) -> bool:
    is_arithmetic = op.name.startswith(("arith.", "math.")) or op.name in _WHOLE_TENSOR
    return is_arithmetic and any(text not in ("index", "i1") for text in op.operand_types)


def is_float_arithmetic(op: Op) -> bool:
    if not computes(op) or (op.name in _KEEPS_THE_NUMBER and "nsz" not in flags_of(op)):
        return False
    return any(is_float(element_type(text)) for text in op.operand_types)


class Arithmetic:
    def __init__(self, before: Entry, after: Entry) -> None:
        self._sides = before, after
        self._ops = [[op for op in side.ops if computes(op)] for side in self._sides]
        self.has_masks = any(value.type.endswith("i1>") and before.uses(value) for value in before.inputs)
        """Logic on i1 may then be on data, though elsewhere it only steers."""
        self.exists = any(self._ops) or self.has_masks
        self.has_floats = any(is_float_arithmetic(op) for ops in self._ops for op in ops)

    @cached_property
    def is_changed(self) -> bool:
        """False if the two differ only in how data gets to the same ops and constants."""
        old, new = (Counter(_wiring(side)) for side in self._sides)
        return self.has_masks or old != new or self._constants[0] != self._constants[1]

    @cached_property
    def is_another_formula(self) -> bool:
        """Whether a float op or constant differs, while no folding can have rounded a constant.

        Runs in f64 then agree to nearly the last digit unless the change is a real one.
        """
        old, new = self._floats
        first, second = ([op for op in ops if is_float_arithmetic(op)] for ops in self._ops)
        resources = [
            {op.properties for op in side.ops if "dense_resource<" in op.properties} for side in self._sides
        ]
        if resources[1] - resources[0] or any(flags_of(op) for op in first + second):
            return False
        one, other = ([op.name for op in ops] for ops in (first, second))
        if one == other:
            return old != new
        is_replaced = set(one) != set(other) or (len(one) == len(other) and Counter(one) != Counter(other))
        rounds_alike = new <= old and one.count("arith.truncf") == other.count("arith.truncf")
        return rounds_alike and (is_replaced or old != new)

    @cached_property
    def may_be_reordered(self) -> bool:
        """Whether a flag allows another formula or zero, or floats are reduced, which may be in any order."""
        return any(
            op.name in _WHOLE_TENSOR
            or flags_of(op) & {"nsz", *REWRITING}
            or any(_is_accumulator(side.program, value) for value in side.program.operands(op))
            for side, ops in zip(self._sides, self._ops)
            for op in filter(is_float_arithmetic, ops)
        )

    @cached_property
    def changed_magnitudes(self) -> list[float]:
        """Of the float constants that only one side has, smallest first."""
        old, new = self._floats
        return sorted({abs(number) for number in old ^ new})

    @cached_property
    def _floats(self) -> list[set[float]]:
        floats = ([float(text) for is_float, text in own if is_float] for own in self._constants)
        return [{number for number in own if isfinite(number) and number} for own in floats]

    @cached_property
    def _constants(self) -> list[set[tuple[bool, str]]]:
        """Whether each is a float, and its text, which tells the zeros apart."""
        return [
            {
                (isinstance(number, float), repr(number))
                for op in side.ops
                if op.name == "arith.constant" and op.results and side.program.use_count(op.result.id)
                for number in constants_of(side.program, op.result)
                if op.result.type != "index"
            }
            for side in self._sides
        ]


def _wiring(side: Entry) -> Iterator[Hashable]:
    """Each op that computes, with where its operands come from, and each other use of a constant."""
    for op in side.ops:
        sources = [(side.program.ops[value.op].name, value) for value in side.program.operands(op)]
        if computes(op):
            yield op.name, op.properties, *((name, value.index) for name, value in sources)
        elif any(name == "arith.constant" and value.type != "index" for name, value in sources):
            yield op.name


def _is_accumulator(program: Program, value: Value) -> bool:
    owner = program.ops[value.op]
    if value.kind != "argument" or owner.is_function:
        return False
    inputs = linalg.Structured(owner, owner.operands).inputs if linalg.is_structured(owner) else ()
    return value.index >= len(inputs)
