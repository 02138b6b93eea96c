"""Where the arrow keys lead. It reads the program alone, so a key never waits for a layout."""

from collections.abc import Iterator
from typing import NamedTuple

from irscope.graph.scene.regions import FoldedProgram, is_container
from irscope.ir.ops import NONE, ROOT


class Spot(NamedTuple):
    """A node, and the value along whose edge it was reached."""

    key: int
    value: int = NONE


def producers(folding: FoldedProgram, key: int) -> list[Spot]:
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


def users(folding: FoldedProgram, key: int) -> Iterator[Spot]:
    """In text order. Below a region's last op is the op it yields to; below a branch, its targets."""
    program, op = folding.program, folding.program.ops.get(key)
    seen = {key}
    for value in folding.defined(key):
        for user in folding.overlay.users(value.id):
            if (node := program.written(folding.holder(user)).id) not in seen:
                seen.add(node)
                yield Spot(node, value.id)
    if len(seen) > 1 or op is None:
        return
    if folding.is_open(op) and is_container(op):
        yield from map(Spot, folding.openers(op, 1000))
    elif parent := folding.yields_to(op):
        yield Spot(parent.id)
    else:
        yield from (Spot(start) for block in op.successors for start in folding.entrances(block)[:1])


def neighbour_in_text(folding: FoldedProgram, key: int, offset: int) -> Spot | None:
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
        self._spot = Spot(NONE)
        self._choices: list[Spot] = []
        self._unread: Iterator[Spot] = iter(())
        """The choices after those, since a value can have tens of thousands of users."""
        self._places: dict[int, int] = {}

    def vertically(self, folding: FoldedProgram, up: bool) -> Spot | None:
        unread = iter(producers(folding, folding.selected)) if up else users(folding, folding.selected)
        first = next(unread, None)
        if first is None:
            return None
        is_return = up != self._went_up and self.origin != NONE
        self._spot = Spot(self.origin, self._spot.value) if is_return else first
        self.origin, self._went_up = folding.selected, up
        self._choices, self._places, self._unread = [first], {first.key: 0}, unread
        return self._spot

    def sideways(self, folding: FoldedProgram, offset: int) -> Spot | None:
        while not self._has_read(offset) and (spot := next(self._unread, None)):
            self._places[spot.key] = len(self._choices)
            self._choices.append(spot)
        if len(self._choices) > 1:
            self._spot = self._choices[(self._places.get(self._spot.key, 0) + offset) % len(self._choices)]
            return self._spot
        self.origin, self._choices = NONE, []
        return neighbour_in_text(folding, folding.selected, offset)

    def _has_read(self, offset: int) -> bool:
        place = self._places.get(self._spot.key)
        return place is not None and 0 <= place + offset < len(self._choices)
