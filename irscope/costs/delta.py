"""What a change does to the totals, from the ops that it touches."""

from collections import ChainMap, Counter
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from irscope.costs.loops import runs_of
from irscope.costs.movement import Movement, amounts, fill_of, formulas, is_fill, movement_of
from irscope.dialects import affine, memref, tensor, vector
from irscope.dialects.effects import is_constant
from irscope.ir.change import Change
from irscope.ir.cost import Bytes, CostDelta, summed
from irscope.ir.ops import Op
from irscope.ir.program import Program, defined_by
from irscope.shapes.polynomial import Size

_Signed = tuple[int, Program, Op, Movement]
"""An op that comes (1) or goes (-1), and the program that has it."""

_STORES = frozenset(
    name
    for view in (
        memref.Store,
        affine.Store,
        tensor.Insert,
        vector.Store,
        vector.MaskedStore,
        vector.TransferWrite,
    )
    for name in view.names
)


def cost_of_change(program: Program, change: Change) -> CostDelta:
    """`program` is as the change left it."""
    return _cost(list(_movements(program, change)), change)


def cost_of_step(program: Program, change: Change) -> CostDelta:
    """`program` does not have the change yet."""
    return _cost(list(_movements(program, change.inverse(), -1)), change)


def _cost(movements: list[_Signed], change: Change) -> CostDelta:
    moved, padding, filled, kinds, uncounted = [], [], [], [], Counter[Movement]()
    for sign, side, op, movement in movements:
        own_moved, own_padding = amounts(side, op, movement, sign)
        if movement.kind == "fill":
            filled.append(own_moved)
            continue
        moved.append(own_moved)
        padding.append(own_padding)
        if movement.kind != "other":
            kinds.append((str(movement.kind), sign))
        if movement.uncounted:
            uncounted[movement] += sign
    totals = Bytes.total(moved), Bytes.total(padding), summed(kinds), sum(map(abs, uncounted.values()))
    cost = CostDelta(*totals)
    doubts = tuple(_doubts(movements, change)) if cost.sign < 0 else ()
    return replace(cost, filled=Bytes.total(filled), doubts=doubts)


def _doubts(movements: list[_Signed], change: Change) -> Iterator[str]:
    """Why fewer bytes in the totals may be no saving."""
    earlier, later = (sum(op.name in _STORES for op in ops) for ops in (change.before, change.after))
    if later > earlier:
        yield "the new stores are not counted"
    if _sign(each for each in movements if each[3].kind != "fill") != -1:
        yield "an op in a loop counts once"


def sign_of_change(program: Program, change: Change) -> int | None:
    """-1 if fewer bytes are moved whatever the sizes, 0 if as many, else 1; None if that is not known.

    Trip counts and fills are included, so that handing an op's work to a loop or to a fill is no gain.
    """
    movements = list(_movements(program, change))
    moved, written = _sign(each for each in movements if each[3].kind != "fill"), _sign(movements)
    return None if moved is None or written is None else max(moved, written)


def _sign(movements: Iterable[_Signed]) -> int | None:
    counts = Counter[Size | tuple[object, ...]]()
    for sign, side, op, movement in movements:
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


def touched_ids(program: Program, change: Change) -> set[int]:
    """With the ops whose cost rests on them: the owner of a yield, and what is inserted into a fill."""
    records = (*change.before, *change.after)
    filled = (value.id for op in records if is_fill(op) or is_constant(op) for value in op.results)
    return {
        *(op.id for op in records),
        *(op.parent for op in records if op.name == "linalg.yield"),
        *(
            user.id
            for value in filled
            for user in program.users(value)
            if user.name in tensor.InsertSlice.names
        ),
    }


def _movements(program: Program, change: Change, direction: int = 1) -> Iterator[_Signed]:
    later = touched_ids(program, change)
    earlier = later - ({op.id for op in change.after} - {op.id for op in change.before})
    for sign, side, ids in ((-1, _Earlier(program, change), earlier), (1, program, later)):
        for op in filter(None, map(side.ops.get, ids)):
            if movement := movement_of(side, op) or fill_of(side, op):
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
