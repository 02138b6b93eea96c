"""Proves the functions of two texts or programs."""

from irscope.equivalence.entries import paired
from irscope.loading.load import load_text
from irscope.prover.prove import prove
from irscope.prover.sides import Side

SECONDS = 60


def sides(before, after):
    programs = (load_text(each).program if isinstance(each, str) else each for each in (before, after))
    (pair,) = paired(*programs).pairs
    return tuple(Side(entry.program, entry.region, entry.inputs, entry.outputs) for entry in pair)


def outcome(before, after, seconds=SECONDS):
    return prove(*sides(before, after), seconds)
