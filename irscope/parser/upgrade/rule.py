"""The kinds of upgrade rule, and what a rule can see."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from irscope.ir.aliases import expand_aliases
from irscope.ir.lexer import indent_of
from irscope.ir.types import Shaped, shaped
from irscope.parser.recovery.outline import Outline, Statement
from irscope.parser.source_map import Edit
from irscope.support.lazy_regex import regex

_SPACED_X = regex(r"(?<=[\d?])\s*x\s*")


class Site:
    """One op while it is being upgraded."""

    def __init__(self, outline: Outline, statement: Statement, taken: set[str]) -> None:
        self.outline, self.statement, self.name = outline, statement, statement.name
        self.added: list[str] = []
        """New ops, to go just above it."""
        self.inner_edits: list[Edit] = []
        self._taken = taken

    @property
    def indent(self) -> str:
        text, start = self.outline.text, self.statement.start
        return indent_of(text[text.rfind("\n", 0, start) + 1 : start])

    @property
    def text(self) -> str:
        return self.outline.code[self.statement.name_end : self.statement.end]

    def shaped(self, type_text: str) -> Shaped | None:
        return written_type(expand_aliases(type_text, self.outline.alias_bodies))

    def fresh(self, hint: str) -> str:
        name, number = f"%{hint}", len(self._taken)
        while name in self._taken or name in self.outline.value_names:
            name, number = f"%{hint}_{number}", number + 1
        self._taken.add(name)
        return name

    def add(self, hint: str, op: str) -> str:
        name = self.fresh(hint)
        self.added.append(f"{name} = {op}")
        return name

    def size(self, value: str, type_text: str, dim: int) -> str:
        """A value that holds the size of a dim at run time."""
        dialect = "memref" if "memref<" in expand_aliases(type_text, self.outline.alias_bodies) else "tensor"
        index = self.add(f"dim{dim}", f"arith.constant {dim} : index")
        return self.add("size", f"{dialect}.dim {value}, {index} : {type_text.strip()}")


class Respell(NamedTuple):
    """Replaces an attribute's or a type's spelling, wherever it stands."""

    notice: str
    clue: str
    """Text without which the pattern need not be tried."""
    old: str
    new: str | Callable[..., str | None]
    """A format string over the groups, or a function of them."""


class Rename(NamedTuple):
    ops: str
    """Must match the whole name, quoted or not."""
    new: str | Callable[[Site], str | None]


class Rewrite(NamedTuple):
    """Replaces part of an op's own text, from its name on. It sees what the rules above it wrote."""

    notice: str
    ops: str
    old: str
    new: str | Callable[..., str | None]
    """A format string over the groups, or a function of the Site and them. None leaves the text alone."""


DECLARED: list[Rewrite] = []
_Writer = TypeVar("_Writer", bound=Callable[..., str | None])


def rewrite(notice: str, ops: str, old: str) -> Callable[[_Writer], _Writer]:
    """Declares a Rewrite, with the decorated function as its `new`."""

    def declare(new: _Writer) -> _Writer:
        DECLARED.append(Rewrite(notice, ops, old, new))
        return new

    return declare


def written_type(text: str) -> Shaped | None:
    """Reads a type as a person wrote it, and MLIR has not checked yet. None if it is malformed."""
    try:
        return shaped(_SPACED_X.sub("x", text.strip()))
    except ValueError:
        return None
