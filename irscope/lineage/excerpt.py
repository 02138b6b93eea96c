"""Some lines of a step's text, with the aliases that they may use."""

import re
from functools import cached_property
from typing import NamedTuple

from irscope.ir.lexer import ALIAS_NAME, ALIAS_USE

_DEFINITION = re.compile(rf"\n({ALIAS_NAME}) = (.*)")
_USE = re.compile(ALIAS_USE)


class Aliases:
    """Those of one text. A dump of a whole module has them, and a dump of a function writes them out."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._written_out: dict[str, str] = {}
        self._holding: dict[str, set[str]] = {}

    @cached_property
    def bodies(self) -> dict[str, str]:
        return dict(_DEFINITION.findall("\n" + self._text))

    def written_out(self, code: str) -> str:
        return _USE.sub(self._body, code) if self.bodies and ("#" in code or "!" in code) else code

    def _body(self, use: re.Match[str]) -> str:
        name = use[0]
        if name in self.bodies and name not in self._written_out:
            self._written_out[name] = name  # One that is defined by itself stays a name there.
            self._written_out[name] = self.written_out(self.bodies[name])
        return self._written_out.get(name, name)

    def holding(self, text: str) -> set[str]:
        """Those that stand for something that holds `text`."""
        if text not in self._holding:
            names = self._holding[text] = set()
            for name, body in self.bodies.items() if text in self._text else ():
                if text in body or (names and not names.isdisjoint(_USE.findall(body))):
                    names.add(name)
        return self._holding[text]


class Excerpt(NamedTuple):
    text: str
    aliases: Aliases

    @staticmethod
    def whole(text: str) -> "Excerpt":
        return Excerpt(text, Aliases(text))

    def count(self, text: str) -> int:
        """The lines that hold `text`. An alias counts where it is used, and not where it is defined."""
        names = self.aliases.holding(text)
        if not names and text not in self.text:
            return 0
        return sum(
            text in line or not (not names or names.isdisjoint(_USE.findall(line)))
            for line in self.text.split("\n")
            if not (line.startswith(("#", "!")) and _DEFINITION.match("\n" + line))
        )
