"""Keeps a step from being offered if it would erase a value that broken IR still uses.

That takes a value that leaks out of the region that defines it, or an op that depends on itself.
"""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from irscope.analysis.dominance import Dominance
from irscope.ir.finding import Finding
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.rewrite.apply import run_rewrite
from irscope.rewrite.pattern import Pattern
from irscope.rewrite.refusal import Stranding

# How many producers to look through. A step that erases a longer chain is refused only when it is taken.
_REACH = 8


class EscapingValues:
    """For one search. Only a rewrite shows what it erases, so the rewrite is tried where that may matter."""

    def __init__(self, program: Program, findings: Iterable[Finding]) -> None:
        self._program = program
        self._faults = [finding for finding in findings if finding.kind == "dominance"]

    def refusal(self, pattern: Pattern, op: Op) -> Stranding | None:
        """For a pattern that matches. Any other failure of its rewrite is for the step to report."""
        if self._faults and self._is_exposed(op):
            with suppress(Exception, SystemExit):
                try:
                    run_rewrite(self._program, op, pattern.match(self._program, op, {}), None)
                except Stranding as refusal:
                    return refusal
        return None

    def _is_exposed(self, root: Op) -> bool:
        program, upstream, latest = self._program, set[int](), {root.id}
        for _ in range(_REACH):
            users = (inner for op in latest for inner in program.walk(program.ops[op]))
            read = (program.values[operand] for user in users for operand in user.operands)
            latest = {value.op for value in read if value.kind == "result"} - upstream
            upstream |= latest
        return root.id in upstream or not self._holders.isdisjoint((root.id, *upstream))

    @cached_property
    def _holders(self) -> set[int]:
        """The ops that hold a value which is used out of its scope."""
        program, dominance, holders = self._program, Dominance(self._program), set[int]()
        for finding in self._faults:
            if finding.operand is not None:
                user = program.ops[finding.op]
                value = program.values[user.operands[finding.operand]]
                if not dominance.anchor(value, user):
                    holders.update((value.op, *(op.id for op in program.ancestors(program.ops[value.op]))))
        return holders
