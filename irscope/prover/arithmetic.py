"""Integer arithmetic on sizes and indexes, kept as polynomials so that most of it cancels before solving."""

import re
from collections.abc import Iterable, Sequence
from itertools import count
from math import gcd, inf
from time import monotonic

import z3

from irscope.prover.outcome import Undecided
from irscope.prover.terms import (
    FALSE,
    TRUE,
    Bool,
    Int,
    Term,
    all_of,
    implies,
    key,
    known,
    nary,
    number,
    relation,
)

Monomial = tuple[int, ...]
"""The numbers of the atoms that it multiplies, sorted."""
Polynomial = dict[Monomial, int]

_NAME = re.compile(r"\w+!\d+")


def _sum(left: Polynomial, right: Polynomial, factor: int = 1) -> Polynomial:
    total = dict(left)
    for monomial, coefficient in right.items():
        total[monomial] = total.get(monomial, 0) + factor * coefficient
    return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}


def _product(left: Polynomial, right: Polynomial) -> Polynomial:
    total: Polynomial = {}
    for monomial, factor in left.items():
        total = _sum(total, {tuple(sorted(monomial + other)): each for other, each in right.items()}, factor)
    return total


def _without(monomial: Monomial, factors: Monomial) -> Monomial | None:
    rest = list(monomial)
    for factor in factors:
        if factor not in rest:
            return None
        rest.remove(factor)
    return tuple(rest)


