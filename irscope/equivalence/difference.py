"""Finds what two runs did differently, and whether float arithmetic allows it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from irscope.equivalence.observation import Observation, Observed
from irscope.interpreter.faults import Unsupported
from irscope.interpreter.numbers import Array, element_of, spell_shape, tolerance
from irscope.interpreter.values import DIRECTED, Data
from irscope.ir.types import shaped
from irscope.ir.verdict import Allowance
from irscope.support.messages import counted

_COARSE_TOLERANCE = 1e-3


class Difference(NamedTuple):
    headline: str
    detail: str = ""
    name: str = ""
    """Of the later IR's value that differs."""
    at: tuple[int, ...] | None = None


class Output(NamedTuple):
    """One thing that both runs show, with the same type and shape."""

    label: str
    type: str
    expected: Data
    actual: Data
    name: str = ""

    @property
    def rounding(self) -> float:
        sides = self.expected, self.actual
        is_directed = any(side.marks & DIRECTED and not side.rounding for side in sides)
        return 0.0 if is_directed else max(side.rounding for side in sides)

    @property
    def is_computed(self) -> bool:
        """Whether a float op fed some of it."""
        return bool(self.rounding or self.expected.marks or self.actual.marks)

    @property
    def defined(self) -> Array:
        return np.asarray(~(self.expected.mask() | self.actual.mask()))

    def unequal(self) -> Array:
        """The elements that the earlier IR defines, and of which the later gives other bits or none."""
        old, new = (side.values.view(f"i{side.values.itemsize}") for side in (self.expected, self.actual))
        return self._counted(old != new)

    def beyond(
        self, rounding: float, largest_input: float | None = None, error: Any = 0.0, unit: float = 1.0
    ) -> Array:
        """The unequal elements that no allowance covers, where each is known to be off by `error`.

        A result below `unit` may be what is left when terms of that size cancel.
        """
        wrong = np.asarray(self.expected.values != self.actual.values)
        is_float = element_of(self.type).is_float
        if is_float:
            wrong = wrong & ~(np.isnan(self.expected.values) & np.isnan(self.actual.values))
        if not (rounding and wrong.any() and is_float):
            return self._counted(wrong)
        wanted, got = (side.values.astype(np.float64) for side in (self.expected, self.actual))
        size, finite = np.abs(wanted), np.isfinite(wanted) & ~self.expected.mask()
        if largest_input is None:
            # An element that cancels to nearly 0 carries the error of its terms, which are of typical size.
            typical = np.median(size[finite][:: 1 + size.size // 4096]) if finite.any() else 0.0
            allowed = tolerance(rounding) * (size + typical)
        else:
            # Terms of many magnitudes leave the error of the largest in any element.
            allowed = max(tolerance(rounding), _COARSE_TOLERANCE) * size[finite].max(initial=unit)
            allowed += tolerance(rounding) * largest_input
        return self._counted(wrong & ~(finite & (np.abs(wanted - got) <= allowed + error)))

    def _counted(self, wrong: Any) -> Array:
        if self.actual.undefined is not None:
            wrong = wrong | self.actual.undefined
        if self.expected.undefined is not None:
            wrong = wrong & ~self.expected.undefined
        return np.asarray(wrong)

    def allowances(self, unequal: Array) -> Iterator[Allowance]:
        old, new = self.expected.values[unequal], self.actual.values[unequal]
        zeros, nans = old == new, (old != old) & (new != new)
        rest = ~(zeros | nans)
        kinds: dict[Allowance, Any] = {"rounding": rest, "sign of zero": zeros, "NaN payload": nans}
        return (name for name, where in kinds.items() if where.any())

    def described(self, wrong: Array) -> Difference:
        element = element_of(self.type)
        at = tuple(int(index) for index in np.unravel_index(np.argmax(wrong), wrong.shape))
        wanted, got = (element.spell(side.values[at]) for side in (self.expected, self.actual))
        if self.actual.mask()[at]:
            got = "an undefined value"
        elif wanted == got:
            bits = (side.values.view(f"u{side.values.itemsize}")[at] for side in (self.expected, self.actual))
            wanted, got = (f"{wanted} (0x{number:X})" for number in bits)
        place = f" at {list(at)}" if at else ""
        count = np.count_nonzero(wrong)
        verb = "differs" if count == 1 else "differ"
        detail = f"{count:,} of its {wrong.size:,} elements {verb}." if wrong.size > 1 else ""
        return Difference(f"{self.label} differs{place}: expected {wanted}, got {got}", detail, self.name, at)


def outputs(before: Observation, after: Observation) -> list[Output] | Difference:
    """A difference if the two do not even agree in what there is to compare."""
    if len(before.results) != len(after.results):
        raise Unsupported(f"they return {len(before.results)} and {len(after.results)} values")
    pairs = [*zip(before.results, after.results), *zip(before.events, after.events)]
    pairs += [(seen, after.memory[key]) for key, seen in before.memory.items() if key in after.memory]
    found = []
    for old, new in pairs:
        if difference := _other_form(old, new):
            return difference._replace(name=new.name)
        if isinstance(old.value, Data) and isinstance(new.value, Data):
            found.append(Output(old.label, old.type, old.value, new.value, new.name))
    old_calls, new_calls = before.interp.calls, after.interp.calls
    if callee := next((name for name in old_calls | new_calls if old_calls[name] != new_calls[name]), None):
        return Difference(
            f"expected {counted(old_calls[callee], 'call')} of {callee}, got {new_calls[callee]}"
        )
    if len(before.events) != len(after.events):
        return Difference(f"expected {len(before.events)} prints, got {len(after.events)}")
    return found


def is_all_nan(observation: Observation) -> bool:
    """Such a run would agree with almost anything."""
    values = [(element_of(seen.type), seen.value) for seen in observation.results]
    floats = [data for element, data in values if element.is_float and isinstance(data, Data)]
    return bool(floats) and all(
        data.rounding and data.values.size and np.isnan(data.values).all() for data in floats
    )


def require_same_encoding(label: str, old: str, new: str) -> None:
    first, second = shaped(old), shaped(new)
    if first and second and first.kind == second.kind == "tensor" and first.annotation != second.annotation:
        raise Unsupported(f"{label} has changed its encoding, from {old} to {new}")


def _other_form(before: Observed, after: Observed) -> Difference | None:
    label, expected, actual = before.label, before.value, after.value
    if isinstance(expected, str) or isinstance(actual, str):
        texts = [side.value if isinstance(side.value, str) else side.type for side in (before, after)]
        return None if expected == actual else Difference(f"{label}: expected {texts[0]}, got {texts[1]}")
    element, other = element_of(before.type), element_of(after.type)
    if element.dtype != other.dtype or element.bits != other.bits:
        return Difference(f"{label} has another element type: expected {element.name}, got {other.name}")
    require_same_encoding(label, before.type, after.type)
    if expected.shape != actual.shape:
        shapes = f"expected {spell_shape(expected.shape)}, got {spell_shape(actual.shape)}"
        return Difference(f"{label} has another shape: {shapes}")
    return None
