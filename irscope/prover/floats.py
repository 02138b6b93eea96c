"""What float ops share: rounding modes, fastmath flags, and functions whose values are not known."""

from collections.abc import Callable, Sequence

import z3

from irscope.ir.attributes import entries, flags
from irscope.ir.ops import Op
from irscope.ir.types import element_type
from irscope.prover.elementwise import computed
from irscope.prover.encoder import Encoder
from irscope.prover.outcome import NotModelled
from irscope.prover.scalars import SMALL_FLOATS, sort_of
from irscope.prover.solver import OF_BITS
from irscope.prover.terms import Term, all_of, negated
from irscope.prover.values import Element

_MODES = (z3.RNE(), z3.RTN(), z3.RTP(), z3.RTZ(), z3.RNA())
"""In the order of arith's RoundingMode."""
_RULED_OUT = {"nnan": z3.fpIsNaN, "ninf": z3.fpIsInf}


def rounding_mode(op: Op) -> Term:
    return _MODES[(op.integers("roundingmode") or (0,))[0]]


def result_sort(op: Op) -> Term:
    return sort_of(element_type(op.result.type))


def _types(op: Op) -> list[str]:
    return [*map(element_type, (*op.operand_types, op.result.type))]


def require_ieee(op: Op) -> None:
    if small := SMALL_FLOATS.keys() & _types(op):
        raise NotModelled("type", min(small))


def float_result(
    op: Op, operands: Sequence[Element], exact: Callable[..., Term] | None = None, suffix: str = ""
) -> Element:
    """Without `exact`, or under a flag that permits other values, the op is an uninterpreted function.

    Its name holds those flags and its other attributes, so that it equals only the same op.
    """
    given, terms = flags(op.attribute("fastmath")), [operand.term for operand in operands]
    freedoms = sorted(given - _RULED_OUT.keys())
    if exact and not freedoms and SMALL_FLOATS.keys().isdisjoint(_types(op)):
        result = exact(*terms)
    elif any(map(z3.is_int, terms)):
        raise NotModelled("type", "index")
    else:
        settings = [f"{key}={value}" for key, value in entries(op.properties).items() if key != "fastmath"]
        name = " ".join((op.name, *_types(op), *freedoms, *settings, suffix))
        result = z3.Function(name, *(term.sort() for term in terms), result_sort(op))(*terms)
    tests = [test for name, test in _RULED_OUT.items() if name in given]
    if not tests:
        return computed(result, operands)
    require_ieee(op)
    floats = [term for term in (*terms, result) if z3.is_fp(term)]
    return computed(result, operands, all_of(negated(test(term)) for test in tests for term in floats))


def of_the_bits(e: Encoder, op: Op, operands: Sequence[Element]) -> Element:
    """The result of an op that shows the sign or the payload of a NaN."""
    e.problem.shows_nan_bits = True
    return float_result(op, operands, suffix=OF_BITS)


def is_number(term: Term) -> bool:
    return bool(z3.is_fp_value(term)) and not term.isNaN()
