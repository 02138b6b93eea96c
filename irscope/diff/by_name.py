"""Pairs the ops before and after a stored pattern step as the step itself did.

A pattern leaves names alone and gives each new value a name of its own. Only the op that replaces its
root takes over a name.
"""

from collections.abc import Hashable, Set

from irscope.diagnostics.fixits.plans import MENDS
from irscope.diff.matching import Matching, Side
from irscope.ir.lexer import value_tokens
from irscope.ir.ops import Op
from irscope.ir.program import Program


class NameMatching(Matching):
    def __init__(self, old: Program, new: Program, line: str, rewritten: Set[int]) -> None:
        """`line` is the step's. The ops of `old` that are not `rewritten` have stayed where they were."""
        self._rewritten = rewritten
        self._replaces = line.partition(" ")[0] not in MENDS
        self._root_name = next((token[0] for token in value_tokens(line)), "")
        super().__init__(old, new)

    def _match_region(self, blocks: list[tuple[int, int]]) -> None:
        gaps = self._align(self._gaps(blocks), self._unmoved)
        self._pair_across_blocks(self._align(gaps, self._named), self._spelled)

    def _unmoved(self, side: Side, op: Op) -> Hashable:
        return op.id if side.program is self.old and op.id in self._rewritten else self._spelled(side, op)

    def _spelled(self, side: Side, op: Op) -> Hashable:
        return self._named(side, op), op.text[0].text.strip() if op.text else ""

    def _named(self, side: Side, op: Op) -> Hashable:
        whole = tuple(side.program.text(op).split()) if self._may_be_replaced(side.program, op) else None
        return op.name, op.symbol, tuple([value.name for value in op.results]), whole

    def _may_be_replaced(self, program: Program, op: Op) -> bool:
        if self._root_name:
            return self._replaces and op.label == self._root_name
        # The step names its root by a line, so the root has no result.
        is_inner = bool(op.text) and op is not program.ops_in(op.block)[-1]
        return self._replaces and is_inner and not (op.results or op.regions)

    def _pair_leftovers(self) -> None:
        """Ops that moved to another region, and the results that took over a name."""
        while True:
            kept, count = {earlier.id for earlier in self.paired.values()}, len(self.paired)
            old = [op for op in self.old.walk() if op.id not in kept and op.parent in kept]
            new = [op for op in self.new.walk() if op.id not in self.paired and op.parent in self.paired]
            self._pair_across_blocks([(old, new)], self._spelled)
            if len(self.paired) == count:
                break
            self._match_pending()
        given_up = {value.name: value.id for op in old for value in op.results if value.name}
        replacements = (value for op in new for value in op.results)
        self.ids.update(
            (value.id, given_up.pop(value.name)) for value in replacements if value.name in given_up
        )
