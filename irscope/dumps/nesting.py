"""A printed module as a tree of the ops that passes run on, so that a dump can take its op's place."""

import re
import textwrap
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from irscope.dumps.dump import Owner, owner_of
from irscope.ir.lexer import VALUE_USE

Place = tuple[int, ...]
"""The way down to an op: its index among the parts of each op around it."""

_FEW = 8
_VALUE = re.compile(VALUE_USE)


class Printed:
    """One op's lines, as MLIR indents them. It is split up only when something inside it is wanted."""

    def __init__(self, text: str, indent: str = "") -> None:
        self._text, self.indent = text, indent
        self.owner = owner_of(text)

    @cached_property
    def parts(self) -> "list[Printed | str]":
        """The ops directly inside it, and the text around them. A function's ops are not dumped alone."""
        text, inner = self._text, self.indent + "  "
        heads = re.compile(rf"\n({inner}[A-Za-z\"].*)")
        closing = re.compile(rf"\n{inner}\}}.*(?<!\{{)$", re.MULTILINE)
        parts: list[Printed | str] = []
        done, last = 0, text.rfind(f"\n{self.indent}}}") + 1
        while not self.owner.is_function and (head := heads.search(text, max(done - 1, 0), last)):
            close = closing.search(text, head.end(), last) if head[1].endswith("{") else None
            start, end = head.start(1), (close or head).end() + 1
            parts += text[done:start], Printed(text[start:end], inner)
            done = end
        return [*parts, text[done:last], text[last:]]

    @property
    def text(self) -> str:
        if "parts" not in vars(self):
            return self._text
        return "".join(part if isinstance(part, str) else part.text for part in self.parts)

    def inside(self, place: Place = ()) -> Iterator[tuple[Place, "Printed"]]:
        for index, part in enumerate(self.parts):
            if isinstance(part, Printed):
                yield (*place, index), part
                yield from part.inside((*place, index))

    def symbols(self) -> set[object]:
        inner = ((len(place), op.owner.symbol) for place, op in self.inside() if op.owner.symbol)
        return {self.owner.symbol, *inner}

    def lines(self) -> set[object]:
        return {line.strip() for line in _VALUE.sub("%", self.text).split("\n")}


class Module:
    def __init__(self, text: str) -> None:
        self.root = Printed(text)

    @cached_property
    def _places(self) -> defaultdict[Owner, list[Place]]:
        places = defaultdict(list)
        for place, op in self.root.inside():
            places[op.owner].append(place)
        return places

    def at(self, place: Place) -> Printed:
        op = self.root
        for index in place:
            inner = op.parts[index]
            assert isinstance(inner, Printed)
            op = inner
        return op

    def scope_of(self, place: Place) -> tuple[str, ...]:
        """The symbols of the ops around a place."""
        around = (self.at(place[:depth]).owner.symbol for depth in range(len(place)))
        return tuple(filter(None, around))

    def row_of(self, place: Place) -> int:
        """How many lines come before an op."""
        earlier = (part for depth, index in enumerate(place) for part in self.at(place[:depth]).parts[:index])
        return sum((part if isinstance(part, str) else part.text).count("\n") for part in earlier)

    def place_of(self, dump: Printed) -> Place | None:
        """Of the op that a dump shows. Of several with its name, or with none, the most like it."""
        places = self._places.get(dump.owner, [])
        is_one_of_many = len(places) > _FEW and self._sharing_a_symbol(dump)
        places = is_one_of_many or [*([()] if dump.owner.is_module else []), *places]
        for features in (Printed.symbols, Printed.lines):
            if len(places) > 1:
                wanted = features(dump)
                scores = [_overlap(wanted, features(self.at(place))) for place in places]
                best = max(scores)
                places = [place for place, score in zip(places, scores) if score == best]
        return places[0] if places else None

    def _sharing_a_symbol(self, dump: Printed) -> list[Place]:
        """The ops of its kind that hold one of its rarer symbols, so that not all need be compared."""
        found: set[Place] = set()
        for inner, op in dump.inside():
            if op.owner.symbol and len(namesakes := self._places.get(op.owner, ())) <= _FEW:
                found.update(place[: -len(inner)] for place in namesakes if len(place) >= len(inner))
        fitting = (at for at in found if (self.at(at).owner == dump.owner if at else dump.owner.is_module))
        return sorted(fitting)

    def spelled(self, place: Place, text: str) -> str:
        """A dump, as it is printed in its place. Only a module may drop the dialect of one inside it."""
        old = self.at(place)
        is_in_full = text.startswith("module") and old.text.lstrip().startswith("builtin.")
        return textwrap.indent("builtin." * is_in_full + text, old.indent)

    def replace(self, place: Place, text: str) -> None:
        old = self.at(place)
        self.at(place[:-1]).parts[place[-1]] = new = Printed(self.spelled(place, text), old.indent)
        if "_places" in vars(self) and not old.owner.is_function:
            for at, each in old.inside(place):
                places = self._places[each.owner]
                del places[bisect_left(places, at)]
            for at, each in new.inside(place):
                insort(self._places[each.owner], at)

    def append(self, text: str) -> Place:
        """For an op that the module was not known to hold."""
        parts, op = self.root.parts, Printed(textwrap.indent(text, "  "), "  ")
        place = (len(parts) - 1,)
        for at, each in ((place, op), *op.inside(place)):
            self._places[each.owner].append(at)
        parts.insert(-1, op)
        return place


def _overlap(one: set[object], other: set[object]) -> float:
    return len(one & other) / len(one | other)
