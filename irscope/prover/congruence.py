"""Compares terms by their structure, which leaves the solver only arithmetic on indexes."""

from collections.abc import Callable
from itertools import product

import z3

from irscope.prover.arithmetic import Arithmetic
from irscope.prover.solver import Model, holds
from irscope.prover.terms import FALSE, TRUE, Bool, Term, all_of, any_of, is_true, key, negated
from irscope.prover.values import Element

_CONNECTIVES = (z3.Z3_OP_AND, z3.Z3_OP_OR, z3.Z3_OP_NOT, z3.Z3_OP_XOR, z3.Z3_OP_ITE)
_COMMUTATIVE = (z3.Z3_OP_FPA_ADD, z3.Z3_OP_FPA_MUL, z3.Z3_OP_BADD, z3.Z3_OP_BMUL)


class Congruence:
    def __init__(
        self, math: Arithmetic, is_fold: Callable[[Term], bool], folds_differ: Callable[[Term, Term], Bool]
    ) -> None:
        self._math, self._is_fold, self._folds_differ = math, is_fold, folds_differ
        self._pairs: dict[tuple[int, int], tuple[Term, Term, Bool]] = {}
        self._conditions: dict[int, tuple[Bool, bool]] = {}
        self.lemmas: list[Bool] = []
        self.tests: dict[int, tuple[Bool, Bool]] = {}
        """Each test of data, with the unknown that stands for it."""

    def may_differ(self, before: Term, after: Term) -> Bool:
        """Holds wherever the two differ, and perhaps elsewhere."""
        if key(before) == key(after):
            return FALSE
        place = key(before), key(after)
        if place not in self._pairs:
            self._pairs[place] = before, after, self._compared(before, after)
        return self._pairs[place][2]

    def _compared(self, before: Term, after: Term) -> Bool:
        self._math.time_left()
        for is_before, term in ((True, before), (False, after)):
            if self._selects_by_index(term):
                condition, *arms = term.children()
                then, otherwise = (
                    self.may_differ(*((arm, after) if is_before else (before, arm))) for arm in arms
                )
                if key(then) == key(otherwise):
                    return then
                return any_of((all_of((condition, then)), all_of((negated(condition), otherwise))))
        if self._is_fold(before) and self._is_fold(after):
            return self._folds_differ(before, after)
        if z3.is_int(before) and z3.is_int(after):
            return negated(self._math.equal(before, after))
        if z3.is_bool(before) and z3.is_bool(after) and all(map(self._is_about_indexes, (before, after))):
            return z3.Xor(before, after)
        count = before.num_args()
        if not count or count != after.num_args() or not before.decl().eq(after.decl()):
            return TRUE
        old, new = before.children(), after.children()
        straight = any_of(map(self.may_differ, old, new))
        if is_true(straight) and before.decl().kind() in _COMMUTATIVE:
            return any_of(map(self.may_differ, old, [*new[:-2], new[-1], new[-2]]))
        return straight

    def _selects_by_index(self, term: Term) -> bool:
        return bool(z3.is_app_of(term, z3.Z3_OP_ITE)) and self._is_about_indexes(term.arg(0))

    def _is_about_indexes(self, condition: Bool) -> bool:
        """Whether the solver can take it as it is: it needs no floats and no bits."""
        if key(condition) not in self._conditions:
            if _is_connective(condition):
                answer = all(map(self._is_about_indexes, condition.children()))
            else:
                answer = all(map(z3.is_int, condition.children()))
            self._conditions[key(condition)] = condition, answer
        return self._conditions[key(condition)][1]

    def abstracted(self, before: Bool, after: Bool) -> tuple[Bool, Bool]:
        """Two conditions, with an unknown in place of each test of data."""
        old, new = self._tests_in(before), self._tests_in(after)
        for (test, proxy), (other, other_proxy) in product(old, new):
            if test.decl().eq(other.decl()):
                self.lemmas.append(any_of((proxy == other_proxy, self.may_differ(test, other))))
        return z3.substitute(before, *old) if old else before, z3.substitute(after, *new) if new else after

    def _tests_in(self, condition: Bool) -> list[tuple[Bool, Bool]]:
        pending, found = [condition], dict[int, tuple[Bool, Bool] | None]()
        while pending:
            if key(part := pending.pop()) in found or self._is_about_indexes(part):
                continue
            if _is_connective(part):
                pending += part.children()
            elif key(part) not in self.tests:
                self.tests[key(part)] = part, self._math.fresh("test", z3.BoolSort())
            found[key(part)] = self.tests.get(key(part))
        return list(filter(None, found.values()))

    def residue(self, before: Element, after: Element, model: Model) -> tuple[Element, Element, Bool]:
        """The two as formulas of scalars alone, and the case around a model in which they are so."""
        case: list[Bool] = []
        leaves: list[tuple[Term, bool, Term]] = []
        done: dict[tuple[int, bool], Term] = {}

        def leaf(term: Term, is_before: bool) -> Term:
            for other, was_before, name in leaves:
                are_folds = self._is_fold(term) and self._is_fold(other) and key(term) != key(other)
                if term.sort() != other.sort() or (are_folds and (is_before or not was_before)):
                    continue
                apart = self.may_differ(other, term)
                if not holds(model, apart):
                    case.append(negated(apart))
                    return name
            leaves.append((term, is_before, z3.Const(f"leaf{len(leaves)}", term.sort())))
            return leaves[-1][2]

        def settled(condition: Bool) -> bool:
            is_met = holds(model, condition)
            case.append(condition if is_met else negated(condition))
            return is_met

        def reduced(term: Term, is_before: bool) -> Term:
            place = key(term), is_before
            if place in done:
                return done[place]
            if self._selects_by_index(term):
                result = reduced(term.arg(1 if settled(term.arg(0)) else 2), is_before)
            elif z3.is_bool(term) and self._is_about_indexes(term):
                result = TRUE if settled(term) else FALSE
            elif z3.is_int_value(term):
                result = term
            elif z3.is_int(term) or _is_element(term):
                result = leaf(term, is_before)
            else:
                parts = [reduced(part, is_before) for part in term.children()]
                result = term.decl()(*parts) if parts else term
            done[place] = result
            return result

        old, new = (Element(*(reduced(part, side is before) for part in side)) for side in (before, after))
        return old, new, all_of(case)


def _is_connective(condition: Bool) -> bool:
    return condition.decl().kind() in _CONNECTIVES


def _is_element(term: Term) -> bool:
    """Of an input or a reduction, as opposed to a function of scalars such as `exp`."""
    return term.decl().kind() == z3.Z3_OP_UNINTERPRETED and all(map(z3.is_int, term.children()))
