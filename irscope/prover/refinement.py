"""Decides whether later elements refine earlier ones.

Whether two terms differ is an unknown of its own, tied down by lemmas: first by the terms' structure, then,
for each case that the solver finds, by the scalar operations or by another way to pair two reductions.
Each lemma is true when the unknowns mean what their names say, so no order of adding them proves too much.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import z3

from irscope.prover.congruence import Congruence
from irscope.prover.correspondence import Correspondence, Site, guesses
from irscope.prover.encoder import Fold, Problem
from irscope.prover.outcome import Allowance, Undecided
from irscope.prover.solver import QUICK, WITH_SCALARS, Model, Solver, holds
from irscope.prover.terms import (
    FALSE,
    TRUE,
    Bool,
    Term,
    all_of,
    any_of,
    implies,
    is_false,
    key,
    negated,
    relation,
)
from irscope.prover.values import Element, Index


@dataclass
class _Claim:
    before: Element
    after: Element
    fails: Bool
    """That `before` is defined, and `after` is not the same."""
    when: Bool
    ignores_zero_sign: bool
    keeps_nans: bool


@dataclass
class _FoldPair:
    before: Site
    after: Site
    fails: Bool
    inits_fail: Bool
    untried: Iterator[Correspondence]


def _identical(before: Term, after: Term) -> Bool:
    """Tells the two zeros apart, and takes NaN for NaN."""
    return relation(z3.Z3_mk_eq, before, after)


def _unrefined(before: Element, after: Element, keeps_nans: bool = False) -> Bool:
    """z3 has one NaN, so with `keeps_nans` two are the same only if the same ops made them."""
    same = [after.defined, _identical(before.term, after.term)]
    if keeps_nans and z3.is_fp(before.term) and key(before.term) != key(after.term):
        same.append(negated(z3.fpIsNaN(before.term)))
    return all_of((before.defined, negated(all_of(same))))


class Refinement:
    def __init__(self, problem: Problem, solver: Solver) -> None:
        self._problem, self._math, self._solver = problem, problem.math, solver
        self._congruence = Congruence(problem.math, self._is_fold, self._folds_differ)
        self._lemmas = self._congruence.lemmas
        self._exact: list[Bool] = []
        self._claims: list[_Claim] = []
        self._pairs: list[_FoldPair] = []
        self._scalar_answers: dict[int, tuple[Bool, bool]] = {}
        self.allowances: set[Allowance] = set()

    def violation(
        self,
        when: Bool,
        before: Element,
        after: Element,
        ignores_zero_sign: bool = False,
        keeps_nans: bool = False,
    ) -> Bool:
        """That `when` holds, and `before` is defined but `after` is not the same."""
        if is_false(when) or is_false(before.defined):
            return FALSE
        if not z3.eq(before.term.sort(), after.term.sort()):
            return when
        differs = self._congruence.may_differ(before.term, after.term)
        was_defined, stays_defined = self._congruence.abstracted(before.defined, after.defined)
        is_lost = FALSE if key(was_defined) == key(stays_defined) else negated(stays_defined)
        if is_false(structure := all_of((was_defined, any_of((is_lost, differs))))):
            return FALSE
        fails = self._math.fresh("fails", z3.BoolSort())
        self._lemmas.append(implies(fails, structure))
        self._claims.append(_Claim(before, after, fails, when, ignores_zero_sign, keeps_nans))
        return all_of((when, fails))

    def unrefuted(self, goal: Bool) -> tuple[Bool, Model] | None:
        """None if the goal cannot hold. Else the most that is known of it, with a model."""
        while (model := self._solver.example(all_of((goal, *self._lemmas)))) is not None:
            count = len(self._lemmas)
            for claim in list(self._claims):
                if holds(model, all_of((claim.fails, claim.when))):
                    self._learn_from_scalars(claim, model)
            for pair in list(self._pairs) if count == len(self._lemmas) else ():
                if holds(model, pair.fails) and not holds(model, pair.inits_fail):
                    self._try_next(pair)
            if count == len(self._lemmas):
                return self._with_exact_scalars(all_of((goal, *self._lemmas)), model)
        return None

    def _with_exact_scalars(self, abstract: Bool, model: Model) -> tuple[Bool, Model] | None:
        if not self._problem.wants_example:
            return abstract, model
        meanings = [
            implies(each.fails, _unrefined(each.before, each.after, each.keeps_nans)) for each in self._claims
        ]
        meanings += [test == proxy for test, proxy in self._congruence.tests.values()]
        exact = all_of((abstract, *meanings, *self._exact))
        try:
            # A reduction's steps are compared on any accumulator, so exact values say little about a run.
            better = self._solver.example(exact, QUICK if self._pairs else WITH_SCALARS)
        except Undecided:
            return abstract, model
        return None if better is None else (exact, better)

    def _learn_from_scalars(self, claim: _Claim, model: Model) -> None:
        before, after, case = self._congruence.residue(claim.before, claim.after, model)
        if not self._is_impossible(fails := _unrefined(before, after, claim.keeps_nans)):
            if not (claim.ignores_zero_sign and z3.is_fp(before.term)):
                return
            are_equal = all_of((after.defined, z3.fpEQ(before.term, after.term)))
            if not self._is_impossible(all_of((fails, negated(are_equal)))):
                return
            self.allowances.add("sign of zero")
        self._lemmas.append(implies(case, negated(claim.fails)))

    def _is_impossible(self, formula: Bool) -> bool:
        if key(formula) not in self._scalar_answers:
            try:
                answer = self._solver.scalars_exclude(formula)
            except Undecided:
                answer = False
            self._scalar_answers[key(formula)] = formula, answer
        return self._scalar_answers[key(formula)][1]

    def _is_fold(self, term: Term) -> bool:
        return bool(self._problem.folds) and term.decl().name() in self._problem.folds

    def _folds_differ(self, before: Term, after: Term) -> Bool:
        (old, place), (new, new_place) = (self._problem.folds[term.decl().name()] for term in (before, after))
        first, second = Site(old, before.children()), Site(new, after.children())
        inits = old.init(first.at), new.init(second.at)
        sorts = [[each.term.sort() for each in side] for side in inits]
        if place != new_place or sorts[0] != sorts[1]:
            return TRUE
        fails = self._math.fresh("fails", z3.BoolSort())
        was_defined, stays_defined = _defined(first, place), _defined(second, place)
        self._lemmas.append(implies(was_defined, any_of((fails, stays_defined))))
        self._exact.append(implies(was_defined, any_of((fails, _identical(before, after)))))
        inits_fail = any_of(self.violation(TRUE, *pair) for pair in zip(*inits))
        fine, coarse = (first, second) if len(old.loops) >= len(new.loops) else (second, first)
        untried = guesses(self._math, fine, coarse, self._accumulators(first))
        pair = _FoldPair(first, second, fails, inits_fail, untried)
        self._pairs.append(pair)
        self._try_next(pair)
        if old is new:
            self._lemmas.append(implies(all_of(map(self._math.equal, first.at, second.at)), negated(fails)))
        return any_of((fails, negated(was_defined)))

    def _accumulators(self, site: Site) -> list[Element]:
        """New unknowns, since each way to pair the steps may fail on another value.

        They serve both sides: a step on a more defined accumulator gives a more defined result.
        """
        fresh, is_defined = self._math.fresh, site.fold.defined[0] is None
        return [
            Element(fresh("acc", each.term.sort()), TRUE if is_defined else fresh("defined", z3.BoolSort()))
            for each in site.fold.init(site.at)
        ]

    def _try_next(self, pair: _FoldPair) -> None:
        combiner = pair.before.fold.combiner or pair.after.fold.combiner
        guess = next((each for each in pair.untried if each.keeps_order or combiner), None)
        if guess is None:
            return
        if not guess.keeps_order and combiner == "inexact":
            self.allowances.add("reordering")
        self._lemmas.append(implies(pair.fails, any_of((pair.inits_fail, self._steps_fail(pair, guess)))))

    def _steps_fail(self, pair: _FoldPair, guess: Correspondence) -> Bool:
        """That two steps which correspond differ, or that one without a partner does something."""
        math, start = self._math, self._accumulators(pair.before)
        is_before_fine = len(pair.before.fold.loops) >= len(pair.after.fold.loops)
        fine, coarse = (pair.before, pair.after) if is_before_fine else (pair.after, pair.before)
        parts = [[fine.fold.loops[loop] for loop in group] for group in guess.groups]
        totals = [math.mul(*sizes) for sizes in parts]

        def is_not_idle(when: Bool, site: Site, point: Index) -> Bool:
            fold, given = site.fold, start
            if pair.before.fold.rules_out:
                given = self._as_the_steps_allow(pair.before.fold, start)
            results = (fold.plain_step if fold.combiner else fold.step)(site.at, point, given)
            if fold.has_nsz:
                self.allowances.add("sign of zero")
            sides = zip(results, given) if site is pair.before else zip(given, results)
            # Through a combiner, the other zero can change no more than the sign of a zero result.
            return any_of(self.violation(when, *each, fold.combiner is not None) for each in sides)

        point, is_step = math.point(fine.fold.loops)
        image = [
            math.add(math.linearized([point[loop] for loop in group], sizes), shift)
            for group, sizes, shift in zip(guess.groups, parts, guess.shifts)
        ]
        has_partner = math.inside(image, coarse.fold.loops)
        own, partner = fine.fold.step(fine.at, point, start), coarse.fold.step(coarse.at, image, start)
        both = zip(own, partner) if is_before_fine else zip(partner, own)
        ways = [self.violation(all_of((is_step, has_partner)), *each) for each in both]
        same_sizes = all_of(
            [*map(math.equal, totals, coarse.fold.loops), *(math.equal(s, 0) for s in guess.shifts)]
        )
        if key(same_sizes) != key(TRUE):
            ways.append(is_not_idle(all_of((is_step, negated(has_partner))), fine, point))
            point, is_step = math.point(coarse.fold.loops)
            is_alone = negated(math.inside(map(math.sub, point, guess.shifts), totals))
            ways.append(is_not_idle(all_of((is_step, is_alone)), coarse, point))
        return any_of(ways)

    def _as_the_steps_allow(self, fold: Fold, accumulators: list[Element]) -> list[Element]:
        """If a fold takes any step, an accumulator that its flags rule out makes the result poison."""
        ((term, defined),) = accumulators
        is_empty = any_of(self._math.equal(size, 0) for size in fold.loops)
        is_allowed = all_of(
            negated((z3.fpIsNaN if flag == "nnan" else z3.fpIsInf)(term)) for flag in fold.rules_out
        )
        return [Element(term, all_of((defined, any_of((is_empty, is_allowed)))))]


def _defined(site: Site, place: int) -> Bool:
    function = site.fold.defined[place]
    return TRUE if function is None else function(*site.at)
