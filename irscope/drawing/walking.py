"""Where the arrow keys lead. It reads the program alone, so a key never waits for a layout."""

from typing import NamedTuple

from irscope.drawing.folding import Folding, is_container
from irscope.model.ir import NONE, ROOT


class Spot(NamedTuple):
    """A node, and the value along whose edge it was reached."""

    key: int
    value: int = NONE


def producers(folding: Folding, key: int) -> list[Spot]:
    """In operand order, with inline operands last. Above an op with none is the op that holds it."""
    program, op = folding.program, folding.program.ops.get(key)
    if op is None:
        owner = program.values[key].op
        return [Spot(owner)] if owner != ROOT else []
    spots = {folding.source(use.value): use.value for use in folding.uses(op)}
    found = [Spot(source, value) for source, value in spots.items() if source != key]
    if folding.is_open(op) and not is_container(op):
        found = [Spot(end.id) for end in folding.last_ops(op)] + found
    found.sort(key=lambda spot: folding.is_inline(spot.key))
    return found or [Spot(op.parent)] * (op.parent not in (NONE, ROOT))


def users(folding: Folding, key: int) -> list[Spot]:
    """In text order. Below a region's last op is the op it yields to; below a branch, its targets."""
    program, op = folding.program, folding.program.ops.get(key)
    spots: dict[int, int] = {}
    for value in folding.defined(key):
        for user in folding.overlay.users(value.id):
            spots.setdefault(program.written(folding.holder(user)).id, value.id)
    spots.pop(key, None)
    if spots or op is None:
        return [Spot(*entry) for entry in spots.items()]
    if folding.is_open(op) and is_container(op):
        return [Spot(opener) for opener in folding.openers(op, 1000)]
    if parent := folding.yields_to(op):
        return [Spot(parent.id)]
    return [Spot(start) for block in op.successors for start in folding.entrances(block)[:1]]


def neighbour_in_text(folding: Folding, key: int, offset: int) -> Spot | None:
    """The next or previous op of the same block, or argument of the same block."""
    program, op = folding.program, folding.program.ops.get(key)
    if op is None:
        value = program.values[key]
        arguments = program.blocks[value.block].arguments
        return Spot(arguments[(arguments.index(value) + offset) % len(arguments)].id)
    body, index = program.ops_in(op.block), program.index_in_block(op) + offset
    return Spot(body[index].id) if 0 <= index < len(body) and body[index].text else None


class Walk:
    """Remembers the last move, so that the opposite key returns and sideways keys try its alternatives."""

    def __init__(self) -> None:
        self.origin = NONE
        self._went_up = False
        self._choices: list[Spot] = []
        self._index = 0

    def vertically(self, folding: Folding, up: bool) -> Spot | None:
        choices = (producers if up else users)(folding, folding.selected)
        if not choices:
            return None
        keys = [spot.key for spot in choices]
        self._index = keys.index(self.origin) if up != self._went_up and self.origin in keys else 0
        self.origin, self._went_up, self._choices = folding.selected, up, choices
        return choices[self._index]

    def sideways(self, folding: Folding, offset: int) -> Spot | None:
        if len(self._choices) > 1:
            self._index = (self._index + offset) % len(self._choices)
            return self._choices[self._index]
        self.origin, self._choices = NONE, []
        return neighbour_in_text(folding, folding.selected, offset)
