"""A program seen with some regions folded: which node stands for an op, and what that node uses."""

from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from irscope.dialects.effects import is_constant
from irscope.graph.scene.overlay import Overlay
from irscope.ir.ops import NONE, ROOT, Op, Value
from irscope.ir.program import Program

_BLANKS = ("tensor.empty", "linalg.init_tensor")


class Use(NamedTuple):
    value: int
    user: Op
    operand: int


def is_container(op: Op) -> bool:
    """A function or a module: its regions matter, and no data flows through the op itself."""
    return bool(op.regions) and not op.operands and not op.results


def is_blank(op: Op) -> bool:
    """An empty tensor that needs no sizes."""
    return op.name in _BLANKS and not op.operands


def is_foldable(op: Op) -> bool:
    """It has a region that the text spells out."""
    return bool(op.regions) and any(piece.block != NONE for piece in op.text)


class FoldedProgram:
    """A node's key is the id of an op, of a removed op or of a block argument.

    `search_limit` bounds the ops read in one folded region; `selected` is never drawn inline.
    """

    def __init__(
        self,
        program: Program,
        overlay: Overlay,
        wants_open: Callable[[Op], bool],
        selected: int = NONE,
        search_limit: int | None = None,
    ) -> None:
        self.program, self.overlay, self.selected = program, overlay, selected
        self._wants_open, self._search_limit = wants_open, search_limit
        self._hidden_by: dict[int, Op | None] = {NONE: None}
        self._uses: dict[int, list[Use]] = {}
        self._inline: dict[int, bool] = {}
        self.around: set[int] = set()
        """The ops that hold the selection."""
        self.partly_read: set[int] = set()
        """Folded ops too large to search for every captured value."""

    def op(self, key: int) -> Op | None:
        return self.program.ops.get(key) or self.overlay.removed_ops.get(key)

    def is_open(self, op: Op) -> bool:
        if op.id == ROOT:
            return True
        return is_foldable(op) and op.id not in self.overlay.removed_ops and self._wants_open(op)

    def holder(self, op: Op) -> Op:
        """The op itself, or the outermost folded op around it."""
        unknown, outer = [], op.parent
        while outer not in self._hidden_by:
            unknown.append(self.program.ops[outer])
            outer = unknown[-1].parent
        hider = self._hidden_by[outer]
        for ancestor in reversed(unknown):
            hider = self._hidden_by[ancestor.id] = hider or (None if self.is_open(ancestor) else ancestor)
        return hider or op

    def source(self, value: int) -> int:
        """The node that defines a value."""
        record = self.program.values[value]
        owner = self.program.ops[record.op]
        holder = self.holder(owner)
        return value if record.kind != "result" and holder is owner and self.is_open(owner) else holder.id

    def lost_sources(self, key: int) -> list[tuple[int, int]]:
        """The value and the node of each operand that a step took from an op."""
        removed_ops = self.overlay.removed_producers
        return [
            (value, self.holder(removed_ops[value]).id if value in removed_ops else self.source(value))
            for value in dict.fromkeys(self.overlay.lost_operands.get(key, ()))
        ]

    def defined(self, key: int) -> tuple[Value, ...]:
        op = self.op(key)
        return op.results if op else (self.program.values[key],)

    def uses(self, op: Op) -> list[Use]:
        """An op's operands, then the uses of outer values inside it if it is folded."""
        if op.id not in self._uses:
            uses = [Use(value, op, index) for index, value in enumerate(op.operands)]
            if op.regions and is_foldable(op) and not self.is_open(op) and not op.symbol:
                uses += self._captures(op)
            self._uses[op.id] = uses
        return self._uses[op.id]

    def _captures(self, op: Op) -> list[Use]:
        inner = list(islice(self.program.walk(op), 1, self._search_limit))
        if len(inner) + 1 == self._search_limit:
            self.partly_read.add(op.id)
        within = {nested.id for nested in inner}
        values = self.program.values
        return [
            Use(value, nested, index)
            for nested in inner
            for index, value in enumerate(nested.operands)
            if (record := values[value]).op not in within and (record.op != op.id or record.block == NONE)
        ]

    def is_inline(self, key: int) -> bool:
        """A constant, an empty tensor or its fill, with nothing to report: drawn inside each user."""
        if key not in self._inline:
            self._inline[key] = False
            op = self.program.ops.get(key)
            self._inline[key] = op is not None and self._is_plain(op) and self._is_trivial(op)
        return self._inline[key]

    def draw_as_node(self, key: int) -> None:
        self._inline[key] = False

    def _is_plain(self, op: Op) -> bool:
        overlay = self.overlay
        notable = op.opaque or op.id == self.selected or op.id in overlay.marks or op.id in overlay.findings
        if notable or len(op.results) != 1:
            return False
        return op.result.id not in overlay.faulty_values and self.program.use_count(op.result.id) > 0

    def _is_trivial(self, op: Op) -> bool:
        if op.name == "linalg.fill":
            producers = [self.program.producer(value) for value in op.operands]
            return all(inner and not inner.operands and self.is_inline(inner.id) for inner in producers)
        return is_blank(op) or (not op.operands and is_constant(op))

    def last_ops(self, op: Op) -> list[Op]:
        """The last written op of each block that leaves an op's regions.

        An open container, such as `scf.forall.in_parallel`, is a frame and ends where its body does.
        """
        found, pending = [], op.blocks
        for block in pending:
            end = self._last_written(block.id)
            if end and is_container(end) and not end.symbol and self.is_open(end) and self._has_body(end):
                pending += end.blocks
            elif end and not end.successors:
                found.append(end)
        return found

    def _has_body(self, op: Op) -> bool:
        return any(self._last_written(block.id) for block in op.blocks)

    def yields_to(self, op: Op) -> Op | None:
        """The nearest op around this one that is more than a container, if this one ends its region."""
        for parent in self.program.ancestors(op):
            if self._last_written(op.block) is not op or op.successors:
                break
            if not is_container(parent):
                return parent
            if parent.symbol:
                break
            op = parent
        return None

    def _last_written(self, block: int) -> Op | None:
        return next((op for op in reversed(self.program.ops_in(block)) if op.text), None)

    def entrances(self, block: int) -> list[int]:
        """The nodes that a branch leads to: a block's arguments, or else its first op."""
        ops = (op.id for op in self.program.ops_in(block) if not self.is_inline(op.id))
        return [value.id for value in self.program.blocks[block].arguments] or list(islice(ops, 1))

    def openers(self, op: Op, most: int) -> list[int]:
        """The nodes that a container's body starts with: its arguments, or else its first ops."""
        entry = op.blocks[0]
        body = self.program.ops_in(entry.id)[: 10 * most]
        ops = [inner.id for inner in body if inner.text and not self.is_inline(inner.id)]
        return [value.id for value in entry.arguments[:most]] or ops[:most] or [o.id for o in body[:1]]
