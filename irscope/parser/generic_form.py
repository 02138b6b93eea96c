"""Reads generic form as MLIR prints it: one op a line, with locations and no aliases."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct

from irscope.ir.lexer import STRING, bracket_end
from irscope.ir.types import function_signature
from irscope.parser.distinct import with_own_numbers
from irscope.support.lazy_regex import regex


class RawBlock(Struct, gc=False):
    label: str
    arguments: list[tuple[str, str, int, int]]
    """The name, type, line and column of each."""
    ops: list["RawOp"]


class Tail(NamedTuple):
    """All that follows an op's operands. Most ops of a model share theirs with many others."""

    properties: str
    attributes: str
    operand_types: tuple[str, ...]
    result_types: tuple[str, ...]


class RawOp(Struct, gc=False):
    """An op with the printer's names. Line 0 means that it has no place in the parsed text."""

    name: str
    result: str
    operands: list[str]
    successors: list[str]
    regions: list[list[RawBlock]]
    tail: Tail = Tail("", "", (), ())
    line: int = 0
    column: int = 0


_HEAD = regex(rf"(?:(%[^\s:]+)(?::\d+)? = )?({STRING})\(([^)]*)\)(?:\[([^\]]*)\])? ")
_PLACE = regex(r'"(?:-|<stdin>)":(\d+):(\d+)\)')
_ARGUMENT = regex(rf"(%[^\s:]+): (.+?) loc\((?:{_PLACE.pattern}|.*?\))(?=, %|\):)")
_ENDS_WITH_LOCATION = regex(r' loc\((?:unknown|"|fused|callsite).*\)$')
_ENTRY = "^bb0"
"""The printer leaves this label out, even if broken IR branches to it."""


def read_generic(form: str) -> RawOp:
    """The outermost op of `form`."""
    form = with_own_numbers(form)
    top = RawBlock("", [], [])
    block = top
    open_ops: list[tuple[RawOp, RawBlock, str]] = []
    lines = iter(form.split("\n"))
    for line in lines:
        line = line.lstrip()
        first = line[:1]
        if first in ("%", '"'):
            head = _HEAD.match(line)
            assert head, line
            result, name, operands, successors = head.groups("")
            targets = successors.split(", ") if successors else []
            op = RawOp(name[1:-1], result, operands.split(", ") if operands else [], targets, [])
            if not block.ops and open_ops and not open_ops[-1][0].regions[-1]:
                open_ops[-1][0].regions[-1].append(block)
            block.ops.append(op)
            rest, place = _whole(line[head.end() :], lines)
            if rest.endswith("({"):
                op.regions.append([])
                open_ops.append((op, block, rest[:-2]))
                block = RawBlock(_ENTRY, [], [])
            else:
                op.tail = _tail(rest)
                op.line, op.column = place
        elif first == "^":
            block = _block(line)
            open_ops[-1][0].regions[-1].append(block)
        elif line == "}, {":
            open_ops[-1][0].regions.append([])
            block = RawBlock(_ENTRY, [], [])
        elif first == "}":
            op, block, properties = open_ops.pop()
            rest, (op.line, op.column) = _whole(line[3:], lines)
            op.tail = _tail(properties + rest)
        if top.ops and not open_ops:
            break
    return top.ops[0]


def _whole(rest: str, lines: Iterator[str]) -> tuple[str, tuple[int, int]]:
    """The rest of an op's line without its location, and that location. A few attributes span lines."""
    while not rest.endswith("({"):
        text, _, location = rest.rpartition(" loc(")
        if place := _PLACE.fullmatch(location):
            return text, (int(place[1]), int(place[2]))
        if _ENDS_WITH_LOCATION.search(rest):
            return text, (0, 0)
        rest += " " + next(lines).strip()
    return rest, (0, 0)


@lru_cache(maxsize=16384)
def _tail(text: str) -> Tail:
    properties = attributes = ""
    if text.startswith("<"):
        end = bracket_end(text, 0)
        properties, text = text[1 : end - 1].removeprefix("{").removesuffix("}"), text[end + 1 :]
    if text.startswith("{"):
        end = bracket_end(text, 0)
        attributes, text = text[1 : end - 1], text[end + 1 :]
    return Tail(properties, attributes, *function_signature(text.removeprefix(": ")))


def _block(line: str) -> RawBlock:
    found = _ARGUMENT.findall(line)
    arguments = [(name, kind, int(row or 0), int(column or 0)) for name, kind, row, column in found]
    return RawBlock(line.partition(":")[0].partition("(")[0], arguments, [])
