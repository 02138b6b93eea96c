"""The programs of the steps visited so far, stored as changes from one another.

A step's program is usually derived from its parent's. After a jump into a long log it is derived
from wherever the user was, so that the dumps in between need not be read. Hence a tree of its own.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from irscope.ir.change import Change, compose
from irscope.ir.finding import Finding
from irscope.worker.outcomes import Reported

Found = TypeVar("Found", Finding, Reported)


@dataclass(eq=False, slots=True)
class State:
    findings: tuple[Finding, ...]
    base: "State | None" = None
    change: Change = Change()  # noqa: RUF009 - frozen
    depth: int = 0

    def derived(self, change: Change, findings: tuple[Finding, ...]) -> "State":
        # Those that the step left alone are shared, since each arrives from the worker as a copy.
        known = {finding: finding for finding in self.findings}
        return State(tuple(known.get(finding, finding) for finding in findings), self, change, self.depth + 1)


def route(start: State, end: State) -> Change:
    """The change that turns one state's program into another's."""
    up: list[Change] = []
    down: list[Change] = []
    while start is not end:
        if start.depth >= end.depth:
            assert start.base
            up.append(start.change.inverse())
            start = start.base
        else:
            assert end.base
            down.append(end.change)
            end = end.base
    changes = up + down[::-1]
    return changes[0] if len(changes) == 1 else compose(changes)


def new_findings(earlier: Sequence[Found], later: Sequence[Found]) -> list[Found]:
    """Those of `later` that `earlier` lacks. One with the same words at another op has only moved."""
    kept = set(earlier) & set(later)
    gone = Counter((found.kind, found.message) for found in earlier if found not in kept)
    new = []
    for found in later:
        if found not in kept:
            gone[found.kind, found.message] -= 1
            if gone[found.kind, found.message] < 0:
                new.append(found)
    return new
