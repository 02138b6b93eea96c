"""The first pass after which two logs differ."""

from collections.abc import Iterator
from typing import NamedTuple

from irscope.history.tree import History, Step
from irscope.ir.hunks import aligned
from irscope.lineage.edits import edits
from irscope.lineage.excerpt import Excerpt
from irscope.lineage.outline import plain_lines, renumbered


class Divergence(NamedTuple):
    before: Step
    after: Step
    """The step that each log has reached."""
    ran: tuple[bool, bool]
    """Which of the two logs has the pass."""

    @property
    def step(self) -> Step:
        return self.before if self.ran[0] else self.after


def first_divergence(before: History, after: History) -> Divergence | None:
    """Passes are paired by name, so one that only one log has counts only if it changes the IR."""
    lines = [history.path(history.current) for history in (before, after)]
    replays = _changes(before, lines[0]), _changes(after, lines[1])
    reached = [before.root, after.root]
    for turn in _turns(lines[0], lines[1]):
        changes = [next(replay) if step else None for step, replay in zip(turn, replays)]
        reached = [step or earlier for step, earlier in zip(turn, reached)]
        # They were the same so far, so they still are if they made the same change.
        if changes[0] != changes[1] and _meaning(before, reached[0]) != _meaning(after, reached[1]):
            return Divergence(reached[0], reached[1], (turn[0] is not None, turn[1] is not None))
    return None


def _turns(one: list[Step], other: list[Step]) -> Iterator[tuple[Step | None, Step | None]]:
    yield one[0], other[0]
    one, other = one[1:], other[1:]
    pairs = aligned(*([step.line for step in steps] for steps in (one, other)))
    left = right = 0
    for left_end, right_end in (*pairs, (len(one), len(other))):
        if left_end - left == right_end - right:  # One tool's names for the other's passes.
            yield from zip(one[left:left_end], other[right:right_end])
        else:
            yield from ((step, None) for step in one[left:left_end])
            yield from ((None, step) for step in other[right:right_end])
        yield from zip(one[left_end : left_end + 1], other[right_end : right_end + 1])
        left, right = left_end + 1, right_end + 1


def _changes(history: History, steps: list[Step]) -> Iterator[object]:
    """For each step, what it wrote and where; None if it wrote nothing."""
    found = edits(history, steps)
    edit = next(found, None)
    for step in steps:
        if edit and edit.step is step:
            yield edit.scope, plain_lines(edit.before), plain_lines(edit.after)
            edit = next(found, None)
        else:
            yield None


def _meaning(history: History, step: Step) -> str:
    return renumbered(plain_lines(Excerpt.whole(history.text_of(step))))
