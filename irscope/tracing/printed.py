"""The ops of a tool's printout in generic form, which has one op to a line, and where each came from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from irscope.ir.lexer import VALUE_NAME, bracket_end, map_locations, split_top_level

GENERIC = ("--verify-each=0", "--mlir-print-local-scope", "--mlir-print-debuginfo", "--mlir-print-op-generic")
Place = tuple[int, int]
"""A line and a column of the tool's input."""

_OP = re.compile(r' *(?:(%\w+)(?::(\d+))? = )?"([^"]+)"\(([^)]*)\)')
_PLACE = re.compile(r'<stdin>"?:(\d+):(\d+)')
_ARGUMENT = re.compile(r"(%\w+): .*? loc\((.*?)\)")
_DEFINED = re.compile(rf"((?:{VALUE_NAME}(?::\d+)?\s*,?\s*)+)=\s*$")
_GROUP = re.compile(rf"({VALUE_NAME})(?::(\d+))?")


@dataclass(eq=False)
class GenericOp:
    name: str
    results: list[str]
    operands: list[str]
    line: int
    """The index of its first line."""
    parent: "GenericOp | None"
    lines: list[str] = field(default_factory=list, repr=False)
    """With those of the ops that it holds."""
    children: list["GenericOp"] = field(default_factory=list, repr=False)
    from_end: int = 0
    """As a finding counts it."""

    @property
    def location(self) -> str:
        return self.lines[-1].rpartition(" loc(")[2].removesuffix(")")

    @property
    def place(self) -> Place | None:
        return place_in(self.location)

    @property
    def own_text(self) -> str:
        """Without its regions and its location."""
        tail = self.lines[-1].rpartition(" loc(")[0]
        return self.lines[0] + tail if self.lines[1:] else tail

    @property
    def types(self) -> list[str]:
        """Those of its operands, then those of its results."""
        signature = self.own_text[self.own_text.rindex(" : (") + 3 :]
        end = bracket_end(signature, 0)
        results = signature[end:].removeprefix(" -> ")
        results = results[1:-1] if results.startswith("(") else results
        return [*split_top_level(signature[1 : end - 1]), *split_top_level(results)]

    @property
    def arguments(self) -> dict[str, Place | None]:
        """Those of its first block."""
        header = self.lines[1] if self.lines[1:] and self.lines[1].lstrip().startswith("^") else ""
        return {name: place_in(location) for name, location in _ARGUMENT.findall(header)}

    def string(self, attribute: str) -> str:
        """A string or symbol attribute; empty if it has none."""
        found = re.search(rf'\b{attribute} = [@"]+([^",}}]*)', self.lines[0])
        return found[1] if found else ""

    def definer(self, value: str) -> "GenericOp | None":
        """The op that yields one of its operands, or whose argument that is."""
        outer = self.parent
        while outer and value not in outer.arguments:
            if found := next((op for op in outer.children if value in op.results), None):
                return found
            outer = outer.parent
        return outer

    def given_names(self, source: Sequence[str]) -> dict[str, str]:
        """What the input calls its results and arguments, as far as they are the input's."""
        names = dict(zip(self.results, names_at(source, self.place, self.name)))
        for argument, place in self.arguments.items():
            if place and (name := _GROUP.match(_split(source, place)[1])):
                names[argument] = name[1]
        return names


def generic_ops(text: str) -> list[GenericOp]:
    """In the order of a program's walk."""
    lines, ops = text.split("\n"), list[GenericOp]()
    outer: GenericOp | None = None
    for index, line in enumerate(lines):
        if found := _OP.match(line):
            operands = found[4].split(", ") if found[4] else []
            ops.append(op := GenericOp(found[3], _spread(found[1], found[2]), operands, index, outer, [line]))
            if outer:
                outer.children.append(op)
            outer = op if line.endswith("({") else outer
        elif outer and line.lstrip().startswith("})"):
            outer.lines, outer = lines[outer.line : index + 1], outer.parent
    for index, op in enumerate(ops):
        op.from_end = len(ops) - index
    return ops


def place_in(text: str) -> Place | None:
    found = _PLACE.search(text)
    return (int(found[1]), int(found[2])) if found else None


def is_at(source: Sequence[str], place: Place, op_name: str) -> bool:
    """Whether the input's op at a place is of this kind."""
    return _split(source, place)[1].lstrip('"').startswith((op_name, op_name.removeprefix("func.")))


def names_at(source: Sequence[str], place: Place | None, op_name: str) -> list[str]:
    """The names of the results of the input's op at a place, if it is of this kind."""
    if not (
        place and is_at(source, place, op_name) and (defined := _DEFINED.search(_split(source, place)[0]))
    ):
        return []
    return [each for name, count in _GROUP.findall(defined[1]) for each in _spread(name, count)]


def without_locations(text: str) -> str:
    """With blanks in their place, so that the tool gives each op its place in the text."""
    return map_locations(text, lambda location: re.sub(".", " ", location))


def _spread(name: str | None, count: str | None) -> list[str]:
    if not name:
        return []
    return [f"{name}#{index}" for index in range(int(count))] if count else [name]


def _split(source: Sequence[str], place: Place) -> tuple[str, str]:
    """A line of the input before and from a column, which counts bytes."""
    line = source[place[0] - 1].encode() if 0 < place[0] <= len(source) else b""
    return line[: place[1] - 1].decode(errors="replace"), line[place[1] - 1 :].decode(errors="replace")
