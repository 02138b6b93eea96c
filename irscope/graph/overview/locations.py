"""The names that a front end left in `loc(...)`, as paths such as ("encoder", "layer.0", "attention")."""

import re
from collections.abc import Iterable
from functools import cached_property

from irscope.ir.aliases import aliases_above
from irscope.ir.attributes import unquoted
from irscope.ir.lexer import ALIAS_NAME, STRING, location_spans
from irscope.ir.ops import Op
from irscope.ir.program import Program

Scope = tuple[str, ...]

_PART = re.compile(rf"({STRING})(:\d)?|({ALIAS_NAME})")
_COMPONENT = re.compile(r"[^./]+(?:[./]\d+(?![^./]))*")


class Locations:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._named: dict[str, Scope] = {}

    @cached_property
    def _aliases(self) -> dict[str, str]:
        return aliases_above([self._program.root, *self._program.children(self._program.root)])

    def scope(self, op: Op) -> Scope:
        """Empty if its location is unknown, or only a place in a file."""
        text = op.text[-1].text if op.text else ""
        spans = list(location_spans(text))
        return self._first_name(text[slice(*spans[-1])], 20) if spans else ()

    def _first_name(self, location: str, levels: int) -> Scope:
        for name, is_file, alias in _PART.findall(location):
            if alias and alias not in self._named and levels:
                self._named[alias] = ()
                self._named[alias] = self._first_name(self._aliases.get(alias, ""), levels - 1)
            if scope := self._named.get(alias) if alias else not is_file and _components(unquoted(name)):
                return scope
        return ()


def _components(name: str) -> Scope:
    """TensorFlow joins the names of fused ops with `;`, and puts the op's type first as `Conv2D:`."""
    return () if name.endswith(":") else tuple(_COMPONENT.findall(name.partition(";")[0]))


def common_scope(scopes: Iterable[Scope]) -> Scope:
    """Of those that have one."""
    named = [scope for scope in scopes if scope] or [()]
    first, last = min(named), max(named)
    return first[: next((at for at, (a, b) in enumerate(zip(first, last)) if a != b), len(first))]
