"""A step's element grids, at its own sizes and at those that a reader of the page can choose."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import product

from irscope.elements.chain import Chain, Trail, element_chain, next_size
from irscope.elements.counterexample import free_sizes_of, stage_showing
from irscope.elements.sizes import NoElements
from irscope.history.tree import Step
from irscope.ir.ops import Op
from irscope.ir.program import Program

_MOST_OPS_TRIED = 20
_MOST_CHANGES = 3
_OTHERS_IF_SHOWN, _OTHERS = 24, 6
"""More are drawn for a step that opens on its grids."""


@dataclass
class Grids:
    chain: Chain
    followed: Trail
    held: Mapping[str, int]
    changes: int = 0
    """How many presses away from the step's own sizes it is."""
    neighbours: dict[tuple[str, int], int] = field(default_factory=dict)
    """For a size and -1 or 1, the place among the step's grids of those that the press leads to."""


def grids_of(program: Program, step: Step, subjects: Sequence[Op], room: int) -> list[Grids]:
    """Of the first subject that has any. A page computes nothing, so up to `room` other sizes are drawn."""
    is_shown = step.view == "elements"
    example = step.verdict and step.verdict.counterexample
    if is_shown or step.element or step.sizes:
        example = None  # As when it is presented, it keeps to what its note shows.

    def grids(chain: Chain, held: Mapping[str, int], changes: int = 0) -> Grids:
        marked = chain.find(step.element)
        if example and example.index and (stage := stage_showing(program, chain, example)) is not None:
            marked = stage, example.index
        return Grids(chain, chain.trail(*marked) if marked else chain.corners()[0], held, changes)

    if not (
        first := _first_chain(program, subjects, free_sizes_of(example) if example else step.shown_sizes)
    ):
        return []
    found = [grids(*first)]
    chain_at = partial(element_chain, program, first[0].moves[first[0].selected].op)
    most = min(room, _OTHERS_IF_SHOWN) if is_shown else min(room // _OTHERS_IF_SHOWN, _OTHERS)
    # The list grows as it is read, so that the nearest sizes come first.
    for place, here in enumerate(found):
        for name, by in product(here.chain.free_sizes, (1, -1)):
            if here.changes == _MOST_CHANGES or len(found) > most or (name, by) in here.neighbours:
                continue
            if changed := next_size(chain_at, here.chain, here.held, name, by):
                sizes = [each.chain.free_sizes for each in found] + [changed[0].free_sizes]
                if (other := sizes.index(sizes[-1])) == len(found):
                    found.append(grids(*changed, here.changes + 1))
                here.neighbours[name, by] = other
                found[other].neighbours.setdefault((name, -by), place)
    return found


def _first_chain(
    program: Program, subjects: Sequence[Op], sizes: Mapping[str, int]
) -> tuple[Chain, Mapping[str, int]] | None:
    """Sizes that do not suit an op are dropped, as in the terminal."""
    for op, held in product(subjects[:_MOST_OPS_TRIED], [sizes, {}] if sizes else [sizes]):
        with suppress(NoElements):
            return element_chain(program, op, held), held
    return None
