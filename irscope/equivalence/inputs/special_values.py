"""Data other than the usual small numbers: special values, ties, and many magnitudes.

A draw takes a pool of numbers and arranges them over the inputs. Its turns differ in which number goes where.
"""

from collections.abc import Sequence
from math import inf, nan, sqrt
from typing import Literal, NamedTuple

import numpy as np

from irscope.interpreter.numbers import Array, Element

Signs = Literal["mixed", "negative", "positive"]
Pool = Literal["special values", "ties", "moderate values", "large values", "extreme values", "scaled values"]
Arrangement = Literal["scattered", "uniform", "sparse"]
"""All through each input; one number for a whole input; or a few among the usual numbers."""

ROW = 65521
"""Longer data repeats after this many elements: a prime, so that it lines up with no dim."""
FEW_ELEMENTS = 64
_SPECIAL_FLOATS = (nan, -inf, -0.0, inf, 0.0, 1.0, -1.0)
_SPARSENESS = 16
_FEWEST_MAGNITUDES = 4
_BINADES = {"moderate values": (-6, 8), "large values": (27, 30), "extreme values": (-30, 30)}
_BITS = {"moderate values": (0, 10), "large values": (61, 63), "extreme values": (0, 63)}


class Draw(NamedTuple):
    pool: Pool
    arrangement: Arrangement = "scattered"
    signs: Signs = "mixed"
    """Of a pool of magnitudes."""
    levels: tuple[float, ...] = ()
    """The pool of ties, or of scaled values."""
    turn: int = 0

    def turns(self, sizes: Sequence[int]) -> int:
        """How many it takes, on inputs of these sizes, for two inputs to meet in every pair of numbers."""
        if self.pool in _BINADES:
            return 1 if self.pool == "large values" else -(-_FEWEST_MAGNITUDES // min(sizes))
        count = len(self.levels or _SPECIAL_FLOATS)
        if self.arrangement == "sparse":
            return count * len(sizes) if min(sizes) < _SPARSENESS * count else 1
        if self.arrangement == "uniform":
            return count if max(sizes) > 1 else 0
        return int(-(-(count ** min(len(sizes), 2)) // min(sizes)))

    def values(self, element: Element, usual: Array, place: int, inputs: int) -> Array:
        """The elements of the input at `place` among `inputs`, in place of the usual ones."""
        count = min(usual.size, ROW)
        if self.pool in _BINADES:
            return np.resize(self._magnitudes(element, count, place), usual.size)
        pool = self._numbers(element)
        if self.arrangement == "uniform":
            return np.full(usual.size, pool[self.turn % pool.size])
        if self.arrangement == "sparse":
            random, values = np.random.default_rng((self.turn, place)), usual.copy()
            few = min(count // _SPARSENESS, pool.size) or int(self.turn % inputs == place)
            values[random.integers(0, usual.size, few)] = np.roll(pool, -(self.turn // inputs))[:few]
            return values
        # Counting in base `pool.size`, the digits give each input another walk through the pool.
        counter = self.turn * count + np.random.default_rng((self.turn, count)).permutation(count)
        first, step, bend = (counter // pool.size**digit for digit in range(3))
        return np.resize(pool[(first + place * step + place * place // 4 * bend) % pool.size], usual.size)

    def _numbers(self, element: Element) -> Array:
        if element.is_float:
            floats = np.array(self.levels or _SPECIAL_FLOATS, np.float64)
            largest = float(element.limits.max)
            floats = np.where(np.isinf(floats) & element.has_infinity, floats, floats.clip(-largest, largest))
            return element.cast(floats if element.has_nan else np.nan_to_num(floats))
        top = 1 << (element.bits - 1)
        integers = self.levels or (-top, top - 1, -1, 0, 1, 1 - top, 2)
        return element.cast(np.array([int(number) % 2**64 for number in integers], np.uint64))

    def _magnitudes(self, element: Element, count: int, place: int) -> Array:
        """Evenly over the binades that the type has, in random order. A small input takes several turns."""
        if element.is_float:
            low, high = _BINADES[self.pool]
            top, bottom = element.limits.maxexp - 1, element.limits.minexp
        else:
            low, high = _BITS[self.pool]
            top, bottom = element.bits - 1, 0
        high = min(high, top)
        low = max(min(low, high - 2), bottom)
        random, turns = np.random.default_rng((place, self.turn)), self.turns([count])
        powers = np.linspace(high - 1, low, count * turns)[self.turn * (place + 1) % turns :: turns]
        values = 2.0 ** random.permutation(powers.round())
        values *= random.uniform(1, 2, count)
        if self.signs != "positive":
            values *= random.choice((-1, 1), count) if self.signs == "mixed" else -1
        return element.cast(values if element.is_float else values.astype(np.int64))


def scaled_draws(constants: Sequence[float]) -> list[Draw]:
    """Data on which a constant shows, if it is added to the data or to its square, or is a factor.

    `constants` are magnitudes, smallest first. No level is a constant itself, which it could cancel exactly.
    """
    ends = dict.fromkeys((*constants[:1], *constants[-1:]))
    scales = dict.fromkeys(scale for end in ends for scale in (end, sqrt(end), 1 / end))
    return [
        Draw("scaled values", levels=(0.73 * scale, sign * 1.31 * scale, 1.97 * scale))
        for sign in (1, -1)
        for scale in scales
        if 2 * scale < inf
    ]


def draws(sizes: Sequence[int], thresholds: Sequence[float] | None) -> list[Draw]:
    """For inputs of these sizes, the most telling first. `thresholds` is None if no data is compared."""
    signs: tuple[Signs, ...] = ("positive", "negative") if max(sizes) < FEW_ELEMENTS else ("mixed",)
    kinds = [Draw("special values", "sparse"), *(Draw("moderate values", signs=sign) for sign in signs)]
    later = [Draw("special values"), *(Draw("extreme values", signs=sign) for sign in signs)]
    later.append(Draw("special values", "uniform"))
    if thresholds is not None:
        levels = (*thresholds, 0, *(number + step for number in (0, *thresholds) for step in (1, -1)))
        kinds.append(Draw("ties", levels=tuple(dict.fromkeys(levels))))
        # With no zero to divide by.
        later.append(Draw("ties", levels=tuple(dict.fromkeys((1, 2, *filter(None, thresholds))))))
        later.append(kinds[-1]._replace(arrangement="uniform"))
    kinds += [Draw("large values", signs="negative"), Draw("large values", signs="positive"), *later]
    turns = [min(kind.turns(sizes), FEW_ELEMENTS) for kind in kinds]
    return [
        kind._replace(turn=turn)
        for turn in range(max(turns))
        for kind, count in zip(kinds, turns)
        if turn < count
    ]
