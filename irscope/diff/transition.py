"""The change from one program to another that was read separately, whatever their numbering."""

from bisect import bisect_left

from msgspec.structs import replace

from irscope.diff.matching import Matching
from irscope.ir.change import Change
from irscope.ir.ops import NONE, Block, Op, Order, Piece, Value, order_between
from irscope.ir.program import Program

_FREE_TO_MOVE = (".constant", ".empty", ".poison")


def transition(old: Program, new: Program) -> Change:
    """Applied to `old`, it gives the text of `new`. Ops that both have keep their ids and places."""
    return change_of(Matching(old, new))


def change_of(matching: Matching) -> Change:
    old, new, ids = matching.old, matching.new, matching.ids

    def own(new_id: int) -> int:
        if new_id not in ids and new_id != NONE:
            ids[new_id] = old.fresh_id()
        return ids.get(new_id, NONE)

    def value(record: Value) -> Value:
        return replace(record, id=own(record.id), op=own(record.op), block=own(record.block))

    seats = {new.root.id: (old.root.order, old.root.line, old.root.column)}
    before, after, cosmetic = [], [], set()
    for op in new.walk():
        for block in op.blocks:
            seats.update(_seats(matching, block.id, seats[op.id]))
        twin = matching.twins.get(op.id)
        order, line, column = seats[op.id]
        keeps_lines = twin and [p.text.count("\n") for p in twin.text] == [
            p.text.count("\n") for p in op.text
        ]
        record = replace(
            op,
            id=own(op.id),
            operands=tuple(map(own, op.operands)),
            results=tuple(map(value, op.results)),
            regions=tuple(
                tuple(
                    Block(own(block.id), block.label, tuple(map(value, block.arguments))) for block in region
                )
                for region in op.regions
            ),
            successors=tuple(map(own, op.successors)),
            parent=own(op.parent),
            block=own(op.block),
            order=order,
            text=tuple(
                Piece(piece.text, twin.text[index].line if twin and keeps_lines else 0, own(piece.block))
                for index, piece in enumerate(op.text)
            ),
            line=line,
            column=column,
        )
        if record != twin:
            after.append(record)
            if twin:
                before.append(twin)
                if _meaning(record) == _meaning(twin) and not _move_matters(matching, op):
                    cosmetic.add(twin.id)
    kept = {twin.id for twin in matching.twins.values()}
    before += [op for op in old.ops.values() if op.id not in kept]
    return Change(tuple(before), tuple(after), frozenset(cosmetic))


def _move_matters(matching: Matching, op: Op) -> bool:
    """Constants are hoisted and sorted freely, which is no news unless it breaks or mends something."""
    if op.id not in matching.moved or op.symbol:
        return False
    twin = matching.twins[op.id]
    if op.operands or not op.name.endswith(_FREE_TO_MOVE) or matching.ids[op.block] != twin.block:
        return True
    return _standing(matching.old, twin) != _standing(matching.new, op)


def _standing(program: Program, op: Op) -> tuple[int, bool]:
    """How many of its users are above it, and whether it ends its block."""
    place = program.position(op)
    users = (user for value in op.results for user in program.users(value.id))
    return sum(program.position(user) < place for user in users), program.ops_in(op.block)[-1].id == op.id


Seat = tuple[Order, int, int]
"""An op's order in its block, and its line and column in the file as given."""


def _seats(matching: Matching, block: int, outer: Seat) -> dict[int, Seat]:
    """An op that stayed keeps its seat. Another goes between its neighbours."""
    ops = matching.new.ops_in(block)
    stayed = [None if op.id in matching.moved else matching.twins.get(op.id) for op in ops]
    ceilings: list[Order | None] = []
    for twin in reversed(stayed):
        ceilings.append(twin.order if twin else ceilings[-1] if ceilings else None)
    old_ops = matching.old.ops_in(matching.ids.get(block, NONE))
    seats: dict[int, Seat] = {}
    low: Order | None = None
    for op, twin, ceiling in zip(ops, stayed, reversed(ceilings)):
        if twin:
            low = twin.order
            seats[op.id] = (low, twin.line, twin.column)
            continue
        # After the ops that it replaces, as a diff lists them.
        end = len(old_ops) if ceiling is None else bisect_left(old_ops, ceiling, key=lambda old: old.order)
        above = old_ops[end - 1] if end else None
        if above and (low is None or above.order > low):
            low = above.order
        low = order_between(low, ceiling)
        source = matching.twins.get(op.id) or above
        seats[op.id] = (low, source.line, source.column) if source else (low, *outer[1:])
    return seats


def _meaning(op: Op) -> object:
    shapes = [
        [[(value.id, value.type) for value in block.arguments] for block in region] for region in op.regions
    ]
    results = [(value.id, value.type) for value in op.results]
    unparsed = [piece.text.split() for piece in op.text] if op.opaque else None
    return (
        op.operands,
        op.operand_types,
        results,
        op.properties,
        op.attributes,
        op.successors,
        shapes,
        unparsed,
        op.objection and (op.objection.severity, op.objection.message),
    )
