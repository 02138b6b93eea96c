"""Casts between scalar types."""

from collections.abc import Sequence

import z3

from irscope.dialects.view import flag
from irscope.ir.attributes import flags
from irscope.ir.ops import Op
from irscope.prover.elementwise import computed, elementwise
from irscope.prover.encoder import Encoder
from irscope.prover.floats import (
    float_result,
    is_number,
    of_the_bits,
    require_ieee,
    result_sort,
    rounding_mode,
)
from irscope.prover.integers import INDEX_BITS, bits, resized, signed, unsigned
from irscope.prover.terms import TRUE, Bool, Term, all_of, negated
from irscope.prover.values import Element


def _keeps_nneg(op: Op, term: Term) -> Bool:
    if not flag(op.attribute("nonNeg") or ""):
        return TRUE
    return (term if z3.is_bv(term) else signed(term)) >= 0


@elementwise("arith.extsi")
@elementwise("arith.extui", reads=("nonNeg",))
def extend(e: Encoder, op: Op, operands: Sequence[Element]) -> Element:
    term = operands[0].term
    wide = resized(term, result_sort(op).size(), op.name == "arith.extsi")
    return computed(wide, operands, _keeps_nneg(op, term))


@elementwise("arith.trunci", reads=("overflowFlags",))
def truncate(e: Encoder, op: Op, operands: Sequence[Element]) -> Element:
    term, promised = operands[0].term, sorted(flags(op.attribute("overflowFlags")))
    narrow = resized(term, result_sort(op).size(), False)
    kept = all_of(resized(narrow, term.size(), promise == "nsw") == term for promise in promised)
    return computed(narrow, operands, kept)


@elementwise("arith.index_cast")
@elementwise("arith.index_castui", reads=("nonNeg",))
def index_cast(e: Encoder, op: Op, operands: Sequence[Element]) -> Element:
    term, is_signed = operands[0].term, op.name == "arith.index_cast"
    if not z3.is_bv(term):
        width = result_sort(op).size()
        result = resized(bits(term, min(width, INDEX_BITS)), width, is_signed)
    elif term.size() >= INDEX_BITS:
        result = signed(resized(term, INDEX_BITS, is_signed))
    else:
        result = signed(term) if is_signed else unsigned(term)
    return computed(result, operands, _keeps_nneg(op, term))


@elementwise("arith.extf", reads=("fastmath",))
@elementwise("arith.truncf", "arith.convertf", reads=("fastmath", "roundingmode"))
def float_cast(e: Encoder, op: Op, operands: Sequence[Element]) -> Element:
    return float_result(op, operands, lambda term: z3.fpFPToFP(rounding_mode(op), term, result_sort(op)))


@elementwise("arith.sitofp")
@elementwise("arith.uitofp", reads=("nonNeg",))
def to_float(e: Encoder, op: Op, operands: Sequence[Element]) -> Element:
    require_ieee(op)
    term, convert = operands[0].term, z3.fpSignedToFP if op.name == "arith.sitofp" else z3.fpUnsignedToFP
    return computed(convert(z3.RNE(), term, result_sort(op)), operands, _keeps_nneg(op, term))


@elementwise("arith.fptosi", "arith.fptoui")
def to_integer(e: Encoder, op: Op, operands: Sequence[Element]) -> Element:
    require_ieee(op)
    term, sort, is_signed = operands[0].term, result_sort(op), op.name == "arith.fptosi"
    whole = z3.fpRoundToIntegral(z3.RTZ(), term)
    # A power of two is exact in the float's type, or else infinite, and then every finite number fits.
    limit = z3.fpRealToFP(z3.RNE(), z3.RealVal(2 ** (sort.size() - is_signed)), term.sort())
    lowest = z3.fpNeg(limit) if is_signed else z3.fpPlusZero(term.sort())
    fits = all_of((negated(z3.fpIsInf(term)), z3.fpLEQ(lowest, whole), z3.fpLT(whole, limit)))
    return computed((z3.fpToSBV if is_signed else z3.fpToUBV)(z3.RTZ(), term, sort), operands, fits)


@elementwise("arith.bitcast", "tensor.bitcast")
def bitcast(e: Encoder, op: Op, operands: Sequence[Element]) -> Element:
    term, sort = operands[0].term, result_sort(op)
    if term.sort() == sort:
        return operands[0]
    if z3.is_bv(term):
        return computed(z3.fpBVToFP(term, sort), operands)
    if is_number(term) and z3.is_bv_sort(sort):
        return computed(z3.simplify(z3.fpToIEEEBV(term)), operands)
    return of_the_bits(e, op, operands)
