"""A change and the findings, indexed so that a picture pays only for the ops it shows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from irscope.ir.change import Change, Mark
from irscope.ir.finding import Finding
from irscope.ir.ops import NONE, Op
from irscope.ir.program import Program, defined_by

_MOST_INHERITED = 10
text_order = attrgetter("line", "order")
_line = attrgetter("line")


class Shade(NamedTuple):
    """A number to show on an op's box."""

    weight: float
    """From 0 to 1."""
    label: str


class Overlay:
    """`change` is already applied. `removed_ops` are the outermost: their parents are still there."""

    def __init__(
        self,
        program: Program,
        change: Change | None = None,
        findings: Iterable[Finding] = (),
        shades: Mapping[int, Shade] | None = None,
    ) -> None:
        self._program = program
        self.shades: Mapping[int, Shade] = {} if shades is None else shades
        """By op. Only those that are drawn are looked up."""
        self._users: dict[int, list[Op]] = {}
        self.marks: dict[int, Mark] = {}
        self.before: dict[int, Op] = {}
        self.removed_ops: dict[int, Op] = {}
        self.removed_producers: dict[int, Op] = {}
        self.removed_bodies: defaultdict[int, list[Op]] = defaultdict(list)
        """The ops of each block that went with a removed op."""
        self.lost_operands: defaultdict[int, list[int]] = defaultdict(list)
        """By removed or changed op: the values that it used and no longer does."""
        self.lost_users: defaultdict[int, list[int]] = defaultdict(list)
        self.findings: defaultdict[int, list[Finding]] = defaultdict(list)
        self.faulty_values: set[int] = set()
        self.revealing: set[int] = set()
        """Ops that would hide a change or a finding if they were folded."""
        self.inside: dict[int, list[int]] = defaultdict(list)
        """For each of those, its children that are marked or hold a mark."""
        self.fresh_edges: Mark = "added"
        """How to mark a use that was not there on the other side of the change."""
        if change and _fits(program, change):
            self._add_change(program, change)
        for finding in findings:
            if finding.op in program.ops:
                self._add_finding(program, finding)

    def _add_change(self, program: Program, change: Change) -> None:
        marks = change.marks()
        self.before = {op.id: op for op in change.before if op.id in marks}
        for op in change.after:
            if op.id in marks and op.id in program.ops and op.text and op.parent != NONE:
                self.marks[op.id] = marks[op.id]
                if marks.get(op.parent) != "added":
                    self._reveal(program, op)
        removed = {key: op for key, op in self.before.items() if key not in program.ops}
        gone_values = {value.id for op in removed.values() for value in defined_by(op)}
        for key, op in sorted(removed.items(), key=lambda entry: entry[1].order):
            if op.parent in removed:
                self.removed_bodies[op.block].append(op)
            elif op.text:
                self.removed_ops[key], self.marks[key] = op, "removed"
                self.removed_producers.update((value.id, op) for value in op.results)
                self._reveal(program, op)
        for op in self.before.values():
            if op.id in removed:
                lost = [v for v in op.operands if v in self.removed_producers or v not in gone_values]
                while op.parent in removed:
                    op = removed[op.parent]
            else:
                lost = [value for value in op.operands if value not in program.ops[op.id].operands]
            for value in dict.fromkeys(lost) if op.id in self.marks else ():
                if value in self.removed_producers or value in program.values:
                    self.lost_operands[op.id].append(value)
                    self.lost_users[value].append(op.id)
        for value in self.removed_producers.keys() & program.values.keys():
            # A new op took the value over, so its users are unchanged but were the removed op's.
            for user in program.users(value)[:_MOST_INHERITED]:
                if self.marks.get(user.id) != "added":
                    self.lost_operands[user.id].append(value)

    def _add_finding(self, program: Program, finding: Finding) -> None:
        op = program.ops[finding.op]
        written = program.written(op)
        self.findings[written.id].append(finding)
        self._reveal(program, written)
        if finding.operand is not None and finding.operand < len(op.operands):
            value = program.values[op.operands[finding.operand]]
            self.faulty_values.add(value.id)
            self._reveal(program, program.ops[value.op])
            if value.kind == "argument":
                self.revealing.add(value.op)

    def _reveal(self, program: Program, op: Op) -> None:
        for outer in program.ancestors(op):
            self.revealing.add(outer.id)
            seen = outer.id in self.inside
            self.inside[outer.id].append(op.id)
            if seen:
                return
            op = outer

    def without_removed(self) -> "Overlay":
        """For the right half of a before-and-after picture."""
        self.marks = {op: mark for op, mark in self.marks.items() if op not in self.removed_ops}
        self.removed_ops.clear()
        self.lost_operands.clear()
        return self

    def looking_forward(self) -> "Overlay":
        """For the left half, made from the inverse change: what undoing adds, the step removes."""
        self.without_removed()
        self.marks = {op: "removed" if mark == "added" else mark for op, mark in self.marks.items()}
        self.fresh_edges = "removed"
        return self

    def users(self, value: int) -> Iterator[Op]:
        """In text order, which is settled only as far as the caller reads."""
        for _, together in groupby(self._users_by_line(value), key=_line):
            yield from sorted(together, key=text_order)

    def user_count(self, value: int) -> int:
        return len(self._users_by_line(value))

    def _users_by_line(self, value: int) -> list[Op]:
        """Sorted once, since each move among thousands of users asks again."""
        if value not in self._users:
            self._users[value] = sorted(self._program.users(value), key=_line)
        return self._users[value]

    def findings_within(self, op: int) -> list[Finding]:
        found: list[Finding] = []
        pending = [op]
        while pending:
            current = pending.pop()
            found += self.findings.get(current, ())
            pending += dict.fromkeys(self.inside.get(current, ()))
        return found

    def fault_at(self, op: int, operand: int) -> Finding | None:
        """The gravest finding about one operand."""
        faults = [f for f in self.findings.get(op, ()) if f.op == op and f.operand == operand]
        return max(faults, key=lambda fault: fault.is_error, default=None)


def _fits(program: Program, change: Change) -> bool:
    """A pane can be asked to draw after the program has moved on, but before it hears of the new change."""
    gone = {op.id for op in change.before}
    return all(op.id in program.ops for op in change.after) and all(
        op.parent == NONE or op.parent in program.ops or op.parent in gone for op in change.before
    )
