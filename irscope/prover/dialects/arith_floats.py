"""Float arithmetic, as IEEE 754 defines it."""

from collections.abc import Callable, Sequence
from functools import partial

import z3

from irscope.ir.ops import Op
from irscope.prover.elementwise import computed, elementwise
from irscope.prover.encoder import Encoder
from irscope.prover.floats import float_result, require_ieee, rounding_mode
from irscope.prover.integers import from_condition
from irscope.prover.terms import FALSE, Bool, Term, all_of, any_of, ite, negated
from irscope.prover.values import Element

_ROUNDED = {"arith.addf": z3.fpAdd, "arith.subf": z3.fpSub, "arith.mulf": z3.fpMul, "arith.divf": z3.fpDiv}


def _is_below(low: Term, high: Term) -> Bool:
    """With -0.0 below 0.0."""
    return any_of((z3.fpLT(low, high), all_of((z3.fpIsNegative(low), z3.fpIsPositive(high)))))


def _maximum(a: Term, b: Term) -> Term:
    return ite(any_of((z3.fpIsNaN(a), _is_below(b, a))), a, b)


def _minimum(a: Term, b: Term) -> Term:
    return ite(any_of((z3.fpIsNaN(a), _is_below(a, b))), a, b)


_UNROUNDED: dict[str, Callable[..., Term] | None] = {
    "arith.negf": z3.fpNeg,
    "arith.maximumf": _maximum,
    "arith.minimumf": _minimum,
    # Like MLIR, z3 leaves open which of two zeros these give.
    "arith.maxnumf": z3.fpMax,
    "arith.minnumf": z3.fpMin,
    "arith.maximumnumf": None,
    "arith.minimumnumf": None,
    # z3's remainder rounds the quotient to nearest, and MLIR's towards zero.
    "arith.remf": None,
}


@elementwise(*_ROUNDED, reads=("fastmath", "roundingmode"))
def rounded(e: Encoder, op: Op, operands: Sequence[Element]) -> Element:
    return float_result(op, operands, partial(_ROUNDED[op.name], rounding_mode(op)))


@elementwise(*_UNROUNDED, reads=("fastmath",))
def unrounded(e: Encoder, op: Op, operands: Sequence[Element]) -> Element:
    return float_result(op, operands, _UNROUNDED[op.name])


@elementwise("math.clampf", reads=("fastmath",))
def clamp(e: Encoder, op: Op, operands: Sequence[Element]) -> Element:
    require_ieee(op)
    result = float_result(op, operands, lambda x, low, high: _maximum(_minimum(x, high), low))
    return computed(result.term, [result], negated(z3.fpGT(operands[1].term, operands[2].term)))


def _is_unordered(left: Term, right: Term) -> Bool:
    return any_of((z3.fpIsNaN(left), z3.fpIsNaN(right)))


_ORDERED: dict[str, Callable[[Term, Term], Bool]] = {
    "false": lambda left, right: FALSE,
    "oeq": z3.fpEQ,
    "ogt": z3.fpGT,
    "oge": z3.fpGEQ,
    "olt": z3.fpLT,
    "ole": z3.fpLEQ,
    "one": lambda left, right: any_of((z3.fpLT(left, right), z3.fpGT(left, right))),
    "ord": lambda left, right: negated(_is_unordered(left, right)),
}
_OPPOSITES = ("one", "ole", "olt", "oge", "ogt", "oeq", "ord", "false")
"""Of the predicates that follow in arith's order: ueq, ugt, uge, ult, ule, une, uno and true."""


@elementwise("arith.cmpf", reads=("predicate", "fastmath"))
def compare(e: Encoder, op: Op, operands: Sequence[Element]) -> Element:
    (predicate,) = op.integers("predicate")

    def exact(left: Term, right: Term) -> Term:
        holds = _ORDERED[(*_ORDERED, *_OPPOSITES)[predicate]](left, right)
        return from_condition(holds if predicate < len(_ORDERED) else negated(holds))

    return float_result(op, operands, exact)
