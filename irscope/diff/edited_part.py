"""The part of a program that a line edit can alter, so that only that part is read and aligned.

It is a program of its own, with the same ids. An op that it needs only for its results, or to mark where
others were left out, is a stub. Whether the edit stayed within it is known once it has been read.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec.structs import replace

from irscope.analysis.dominance import Dominance
from irscope.diagnostics.verifier.skeleton import skeleton
from irscope.diff.lines import LineEdit
from irscope.ir.change import Change
from irscope.ir.finding import Finding
from irscope.ir.lexer import value_tokens
from irscope.ir.listing import LEAD, Listing
from irscope.ir.ops import NONE, ROOT, Op, Piece, Value
from irscope.ir.program import Program, defined_by


def part_for(whole: Program, edit: LineEdit) -> "Part | None":
    """None if all of the text bears on the edit: an alias can be used anywhere, and guesses rest on uses."""
    at_file_level = (
        row.op == ROOT or (row.piece == LEAD and whole.ops[row.op].parent == ROOT) for row in edit.rows
    )
    if whole.opaque_count or whole.root.attributes or defined_by(whole.root) or any(at_file_level):
        return None
    touched = [whole.ops[op] for op in {row.op for row in edit.rows}]
    near = {op.id: op for outer in touched for op in whole.walk(outer)}
    if 2 * len(near) > len(whole.ops):
        return None
    near.update((op.id, op) for each in touched for op in _neighbours(whole, each))
    altered = (value for op in edit.rewritten for value in whole.ops[op].results)
    users = [user for value in altered for user in whole.users(value.id)]
    shown = skeleton(whole, [whole.root, *near.values(), *users])
    stubs = {op.id: op for op in _needed(whole, edit, near.values(), shown) if op.id not in shown}
    if not all(op.text and op.parent in shown for op in stubs.values()):
        return None
    return Part(whole, edit, set(near), shown, stubs.values())


class Part:
    def __init__(
        self, whole: Program, edit: LineEdit, near: set[int], shown: dict[int, Op], stubs: Iterable[Op]
    ) -> None:
        self._whole, self._near, self._shown = whole, near, shown
        self.program = Program([*shown.values(), *map(_stub, stubs)])
        self.program.next_id = whole.next_id
        rows = Listing(self.program).rows
        self.edited_text = "".join(f"{line}\n" for row in rows for line in edit.rows.get(row, (row.text,)))

    def without_stubs(self, change: Change) -> Change:
        """Reading marks each stub as an op of an unknown dialect, which is no change to the op behind it."""
        stubs = {
            op.id: replace(op, objection=None, traits=0) for op in change.before if op.id not in self._shown
        }
        read = (op for op in change.after if op.id in stubs)
        same = {op.id for op in read if replace(op, objection=None, traits=0) == stubs[op.id]}
        before, after = (
            tuple(op for op in ops if op.id not in same) for ops in (change.before, change.after)
        )
        return Change(before, after, change.cosmetic - same)

    def holds(self, change: Change) -> bool:
        """Whether a change of the part is also that of the whole: it leaves alone all that was left out."""
        after = {op.id: op for op in change.after}
        for op in change.before:
            has_stayed = op.id in after and (after[op.id].block, after[op.id].order) == (op.block, op.order)
            if op.id == ROOT or op.id not in (self._shown if has_stayed else self._near):
                return False
            if self._hides_some(op) and not (has_stayed and _frame(op) == _frame(after[op.id])):
                return False
        old, new = _bindings(change.before), _bindings(change.after)
        users = (user for value in old if old[value] != new.get(value) for user in self._whole.users(value))
        fresh = (binding for value, binding in new.items() if binding != old.get(value))
        return all(user.id in self._shown for user in users) and not any(
            self._has_hidden_namesake(name, block) for name, _, block in fresh
        )

    def _hides_some(self, op: Op) -> bool:
        inner = (child for block in op.blocks for child in self._whole.ops_in(block.id))
        return any(child.id not in self._shown for child in inner)

    def _has_hidden_namesake(self, name: str, block: int) -> bool:
        whole, owner = self._whole, self._whole.block_owner.get(block, NONE)
        named = whole.values_named(name.partition("#")[0]) if owner != NONE else ()
        hidden = (whole.ops[value.op] for value in named if value.id not in self.program.values)
        return any(whole.is_inside(op, owner) for op in hidden)


def is_in_scope(program: Program) -> bool:
    """Whether every use is. The reader ties any other to the nearest namesake, which a part may lack."""
    dominance = Dominance(program)
    return all(dominance.anchor(value, op) for op in program.ops.values() for value in program.operands(op))


def has_ambiguous_use(program: Program, findings: Iterable[Finding]) -> bool:
    """Whether a use is out of scope and has several namesakes: an edit anywhere may bring another nearer."""
    dominance = Dominance(program)
    for finding in findings:
        if finding.kind == "dominance" and finding.operand is not None:
            op = program.ops[finding.op]
            value = program.values[op.operands[finding.operand]]
            if program.count_named(value.name) > 1 and dominance.anchor(value, op) is None:
                return True
    return False


def _neighbours(program: Program, op: Op) -> list[Op]:
    index = program.index_in_block(op)
    return program.ops_in(op.block)[max(index - 1, 0) : index + 2]


def _needed(whole: Program, edit: LineEdit, near: Iterable[Op], shown: dict[int, Op]) -> Iterator[Op]:
    """The ops without which the text of those shown would not read as it does in the file."""
    for op in near:
        yield from _neighbours(whole, op)
    for op in shown.values():
        yield from (whole.ops[value.op] for value in whole.operands(op))
        for members in (whole.ops_in(block.id) for block in op.blocks):
            yield from members[-1:]
            # A stub is like no other op, so the op around it cannot be taken for another.
            yield from islice((member for member in members if member.id not in shown), 1)
    yield from (op for op in whole.children(whole.root) if "#" in op.lead or "!" in op.lead)
    lines = (line for lines in edit.rows.values() for line in lines)
    for name in {token[0].partition("#")[0] for line in lines for token in value_tokens(line)}:
        definers = (whole.producer(value.id) for value in whole.values_named(name))
        yield from (op for op in definers if op and op.parent in shown)


def _stub(op: Op) -> Op:
    name, groups = f"irscope.unread{op.id}", Counter(value.group for value in op.results)
    results = ", ".join(f"{group}:{size}" for group, size in groups.items() if group)
    types = ", ".join(value.type for value in op.results)
    line = f'{results}{" = " if results else ""}"{name}"() : () -> ({types})\n'
    bare = replace(op, operands=(), operand_types=(), properties="", attributes="", regions=(), successors=())
    return replace(bare, name=name, text=(Piece(line),))


def _frame(op: Op) -> object:
    """What the text of the ops inside it can depend on."""
    return op.properties, op.attributes, op.regions, [piece.block for piece in op.text]


def _bindings(ops: Iterable[Op]) -> dict[int, tuple[str, str, int]]:
    """The name, type and block of each value that they define."""
    return {value.id: (value.name, value.type, _home(op, value)) for op in ops for value in defined_by(op)}


def _home(op: Op, value: Value) -> int:
    return op.block if value.block == NONE else value.block
