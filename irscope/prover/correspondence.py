"""Guesses which steps of two reductions belong together. A wrong guess costs time, and proves nothing."""

from collections.abc import Iterator, Sequence
from itertools import chain, combinations_with_replacement, islice, permutations, product
from typing import NamedTuple

import z3

from irscope.prover.arithmetic import Arithmetic
from irscope.prover.encoder import Fold
from irscope.prover.terms import Int, known, number, subterms
from irscope.prover.values import Element, Index

_MOST_GUESSES = 12
_MOST_RANKED = 128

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
    at: Index


class _Accesses:
    """What a fold's step reads."""

    def __init__(self, math: Arithmetic, site: Site, accumulators: list[Element]) -> None:
        loops = [math.fresh("k") for _ in site.fold.loops]
        places: dict[Access, Int] = {}
        for term in subterms(each.term for each in site.fold.step(site.at, loops, accumulators)):
            if term.decl().kind() == z3.Z3_OP_UNINTERPRETED:
                for dim, place in enumerate(term.children()):
                    if z3.is_int(place):
                        places.setdefault((term.decl().name(), dim), place)
        names = {access: math.unknowns(place) for access, place in places.items()}
        self.moved_by = [{each for each in names if loop.decl().name() in names[each]} for loop in loops]
        zeros = [(loop, number(0)) for loop in loops]
        self.first = {access: z3.substitute(place, *zeros) for access, place in places.items()}


def guesses(
    math: Arithmetic, fine: Site, coarse: Site, accumulators: list[Element]
) -> Iterator[Correspondence]:
    """The likeliest first. `fine` has at least as many loops as `coarse`."""
    sizes, wholes = ([math.normal(size) for size in site.fold.loops] for site in (fine, coarse))
    own, other = _Accesses(math, fine, accumulators), _Accesses(math, coarse, accumulators)
    fine_moved, coarse_moved = own.moved_by, other.moved_by
    choices = range(len(wholes))
    # Packing appends the loops over tiles; reshaping splits loops in place.
    packed = ((*choices, *rest) for rest in product(choices, repeat=len(sizes) - len(wholes)))
    split = (each for each in combinations_with_replacement(choices, len(sizes)) if set(each) == set(choices))
    usual = dict.fromkeys(chain(islice(packed, _MOST_RANKED), islice(split, _MOST_RANKED)))

    def share_an_access(loop: int, whole: int) -> bool:
        return bool(fine_moved[loop] & coarse_moved[whole])

    def grouped(owners: Sequence[int]) -> tuple[tuple[int, ...], ...]:
        return tuple(tuple(loop for loop, at in enumerate(owners) if at == whole) for whole in choices)

    def keeps_order(groups: Sequence[Sequence[int]]) -> bool:
        long = (group for group, whole in zip(groups, wholes) if known(whole) != 1)
        order = [loop for group in long for loop in group if known(sizes[loop]) != 1]
        return order == sorted(order)

    def unlikeliness(owners: tuple[int, ...]) -> tuple[int, ...]:
        groups = grouped(owners)
        unrelated = sum(
            known(sizes[loop]) != 1 and not share_an_access(loop, at) for loop, at in enumerate(owners)
        )
        totals = [math.mul(*(sizes[loop] for loop in group)) for group in groups]
        growth = [known(math.sub(total, whole)) for total, whole in zip(totals, wholes)]
        # Padding makes only one side longer.
        is_mixed = len({each > 0 for each in growth if each}) > 1
        return (
            unrelated,
            is_mixed,
            owners not in usual,
            sum(each != 0 for each in growth),
            not keeps_order(groups),
        )

    def shifts(groups: Sequence[Sequence[int]]) -> tuple[Int, ...]:
        """What lines up the first element that the two read, as after a low pad."""
        shared = (
            sorted(each for loop in group for each in fine_moved[loop] & moved)
            for group, moved in zip(groups, coarse_moved)
        )
        return tuple(
            math.sub(own.first[each[0]], other.first[each[0]]) if each else number(0) for each in shared
        )

    def all_guesses() -> Iterator[Correspondence]:
        related = (
            [at for at in choices if share_an_access(loop, at)] or choices for loop in range(len(sizes))
        )
        ranked = sorted(usual | dict.fromkeys(islice(product(*related), _MOST_RANKED)), key=unlikeliness)
        for place, grouping in enumerate(map(grouped, ranked)):
            unshifted = (number(0),) * len(grouping)
            yield Correspondence(grouping, unshifted, keeps_order(grouping))
            if any(known(shift) != 0 for shift in shifts(grouping)):
                yield Correspondence(grouping, shifts(grouping), keeps_order(grouping))
            if place == min(len(ranked), _MOST_GUESSES // 2) - 1:
                for groups in islice(product(*map(permutations, grouped(ranked[0]))), 1, _MOST_GUESSES // 2):
                    yield Correspondence(groups, unshifted, keeps_order(groups))

    return islice(all_guesses(), _MOST_GUESSES)
