"""The whole program as of one dump: the latest dump of each op, in the last whole module."""

from collections.abc import Callable
from functools import lru_cache

from msgspec import Struct

from irscope.dumps.banners import Dump
from irscope.dumps.dump import Owner, ir_in, without_aliases
from irscope.dumps.nesting import Module, Place

NO_MODULE = "module {\n}\n"
"""Holds the ops dumped before any whole module is, so that the first whole dump is a small change."""


class Part(Struct, frozen=True, eq=False):
    """A dump, and the earlier ones back to a whole module that complete it. It is its step's `source`."""

    dump: Dump
    owner: Owner
    earlier: "Part | None"
    place: Place
    """Empty for a whole module."""
    is_first: bool
    """No earlier dump shows its op."""
    is_unchanged: bool
    """It prints as the op that it replaces did, but for aliases."""
    is_bare: bool
    """Its op has no name and is all that has been dumped, so it is shown with no module around it."""

    def __call__(self) -> str:
        return _ir(self.dump.read) if self.is_bare else self.module().root.text

    def module(self) -> Module:
        needed: list[Part] = []
        redone: set[Place] = set()
        current: Part | None = self
        while current and current.place:
            place = current.place
            if current.is_first or not any(place[:depth] in redone for depth in range(1, len(place) + 1)):
                needed.append(current)
            redone.add(place)
            current = current.earlier
        module = Module(_ir(current.dump.read) if current else NO_MODULE)
        for each in reversed(needed):
            each.put_in(module)
        return module

    def put_in(self, module: Module) -> None:
        text = without_aliases(_ir(self.dump.read))
        if self.is_first:
            module.append(text)
        else:
            module.replace(self.place, text)


@lru_cache(maxsize=8)
def _ir(read: Callable[[], str]) -> str:
    return ir_in(read())
