"""The places in a source that a `loc(...)` names."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from irscope.ir.attributes import unquoted
from irscope.ir.lexer import ALIAS_USE, STRING, bracket_end, location_spans, map_locations
from irscope.lineage.excerpt import Aliases
from irscope.support.errors import UserError
from irscope.support.files import as_text, read_input

_TOKEN = re.compile(rf"({STRING})(?::(\d+)(?::(\d+))?)?|({ALIAS_USE})|\bat\b|[()<]")
_WRITTEN = re.compile(r"(.*?)(?::(\d{1,12}))?(?::(\d{1,12}))?", re.DOTALL)
_DEEPEST = 200
"""Aliases in aliases: one may be defined by itself."""


class Location(NamedTuple):
    file: str
    """With no line, the name of a named location."""
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return ":".join([self.file, *map(str, filter(None, self[1:]))])

    @staticmethod
    def parse(text: str) -> "Location":
        """`model.py:3:1`, `model.py:3` or a name."""
        parts = _WRITTEN.fullmatch(text.strip())
        assert parts
        return Location(parts[1].strip('"'), int(parts[2] or 0), int(parts[3] or 0))

    def covers(self, other: "Location") -> bool:
        """What it leaves out may be anything: the folders, the column, or the line too."""
        is_that_file = f"/{other.file}".endswith("/" + self.file.removeprefix("/"))
        return is_that_file and self.line in (0, other.line) and self.column in (0, other.column)

    def lines(self, folders: Iterable[Path]) -> list[str]:
        """Those of its file, which is looked for by its path and then by its name. Raises UserError."""
        given = Path(self.file)
        paths = [folder / path for folder in folders for path in (given, given.name)] if self.line else []
        found = next((path for path in paths if os.path.isfile(path)), None)  # noqa: PTH113 - never raises
        if found is None:
            raise UserError(f"{self.file} is not a file here")
        lines = as_text(read_input(str(found.absolute()))).split("\n")
        if self.line > len(lines):
            raise UserError(f"{found} has no line {self.line}")
        return lines


class Located(NamedTuple):
    """What one `loc(...)` says. A fused one has several places."""

    places: tuple[Location, ...] = ()
    callers: tuple[Location, ...] = ()
    """The calls that the op was inlined at, and the names around its places."""


def split_locations(line: str) -> tuple[str, tuple[str, ...], str]:
    """A line without its locations; those of its block arguments; and the one that ends it, if any."""
    spans = list(location_spans(line))
    found = [line[start:end] for start, end in spans]
    last = found.pop() if spans and not line[spans[-1][1] :].strip() else ""
    return map_locations(line, lambda _: "") if spans else line, tuple(found), last


@lru_cache(maxsize=4096)
def located(text: str, aliases: Aliases | None, depth: int = 0) -> Located:
    places: list[Location] = []
    callers: list[Location] = []
    calls: list[int] = []
    """How deep each `at` stands that is still open."""
    nesting = done = 0
    for token in _TOKEN.finditer(text):
        if token.start() < done:
            continue
        if token[0] == "<":  # The metadata of a fused location.
            done = bracket_end(text, token.start())
        elif token[0] == "(":
            nesting += 1
        elif token[0] == ")":
            calls = [each for each in calls if each < nesting]
            nesting -= 1
        elif token[0] == "at":
            calls.append(nesting)
        elif token[1]:
            place = Location(unquoted(token[1]), int(token[2] or 0), int(token[3] or 0))
            (callers if calls else places).append(place)
        elif aliases and depth < _DEEPEST:
            inner = located(aliases.bodies.get(token[4], ""), aliases, depth + 1)
            (callers if calls else places).extend(inner.places)
            callers += inner.callers
    # A name, such as that of a layer or of a kind of op, says less than the line that it wraps.
    lines = [place for place in places if place.line]
    names = [place for place in places if not place.line] if lines else []
    return Located(tuple(dict.fromkeys(lines or places)), tuple(dict.fromkeys(callers + names)))
