"""The change from one program to another that was read separately, whatever their numbering."""

from bisect import bisect_left

from msgspec.structs import replace

from irscope.diff.matching import Matching
from irscope.ir.change import Change
from irscope.ir.operation_equivalence import operation_key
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

    places = {new.root.id: (old.root.order, old.root.line, old.root.column)}
    before, after, cosmetic = [], [], set()
    for op in new.walk():
        for block in op.blocks:
            places.update(_places(matching, block.id, places[op.id]))
        prior = matching.paired.get(op.id)
        order, line, column = places[op.id]
        keeps_lines = prior and [p.text.count("\n") for p in prior.text] == [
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
                Piece(piece.text, prior.text[index].line if prior and keeps_lines else 0, own(piece.block))
                for index, piece in enumerate(op.text)
            ),
            line=line,
            column=column,
        )
        if record != prior:
            after.append(record)
            if prior:
                before.append(prior)
                if _meaning(record) == _meaning(prior) and not _move_matters(matching, op):
                    cosmetic.add(prior.id)
    kept = {prior.id for prior in matching.paired.values()}
    before += [op for op in old.ops.values() if op.id not in kept]
    return Change(tuple(before), tuple(after), frozenset(cosmetic))


def _move_matters(matching: Matching, op: Op) -> bool:
    """Constants are hoisted and sorted freely, which is no news unless it breaks or mends something."""
    if op.id not in matching.moved or op.symbol:
        return False
    prior = matching.paired[op.id]
    if op.operands or not op.name.endswith(_FREE_TO_MOVE) or matching.ids[op.block] != prior.block:
        return True
    return _order_among_users(matching.old, prior) != _order_among_users(matching.new, op)


def _order_among_users(program: Program, op: Op) -> tuple[int, bool]:
    """How many of its users are above it, and whether it ends its block."""
    place = program.position(op)
    users = (user for value in op.results for user in program.users(value.id))
    return sum(program.position(user) < place for user in users), program.ops_in(op.block)[-1].id == op.id


Place = tuple[Order, int, int]
"""An op's order in its block, and its line and column in the file as given."""


def _places(matching: Matching, block: int, outer: Place) -> dict[int, Place]:
    """An op that stayed keeps its place. Another goes between its neighbours."""
    ops = matching.new.ops_in(block)
    stayed = [None if op.id in matching.moved else matching.paired.get(op.id) for op in ops]
    ceilings: list[Order | None] = []
    for prior in reversed(stayed):
        ceilings.append(prior.order if prior else ceilings[-1] if ceilings else None)
    old_ops = matching.old.ops_in(matching.ids.get(block, NONE))
    places: dict[int, Place] = {}
    low: Order | None = None
    for op, prior, ceiling in zip(ops, stayed, reversed(ceilings)):
        if prior:
            low = prior.order
            places[op.id] = (low, prior.line, prior.column)
            continue
        # After the ops that it replaces, as a diff lists them.
        end = len(old_ops) if ceiling is None else bisect_left(old_ops, ceiling, key=lambda old: old.order)
        above = old_ops[end - 1] if end else None
        if above and (low is None or above.order > low):
            low = above.order
        low = order_between(low, ceiling)
        # Constants are hoisted, so one that is above says nothing of where the op came from.
        is_near = above and (above.operands or end == len(old_ops))
        source = matching.paired.get(op.id) or (
            above if is_near else next(iter(old_ops[end : end + 1]), None)
        )
        places[op.id] = (low, source.line, source.column) if source else (low, *outer[1:])
    return places


def _meaning(op: Op) -> object:
    unparsed = [piece.text.split() for piece in op.text] if op.opaque else None
    objection = op.objection and (op.objection.severity, op.objection.message)
    return operation_key(op, blocks=True, values=int), unparsed, objection
