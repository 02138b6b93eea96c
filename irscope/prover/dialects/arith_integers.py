"""Integer arithmetic, exact at every width."""

import operator
from collections.abc import Callable, Sequence

import z3

from irscope.dialects.view import flag
from irscope.ir.attributes import flags
from irscope.ir.ops import Op
from irscope.prover.elementwise import computed, elementwise
from irscope.prover.encoder import Encoder
from irscope.prover.integers import (
    INDEX_BITS,
    as_bits,
    as_condition,
    bits,
    differ,
    fits,
    from_condition,
    kept_small,
    signed,
    unsigned,
    width_of,
)
from irscope.prover.terms import TRUE, Bool, Int, Term, all_of, any_of, ite, key, known, negated, number
from irscope.prover.values import Element

Binary = Callable[[Term, Term], Term]

_RING: dict[str, Binary] = {"addi": operator.add, "subi": operator.sub, "muli": operator.mul}
_BITWISE: dict[str, Binary] = {"andi": operator.and_, "ori": operator.or_, "xori": operator.xor}
_SHIFTS: dict[str, Binary] = {"shli": operator.lshift, "shrsi": operator.rshift, "shrui": z3.LShR}
_SIGNED_DIVISIONS = ("divsi", "floordivsi", "ceildivsi", "remsi")
_UNSIGNED_DIVISIONS = ("divui", "ceildivui", "remui")


def _names(*stems: str) -> list[str]:
    return [f"arith.{stem}" for stem in stems]


def _stem(op: Op) -> str:
    return op.name.partition(".")[2]


def _is_exact(op: Op) -> bool:
    return flag(op.attribute("isExact") or "")


def on_bits(function: Callable[..., Term], *terms: Term) -> Term:
    """Applies a function of bit vectors to integers of any type."""
    vectors = [bits(term) for term in terms]
    result = function(*vectors)
    result = z3.simplify(result) if all(map(z3.is_bv_value, vectors)) else result
    return result if z3.is_bv(terms[0]) or z3.is_bool(result) else signed(result)


def _constant_beside_an_index(left: Term, right: Term) -> int | None:
    """A shift or a mask of a size is best left as arithmetic, since z3 is slow to turn numbers into bits."""
    return None if z3.is_bv(left) or as_bits(left) else known(right)


def _keeps_its_promises(op: Op, left: Term, right: Term) -> Bool:
    function, promised = _RING[_stem(op)], sorted(flags(op.attribute("overflowFlags")))

    def keeps(promise: str) -> Bool:
        if z3.is_bv(left):
            extend, extra = z3.SignExt if promise == "nsw" else z3.ZeroExt, left.size()
            return function(extend(extra, left), extend(extra, right)) == extend(extra, function(left, right))
        if promise == "nsw":
            return fits(function(signed(left), signed(right)))
        return fits(function(unsigned(left), unsigned(right)) - 2**63)

    return all_of(map(keeps, promised))


@elementwise(*_names(*_RING), reads=("overflowFlags",))
def ring(e: Encoder, op: Op, operands: Sequence[Element]) -> Element:
    left, right = (operand.term for operand in operands)
    if z3.is_bv(left):
        result = on_bits(_RING[_stem(op)], left, right)
    else:
        result = kept_small(e.math, getattr(e.math, _stem(op).removesuffix("i"))(left, right))
    return computed(result, operands, _keeps_its_promises(op, left, right))


@elementwise(*_names(*_BITWISE))
def bitwise(e: Encoder, op: Op, operands: Sequence[Element]) -> Element:
    left, right = (operand.term for operand in operands)
    if key(left) == key(right) and op.name != "arith.xori":
        return computed(left, operands)
    mask = _constant_beside_an_index(left, right)
    if op.name == "arith.andi" and mask and mask > 0 and (mask + 1).bit_count() == 1:
        return computed(e.math.divmod(left, number(mask + 1))[1], operands)
    if width_of(left) == 1:
        sides = as_condition(left), as_condition(right)
        truth = {"andi": all_of(sides), "ori": any_of(sides), "xori": differ(*sides)}[_stem(op)]
        return computed(from_condition(truth), operands)
    return computed(on_bits(_BITWISE[_stem(op)], left, right), operands)


@elementwise("arith.shli", reads=("overflowFlags",))
@elementwise("arith.shrsi", "arith.shrui", reads=("isExact",))
def shift(e: Encoder, op: Op, operands: Sequence[Element]) -> Element:
    left, right = (operand.term for operand in operands)
    move = _SHIFTS[_stem(op)]
    promised = sorted(flags(op.attribute("overflowFlags")))
    undoings = [_SHIFTS["shrsi" if name == "nsw" else "shrui"] for name in promised]
    undoings += [_SHIFTS["shli"]] * _is_exact(op)

    def is_valid(value: Term, amount: Term) -> Bool:
        loses_nothing = (undo(move(value, amount), amount) == value for undo in undoings)
        return all_of((z3.ULT(amount, value.size()), *loses_nothing))

    places = _constant_beside_an_index(left, right)
    if places is not None and 0 <= places < INDEX_BITS - 1 and not undoings:
        factor = number(2**places)
        if op.name == "arith.shli":
            return computed(kept_small(e.math, e.math.mul(left, factor)), operands)
        division = "floordivsi" if op.name == "arith.shrsi" else "divui"
        return computed(_divided_indexes(e, division, left, factor), operands)
    return computed(on_bits(move, left, right), operands, on_bits(is_valid, left, right))


