"""The data of one run: no two elements of its inputs have the same magnitude."""

from math import prod

import numpy as np

from irscope.evaluation.data import Data, reserve
from irscope.evaluation.numbers import Array, Element, element_of, spell_shape
from irscope.evaluation.trials import Space, Trial

_MOST_SHOWN = 12


def input_data(space: Space, trial: Trial) -> list[Data]:
    shapes = [reserve(space.shape(slot, trial.numbers)) for slot in space.slots]
    (count,) = reserve([sum(map(prod, shapes))])
    random = np.random.default_rng(trial.seed)
    pool = np.arange(1, count + 1, dtype=np.int32)
    if trial.signs == "mixed":
        pool[::2] *= -1
    elif trial.signs == "negative":
        pool *= -1
    random.shuffle(pool)
    # Multiples of a power of two keep short sums and products exact.
    scale = 2.0 ** (2 - count.bit_length())
    inputs, start = [], 0
    for slot, shape in zip(space.slots, shapes):
        element, share = element_of(slot.value.type), pool[start : start + prod(shape)]
        start += share.size
        if slot.contents:
            share = np.array([term.at(trial.numbers) for term in slot.contents])
        elif element.is_float:
            share = share.astype(np.float32) * scale
        elif trial.small_integers or element.bits == 1:
            share = random.integers(0, 2, share.size)
        inputs.append(Data(element.cast(share).reshape(shape)))
    return inputs


def described(space: Space, trial: Trial, inputs: list[Data]) -> list[str]:
    """One phrase for each input."""
    phrases = [f"vscale = {space.vscale(trial)}" for item in space.variables if item.kind == "vscale"]
    for slot, data in zip(space.slots, inputs):
        name = slot.value.label
        if data.values.size <= _MOST_SHOWN:
            phrases.append(f"{name} = {_spelled(data.values, element_of(slot.value.type))}")
        else:
            signs = "" if trial.signs == "mixed" or trial.small_integers else f", all {trial.signs}"
            phrases.append(f"{name} is {spell_shape(data.shape)}{signs}")
    return phrases


def _spelled(values: Array, element: Element) -> str:
    if values.ndim == 0:
        return element.spell(values[()])
    return f"[{', '.join(_spelled(np.asarray(item), element) for item in values)}]"
