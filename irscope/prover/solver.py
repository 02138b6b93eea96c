"""Asks z3, in a fixed order of strategies that each get a fixed amount of work, so that answers repeat."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import z3

from irscope.prover.arithmetic import Arithmetic
from irscope.prover.outcome import Undecided
from irscope.prover.terms import Bool, Int, Term, all_of, is_false, is_true, subterms

Model = Any

Plan = Sequence[tuple[str, int]]
"""Strategies to try, each with its turn: a turn has its own seed, and three times the work of the last."""

QUICK: Plan = (("core", 0), ("simplex", 0))
WITH_SCALARS: Plan = (("core", 2), ("tactic", 4))
OF_BITS = "of the bits"
"""In the name of a function that tells NaNs apart. z3 has only one NaN, so it is never asked about these:
two applications are equal only by their structure.
"""
_STRATEGIES = ("core", "simplex", "small", "tactic")
_EFFORT = 60_000
"""In z3's own count of steps, which unlike time is the same on every machine."""
_SMALL = 4
_SAMPLES = (3, -5, 0, 7, 1)


class Solver:
    def __init__(self, math: Arithmetic, shows_nan_bits: bool = False) -> None:
        self.math, self._shows_nan_bits = math, shows_nan_bits
        self.parameters: list[Int] = []
        """The inputs' sizes, strides and index values."""
        # z3's choices follow the ids of terms, which in a shared context depend on earlier proofs.
        self._context = z3.Context()

    def close(self) -> None:
        """A context holds 17 MB, and a proof's cycles would keep it until Python next looks for garbage."""
        del self._context

    def within(self, bound: int) -> Bool:
        at_most = self.math.at_most
        return all_of(
            side for each in self.parameters for side in (at_most(-bound, each), at_most(each, bound))
        )

    def example(self, goal: Bool, plan: Plan | None = None) -> Model | None:
        """Where the facts and the goal hold; None if nowhere. Raises Undecided if it cannot tell."""
        if is_false(goal):
            return None
        model = self._example(goal, plan)
        # Few proofs need the bounds of 64 bits, and they slow the rest.
        if model is not None and not holds(model, fit := all_of(self.math.ranges)):
            return self._example(all_of((goal, fit)), plan)
        return model

    def _example(self, goal: Bool, plan: Plan | None) -> Model | None:
        formula = all_of((*self.math.facts, goal))
        own = all_of((formula, *self.math.laws(formula))).translate(self._context)
        for strategy, turn in plan or ((each, turn) for turn in count() for each in _STRATEGIES):
            extra = [self.within(_SMALL << turn).translate(self._context)] if strategy == "small" else []
            answer, solver = self._ask([own, *extra], strategy, turn)
            if answer == z3.sat:
                return solver.model().translate(z3.main_ctx())
            if answer == z3.unsat and not extra:
                return None
        raise Undecided

    def scalars_exclude(self, formula: Bool) -> bool:
        """Whether a formula of floats and bit vectors was shown never to hold."""
        unknowns = [term for term in subterms([formula]) if z3.is_const(term) and _is_unknown(term)]
        # Trying a few values takes far less than blasting a float operation into bits.
        for start in range(len(_SAMPLES)):
            values = (_sample(each, start + place) for place, each in enumerate(unknowns))
            if is_true(z3.simplify(z3.substitute(formula, *zip(unknowns, values)))):
                return False
        return bool(self._ask([formula.translate(self._context)], *WITH_SCALARS[-1])[0] == z3.unsat)

    def _ask(self, formulas: Sequence[Bool], strategy: str, turn: int) -> tuple[Any, Any]:
        left = self.math.time_left()
        if self._shows_nan_bits and any(OF_BITS in each.sexpr() for each in formulas):
            raise Undecided
        solver = (z3.Solver if strategy == "tactic" else z3.SimpleSolver)(ctx=self._context)
        solver.set(
            rlimit=min(_EFFORT * 3**turn, 2**31), timeout=int(min(left, 1e6) * 1000) + 1, random_seed=turn
        )
        solver.set(ctrl_c=False)
        if strategy == "simplex":
            solver.set("arith.solver", 2)
        solver.add(*formulas)
        return solver.check(), solver


def _is_unknown(term: Term) -> bool:
    return bool(term.decl().kind() == z3.Z3_OP_UNINTERPRETED)


def _sample(unknown: Term, place: int) -> Term:
    return unknown.sort().cast(_SAMPLES[place % len(_SAMPLES)])


def holds(model: Model, condition: Bool) -> bool:
    return bool(z3.is_true(model.eval(condition, model_completion=True)))
