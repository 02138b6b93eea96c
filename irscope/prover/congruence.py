"""Compares terms by their structure, which leaves the solver only arithmetic on indexes."""

from collections.abc import Callable

import z3

from irscope.prover.arithmetic import Arithmetic
from irscope.prover.solver import Model, holds
from irscope.prover.terms import FALSE, TRUE, Bool, Term, all_of, any_of, is_true, key, negated

_CONNECTIVES = (z3.Z3_OP_AND, z3.Z3_OP_OR, z3.Z3_OP_NOT, z3.Z3_OP_TRUE, z3.Z3_OP_FALSE)
_RELATIONS = (z3.Z3_OP_EQ, z3.Z3_OP_DISTINCT, z3.Z3_OP_LE, z3.Z3_OP_LT, z3.Z3_OP_GE, z3.Z3_OP_GT)
_COMMUTATIVE = (z3.Z3_OP_FPA_ADD, z3.Z3_OP_FPA_MUL, z3.Z3_OP_BADD, z3.Z3_OP_BMUL)


class Congruence:
    def __init__(
        self, math: Arithmetic, is_fold: Callable[[Term], bool], folds_differ: Callable[[Term, Term], Bool]
    ) -> None:
        self._math, self._is_fold, self._folds_differ = math, is_fold, folds_differ
        self._pairs: dict[tuple[int, int], tuple[Term, Term, Bool]] = {}
        self._conditions: dict[int, tuple[Bool, bool]] = {}

    def may_differ(self, before: Term, after: Term) -> Bool:
        """Holds wherever the two differ, and perhaps elsewhere."""
        if key(before) == key(after):
            return FALSE
        place = key(before), key(after)
        if place not in self._pairs:
            self._pairs[place] = before, after, self._compared(before, after)
        return self._pairs[place][2]

    def _compared(self, before: Term, after: Term) -> Bool:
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
        if key(condition) not in self._conditions:
            kind = condition.decl().kind()
            if kind in _CONNECTIVES:
                answer = all(map(self._is_about_indexes, condition.children()))
            else:
                answer = kind in _RELATIONS and z3.is_int(condition.arg(0))
            self._conditions[key(condition)] = condition, answer
        return self._conditions[key(condition)][1]

    def residue(self, before: Term, after: Term, model: Model) -> tuple[Term, Term, Bool]:
        """The two as scalar formulas, with no index left, and the case around a model in which they are so."""
        case: list[Bool] = []
        leaves: list[tuple[Term, bool, Term]] = []
        done: dict[tuple[int, bool], Term] = {}

        def leaf(term: Term, is_before: bool) -> Term:
            for other, was_before, name in leaves:
                if self._is_fold(term) and self._is_fold(other) and key(term) != key(other):
                    if is_before or not was_before:
                        continue
                elif term.sort() != other.sort():
                    continue
                if not holds(model, apart := self.may_differ(other, term)):
                    case.append(negated(apart))
                    return name
            leaves.append((term, is_before, z3.Const(f"leaf{len(leaves)}", term.sort())))
            return leaves[-1][2]

        def reduced(term: Term, is_before: bool) -> Term:
            place = key(term), is_before
            if place in done:
                return done[place]
            if self._selects_by_index(term):
                condition, then, otherwise = term.children()
                is_taken = holds(model, condition)
                case.append(condition if is_taken else negated(condition))
                result = reduced(then if is_taken else otherwise, is_before)
            elif z3.is_int_value(term):
                result = term
            elif z3.is_int(term) or _is_element(term):
                result = leaf(term, is_before)
            else:
                parts = [reduced(part, is_before) for part in term.children()]
                result = term.decl()(*parts) if parts else term
            done[place] = result
            return result

        return reduced(before, True), reduced(after, False), all_of(case)


def _is_element(term: Term) -> bool:
    """Of an input or a reduction, as opposed to a function of scalars such as `exp`."""
    return term.decl().kind() == z3.Z3_OP_UNINTERPRETED and all(map(z3.is_int, term.children()))
