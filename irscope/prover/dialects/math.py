"""The math dialect."""

from collections.abc import Callable, Sequence
from functools import partial, reduce

import z3

from irscope.ir.ops import Op
from irscope.prover.dialects.arith_integers import on_bits
from irscope.prover.elementwise import computed, elementwise
from irscope.prover.encoder import Encoder
from irscope.prover.floats import float_result, is_number, of_the_bits, rounding_mode
from irscope.prover.integers import from_condition
from irscope.prover.terms import Term, any_of, negated
from irscope.prover.values import Element

_UNINTERPRETED = """acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf exp exp2 expm1 fpowi
    log log10 log1p log2 powf rsqrt sin sinh sqrt tan tanh"""
_EXACT: dict[str, Callable[..., Term]] = {
    "math.absf": z3.fpAbs,
    "math.ceil": partial(z3.fpRoundToIntegral, z3.RTP()),
    "math.floor": partial(z3.fpRoundToIntegral, z3.RTN()),
    "math.trunc": partial(z3.fpRoundToIntegral, z3.RTZ()),
    "math.round": partial(z3.fpRoundToIntegral, z3.RNA()),
    "math.roundeven": partial(z3.fpRoundToIntegral, z3.RNE()),
    "math.isnan": lambda x: from_condition(z3.fpIsNaN(x)),
    "math.isinf": lambda x: from_condition(z3.fpIsInf(x)),
    "math.isfinite": lambda x: from_condition(negated(any_of((z3.fpIsNaN(x), z3.fpIsInf(x))))),
}


@elementwise(*_EXACT, *(f"math.{name}" for name in _UNINTERPRETED.split()), reads=("fastmath",))
def function(e: Encoder, op: Op, operands: Sequence[Element]) -> Element:
    return float_result(op, operands, _EXACT.get(op.name))


@elementwise("math.fma", reads=("fastmath", "roundingmode"))
def fma(e: Encoder, op: Op, operands: Sequence[Element]) -> Element:
    return float_result(op, operands, partial(z3.fpFMA, rounding_mode(op)))


@elementwise("math.copysign", reads=("fastmath",))
def copysign(e: Encoder, op: Op, operands: Sequence[Element]) -> Element:
    if not is_number(sign := operands[1].term):
        return of_the_bits(e, op, operands)
    return float_result(
        op, operands, lambda x, _: z3.fpNeg(z3.fpAbs(x)) if sign.isNegative() else z3.fpAbs(x)
    )


def _bits_of(vector: Term) -> list[Term]:
    """From the lowest up."""
    return [z3.Extract(place, place, vector) for place in range(vector.size())]


def _zeros_before_a_one(digits: Sequence[Term]) -> Term:
    count = z3.BitVecVal(len(digits), len(digits))
    for place in reversed(range(len(digits))):
        count = z3.If(digits[place] == 1, z3.BitVecVal(place, len(digits)), count)
    return count


_ON_BITS: dict[str, Callable[[Term], Term]] = {
    "math.absi": lambda x: z3.If(x < 0, -x, x),
    "math.ctlz": lambda x: _zeros_before_a_one(_bits_of(x)[::-1]),
    "math.cttz": lambda x: _zeros_before_a_one(_bits_of(x)),
    "math.ctpop": lambda x: reduce(lambda a, b: a + b, (z3.ZeroExt(x.size() - 1, b) for b in _bits_of(x))),
}


@elementwise(*_ON_BITS)
def of_bits(e: Encoder, op: Op, operands: Sequence[Element]) -> Element:
    return computed(on_bits(_ON_BITS[op.name], operands[0].term), operands)
