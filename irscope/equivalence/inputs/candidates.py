"""The trials that run the inputs at which the prover suspects a difference."""

from collections.abc import Iterator
from typing import get_args

import numpy as np

from irscope.equivalence.inputs.special_values import Signs
from irscope.equivalence.inputs.trials import Given, Space, Trial
from irscope.interpreter.layouts import Layout, has_free_strides
from irscope.ir.affine import Symbol
from irscope.ir.types import is_memref, shaped
from irscope.prover.outcome import Candidate, Input

_LARGEST_VIEW = 1 << 20


def confirming(space: Space, candidate: Candidate) -> Iterator[Trial]:
    """With its data, then with its sizes alone: the solver's floats may differ by too little to count."""
    numbers = [candidate.vscale or 1 if item.kind == "vscale" else 1 for item in space.variables]
    given: list[Given] = []
    for slot, chosen in zip(space.slots, candidate.inputs):
        given.append(_by_index(chosen) if is_memref(slot.value.type) else chosen.elements)
        for size, number in zip(slot.shape, chosen.sizes):
            if isinstance(size, Symbol):
                numbers[size.position] = number
        for index, value in given[-1] if slot.contents else ():
            numbers[slot.contents[index[0] if index else 0].position] = int(value)
    is_free = any(has_free_strides(shaped(slot.value.type)) for slot in space.slots)
    layouts: tuple[Layout, ...] = get_args(Layout) if is_free else ("dense",)
    for layout in layouts:
        if any(elements and not slot.contents for slot, elements in zip(space.slots, given)):
            yield Trial(tuple(numbers), "mixed", 0, layout=layout, given=tuple(given))
        yield from (Trial(tuple(numbers), signs, 0, layout=layout) for signs in get_args(Signs))


def _by_index(view: Input) -> Given:
    """The prover names a memref's elements by their addresses."""
    numbers = (*view.sizes, *view.strides, view.offset)
    if not view.elements or max(*map(abs, numbers), np.prod(view.sizes, dtype=float)) > _LARGEST_VIEW:
        return ()
    addresses = view.offset + np.tensordot(view.strides, np.indices(view.sizes), 1)
    return tuple(
        (tuple(map(int, index)), value)
        for (address,), value in view.elements
        for index in np.argwhere(addresses == address)[:1]
    )
