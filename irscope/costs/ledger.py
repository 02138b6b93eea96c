"""A program's ops by name, and those that move data, kept up to date from each change."""

from collections import Counter
from collections.abc import Iterable

from irscope.costs.delta import touched_ids
from irscope.costs.loops import runs_of
from irscope.costs.movement import Movement, amounts, formulas, movement_of
from irscope.costs.stats import OpCost, Stats
from irscope.ir.change import Change
from irscope.ir.finding import Finding
from irscope.ir.ops import ROOT, Op
from irscope.ir.program import Program
from irscope.support.messages import counted


class Ledger:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._names = Counter(op.name for op in program.ops.values() if op.id != ROOT)
        self._movements: dict[int, Movement] = {}
        self._settled: dict[int, OpCost] = {}
        """Of the static ops in the entry block of a function, which no other op's change can alter."""
        for op in program.ops.values():
            self._enter(op)

    def update(self, change: Change) -> None:
        """Once the program has it."""
        self._names.subtract(op.name for op in change.before if op.id != ROOT)
        self._names.update(op.name for op in change.after if op.id != ROOT)
        if any(op.regions and op.symbol for op in change.before):
            self._settled.clear()
        for touched in touched_ids(self.program, change):
            self._movements.pop(touched, None)
            self._settled.pop(touched, None)
            if op := self.program.ops.get(touched):
                self._enter(op)

    def _enter(self, op: Op) -> None:
        if (movement := movement_of(self.program, op)) and movement.kind != "reshape":
            self._movements[op.id] = movement

    def cost_of(self, op_id: int) -> OpCost | None:
        if op_id in self._settled or op_id not in self._movements:
            return self._settled.get(op_id)
        program, movement = self.program, self._movements[op_id]
        op = program.ops[op_id]
        function, runs = program.function_of(op), runs_of(program, op, formulas(program, op, movement)[0])
        cost = OpCost(
            *(op.id, op.name, movement.kind, op.label, op.line, function.label if function else ""),
            *amounts(program, op, movement),
            runs=None if runs is None else str(runs),
            moved_in_all_runs=amounts(program, op, movement, 1 if runs is None else runs)[0],
            uncounted=movement.uncounted,
        )
        if function and function.blocks[:1] and function.blocks[0].id == op.block and not movement.is_dynamic:
            self._settled[op_id] = cost
        return cost

    def stats(self, findings: Iterable[Finding] = ()) -> Stats:
        """Without the repeats. It takes time in proportion to the ops that move data."""
        costs = sorted(filter(None, map(self.cost_of, self._movements)), key=lambda c: (c.line, c.label))
        errors, unread = sum(finding.is_error for finding in findings), self.program.opaque_count
        notices = [f"the IR has {counted(errors, 'error')}; its types are taken as written"] * bool(errors)
        notices += [f"{counted(unread, 'op')} could not be read, and may move data too"] * bool(unread)
        return Stats(
            dict(sorted((+self._names).items(), key=lambda item: (-item[1], item[0]))),
            sorted((cost for cost in costs if not cost.uncounted), key=lambda cost: cost.rank),
            [cost for cost in costs if cost.uncounted],
            notices=notices,
        )