class Arithmetic:
    """One for each proof, shared by both sides. Its methods take terms or Python ints."""

    def __init__(self, deadline: float = inf) -> None:
        self._deadline = deadline
        self.facts: list[Bool] = []
        """What holds of the inputs, with what the earlier side needs in order to be defined."""
        self.ranges: list[Bool] = []
        """That the inputs, and the earlier side's sizes, fit in an index."""
        self._laws: dict[str, tuple[Bool, set[str]]] = {}
        self._names = count()
        self._atoms: list[Int] = []
        self._atom_numbers: dict[int, int] = {}
        self._variables: set[int] = set()
        self._solved: dict[int, Polynomial] = {}
        self._polynomials: dict[int, tuple[Int, Polynomial]] = {}
        self._terms: dict[frozenset[tuple[Monomial, int]], Int] = {}
        self._quotients: dict[tuple[int, int], Int] = {}

    def time_left(self) -> float:
        """Raises Undecided if there is none. Whatever builds terms without a bound calls this."""
        if (left := self._deadline - monotonic()) <= 0:
            raise Undecided
        return left

    def name(self, stem: str) -> str:
        return f"{stem}!{next(self._names)}"

    def fresh(self, stem: str, sort: Term = None) -> Term:
        """A new unknown, an integer unless told."""
        if sort is not None and sort != z3.IntSort():
            return z3.Const(self.name(stem), sort)
        variable = z3.Int(self.name(stem))
        self._variables.add(self._atom(variable))
        return variable

    def point(self, sizes: Sequence[Int]) -> tuple[list[Int], Bool]:
        """A new unknown index, and the condition that it is in bounds."""
        index = [number(0) if known(self.normal(size)) == 1 else self.fresh("i") for size in sizes]
        return index, self.inside(index, sizes)

    def assume(self, fact: Bool) -> None:
        self.facts.append(fact)

    def assume_fits(self, term: Int) -> None:
        if known(term) is None:
            self.ranges += self.at_most(-(2**63), term), self.less(term, 2**63)

    def assume_equal(self, left: Int, right: Int) -> None:
        """Also eliminates a variable if it can, so that later terms have one spelling for both."""
        self.assume(self.equal(left, right))
        difference = _sum(self.polynomial(left), self.polynomial(right), -1)
        mentioned = [atom for monomial in difference for atom in monomial]
        for atom in sorted(self._variables.intersection(mentioned), reverse=True):
            if mentioned.count(atom) == 1 and (sign := difference.get((atom,))) in (1, -1):
                self._solved[atom] = _sum({(atom,): 1}, difference, -sign)
                return

    def laws(self, about: Term | None = None) -> list[Bool]:
        """What defines the quotients: all, or those on which a term depends."""
        needed = self._laws if about is None or not self._laws else self.unknowns(about)
        return [law for name, (law, _) in self._laws.items() if name in needed]

    def unknowns(self, term: Term) -> set[str]:
        """The names of those in a term, and behind its quotients."""
        # Printing is many times faster than walking a term from Python.
        names = set(_NAME.findall(term.sexpr()))
        return names.union(*(self._laws[name][1] for name in names if name in self._laws))

    def normal(self, term: Int | int) -> Int:
        return self._term(self.polynomial(term))

    def add(self, *terms: Int | int) -> Int:
        total: Polynomial = {}
        for term in terms:
            total = _sum(total, self.polynomial(term))
        return self._term(total)

    def sub(self, left: Int | int, right: Int | int) -> Int:
        return self._term(_sum(self.polynomial(left), self.polynomial(right), -1))

    def mul(self, *terms: Int | int) -> Int:
        total: Polynomial = {(): 1}
        for term in terms:
            total = _product(total, self.polynomial(term))
        return self._term(total)

    def equal(self, left: Int | int, right: Int | int) -> Bool:
        difference = self.sub(left, right)
        if (value := known(difference)) is not None:
            return FALSE if value else TRUE
        return relation(z3.Z3_mk_eq, difference, number(0))

    def at_most(self, left: Int | int, right: Int | int) -> Bool:
        difference = self.sub(right, left)
        if (value := known(difference)) is not None:
            return TRUE if value >= 0 else FALSE
        return relation(z3.Z3_mk_ge, difference, number(0))

    def less(self, left: Int | int, right: Int | int) -> Bool:
        return self.at_most(self.add(left, 1), right)

    def inside(self, index: Iterable[Int], sizes: Iterable[Int]) -> Bool:
        pairs = zip(index, sizes, strict=True)
        return all_of(bound for at, size in pairs for bound in (self.at_most(0, at), self.less(at, size)))

    def divmod(self, dividend: Int | int, divisor: Int | int) -> tuple[Int, Int]:
        """Rounds down. Unless the divisor is positive, the results mean nothing."""
        top, bottom = self.polynomial(dividend), self.polynomial(divisor)
        whole: Polynomial = {}
        rest = top
        if bottom:
            # (Q * b + R) / b is Q + R / b.
            lead = max(bottom, key=lambda monomial: (len(monomial), monomial))
            for monomial in sorted(top, key=lambda monomial: (len(monomial), monomial), reverse=True):
                others, coefficient = _without(monomial, lead), rest.get(monomial, 0)
                is_number = not monomial and bottom[lead] > 0
                if others is not None and (is_number or coefficient % bottom[lead] == 0):
                    part = {others: coefficient // bottom[lead]}
                    whole, rest = _sum(whole, part), _sum(rest, _product(part, bottom), -1)
        if rest and not (rest.keys() == bottom.keys() == {()}):
            whole = _sum(whole, self.polynomial(self._quotient(rest, bottom)))
        return self._term(whole), self._term(_sum(top, _product(whole, bottom), -1))

    def _quotient(self, top: Polynomial, bottom: Polynomial) -> Int:
        common = gcd(*top.values(), *bottom.values())
        dividend, divisor = (
            self._term({monomial: each // common for monomial, each in side.items()})
            for side in (top, bottom)
        )
        place = key(dividend), key(divisor)
        if place not in self._quotients:
            quotient = self._quotients[place] = z3.Int(self.name("q"))
            law = [self.inside([self.sub(dividend, self.mul(quotient, divisor))], [divisor])]
            if known(divisor) is None:
                # The solver is slow to find these for itself.
                law.append(self.less(dividend, 0) == self.less(quotient, 0))
                law.append(self.less(dividend, divisor) == self.less(quotient, 1))
            behind = self.unknowns(dividend) | self.unknowns(divisor)
            self._laws[quotient.decl().name()] = implies(self.less(0, divisor), all_of(law)), behind
        return self._quotients[place]

    def ceildiv(self, dividend: Int | int, divisor: Int | int) -> Int:
        return self.add(self.divmod(self.sub(dividend, 1), divisor)[0], 1)

    def linearized(self, index: Sequence[Int], sizes: Sequence[Int]) -> Int:
        """An index's place in row-major order."""
        place = number(0)
        for at, size in zip(index, sizes, strict=True):
            place = self.add(self.mul(place, size), at)
        return place

    def delinearized(self, place: Int, sizes: Sequence[Int]) -> list[Int]:
        """Innermost first, so that no divisor is a product."""
        index = []
        for size in sizes[:0:-1]:
            place, at = self.divmod(place, size)
            index.append(at)
        return [place, *reversed(index)] if sizes else []

    def polynomial(self, term: Int | int) -> Polynomial:
        if isinstance(term, int):
            return {(): term} if term else {}
        if key(term) not in self._polynomials:
            self._polynomials[key(term)] = term, self._parsed(term)
        found = self._polynomials[key(term)][1]
        while self._solved and any(atom in self._solved for monomial in found for atom in monomial):
            total: Polynomial = {}
            for monomial, coefficient in found.items():
                part: Polynomial = {(): coefficient}
                for atom in monomial:
                    part = _product(part, self._solved.get(atom, {(atom,): 1}))
                total = _sum(total, part)
            found = total
        return found

    def _parsed(self, term: Int) -> Polynomial:
        if not z3.is_int(term):
            raise TypeError("not an index")
        if (value := known(term)) is not None:
            return self.polynomial(value)
        kind = term.decl().kind()
        if kind not in (z3.Z3_OP_ADD, z3.Z3_OP_SUB, z3.Z3_OP_MUL, z3.Z3_OP_UMINUS):
            return {(self._atom(term),): 1}
        total, *others = map(self.polynomial, term.children())
        for other in others:
            sign = 1 if kind == z3.Z3_OP_ADD else -1
            total = _product(total, other) if kind == z3.Z3_OP_MUL else _sum(total, other, sign)
        return _sum({}, total, -1) if kind == z3.Z3_OP_UMINUS else total

    def _atom(self, term: Int) -> int:
        if key(term) not in self._atom_numbers:
            self._atom_numbers[key(term)] = len(self._atoms)
            self._atoms.append(term)
        return self._atom_numbers[key(term)]

    def _term(self, polynomial: Polynomial) -> Int:
        self.time_left()
        content = frozenset(polynomial.items())
        if content not in self._terms:
            parts = []
            for monomial, coefficient in sorted(content):
                factors = [number(coefficient)] * (coefficient != 1 or not monomial)
                factors += [self._atoms[atom] for atom in monomial]
                parts.append(nary(z3.Z3_mk_mul, z3.ArithRef, factors) if factors[1:] else factors[0])
            term = nary(z3.Z3_mk_add, z3.ArithRef, parts) if parts[1:] else (parts or [number(0)])[0]
            self._terms[content] = term
            self._polynomials[key(term)] = term, polynomial
        return self._terms[content]
