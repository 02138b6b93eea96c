"""The data of one run: small numbers of distinct magnitudes, unless the trial draws others."""

from collections.abc import Iterator, Sequence
from itertools import islice
from math import prod
from operator import lt

import numpy as np

from irscope.equivalence.inputs.special_values import ROW, Signs
from irscope.equivalence.inputs.trials import Given, Slot, Space, Trial
from irscope.interpreter.layouts import allocated
from irscope.interpreter.numbers import Array, Element, element_of, spell_shape
from irscope.interpreter.values import Data, reserve
from irscope.ir.ops import Value
from irscope.ir.types import shaped
from irscope.ir.verdict import Input

GAP_FILLER = 77
_MOST_SHOWN = 12


def input_data(space: Space, trial: Trial) -> list[Data | None]:
    """None for an input that neither side uses."""
    shapes = [reserve(space.shape(slot, trial.numbers)) for slot in space.slots]
    (count,) = reserve([sum(prod(shape) for shape, slot in zip(shapes, space.slots) if slot.is_used)])
    random = np.random.default_rng(trial.seed)
    pool = _distinct(count, trial.signs, random)
    # Multiples of a power of two keep short sums and products exact.
    scale = np.float32(2.0 ** (2 - count.bit_length()))
    inputs: list[Data | None] = []
    drawn = [slot for slot in space.slots if is_drawn(slot, trial)]
    for slot, shape in zip(space.slots, shapes):
        if not slot.is_used:
            inputs.append(None)
            continue
        element, share, pool = element_of(slot.value.type), pool[: prod(shape)], pool[prod(shape) :]
        if symbols := slot.contents or (slot.pins if trial.pinned else ()):
            share = np.array([trial.numbers[symbol.position] for symbol in symbols])
        elif element.is_float:
            share = np.multiply(share, scale, dtype=np.float32)
        elif trial.small_integers or element.bits == 1:
            share = random.integers(0, 2, share.size)
        share = element.cast(share)
        if trial.draw and share.size and is_drawn(slot, trial):
            share = trial.draw.values(element, share, drawn.index(slot), len(drawn))
        if slot.bounds and (span := (slot.bounds[1] - (low := slot.bounds[0])) % (1 << element.bits)):
            share = element.cast(((low + (share.astype(object) - low) % span) % 2**64).astype(np.uint64))
        share = share.reshape(shape)
        if trial.given and not slot.contents:
            share = _with_given(share, trial.given[len(inputs)], element)
        inputs.append(Data(share))
    return inputs


def _with_given(values: Array, given: Given, element: Element) -> Array:
    values = values.copy()
    for index, number in given:
        if all(at < size for at, size in zip(index, values.shape)):
            # The prover holds the narrowest floats as bits.
            values[index] = (
                element.from_bits(number % 2**64) if isinstance(number, int) else element.cast(number)
            )
    return values


def is_drawn(slot: Slot, trial: Trial) -> bool:
    if slot.contents or not slot.is_used:
        return False
    element = element_of(slot.value.type)
    return element.is_float or element.bits == 1 or not trial.small_integers


def _distinct(count: int, signs: Signs, random: np.random.Generator) -> Array:
    """At least `count` integers in random order."""
    # Shuffling millions takes seconds. Rows of a prime length, each ordered alike, line up with no dim.
    width = min(count, ROW)
    rows = -(-count // ROW)
    within, across = (random.permutation(size).astype(np.int32) for size in (width, rows))
    pool: Array = (within * rows + 1) + across[:, None]
    if signs == "mixed":
        pool *= (within % 2 * 2 - 1) * (across[:, None] % 2 * 2 - 1)
    return (-pool if signs == "negative" else pool).ravel()


def described(space: Space, trial: Trial) -> list[str]:
    """One phrase for each input that is used."""
    phrases = [f"vscale = {space.vscale(trial)}" for item in space.variables if item.kind == "vscale"]
    for place, (slot, data) in enumerate(zip(space.slots, input_data(space, trial))):
        if data is None:
            continue
        name, shape, element = slot.value.label, shaped(slot.value.type), element_of(slot.value.type)
        phrase = f"{name} is {spell_shape(data.shape)}" if data.shape else name
        if len(data.shape) == 1 and data.values.size > _MOST_SHOWN:
            phrase = f"{name} has {data.values.size:,} elements"
        if data.values.size <= _MOST_SHOWN:
            phrase += f"{':' if data.shape else ' ='} {_spelled(data.values, element)}"
        elif trial.given:
            chosen = (at for at, _ in trial.given[place] if all(map(lt, at, data.shape)))
            phrase += "".join(f", {element.spell(data.values[at])} at {list(at)}" for at in islice(chosen, 4))
        elif trial.draw and is_drawn(slot, trial):
            phrase += f", {_summary(data.values, element)}"
        elif trial.signs != "mixed" and not trial.small_integers:
            phrase += f", all {trial.signs}"
        if shape and shape.layout:
            view = allocated(data, shape, trial.layout)
            phrase += f", with strides {list(view.strides)}, offset {view.offset} and {GAP_FILLER} in any gap"
        phrases.append(phrase)
    return phrases


def chosen_inputs(space: Space, trial: Trial, values: Sequence[Value]) -> Iterator[Input]:
    """The sizes, strides and indexes of a run, under the names of `values`."""
    for slot, value, data in zip(space.slots, values, input_data(space, trial)):
        if data is None:
            continue
        if (shape := shaped(slot.value.type)) and shape.layout:
            view = allocated(data, shape, trial.layout)
            yield Input(value.label, data.shape, tuple(map(int, view.strides)), int(view.offset))
        elif shape and not shape.is_static:
            yield Input(value.label, data.shape)
        elif slot.value.type == "index":
            yield Input(value.label, number=int(data.values))


def _summary(values: Array, element: Element) -> str:
    finite = values[np.isfinite(values)]
    ends = dict.fromkeys(element.spell(end) for end in (finite.min(), finite.max())) if finite.size else {}
    parts = [f"{'from' if len(ends) > 1 else 'with'} {' to '.join(ends)}"] if ends else []
    others = np.unique(values[~np.isfinite(values)].astype(np.float32))
    return ", ".join(parts + ([f"with {' and '.join(map(str, others))}"] if others.size else []))


def _spelled(values: Array, element: Element) -> str:
    if values.ndim == 0:
        return element.spell(values[()])
    return f"[{', '.join(_spelled(np.asarray(item), element) for item in values)}]"
