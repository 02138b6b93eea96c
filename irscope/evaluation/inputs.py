"""The data of one run: small numbers of distinct magnitudes, unless the trial spreads them out."""

from math import prod

import numpy as np

from irscope.evaluation.data import Data, reserve
from irscope.evaluation.layouts import allocated
from irscope.evaluation.numbers import Array, Element, element_of, spell_shape
from irscope.evaluation.spreads import is_spread, spread_values
from irscope.evaluation.trials import Signs, Space, Trial
from irscope.model.types import shaped

GAP_FILLER = 77
_MOST_SHOWN = 12
_ROW = 65521


def input_data(space: Space, trial: Trial) -> list[Data | None]:
    """None for an input that neither side uses."""
    shapes = [reserve(space.shape(slot, trial.numbers)) for slot in space.slots]
    (count,) = reserve([sum(prod(shape) for shape, slot in zip(shapes, space.slots) if slot.is_used)])
    random = np.random.default_rng(trial.seed)
    pool = _distinct(count, trial.signs, random)
    # Multiples of a power of two keep short sums and products exact.
    scale = np.float32(2.0 ** (2 - count.bit_length()))
    inputs: list[Data | None] = []
    for slot, shape in zip(space.slots, shapes):
        if not slot.is_used:
            inputs.append(None)
            continue
        element, share, pool = element_of(slot.value.type), pool[: prod(shape)], pool[prod(shape) :]
        if terms := slot.contents or (slot.pins if trial.pinned else ()):
            share = np.array([term.at(trial.numbers) for term in terms])
        elif is_spread(element, trial):
            share = np.resize(spread_values(element, min(share.size, _ROW), trial, random), share.size)
        elif element.is_float:
            share = np.multiply(share, scale, dtype=np.float32)
        elif trial.small_integers or element.bits == 1:
            share = random.integers(0, 2, share.size)
        inputs.append(Data(element.cast(share).reshape(shape)))
    return inputs


def _distinct(count: int, signs: Signs, random: np.random.Generator) -> Array:
    """At least `count` integers in random order."""
    # Shuffling millions takes seconds. Rows of a prime length, each ordered alike, line up with no dim.
    width = min(count, _ROW)
    rows = -(-count // _ROW)
    within, across = (random.permutation(size).astype(np.int32) for size in (width, rows))
    pool: Array = (within * rows + 1) + across[:, None]
    if signs == "mixed":
        pool *= (within % 2 * 2 - 1) * (across[:, None] % 2 * 2 - 1)
    return (-pool if signs == "negative" else pool).ravel()


def described(space: Space, trial: Trial) -> list[str]:
    """One phrase for each input that is used."""
    phrases = [f"vscale = {space.vscale(trial)}" for item in space.variables if item.kind == "vscale"]
    for slot, data in zip(space.slots, input_data(space, trial)):
        if data is None:
            continue
        name, shape, element = slot.value.label, shaped(slot.value.type), element_of(slot.value.type)
        phrase = f"{name} is {spell_shape(data.shape)}" if data.shape else name
        if data.values.size <= _MOST_SHOWN:
            phrase += f"{':' if data.shape else ' ='} {_spelled(data.values, element)}"
        elif trial.signs != "mixed" and not trial.small_integers:
            phrase += f", all {trial.signs}"
        if data.values.size > _MOST_SHOWN and is_spread(element, trial):
            phrase += f", from {element.spell(data.values.min())} to {element.spell(data.values.max())}"
        if shape and shape.layout:
            view = allocated(data, shape, trial.layout)
            phrase += f", with strides {list(view.strides)}, offset {view.offset} and {GAP_FILLER} in any gap"
        phrases.append(phrase)
    return phrases


def _spelled(values: Array, element: Element) -> str:
    if values.ndim == 0:
        return element.spell(values[()])
    return f"[{', '.join(_spelled(np.asarray(item), element) for item in values)}]"
