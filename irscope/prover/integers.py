"""Passes between the two forms of an integer: bits, and an unbounded number for `index`.

An index's term is right modulo 2^64, so sums and products need no care. An arith op that depends
on more than that, such as a comparison or a division, reads it through `signed` or `unsigned`.
"""

import z3

from irscope.prover.arithmetic import Arithmetic
from irscope.prover.terms import Bool, Int, Term, all_of, is_false, is_true, ite, key, known, negated, number

INDEX_BITS = 64
_HUGE = 2**40
_ONE, _ZERO = z3.BitVecVal(1, 1), z3.BitVecVal(0, 1)


def width_of(term: Term) -> int:
    return int(term.size()) if z3.is_bv(term) else INDEX_BITS


def fits(value: Int, width: int = INDEX_BITS) -> Bool:
    return all_of((value >= -(2 ** (width - 1)), value < 2 ** (width - 1)))


def _reduced(value: Int, width: int, lowest: int) -> Int:
    """The number from `lowest` up that has the same low bits."""
    if (constant := known(value)) is not None:
        return number((constant - lowest) % 2**width + lowest)
    is_in_range = all_of((value >= lowest, value < lowest + 2**width))
    return ite(is_in_range, value, (value - lowest) % 2**width + lowest)


def signed(term: Term) -> Int:
    if z3.is_bv(term):
        return _number(term, -(2 ** (term.size() - 1)))
    is_unknown = z3.is_const(term) and known(term) is None
    return term if is_unknown else _reduced(term, INDEX_BITS, -(2 ** (INDEX_BITS - 1)))


def unsigned(term: Term) -> Int:
    return _number(term, 0) if z3.is_bv(term) else _reduced(term, INDEX_BITS, 0)


def kept_small(math: Arithmetic, term: Int) -> Int:
    """A sum or product. A proof may assume that it fits, but not if its constants make that unlikely."""
    is_huge = any(abs(each) >= _HUGE for each in math.polynomial(term).values())
    return signed(term) if is_huge else term


def _number(vector: Term, lowest: int) -> Int:
    # z3 is slow to reason through both conversions.
    if z3.is_app_of(vector, z3.Z3_OP_INT2BV):
        return _reduced(vector.arg(0), vector.size(), lowest)
    if z3.is_bv_value(vector):
        return _reduced(number(vector.as_long()), vector.size(), lowest)
    return z3.BV2Int(vector, is_signed=lowest < 0)


def resized(vector: Term, width: int, is_signed: bool) -> Term:
    extra = width - vector.size()
    if extra > 0:
        result = (z3.SignExt if is_signed else z3.ZeroExt)(extra, vector)
    else:
        result = z3.Extract(width - 1, 0, vector) if extra else vector
    return z3.simplify(result) if z3.is_bv_value(vector) else result


def as_bits(index: Int) -> tuple[Term, bool] | None:
    """If an index was made from bits: those, and whether they were read as signed."""
    plain = index.arg(2) if z3.is_app_of(index, z3.Z3_OP_ITE) else index
    if z3.is_app_of(plain, z3.Z3_OP_BV2INT):
        for is_signed in (False, True):
            if key(z3.BV2Int(plain.arg(0), is_signed)) == key(index):
                return plain.arg(0), is_signed
    return None


def bits(term: Term, width: int = INDEX_BITS) -> Term:
    """The low bits of an index. Any other integer is bits already."""
    if z3.is_bv(term):
        return term
    if found := as_bits(term):
        return resized(found[0], width, found[1])
    constant = known(term)
    return z3.Int2BV(term, width) if constant is None else z3.BitVecVal(constant, width)


def from_condition(condition: Bool) -> Term:
    return ite(condition, _ONE, _ZERO)


def as_condition(flag: Term) -> Bool:
    """Undoes `from_condition`, so that a test of sizes stays plain arithmetic."""
    if z3.is_bv_value(flag):
        return z3.BoolVal(flag.as_long() == 1)
    if z3.is_app_of(flag, z3.Z3_OP_ITE) and (key(flag.arg(1)), key(flag.arg(2))) == (key(_ONE), key(_ZERO)):
        return flag.arg(0)
    return flag == _ONE


def differ(first: Bool, second: Bool) -> Bool:
    if is_true(second) or is_false(second):
        return negated(first) if is_true(second) else first
    return z3.Xor(first, second)
