"""The ops of printed IR, read by lines and braces. It knows no op's syntax, so any dialect will do."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from irscope.ir.lexer import BLOCK_NAME, STRING, SYMBOL_NAME, VALUE_NAME, masked, without_comments
from irscope.lineage.excerpt import Excerpt
from irscope.lineage.locations import Located, Location, located, split_locations
from irscope.parser.recovery.outline import STATEMENT

_STATEMENT = re.compile(STATEMENT)
_VALUE = re.compile(rf"{STRING}|({VALUE_NAME}|{BLOCK_NAME})")
_SYMBOL = re.compile(
    rf'(?: +(?:public|private|nested|internal|external))? +({SYMBOL_NAME})(?!::)|.*?\bsym_name = "([^"]*)"'
)


class _Line(NamedTuple):
    code: str
    """Without its comments and locations."""
    shape: str
    """That without the names of values and blocks."""
    name: str
    """Of the op that it starts, if any."""
    symbol: str
    results: tuple[str, ...]
    values: tuple[str, ...]
    closes: bool
    opens: bool
    inner_locations: tuple[str, ...]
    location: str


@dataclass(eq=False, slots=True)
class PrintedOp:
    index: int
    name: str
    row: int
    last_row: int
    code: str
    """Its first line."""
    shape: str
    """Its own lines, with aliases written out and without the names of values."""
    parent: "PrintedOp | None"
    symbol: str = ""
    """The one that it defines, if it has a body."""
    function: str = ""
    """The nearest symbol at or around it."""
    results: tuple[str, ...] = ()
    operands: list["PrintedOp | None"] = field(default_factory=list)
    """Their producers. None for an argument."""
    arguments: list[tuple[int, int] | None] = field(default_factory=list)
    """For each operand that is an argument, the depth of its region and its place there."""
    users: list["PrintedOp"] = field(default_factory=list)
    location: Located = Located()  # noqa: RUF009 - frozen
    argument_places: tuple[Location, ...] = ()


@lru_cache(maxsize=1 << 15)
def _read(line: str) -> _Line:
    code, inner, location = split_locations((without_comments(line) if "//" in line else line).strip())
    start = _STATEMENT.match(code)
    name = (start["named"] or start["unnamed"]).strip('"') if start else ""
    split = start.start("named") if start and start["named"] else 0
    results, values = (
        tuple(each for each in _VALUE.findall(text) if each.startswith("%"))
        for text in (code[:split], code[split:])
    )
    opens = code.endswith("{") and masked(code).endswith("{")
    named = _SYMBOL.match(code, start.end()) if start and opens and not results else None
    symbol = (named[1] or f"@{named[2]}") if named else ""
    shape = _VALUE.sub(lambda token: token[0][0] if token[1] else token[0], code)
    return _Line(code, shape, name, symbol, results, values, code.startswith("}"), opens, inner, location)


def outline(excerpt: Excerpt, function: str = "") -> list[PrintedOp]:
    """In the order of the text. `function` is the symbol around the excerpt."""
    ops: list[PrintedOp] = []
    around: list[tuple[PrintedOp, int]] = []
    """Each op whose region is open, with how many names were defined outside it."""
    defined: dict[str, PrintedOp | None] = {}
    places: dict[str, tuple[int, int]] = {}
    aliases, op = excerpt.aliases, None
    for row, text in enumerate(excerpt.text.split("\n")):
        if text.startswith("{-#"):
            break
        if text.startswith(("#", "!")) or not (line := _read(text)).code:
            continue
        shape = aliases.written_out(line.shape)
        if line.name:
            parent = around[-1][0] if around else None
            inside = line.symbol or (parent.function if parent else function)
            op = PrintedOp(
                len(ops), line.name, row, row, line.code, shape, parent, line.symbol, inside, line.results
            )
            ops.append(op)
        elif line.closes and around:
            op, outside = around.pop()
            while len(defined) > outside:
                defined.popitem()
        elif line.code[0] == "^" and around:
            op = around[-1][0]
        if op is None:
            continue
        if not line.name:
            op.shape, op.last_row = f"{op.shape} {shape}", row
        is_a_label = line.code[0] == "^"
        for value in () if is_a_label else line.values:
            if value in defined or not line.opens:
                op.operands.append(producer := defined.get(value))
                op.arguments.append(None if producer else places.get(value))
                if producer:
                    producer.users.append(op)
        defined.update(dict.fromkeys(line.results, op))
        if line.opens:
            around.append((op, len(defined)))
        if line.opens or is_a_label:
            new = [value for value in line.values if value not in defined]
            defined.update(dict.fromkeys(new))
            places.update((value, (len(around), place)) for place, value in enumerate(new))
        if line.location:
            op.location = located(line.location, aliases if "#" in line.location else None)
        for each in line.inner_locations:
            op.argument_places += located(each, aliases if "#" in each else None).places
    return ops


def with_bodies(ops: list[PrintedOp], op: PrintedOp) -> list[PrintedOp]:
    """An op and all that it holds."""
    end = op.index + 1
    while end < len(ops) and ops[end].row <= op.last_row:
        end += 1
    return ops[op.index : end]


def plain_lines(excerpt: Excerpt) -> list[str]:
    """Its code with aliases written out, and without what does not change its meaning."""
    lines = (line for line in excerpt.text.split("\n") if not line.startswith(("#", "!")))
    return [excerpt.aliases.written_out(code) for line in lines if (code := _read(line).code)]


def renumbered(lines: Iterable[str]) -> str:
    """Values and blocks are named in the order in which they come."""
    names: dict[str, str] = {}
    return _VALUE.sub(
        lambda token: names.setdefault(token[1], f"%{len(names)}") if token[1] else token[0], "\n".join(lines)
    )
