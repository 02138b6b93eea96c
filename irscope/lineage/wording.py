"""Lineage and searches in words, the same in the TUI and on the command line."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING

from irscope.support.messages import some_of, truncated

if TYPE_CHECKING:
    from irscope.lineage.follow import Relative, Stage

_MOST_NAMES = 4


def op_counts(change: Mapping[str, int], most: int = _MOST_NAMES) -> str:
    """`+2 tensor.pad, -1 linalg.pack`. The rarer ops say more than constants, so these come last."""
    names = sorted(change, key=lambda name: (_is_plumbing(name), -abs(change[name]), name))
    return some_of([f"{change[name]:+,} {name}" for name in names], most)


def stage_summary(stage: Stage) -> str:
    """`8 vector.fma, linalg.mmt4d?; erased linalg.fill`. A question mark is a guess."""
    moved = [op for op in stage.ops if op.is_moved]
    parts = [
        _names([op for op in stage.ops if not op.is_moved]),
        f"moved {_names(moved)}{_homes('to', moved)}" if moved else "",
        f"erased {_names(stage.erased)}{_homes('in', stage.erased)}" if stage.erased else "",
    ]
    return "; ".join(filter(None, parts))


def most_telling(ops: list[Relative]) -> Relative:
    return min(ops, key=_rank)


def _rank(op: Relative) -> tuple[bool, ...]:
    return _is_plumbing(op.name), not op.is_counterpart, op.is_moved


def op_line(op: Relative, width: int) -> str:
    return f"line {op.line}: {'(guess) ' * op.is_guess}{truncated(op.text, width)}"


def _homes(word: str, ops: list[Relative]) -> str:
    functions = list(dict.fromkeys(op.function for op in ops if op.function))
    return f" {word} {some_of(functions, 1)}" if functions else ""


def _names(ops: list[Relative]) -> str:
    counts = Counter(op.name + "?" * op.is_guess for op in sorted(ops, key=_rank))
    return some_of(
        [f"{count:,} {name}" if count > 1 else name for name, count in counts.items()], _MOST_NAMES
    )


def _is_plumbing(name: str) -> bool:
    return name.endswith(("constant", "yield", "return", ".empty", "cast", ".br", "module"))
