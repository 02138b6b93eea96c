"""Builds z3 terms. These fold constants, and skip the coercions that make z3's own builders slow."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import z3

Term = Any
Bool = Any
Int = Any
"""A term of z3's unbounded integer sort, never a Python int: see `number`."""

TRUE, FALSE = z3.BoolVal(True), z3.BoolVal(False)
_CONTEXT = z3.main_ctx()


def key(term: Term) -> int:
    """Equal for identical terms, as long as one of them is kept alive."""
    return int(term.ast.value)


_TRUE, _FALSE = key(TRUE), key(FALSE)


def is_true(condition: Bool) -> bool:
    return key(condition) == _TRUE


def is_false(condition: Bool) -> bool:
    return key(condition) == _FALSE


@lru_cache(maxsize=4096)
def number(value: int) -> Int:
    return z3.IntVal(value)


def known(term: Int) -> int | None:
    """The value of a numeral."""
    return int(z3.Z3_get_numeral_string(_CONTEXT.ref(), term.ast)) if isinstance(term, z3.IntNumRef) else None


def nary(make: Any, wrap: Any, terms: Sequence[Term]) -> Term:
    array = (z3.Ast * len(terms))(*[term.ast for term in terms])
    return wrap(make(_CONTEXT.ref(), len(terms), array), _CONTEXT)


def all_of(conditions: Iterable[Bool]) -> Bool:
    return _joined(z3.Z3_mk_and, conditions, TRUE, FALSE)


def any_of(conditions: Iterable[Bool]) -> Bool:
    return _joined(z3.Z3_mk_or, conditions, FALSE, TRUE)


def _joined(make: Any, conditions: Iterable[Bool], neutral: Bool, absorbing: Bool) -> Bool:
    parts = {key(condition): condition for condition in conditions}
    parts.pop(key(neutral), None)
    if key(absorbing) in parts:
        return absorbing
    if len(parts) < 2:
        return next(iter(parts.values()), neutral)
    return nary(make, z3.BoolRef, list(parts.values()))


def negated(condition: Bool) -> Bool:
    if key(condition) in (_TRUE, _FALSE):
        return FALSE if is_true(condition) else TRUE
    return z3.BoolRef(z3.Z3_mk_not(_CONTEXT.ref(), condition.ast), _CONTEXT)


def implies(premise: Bool, conclusion: Bool) -> Bool:
    return any_of((negated(premise), conclusion))


def ite(condition: Bool, then: Term, otherwise: Term) -> Term:
    if is_true(condition) or key(then) == key(otherwise):
        return then
    return otherwise if is_false(condition) else z3.If(condition, then, otherwise)


def relation(make: Any, left: Term, right: Term) -> Bool:
    return z3.BoolRef(make(_CONTEXT.ref(), left.ast, right.ast), _CONTEXT)


def subterms(terms: Iterable[Term]) -> Iterator[Term]:
    """Each once, from left to right, but none inside an integer."""
    pending, seen = list(terms)[::-1], set()
    while pending:
        if key(term := pending.pop()) not in seen:
            seen.add(key(term))
            yield term
            pending += () if z3.is_int(term) else term.children()[::-1]
