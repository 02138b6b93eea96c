"""Guesses which steps of two reductions belong together. A wrong guess costs time, and proves nothing."""

from collections.abc import Iterator, Sequence
from itertools import islice, permutations, product
from typing import NamedTuple

import z3

from irscope.prover.arithmetic import Arithmetic
from irscope.prover.encoder import Fold
from irscope.prover.terms import Int, Term, key, known, number, subterms
from irscope.prover.values import Element, Index

_MOST_GUESSES = 8
_MOST_RANKED = 1024

Access = tuple[str, int]
"""A tensor that a step reads, by the name of its function, and one of its dims."""


class Correspondence(NamedTuple):
    """Each loop of the fold with fewer is some loops of the other, in row-major order, plus a shift."""

    groups: tuple[tuple[int, ...], ...]
    shifts: tuple[Int, ...]
    keeps_order: bool


class Site(NamedTuple):
    """A fold at one index of its results."""

    fold: Fold
    index: Index

    def accesses(self, loops: Index, accumulators: list[Element]) -> dict[Access, Int]:
        terms: list[Term] = [each.term for each in self.fold.step(self.index, loops, accumulators)]
        found: dict[Access, Int] = {}
        for term in subterms(terms):
            if term.num_args() and term.decl().kind() == z3.Z3_OP_UNINTERPRETED:
                for dim, at in enumerate(term.children()):
                    if z3.is_int(at):
                        found.setdefault((term.decl().name(), dim), at)
        return found

    def moved(self, math: Arithmetic, accumulators: list[Element]) -> list[set[Access]]:
        """The accesses that each loop moves."""
        loops = [math.fresh("k") for _ in self.fold.loops]
        names = {access: math.unknowns(at) for access, at in self.accesses(loops, accumulators).items()}
        return [{access for access in names if loop.decl().name() in names[access]} for loop in loops]


def guesses(
    math: Arithmetic, fine: Site, coarse: Site, accumulators: list[Element]
) -> Iterator[Correspondence]:
    """The likeliest first. `fine` has at least as many loops as `coarse`."""
    sizes, wholes = ([math.normal(size) for size in site.fold.loops] for site in (fine, coarse))
    fine_moved, coarse_moved = fine.moved(math, accumulators), coarse.moved(math, accumulators)

    def keeps_order(groups: Sequence[Sequence[int]]) -> bool:
        long = (group for group, whole in zip(groups, wholes) if known(whole) != 1)
        order = [loop for group in long for loop in group if known(sizes[loop]) != 1]
        return order == sorted(order)

    def unlikeliness(groups: Sequence[Sequence[int]]) -> tuple[int, int, bool]:
        strangers = sum(
            known(sizes[loop]) != 1 and not fine_moved[loop] & moved
            for group, moved in zip(groups, coarse_moved)
            for loop in group
        )
        totals = (math.mul(*(sizes[loop] for loop in group)) for group in groups)
        return (
            strangers,
            sum(key(total) != key(whole) for total, whole in zip(totals, wholes)),
            not keeps_order(groups),
        )

    def shifts(groups: Sequence[Sequence[int]]) -> tuple[Int, ...]:
        """What lines up the first element that the two read, as after a low pad."""
        own, other = (
            site.accesses([number(0)] * len(site.fold.loops), accumulators) for site in (fine, coarse)
        )
        shared = (
            sorted(moved & own.keys() & other.keys() & {each for loop in group for each in fine_moved[loop]})
            for group, moved in zip(groups, coarse_moved)
        )
        return tuple(math.sub(own[each[0]], other[each[0]]) if each else number(0) for each in shared)

    def all_guesses() -> Iterator[Correspondence]:
        owners = islice(product(range(len(wholes)), repeat=len(sizes)), _MOST_RANKED)
        groupings = [
            tuple(tuple(loop for loop, at in enumerate(owner) if at == whole) for whole in range(len(wholes)))
            for owner in owners
        ]
        for grouping in sorted(groupings, key=unlikeliness):
            for groups in islice(product(*map(permutations, grouping)), _MOST_GUESSES // 2):
                yield Correspondence(groups, (number(0),) * len(groups), keeps_order(groups))
                if groups == grouping and any(known(shift) != 0 for shift in shifts(groups)):
                    yield Correspondence(groups, shifts(groups), keeps_order(groups))

    return islice(all_guesses(), _MOST_GUESSES)
