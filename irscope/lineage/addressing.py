"""Finds ops in a step's text: by an address, by name, or by the place in a source that they came from."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from irscope.history.tree import History, Step
from irscope.ir.lexer import BARE_ID, SYMBOL_NAME, VALUE_NAME
from irscope.lineage.excerpt import Excerpt
from irscope.lineage.locations import Location
from irscope.lineage.outline import PrintedOp, outline
from irscope.support.errors import UserError
from irscope.support.messages import some_of

_ADDRESS = re.compile(
    rf"({SYMBOL_NAME})?\s*(?:({VALUE_NAME}|\d{{1,12}}|{BARE_ID})(?:#\d+)?(?:~([1-9]\d{{0,8}}))?)?"
)


def ops_at(history: History, step: Step) -> list[PrintedOp]:
    return outline(Excerpt.whole(history.text_of(step)))


class Address(NamedTuple):
    """As `--at` takes one, but it may also be an op's name, which stands for the first of that name."""

    function: str
    target: str
    rank: int
    """From 1; 0 if none is given."""

    @staticmethod
    def parse(at: str) -> "Address":
        """Raises UserError."""
        parts = _ADDRESS.fullmatch(at.strip())
        if not (parts and parts[0]):
            raise UserError(
                f"'{at}' does not name an op: write %name, a line or an op's name, with @function before it"
            )
        function, target, rank = parts.groups("")
        return Address(function if target else "", target or function, int(rank or 0))

    def among(self, ops: list[PrintedOp]) -> PrintedOp | None:
        """Raises UserError if it is ambiguous."""
        function, target, rank = self
        inside = [op for op in ops if function in ("", op.function)]
        if target.isdigit():
            found = [op for op in inside if op.row < int(target) <= op.last_row + 1][-1:]
        else:
            found = [op for op in inside if target in (op.name, op.symbol, *op.results)]
        if target.startswith("%") and len(found) > 1 and not rank:
            lines = some_of([str(op.row + 1) for op in found], 5)
            raise UserError(
                f"{target} names {len(found)} values: put @function before it, or give a line: {lines}"
            )
        return next(iter(found[max(rank - 1, 0) :]), None)


def ops_from(ops: list[PrintedOp], place: Location) -> list[PrintedOp]:
    """With those that were inlined at a call there."""
    return [op for op in ops if any(map(place.covers, (*op.location.places, *op.location.callers)))]


def nearest_row(lines: Sequence[str], row: int, line: str) -> int:
    """Where an op's first line is in another text of its step. Upgrading old ops shifts the rows."""
    start = "".join(line.split()[:1])
    alike = (index for index, each in enumerate(lines) if each.split(None, 1)[:1] == [start])
    return min(alike, key=lambda index: abs(index - row), default=min(row, len(lines) - 1))
