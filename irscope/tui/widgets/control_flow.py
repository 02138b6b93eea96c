"""The blocks around the selection as a dominator tree, with their branches drawn in the margin."""

from collections.abc import Sequence
from itertools import pairwise

from rich.segment import Segment
from rich.text import Text
from textual.strip import Strip

from irscope.analysis.control_flow import ControlFlow, block_name, path_text, region_around
from irscope.analysis.dominance import Dominance
from irscope.ir.finding import Finding
from irscope.ir.ops import NONE, Op
from irscope.ir.program import Program
from irscope.support.theme import Theme
from irscope.tui import glyphs
from irscope.tui.selection import OpChosen
from irscope.tui.text import fitted, plain, wrapped
from irscope.tui.widgets.branch_lanes import Lanes
from irscope.tui.widgets.scroller import Menu

_MOST_LANES = 8
_ROOM_FOR_WORDS = 26


class ControlFlowView(Menu):
    """Item 0 is a caption; the others are blocks, the reachable ones in the tree's order."""

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self._program: Program
        self._flow: ControlFlow | None = None
        self._fault: Finding | None = None
        self._rows: list[tuple[int, int]] = []
        self._row_of: dict[int, int] = {}
        self._guides: dict[int, int] = {}
        """For each block, a bit for each depth at which the tree goes on below it."""
        self._lanes = Lanes((), (), 0)

    def show(self, program: Program, op: Op, findings: Sequence[Finding], theme: Theme) -> None:
        self._program, self.palette = program, theme
        flow = ControlFlow(program, region_around(program, op))
        faults = [finding for finding in findings if finding.path and finding.path[0] == flow.entry]
        # The path stays on screen while the user walks along it.
        fault = max(faults, key=lambda finding: (finding.op == op.id, finding == self._fault), default=None)
        if not self._flow or flow.successors != self._flow.successors or fault != self._fault:
            self._flow, self._fault = flow, fault
            self._arrange(flow)
        around = (inner.block for inner in (op, *program.ancestors(op)) if inner.block in self._row_of)
        self.place_cursor(1 + self._row_of[next(around, flow.entry)])

    @property
    def count(self) -> int:
        return len(self._rows) + 1 if self._rows else 0

    def place_cursor(self, index: int) -> None:
        super().place_cursor(max(index, 1))

    def moved(self) -> None:
        if not self._rows:
            return
        block = self._rows[self.cursor - 1][0]
        if self._fault and self._fault.path[-1] == block:
            self.post_message(OpChosen(self._fault.op))
        elif op := next((op for op in self._program.ops_in(block) if op.text and not op.regions), None):
            self.post_message(OpChosen(op.id))

    def item_lines(self, index: int, width: int) -> list[Strip]:
        if index == 0:
            return [Strip([Segment(" "), *line]) for line in wrapped(self._caption(), width - 1)]
        lines = [fitted(self._line(index - 1, half, width - 1), width - 1) for half in (0, 1)]
        return self.with_cursor(lines, index, width)

    def _arrange(self, flow: ControlFlow) -> None:
        unreachable = [(block.id, 0) for block in flow.blocks if not flow.is_reachable(block.id)]
        self._rows = flow.tree + unreachable
        rows = self._row_of = {block: row for row, (block, _) in enumerate(self._rows)}
        last_child = {parent: block for block, parent in flow.immediate_dominators.items()}
        self._guides = dict.fromkeys(rows, 0)
        for block, depth in flow.tree[1:]:
            parent = flow.immediate_dominators[block]
            self._guides[block] = self._guides[parent] | (last_child[parent] != block) << depth - 1
        edges = ((rows[block], rows[target]) for block in rows for target in flow.successors[block])
        path = self._fault.path if self._fault else ()
        self._lanes = Lanes(edges, set(pairwise(rows[block] for block in path)), _MOST_LANES)

    def _caption(self) -> Text:
        theme, program = self.palette, self._program
        if self._fault:
            path = path_text(program, self._fault.path, "→")
            return plain(f"{glyphs.ERROR} {path} never defines {self._misused()[0]}", f"bold {theme.error}")
        owner = program.ops[program.block_owner[self._rows[0][0]]]
        if len(self._rows) == 1:
            name = "The file" if owner.parent == NONE else owner.label
            return plain(f"{name} has one block here, and no branches.", theme.muted)
        omitted = f" {self._lanes.left_out} branches have no arrow." if self._lanes.left_out else ""
        return plain(f"Dominator tree of {owner.label}; arrows are branches.{omitted}", theme.muted)

    def _misused(self) -> tuple[str, int]:
        """The name of the value at fault, and the block that defines it."""
        assert self._fault and self._fault.operand is not None
        value = self._program.operands(self._program.ops[self._fault.op])[self._fault.operand]
        return value.label, Dominance(self._program).home(value)

    def _line(self, row: int, half: int, width: int) -> Text:
        theme, block = self.palette, self._rows[row][0]
        text = Text()
        for glyph, marked in self._lanes.cells(2 * row + half):
            text.append(glyph, theme.error if marked else theme.muted)
        levels = max((width - len(text) - _ROOM_FOR_WORDS) // 2, 3)
        text.append(" " + self._tree_guides(row, half, levels), theme.accent)
        return text.append_text(self._terminator(block) if half else self._label(block))

    def _tree_guides(self, row: int, half: int, levels: int) -> str:
        """A tree deeper than the pane is shown from a few levels above the cursor."""
        block, depth = self._rows[row]
        first = max(self._rows[self.cursor - 1][1] - levels + 1, 0)
        if depth < first:
            return "  " if half else "‹ "
        if depth > first + levels:
            return "  " * levels + ("  " if half else "› ")
        marks = ["│ " if self._guides[block] >> level & 1 else "  " for level in range(first, depth)]
        if half:
            has_child = row + 1 < len(self._rows) and self._rows[row + 1][1] > depth
            marks.append("│ " if has_child else "  ")
        elif marks:
            marks[-1] = "├─" if marks[-1] == "│ " else "└─"
        return "".join(marks)

    def _label(self, block: int) -> Text:
        assert self._flow
        theme, program = self.palette, self._program
        path = self._fault.path if self._fault else ()
        colour = theme.error if block in path else theme.text
        text = Text.assemble(plain(block_name(program, block), f"bold {colour}"))
        if self._fault:
            name, home = self._misused()
            if block == home:
                text.append_text(plain(f" ● defines {name}", theme.warning))
            elif block == path[-1]:
                text.append_text(plain(f" {glyphs.ERROR} uses {name}", theme.error))
        if not self._flow.is_reachable(block):
            text.append(" unreachable", theme.warning)
        if block != self._flow.entry and (arguments := program.blocks[block].arguments):
            text.append_text(plain(f" ({', '.join(value.label for value in arguments)})", theme.value))
        return text

    def _terminator(self, block: int) -> Text:
        program = self._program
        ops = program.ops_in(block)
        if not ops:
            return plain("no ops", self.palette.muted)
        targets = ", ".join(block_name(program, target) for target in ops[-1].successors)
        return plain(f"{ops[-1].name} {targets}", self.palette.muted)
