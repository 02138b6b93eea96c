"""The ops whose findings a change can alter."""

from collections.abc import Sequence, Set

from msgspec.structs import replace

from irscope.diagnostics.verifier.skeleton import is_traced, reads_neighbours
from irscope.ir.change import Change
from irscope.ir.finding import Finding
from irscope.ir.operation_equivalence import operation_key
from irscope.ir.ops import NONE, Op
from irscope.ir.program import Program, defined_by
from irscope.ir.symbol_table import symbols_named
from irscope.parser.spelling import names_like


def affected(program: Program, change: Change) -> dict[int, Op]:
    """The change is already applied."""
    before = {op.id: op for op in change.before}
    found: list[Op] = []
    symbols: set[str | None] = set()
    rewired: set[int] = set()
    # A constant that only moved counts as cosmetic, yet it may have moved below a use.
    moved = (op.id for op in change.after if op.id in change.cosmetic and _place(op) != _place(before[op.id]))
    for op_id in (*change.marks(), *moved):
        old, new = before.get(op_id), program.ops.get(op_id)
        for record in filter(None, (old, new)):
            found += _neighbours(program, record)
            producers = (program.producer(value) for value in record.operands if value in program.values)
            found += (producer for producer in producers if producer and reads_neighbours(producer))
            if _interface(old) != _interface(new):
                symbols.add(record.symbol)
            if _edges(old) != _edges(new):
                rewired.add(record.parent)
        if new:
            found += (new, *_users(program, old, new))
            if old and new.regions and (_place(old) != _place(new) or _interface(old) != _interface(new)):
                rewired.add(new.id)
    # A block that gains or loses its last op gains or loses that op's edges.
    rewired.update(op.parent for op in found if op.successors and op.id != program.ops_in(op.block)[-1].id)
    for op_id in rewired & program.ops.keys():
        inside = list(program.walk(program.ops[op_id]))
        # A use that is out of scope lies outside, and depends on where this op stands.
        found += inside
        if program.ops[op_id].symbol is None:
            found += (user for op in inside for value in defined_by(op) for user in program.users(value.id))
    symbols.discard(None)
    if symbols:
        found += (op for op in program.ops.values() if op.symbol in symbols or symbols & symbols_named(op))
    reached: dict[int, Op] = {}
    for op in found:
        while op.id not in reached:
            reached[op.id] = op
            op = program.ops[op.parent] if op.parent != NONE else op
    return reached


def reworded(program: Program, change: Change, reached: Set[int], findings: Sequence[Finding]) -> set[int]:
    """The ops whose findings quote a line, a name or a chain of ops that may have been altered."""
    before = {op.id: op for op in change.before}
    altered = [
        op for op in change.after if op.id in before and replace(op, lead=before[op.id].lead) != before[op.id]
    ]
    # Only these quote names and lines, and there can be thousands of the others.
    quoting = [finding for finding in findings if finding.severity != "unchecked"]
    stale = {f.op for f in findings if f.basis and not f.basis.isdisjoint(reached)}
    stale.update(op.id for op in altered if op.objection != before[op.id].objection)
    if any(op.id in change.cosmetic for op in altered):
        return stale | {finding.op for finding in quoting}
    inside = {inner.id for op in altered for inner in program.walk(op)} if quoting else set()
    names = {v.group for op in (*change.before, *change.after) for v in defined_by(op)}
    return stale | {f.op for f in quoting if f.op in inside or _may_suggest(program, f, names)}


def _may_suggest(program: Program, finding: Finding, names: Set[str]) -> bool:
    """Whether it is about an undefined name that is like one of these."""
    operands = program.ops[finding.op].operands
    if finding.operand is None or finding.operand >= len(operands):
        return False
    value = program.values[operands[finding.operand]]
    return value.kind == "dangling" and not names.isdisjoint(names_like(value.name))


def _neighbours(program: Program, op: Op) -> list[Op]:
    """Its parent, and the ops of its block that may have become, or ceased to be, the last."""
    if op.parent not in program.ops:
        return []
    members, index = program.ops_in(op.block), program.index_in_block(op)
    return [program.ops[op.parent], *members[max(index - 1, 0) : index], *members[-1:]]


def _users(program: Program, old: Op | None, new: Op) -> list[Op]:
    """Those of each value that is new, retyped, moved or computed otherwise."""
    kept = {(value.id, value.type, value.block) for value in defined_by(old)} if old else set()
    pending = [
        value
        for value in defined_by(new)
        if value.kind == "result" or (value.id, value.type, value.block) not in kept
    ]
    users: dict[int, Op] = {}
    while pending:
        for user in program.users(pending.pop().id):
            if user.id not in users:
                users[user.id] = user
                pending += (value for value in user.results if is_traced(program, value))
    return list(users.values())


def _place(op: Op) -> object:
    return op.block, op.order


def _edges(op: Op | None) -> object:
    return (op.block, op.successors) if op and op.successors else None


def _interface(op: Op | None) -> object:
    """What the ops inside it, and those that name it, can depend on."""
    if op is None:
        return None
    return (
        operation_key(replace(op, successors=()), blocks=True),
        op.parent,
        [block.id for block in op.blocks],
    )
