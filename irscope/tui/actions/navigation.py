"""Actions that move the selection."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass

from irscope.ir.offers import Offer
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.tui.controller import PaneController


@dataclass
class Navigation(PaneController):
    find_step: Callable[[], None]

    def definition(self) -> None:
        """From a definition it goes on to that of the op's first operand, so that `d` climbs a chain."""
        here = self.document.here
        value = here.value
        if (value is None or value.op == here.op.id) and here.op.operands:
            value = here.program.values[here.op.operands[0]]
        if value is None or value.op == here.op.id:
            self.ui.tell(f"{here.op.label} uses no value.")
        elif value.kind in ("outside", "dangling"):
            self.ui.tell(f"{value.label} is not defined in this text.")
        else:
            self.document.select(here.program.ops[value.op], value.id, remember=True)

    def next_use(self) -> None:
        here, program = self.document.here, self.document.here.program
        if here.value and (users := [program.written(user) for user in program.users(here.value.id)]):
            self.document.select(_next_of(program, users, here.op), here.value.id, remember=True)
        else:
            self.ui.tell(f"{(here.value or here.op).label} has no use.")

    def back(self) -> None:
        self.document.select_previous()

    def next_finding(self) -> None:
        here = self.document.here
        self.panes.action_open_tab("findings")
        if by_op := here.annotations.findings_by_op:
            op = _next_of(here.program, [here.program.ops[op] for op in by_op], here.op)
            self.document.select_finding(by_op[op.id][0], remember=True)

    def next_match(self, backwards: bool = False) -> None:
        document = self.document

        def arrive(offer: Offer | None) -> None:
            if offer is None:
                self.ui.tell("No pattern applies anywhere. Select a pad, pack or reshape to see why not.")
                return
            self.panes.details.open("patterns")
            document.select(document.here.program.ops[offer.op], remember=True)

        self.jobs.submit(
            "Looking for a match", lambda: document.session.next_match(document.here.op.id, backwards), arrive
        )

    def previous_match(self) -> None:
        self.next_match(backwards=True)

    def find(self) -> None:
        (self.find_step if self.panes.history.has_focus else self.panes.find.begin)()

    def find_again(self) -> None:
        self.panes.find.action_again(1)

    def find_previous(self) -> None:
        self.panes.find.action_again(-1)


def _next_of(program: Program, ops: list[Op], after: Op) -> Op:
    """In the order of the text, going round the end."""
    ops = sorted(ops, key=program.position)
    return ops[bisect_right(ops, program.position(after), key=program.position) % len(ops)]
