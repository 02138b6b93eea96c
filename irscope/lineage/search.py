"""The steps at which a text appears or goes, or that change one function."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches

from irscope.history.tree import History, Step
from irscope.lineage.edits import Edit, edits
from irscope.lineage.excerpt import Excerpt
from irscope.lineage.outline import outline, plain_lines, renumbered, with_bodies
from irscope.support.errors import UserError


@dataclass(frozen=True)
class Hit:
    step: Step
    count: int
    """The lines that hold the text after the step."""
    change: int
    ops: dict[str, int]
    """How the number of ops of each name changed."""


def search(
    history: History,
    steps: Iterable[Step],
    text: str = "",
    function: str = "",
    progress: Callable[[Step], object] = lambda _: None,
) -> list[Hit]:
    """Without `text`, every step that changes `function`. The first step adds all that it holds.

    Raises UserError if no step has `function`. `progress` may raise too.
    """
    found, total = [], 0
    only = OneFunction(function) if function else None
    for edit in edits(history, steps):
        progress(edit.step)
        before, after = only.sides(edit) if only else (edit.before, edit.after)
        change = after.count(text) - before.count(text) if text else 0
        if change if text else _differ(before, after):
            total += change
            ops = Counter(op.name for op in outline(after))
            ops.subtract(op.name for op in outline(before))
            found.append(Hit(edit.step, total, change, {name: by for name, by in ops.items() if by}))
    if only:
        only.require_found()
    return found


def _differ(before: Excerpt, after: Excerpt) -> bool:
    return renumbered(plain_lines(before)) != renumbered(plain_lines(after))


class OneFunction:
    """A function that was once in the dispatch stays in it, since linking moves it to another."""

    def __init__(self, function: str) -> None:
        self.symbol = "@" + function.removeprefix("@")
        self._symbols = {self.symbol}
        self.others: set[str] = set()
        self.is_found = False

    def require_found(self) -> None:
        if not self.is_found:
            names = get_close_matches(self.symbol, self.others, cutoff=0.4)
            advice = f": did you mean {' or '.join(names)}?" if names else ""
            raise UserError(f"no step has a function or a dispatch {self.symbol}{advice}")

    def is_changed(self, step: Step, before: str, after: str) -> bool:
        """Ask it of each step in turn."""
        return _differ(*self.sides(Edit(step, Excerpt.whole(before), Excerpt.whole(after))))

    def sides(self, edit: Edit) -> tuple[Excerpt, Excerpt]:
        if not self._symbols.isdisjoint(edit.scope):
            return edit.before, edit.after
        before, after = (Excerpt("\n".join(self._lines(side)), side.aliases) for side in edit[1:3])
        return before, after

    def _lines(self, side: Excerpt) -> Iterator[str]:
        if self.is_found and not any(symbol[1:] in side.text for symbol in self._symbols):
            return
        ops, lines, done = outline(side), side.text.split("\n"), -1
        for op in ops:
            if op.symbol in self._symbols and op.row > done:
                self.is_found, done = True, op.last_row
                # Variants and modules in different dispatches share their names.
                self._symbols.update(
                    each.symbol for each in with_bodies(ops, op) if each.name.endswith("func")
                )
                self._symbols.discard("")
                yield from lines[op.row : done + 1]
            elif op.symbol:
                self.others.add(op.symbol)
