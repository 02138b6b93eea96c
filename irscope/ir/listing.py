"""A program's text as rows, each tied to its op, kept up to date by splicing."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator

from msgspec import Struct

from irscope.ir.change import Change
from irscope.ir.hunks import Hunk, hunks_between
from irscope.ir.ops import NONE, Op
from irscope.ir.program import Position, Program

LEAD = -1
"""The piece number of the comments above an op."""

_REBUILD_ABOVE = 1000
"""Past this many ops, listing afresh is quicker than splicing each."""


class Row(Struct, frozen=True, gc=False):
    op: int
    piece: int
    offset: int
    """Which line of that piece it is."""
    text: str

    def line_number(self, op: Op) -> int:
        """In the file as given; 0 for text that a step wrote."""
        first = op.text[max(self.piece, 0)].line
        above = op.lead.count("\n") if self.piece == LEAD else 0
        return max(first - above + self.offset, 0) if first else 0


class Listing:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.rows = self._all_rows()

    def apply(self, change: Change) -> tuple[Hunk, ...]:
        """Apply a change to the program and to the rows, and say which lines it altered."""
        program = self.program
        carried = self._carried(change)
        if len(change.before) + len(change.after) + len(carried) > _REBUILD_ABOVE:
            old = [row.text for row in self.rows]
            program.apply(change)
            self.rows = self._all_rows()
            return hunks_between(old, [row.text for row in self.rows])
        removed = sorted(index for op in (*change.before, *carried) for index in self.indexes_of(op))
        removed_text = [self.rows[index].text for index in removed]
        for index in reversed(removed):
            del self.rows[index]
        program.apply(change)
        added: list[int] = []
        for key, rows in sorted(self._keyed_rows((*change.after, *carried)), key=lambda item: item[0]):
            index = self.index_at(key)
            self.rows[index:index] = rows
            added += range(index, index + len(rows))
        return _hunks(removed, removed_text, added, [self.rows[index].text for index in added])

    def key(self, row: Row) -> Position:
        return piece_key(self.program.position(self.program.ops[row.op]), row.piece)

    def index_at(self, key: Position) -> int:
        return bisect_left(self.rows, key, key=self.key)

    def first_row(self, op: Op) -> int:
        """Where an op's own text starts."""
        index = self.index_at(piece_key(self.program.position(self.program.written(op)), 0))
        return min(index, len(self.rows) - 1)

    def indexes_of(self, op: Op) -> Iterator[int]:
        """The rows of an op's own text and comments, without those of the ops it holds."""
        position = self.program.position(op)
        for piece in range(LEAD if op.lead else 0, len(op.text)):
            key = piece_key(position, piece)
            start = self.index_at(key)
            yield from range(start, bisect_right(self.rows, key, lo=start, key=self.key))

    def _keyed_rows(self, ops: Iterable[Op]) -> Iterator[tuple[Position, list[Row]]]:
        for op in ops:
            position = self.program.position(op)
            for piece in range(LEAD if op.lead else 0, len(op.text)):
                yield piece_key(position, piece), piece_rows(op, piece)

    def _carried(self, change: Change) -> list[Op]:
        """Ops that are not in the change but move with one that is."""
        old = {op.id: op for op in change.before}
        moved = [old[op.id] for op in change.after if op.id in old and _place(op) != _place(old[op.id])]
        inner = {op.id: op for outer in moved for op in self.program.walk(outer) if op.id not in old}
        return list(inner.values())

    def _all_rows(self) -> list[Row]:
        rows: list[Row] = []

        def add(op: Op) -> None:
            if op.lead:
                rows.extend(piece_rows(op, LEAD))
            for number, piece in enumerate(op.text):
                rows.extend(piece_rows(op, number))
                if piece.block != NONE:
                    for child in self.program.ops_in(piece.block):
                        add(child)

        add(self.program.root)
        return rows


def piece_key(position: Position, piece: int) -> Position:
    """Sorts after the op's earlier pieces and blocks, and before the block that follows the piece."""
    return (*position, (piece, ()))


def piece_rows(op: Op, piece: int) -> list[Row]:
    text = op.lead if piece == LEAD else op.text[piece].text
    return [Row(op.id, piece, offset, line) for offset, line in enumerate(text.split("\n")[:-1])]


def _place(op: Op) -> object:
    return op.parent, op.block, op.order, [piece.block for piece in op.text]


def _hunks(removed: list[int], old: list[str], added: list[int], new: list[str]) -> tuple[Hunk, ...]:
    """Join rows removed and added at the same place, which is the number of kept rows above them."""
    places: dict[int, tuple[list[str], list[str]]] = {}
    for side, (indexes, texts) in enumerate(((removed, old), (added, new))):
        for count, (index, text) in enumerate(zip(indexes, texts)):
            places.setdefault(index - count, ([], []))[side].append(text)
    hunks, removed_above = [], 0
    for kept_above, (gone, come) in sorted(places.items()):
        start = kept_above + removed_above
        if set(gone).isdisjoint(come):
            hunks.append(Hunk(start, tuple(gone), tuple(come)))
        elif gone != come:
            hunks += [
                Hunk(start + part.start, part.removed, part.added) for part in hunks_between(gone, come)
            ]
        removed_above += len(gone)
    return tuple(hunks)
