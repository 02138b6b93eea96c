"""What a change does to the totals, from the ops that it touches."""

from collections import ChainMap, Counter
from collections.abc import Iterator

from irscope.costs.loops import runs_of
from irscope.costs.movement import Movement, amounts, formulas, movement_of
from irscope.ir.change import Change
from irscope.ir.cost import Bytes, CostDelta, summed
from irscope.ir.ops import Op
from irscope.ir.program import Program, defined_by
from irscope.shapes.polynomial import Size

_Signed = tuple[int, Program, Op, Movement]
"""An op that comes (1) or goes (-1), and the program that has it."""


def cost_of_change(program: Program, change: Change) -> CostDelta:
    """`program` is as the change left it."""
    return _cost(_movements(program, change))


def _cost(movements: Iterator[_Signed]) -> CostDelta:
    moved, padding, kinds, uncounted = [], [], [], Counter[Movement]()
    for sign, side, op, movement in movements:
        own_moved, own_padding = amounts(side, op, movement, sign)
        moved.append(own_moved)
        padding.append(own_padding)
        if movement.kind != "other":
            kinds.append((str(movement.kind), sign))
        if movement.uncounted:
            uncounted[movement] += sign
    return CostDelta(
        Bytes.total(moved), Bytes.total(padding), summed(kinds), sum(map(abs, uncounted.values()))
    )


def cost_of_step(program: Program, change: Change) -> CostDelta:
    """`program` does not have the change yet."""
    return _cost(_movements(program, change.inverse(), -1))


def sign_of_change(program: Program, change: Change) -> int | None:
    """-1 if fewer bytes are moved whatever the sizes, 0 if as many, else 1; None if that is not known.

    Trip counts are included, so that moving an op into a loop is no gain.
    """
    counts = Counter[Size | tuple[object, ...]]()
    for sign, side, op, movement in _movements(program, change):
        if movement.kind != "reshape":
            size = formulas(side, op, movement)[0]
            if movement.uncounted:
                counts[op.block, op.operand_types, *(value.type for value in op.results)] += sign
            elif (runs := runs_of(side, op, size)) is None:
                counts[op.block, size] += sign
            else:
                counts[size * runs] += sign
    left = {key: count for key, count in counts.items() if count and key != 0}
    if all(count < 0 for count in left.values()):
        return -1 if left else 0
    if any(count > 0 and not isinstance(key, Size) for key, count in left.items()):
        return None
    saved = -sum((key * count for key, count in left.items() if isinstance(key, Size)), Size.of(0))
    if saved.at_least(0):
        return 0 if saved == 0 and all(isinstance(key, Size) for key in left) else -1
    return 1 if (-saved).at_least(0) else None


def touched_ids(change: Change) -> set[int]:
    """With the owner of each yield, since its body decides whether a generic only moves data."""
    records = (*change.before, *change.after)
    return {op.id for op in records} | {op.parent for op in records if op.name == "linalg.yield"}


def _movements(program: Program, change: Change, direction: int = 1) -> Iterator[_Signed]:
    later = touched_ids(change)
    earlier = later - ({op.id for op in change.after} - {op.id for op in change.before})
    for sign, side, ids in ((-1, _Earlier(program, change), earlier), (1, program, later)):
        for op in filter(None, map(side.ops.get, ids)):
            if movement := movement_of(side, op):
                yield sign * direction, side, op, movement


class _Earlier(Program):
    """The ops, values and blocks before a change. Undoing it would empty every cache of the program."""

    def __init__(self, program: Program, change: Change) -> None:
        self._later = program
        self._altered = {op.id for op in change.after}
        old_values = {value.id: value for op in change.before for value in defined_by(op)}
        self.ops = ChainMap({op.id: op for op in change.before}, program.ops)  # type: ignore[assignment]
        self.values = ChainMap(old_values, program.values)  # type: ignore[assignment]
        self._old_members: dict[int, list[Op]] = {}
        for op in change.before:
            self._old_members.setdefault(op.block, []).append(op)
        self._blocks: dict[int, list[Op]] = {}

    def ops_in(self, block: int) -> list[Op]:
        if block not in self._blocks:
            kept = (op for op in self._later.ops_in(block) if op.id not in self._altered)
            self._blocks[block] = sorted((*kept, *self._old_members.get(block, ())), key=lambda op: op.order)
        return self._blocks[block]