def _divided_bits(stem: str, top: Term, bottom: Term) -> Term:
    is_signed = stem in _SIGNED_DIVISIONS
    quotient = top / bottom if is_signed else z3.UDiv(top, bottom)
    rest = z3.SRem(top, bottom) if is_signed else z3.URem(top, bottom)
    is_negative = z3.Xor(top < 0, bottom < 0) if is_signed else z3.BoolVal(False)
    if stem.startswith("floor"):
        return z3.If(all_of((rest != 0, is_negative)), quotient - 1, quotient)
    if stem.startswith("ceil"):
        return z3.If(all_of((rest != 0, negated(is_negative))), quotient + 1, quotient)
    return rest if stem.startswith("rem") else quotient


def _divided_indexes(e: Encoder, stem: str, left: Int, right: Int) -> Int:
    math, read = e.math, signed if stem in _SIGNED_DIVISIONS else unsigned
    top, bottom = read(left), read(right)
    is_positive = math.less(0, bottom)
    above, below = (ite(is_positive, side, math.sub(0, side)) for side in (top, bottom))
    floor, ceiling = math.divmod(above, below)[0], math.ceildiv(above, below)
    truncated = floor if read is unsigned else ite(math.at_most(0, above), floor, ceiling)
    result = {"floor": floor, "ceild": ceiling}.get(stem[:5], truncated)
    if stem.startswith("rem"):
        result = math.sub(top, math.mul(truncated, bottom))
    return result if read is signed else ite(math.less(result, 2**63), result, math.sub(result, 2**64))


def _divided(e: Encoder, stem: str, left: Term, right: Term) -> Term:
    if z3.is_bv(left):
        return on_bits(lambda top, bottom: _divided_bits(stem, top, bottom), left, right)
    return _divided_indexes(e, stem, left, right)


def _equals(e: Encoder, term: Term, value: int) -> Bool:
    return (
        on_bits(lambda vector: vector == value, term) if z3.is_bv(term) else e.math.equal(signed(term), value)
    )


@elementwise("arith.divsi", "arith.divui", reads=("isExact",))
@elementwise(*_names("floordivsi", "ceildivsi", "ceildivui", "remsi", "remui"))
def divide(e: Encoder, op: Op, operands: Sequence[Element]) -> Element:
    (top, bottom), stem = operands, _stem(op)
    e.require(bottom.defined, negated(_equals(e, bottom.term, 0)))
    if stem in _SIGNED_DIVISIONS:
        is_lowest = _equals(e, top.term, -(2 ** (width_of(top.term) - 1)))
        # MLIR does not say whether poison counts as the lowest integer, so neither side may rely on it.
        if e.role == "assume":
            may_be_lowest = all_of((top.defined, is_lowest))
        else:
            may_be_lowest = any_of((negated(top.defined), is_lowest))
        e.require(negated(all_of((may_be_lowest, _equals(e, bottom.term, -1)))))
    is_whole = TRUE
    if _is_exact(op):
        is_whole = _equals(e, _divided(e, stem.replace("div", "rem"), top.term, bottom.term), 0)
    return computed(_divided(e, stem, top.term, bottom.term), operands, is_whole)


def _less(e: Encoder, left: Term, right: Term, is_signed: bool) -> Bool:
    if z3.is_bv(left):
        return on_bits(operator.lt if is_signed else z3.ULT, left, right)
    read = signed if is_signed else unsigned
    return e.math.less(read(left), read(right))


@elementwise(*_names("minsi", "maxsi", "minui", "maxui"))
def extreme(e: Encoder, op: Op, operands: Sequence[Element]) -> Element:
    left, right = (operand.term for operand in operands)
    is_less = _less(e, left, right, op.name.endswith("si"))
    low, high = ite(is_less, left, right), ite(is_less, right, left)
    return computed(low if "min" in op.name else high, operands)


_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")


@elementwise("arith.cmpi", reads=("predicate",))
def compare(e: Encoder, op: Op, operands: Sequence[Element]) -> Element:
    left, right = (operand.term for operand in operands)
    predicate = _PREDICATES[op.integers("predicate")[0]]
    if predicate in ("eq", "ne"):
        is_bits = z3.is_bv(left)
        holds = on_bits(operator.eq, left, right) if is_bits else e.math.equal(signed(left), signed(right))
    else:
        sides = (left, right) if predicate[1:] in ("lt", "ge") else (right, left)
        holds = _less(e, *sides, predicate[0] == "s")
    return computed(from_condition(negated(holds) if predicate[-1] == "e" else holds), operands)


@elementwise(*_names("addui_extended", "subui_extended"))
def with_carry(e: Encoder, op: Op, operands: Sequence[Element]) -> list[Element]:
    left, right = (operand.term for operand in operands)
    adds = op.name == "arith.addui_extended"
    result = on_bits(operator.add if adds else operator.sub, left, right)
    carries = _less(e, result, left, False) if adds else _less(e, left, right, False)
    return [computed(result, operands), computed(from_condition(carries), operands)]


@elementwise(*_names("mulsi_extended", "mului_extended"))
def long_product(e: Encoder, op: Op, operands: Sequence[Element]) -> list[Element]:
    left, right = (operand.term for operand in operands)
    extend, width = z3.SignExt if "mulsi" in op.name else z3.ZeroExt, width_of(left)

    def high(first: Term, second: Term) -> Term:
        return z3.Extract(2 * width - 1, width, extend(width, first) * extend(width, second))

    return [computed(on_bits(half, left, right), operands) for half in (operator.mul, high)]
