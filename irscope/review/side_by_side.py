"""Two printouts in two columns. Values that were only renumbered are no difference."""

import re
from typing import NamedTuple

from irscope.ir.hunks import aligned
from irscope.ir.lexer import VALUE_NAME
from irscope.support.messages import counted

_VALUE = re.compile(VALUE_NAME)


class Row(NamedTuple):
    left: str | None
    right: str | None
    differs: bool = False
    is_gap: bool = False
    """Its left says how many lines are not shown."""


def rows_of(before: str, after: str) -> list[Row]:
    old, new = (text.strip("\n").split("\n") if text else [] for text in (before, after))
    pairs = aligned(*((_VALUE.sub("%", line.strip()) for line in side) for side in (old, new)))
    rows: list[Row] = []
    renamed: dict[str, str] = {}
    removed, kept = set[str](), set[str]()
    left = right = 0
    for one, other in (*pairs, (len(old), len(new))):
        for offset in range(max(one - left, other - right)):
            gone = old[left + offset] if left + offset < one else None
            rows.append(Row(gone, new[right + offset] if right + offset < other else None, True))
            for name in _defined(gone or ""):
                renamed.pop(name, None)
                removed.add(name)
        if one < len(old):
            names = list(zip(_VALUE.findall(old[one]), _VALUE.findall(new[other])))
            for was, now in names[: len(_defined(old[one]))]:
                renamed[was] = now
                removed.discard(was)
                kept.add(now)
            # A removed value may have a new one in its place, but not one that was there before.
            differs = [
                renamed.setdefault(was, now) != now or (was in removed and now in kept) for was, now in names
            ]
            rows.append(Row(old[one], new[other], any(differs)))
        left, right = one + 1, other + 1
    return rows


def _defined(line: str) -> list[str]:
    """The names that a line starts with, if it defines them."""
    head = line.lstrip()
    if head.startswith("%"):
        return _VALUE.findall(line.partition(" = ")[0])
    return _VALUE.findall(line) if head.startswith("^") or re.match(r"\w+\.func\b", head) else []


def around_differences(rows: list[Row], context: int) -> list[Row]:
    near = {at + by for at, row in enumerate(rows) if row.differs for by in range(-context, context + 1)}
    shown: list[Row] = []
    hidden = 0
    for at, row in enumerate(rows):
        if at in near:
            shown += [Row(f"{counted(hidden, 'line')} not shown", None, is_gap=True)] * bool(hidden) + [row]
        hidden = 0 if at in near else hidden + 1
    return shown if near else rows


def unified(rows: list[Row]) -> list[str]:
    """As a diff has them: in each run of differences, the removed lines first."""
    lines: list[str] = []
    added: list[str] = []
    for row in rows:
        if row.differs:
            lines += [] if row.left is None else [f"-{row.left}"]
            added += [] if row.right is None else [f"+{row.right}"]
        else:
            lines += added
            added = []
            lines.append(f"@@ {row.left} @@" if row.is_gap else f" {row.right}")
    return lines + added
