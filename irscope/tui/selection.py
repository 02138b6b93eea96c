"""What every pane shows: a session, and the one op and value selected in it."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from textual.message import Message

from irscope.ir.change import Mark
from irscope.ir.finding import Finding
from irscope.ir.ops import ROOT, Op, Value
from irscope.ir.program import Program, defined_by
from irscope.session.session import Session
from irscope.support.theme import Theme

_MODEL_OPS = 150


class Annotations:
    """The current step's marks and findings, by op. Made anew when either changes."""

    def __init__(self, session: Session) -> None:
        self.change = session.shown_change
        self.findings = session.findings
        self._program = session.program

    @cached_property
    def marks(self) -> dict[int, Mark]:
        return self.change.marks()

    @cached_property
    def findings_by_op(self) -> dict[int, list[Finding]]:
        """A finding on an op with no text goes to the op that implies it."""
        found: dict[int, list[Finding]] = {}
        for finding in self.findings:
            if op := self._program.ops.get(finding.op):
                found.setdefault(self._program.written(op).id, []).append(finding)
        return found


@dataclass(frozen=True)
class Selection:
    session: Session
    annotations: Annotations
    theme: Theme
    op: Op
    value: Value | None = None

    @property
    def value_id(self) -> int | None:
        return self.value.id if self.value else None

    @property
    def program(self) -> Program:
        return self.session.program


@dataclass
class OpChosen(Message):
    """Asks to select an op, and perhaps one value that it defines or uses."""

    op: int
    value: int | None = None


def values_at(program: Program, op: Op) -> list[Value]:
    """What the selection cycles through at an op: what it defines, then what it uses."""
    named = (
        value for value in chain(defined_by(op), map(program.values.__getitem__, op.operands)) if value.name
    )
    return list(dict.fromkeys(named))


def first_value(program: Program, op: Op) -> Value | None:
    """Never an argument of the op's own region: the graph would centre on that, and not on the op."""
    values = chain(op.results, map(program.values.__getitem__, op.operands))
    return next((value for value in values if value.name), None)


def surviving_op(earlier: Selection) -> Op:
    """Where the selection goes after the program has changed: the same op, or what took its place."""
    program, op = earlier.program, earlier.op
    if op.id in program.ops and op.id != ROOT:
        return program.ops[op.id]
    if op.results and (heir := program.values.get(op.result.id)):
        return program.ops[heir.op]
    # Undoing a step removes the ops that it added; it put them just above the op that it replaced.
    siblings = program.ops_in(op.block)
    if siblings:
        return program.written(
            siblings[min(bisect_left(siblings, op.order, key=lambda each: each.order), len(siblings) - 1)]
        )
    return program.ops[op.parent] if op.parent in program.ops and op.parent != ROOT else first_op(program)


def is_model(program: Program) -> bool:
    """Whether one block is so long that the file opens with its outline."""
    return any(len(program.ops_in(block)) >= _MODEL_OPS for block in program.blocks)


def first_op(program: Program) -> Op:
    """The first op that does some work, or failing that any."""
    written = (op for op in program.walk() if op.text and op.id != ROOT)
    return next((op for op in written if op.operands), None) or next(
        iter(program.children(program.root)), program.root
    )
