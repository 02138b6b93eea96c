"""Finds the first thing that two runs did differently."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from irscope.evaluation.data import Data
from irscope.evaluation.faults import Unsupported
from irscope.evaluation.numbers import Array, element_of, spell_shape, tolerance
from irscope.evaluation.observation import Observation, Seen
from irscope.evaluation.trials import Spread

_COARSE_TOLERANCE = 1e-3


class Difference(NamedTuple):
    headline: str
    detail: str = ""
    may_be_rounding: bool = False


def compared(before: Observation, after: Observation) -> Iterator[tuple[Seen, Seen]]:
    yield from zip(before.results, after.results)
    yield from zip(before.printed, after.printed)
    yield from ((seen, after.memory[key]) for key, seen in before.memory.items() if key in after.memory)


def first_difference(before: Observation, after: Observation, spread: Spread | None) -> Difference | None:
    """With a spread, what float arithmetic fed differs only by a gap that is large for the whole tensor."""
    if len(before.results) != len(after.results):
        raise Unsupported(f"they return {len(before.results)} and {len(after.results)} values")
    found = [item for pair in compared(before, after) if (item := _difference(*pair, spread))]
    if len(before.printed) != len(after.printed):
        found.append(Difference(f"expected {len(before.printed)} prints, got {len(after.printed)}"))
    return min(found, key=lambda item: item.may_be_rounding, default=None)


def is_all_nan(observation: Observation) -> bool:
    """Such a run would agree with almost anything."""
    values = [(element_of(seen.type), seen.value) for seen in observation.results]
    floats = [data for element, data in values if element.is_float and isinstance(data, Data)]
    return bool(floats) and all(
        data.rounding and data.values.size and np.isnan(data.values).all() for data in floats
    )


def _difference(before: Seen, after: Seen, spread: Spread | None) -> Difference | None:
    label, expected, actual = before.label, before.value, after.value
    if isinstance(expected, str) or isinstance(actual, str):
        texts = [side.value if isinstance(side.value, str) else side.type for side in (before, after)]
        return None if expected == actual else Difference(f"{label}: expected {texts[0]}, got {texts[1]}")
    element, other = element_of(before.type), element_of(after.type)
    if element.dtype != other.dtype or element.bits != other.bits:
        return Difference(f"{label} has another element type: expected {element.name}, got {other.name}")
    if expected.shape != actual.shape:
        shapes = f"expected {spell_shape(expected.shape)}, got {spell_shape(actual.shape)}"
        return Difference(f"{label} has another shape: {shapes}")
    rounding = max(expected.rounding, actual.rounding)
    wrong = np.asarray(expected.values != actual.values)
    if spread and rounding and wrong.any() and (element.is_float or spread != "ties"):
        wrong = wrong & _far_apart(expected, actual, rounding, 0 if element.is_float else 1)
    elif element.is_float and wrong.any():
        wrong = wrong & ~_close(expected, actual, rounding)
    if actual.undefined is not None:
        wrong = wrong | actual.undefined
    if expected.undefined is not None:
        wrong = wrong & ~expected.undefined
    if not wrong.any():
        return None
    at = tuple(int(index) for index in np.unravel_index(np.argmax(wrong), wrong.shape))
    got = "an undefined value" if actual.mask()[at] else element.spell(actual.values[at])
    place = f" at {list(at)}" if at else ""
    headline = f"{label} differs{place}: expected {element.spell(expected.values[at])}, got {got}"
    count = np.count_nonzero(wrong)
    verb = "differs" if count == 1 else "differ"
    detail = f"{count:,} of its {wrong.size:,} elements {verb}." if at else ""
    return Difference(headline, detail, rounding > 0)


def _close(expected: Data, actual: Data, rounding: float) -> Array:
    close = np.isnan(expected.values) & np.isnan(actual.values)
    if rounding:
        wanted = expected.values.astype(np.float64)
        size, finite = np.abs(wanted), np.isfinite(wanted) & ~expected.mask()
        # An element that cancels to nearly 0 carries the error of its terms, which are of typical size.
        typical = np.median(size[finite][:: 1 + size.size // 4096]) if finite.any() else 0.0
        allowed = tolerance(rounding) * (size + typical)
        close = close | (finite & (np.abs(wanted - actual.values.astype(np.float64)) <= allowed))
    return np.asarray(close)


def _far_apart(expected: Data, actual: Data, rounding: float, least: int) -> Array:
    """Terms of many magnitudes leave the error of the largest in any element, or overflow in one order."""
    wanted, got = (side.values.astype(np.float64) for side in (expected, actual))
    finite = np.isfinite(wanted) & np.isfinite(got) & ~expected.mask()
    largest = np.abs(wanted[finite]).max(initial=1.0)
    allowed = least + max(tolerance(rounding), _COARSE_TOLERANCE) * largest
    return np.asarray(finite & (np.abs(wanted - got) > allowed))
