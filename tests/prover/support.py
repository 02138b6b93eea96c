"""Proves the functions of two texts or programs."""

from irscope.equivalence.decide import sides_of
from irscope.equivalence.entries import paired
from irscope.loading.load import load_text
from irscope.prover.prove import prove

SECONDS = 60


def sides(before, after):
    programs = (load_text(each).program if isinstance(each, str) else each for each in (before, after))
    (pair,) = paired(*programs).pairs
    return sides_of(*pair)


def outcome(before, after, seconds=SECONDS):
    return prove(*sides(before, after), seconds)
