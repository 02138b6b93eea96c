"""Runs on data of many magnitudes, which show a clamp or a narrowing that small data passes through."""

import re
from collections.abc import Iterator
from math import prod

import numpy as np

from irscope.evaluation.entries import Entry
from irscope.evaluation.numbers import Array, Element, element_of
from irscope.evaluation.trials import Signs, Space, Spread, Trial
from irscope.model.ir import Op

_FLOAT_BINADES = {"moderate": (-6, 8), "extreme": (-30, 40)}
# The affine ops take it that nothing overflows, so an i64 stops short of its limit.
_INTEGER_BITS = {"moderate": 10, "extreme": 48}
FEW_ELEMENTS = 64
_PROMISE = re.compile(r"\b(?:nsw|nuw|nneg|nonNeg|isExact)\b")
_NEVER_SPREAD = ("index", "i1")


def spread_trials(space: Space, before: Entry, after: Entry, agreed: Trial) -> Iterator[Trial]:
    """With the sizes of a run that agreed. None where data is only moved, since any values show that."""
    sizes = data_sizes(space, agreed)
    if not sizes or not any(_computes(op) for side in (before, after) for op in side.ops):
        return
    promises = makes_promises(before)
    signs: tuple[Signs, ...] = ("positive", "negative") if max(sizes) < FEW_ELEMENTS else ("mixed",)
    spreads: tuple[Spread, ...] = ("moderate", "extreme")
    for spread in spreads:
        for sign in signs:
            yield agreed._replace(signs=sign, spread=spread, spread_integers=not promises)


def data_sizes(space: Space, trial: Trial) -> list[int]:
    """The number of elements in each input that can be spread."""
    return [
        prod(space.shape(slot, trial.numbers))
        for slot in space.slots
        if slot.is_used and not slot.contents and element_of(slot.value.type).name not in _NEVER_SPREAD
    ]


def makes_promises(entry: Entry) -> bool:
    """The evaluator does not know every way to break one such as `nsw`, and the later IR may rely on it."""
    return any(
        op.name.startswith("arith.") and op.operands and _PROMISE.search(op.properties) for op in entry.ops
    )


def _computes(op: Op) -> bool:
    is_arithmetic = op.name.startswith(("arith.", "math.", "linalg.softmax"))
    return is_arithmetic and any(text not in _NEVER_SPREAD for text in op.operand_types)


def is_spread(element: Element, trial: Trial) -> bool:
    if not trial.spread or element.name in _NEVER_SPREAD:
        return False
    return element.is_float or (trial.spread_integers and not trial.small_integers)


def spread_values(element: Element, count: int, trial: Trial, random: np.random.Generator) -> Array:
    """Evenly over the levels, or over the binades with the highest always among them, in random order."""
    assert trial.spread
    if trial.levels:
        drawn = random.permutation(np.resize(random.permutation(trial.levels), count))
        return element.cast(drawn if element.is_float else drawn.astype(np.int64))
    if element.is_float:
        limits = element.limits
        low, high = _FLOAT_BINADES[trial.spread]
        low, high = max(low, limits.minexp), min(high, limits.maxexp - 1)
    else:
        low, high = 0, min(_INTEGER_BITS[trial.spread], element.bits - 1)
    binades = random.permutation(np.linspace(high - 1, low, count).round())
    values: Array = 2.0**binades * random.uniform(1, 2, count)
    if trial.signs != "positive":
        values *= random.choice((-1, 1), count) if trial.signs == "mixed" else -1
    return element.cast(values if element.is_float else values.astype(np.int64))
