"""What a step did to a program, in a form that can be applied and taken back."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from irscope.ir.ops import ROOT, Op

Mark = Literal["added", "removed", "changed"]


class Change(Struct, frozen=True):
    """The old and new records of each op that differs. An id on both sides was kept but altered."""

    before: tuple[Op, ...] = ()
    after: tuple[Op, ...] = ()
    cosmetic: frozenset[int] = frozenset()
    """Kept ops that differ only in names, comments or position in the file."""

    def inverse(self) -> "Change":
        return Change(self.after, self.before, self.cosmetic)

    def marks(self) -> dict[int, Mark]:
        """How to show each op that differs in meaning."""
        marks: dict[int, Mark] = {op.id: "removed" for op in self.before}
        for op in self.after:
            marks[op.id] = "changed" if op.id in marks else "added"
        return {op: mark for op, mark in marks.items() if op not in self.cosmetic}

    def op_counts(self) -> dict[str, int]:
        """How the number of ops of each name changes, counting those that have text."""
        counts = Counter(op.name for op in self.after if op.text and op.id != ROOT)
        counts.subtract(op.name for op in self.before if op.text and op.id != ROOT)
        return {name: by for name, by in counts.items() if by}

    def summary(self) -> str:
        """`+4 -1 ~2`, counting the ops that have text."""
        written = {op.id for op in (*self.before, *self.after) if op.text}
        marks = [mark for op, mark in self.marks().items() if op in written]
        counts = (("+", marks.count("added")), ("-", marks.count("removed")), ("~", marks.count("changed")))
        return " ".join(f"{sign}{count}" for sign, count in counts if count)


def compose(changes: Iterable[Change]) -> Change:
    """One change with the effect of all of them in turn."""
    before: dict[int, Op] = {}
    after: dict[int, Op] = {}
    meaningful: set[int] = set()
    for change in changes:
        for op in change.before:
            if after.pop(op.id, None) is None:
                before[op.id] = op
        after.update((op.id, op) for op in change.after)
        meaningful.update(change.marks())
    for unchanged in [key for key, op in after.items() if before.get(key) == op]:
        del before[unchanged], after[unchanged]
    cosmetic = frozenset((before.keys() & after.keys()) - meaningful)
    return Change(tuple(before.values()), tuple(after.values()), cosmetic)
