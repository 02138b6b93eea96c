"""Tells a mistake in the text from syntax that another dialect or another version of MLIR may accept."""

import re
from collections.abc import Iterable
from functools import cached_property

from msgspec import Struct

from irscope.bindings.parse import errors_in, has_dialect, is_missing_from_its_dialect, is_registered
from irscope.ir.lexer import NAME
from irscope.parser.recovery.outline import Outline, Statement
from irscope.parser.source_map import Draft
from irscope.parser.spelling import ops_like
from irscope.support.lazy_regex import regex

CORE_DIALECTS = frozenset({"builtin", "func", "arith", "math", "tensor", "linalg", "memref", "scf", "cf"})
"""Their history is in the upgrade table, so what still fails to parse in them is a mistake."""

UNKNOWN_OP = regex("not found for custom op|is unknown")
UNDEFINED_ALIAS = regex("undefined symbol alias id '(.*?)'")
_OTHER_VERSION = regex("inherent attribute|properties dictionary is missing")
_BAD_ATTRIBUTE = regex("invalid properties|failed to satisfy constraint")
_REST_OF_NAME = regex(r".[\w.]+")
_SIGN_OF_IR = regex(rf"%{NAME}|\s@{NAME}\s*[({{:=]|\bmodule\b")
_LOCATION_ALIAS = regex(rf"#{NAME}\s*=\s*loc\b")


class Cause(Struct):
    """Something that MLIR refused, at an offset in the kept text."""

    offset: int
    statement: Statement | None
    message: str
    is_mistake: bool
    meant: tuple[str, ...] = ()
    """The names that a misspelled one is close to."""
    dialect: str = "builtin"
    """Whose syntax it breaks."""


class MistakeFinder:
    """Says whether a refusal is the writer's mistake, and which name they may have meant."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline

    def ops_meant(self, name: str) -> list[str]:
        dialect, dot, _ = name.partition(".")
        if dot and not has_dialect(dialect) and dialect in self._foreign_dialects:
            return []
        return ops_like(name)

    @cached_property
    def _foreign_dialects(self) -> set[str]:
        return foreign_dialects(statement.name for statement in self.outline.statements)

    def is_mistake(self, statement: Statement, message: str) -> bool:
        if UNDEFINED_ALIAS.search(message):
            return not self._lacks_its_aliases
        if _OTHER_VERSION.search(message) or self._is_in_its_dictionary(statement, message):
            return False
        if statement.name == "emitc.assign" and message == "expected '<'":
            # LLVM 19 assigns to plain values.
            return "!emitc.lvalue" in self.outline.code
        if statement.quoted:
            return dialect_of(statement) in CORE_DIALECTS or not _BAD_ATTRIBUTE.search(message)
        if "." in statement.name:
            return (
                not UNKNOWN_OP.search(message) or is_registered(statement.name) or self._is_split(statement)
            )
        return not statement.parent or dialect_of(statement.parent) in CORE_DIALECTS

    def _is_split(self, statement: Statement) -> bool:
        """Whether a stray character has cut a known op's name in two, as in `arith.const nt`."""
        rest = _REST_OF_NAME.match(self.outline.text, statement.name_end)
        return bool(
            rest and is_missing_from_its_dialect(statement.name) and ops_like(statement.name + rest[0])
        )

    def _is_in_its_dictionary(self, statement: Statement, message: str) -> bool:
        """Whether the keyword that MLIR expects is there as an attribute, as it once was written."""
        keyword = re.search(r"expected '(\w+)'$", message)
        dictionaries = (text for _, text in self.outline.dictionaries(statement))
        return keyword is not None and any(keyword[1] in re.findall(r"\w+", text) for text in dictionaries)

    @cached_property
    def _lacks_its_aliases(self) -> bool:
        """Whether it is ops cut from a function, without the head of their file."""
        names = (statement.name for statement in self.outline.top.statements)
        return not self.outline.aliases and not any(name.endswith(("func", "module")) for name in names)


def unknown_op(name: str) -> str:
    """As MLIR's parser puts it."""
    dialect, dot, _ = name.partition(".")
    if dot and not has_dialect(dialect):
        return f"Dialect `{dialect}' not found for custom op '{name}'"
    return f"custom op '{name}' is unknown"


def looks_like_ir(outline: Outline) -> bool:
    """Without a sign of it, `os.system(x)` or `see.you later` would pass for an op of some dialect."""
    return bool(_SIGN_OF_IR.search(outline.code))


def location_faults(kept: Draft, tool: str | None) -> list[Cause]:
    """The first fault of a text that MLIR has accepted without its `loc(...)` annotations."""
    errors = errors_in(kept.text, tool)
    if not errors:
        return []
    error = errors[0]
    offset = kept.offset_at(error.line, error.column) if error.line else 0
    is_left_out = "alias" in error.message and not tool and not _LOCATION_ALIAS.search(kept.code)
    return [Cause(offset, Outline(kept).at(offset), error.message, not is_left_out)]


def dialect_of(statement: Statement) -> str:
    """A bare name counts as builtin."""
    dialect, dot, _ = statement.name.partition(".")
    return dialect if dot else "builtin"


def foreign_dialects(op_names: Iterable[str]) -> set[str]:
    """Those that MLIR lacks, with an op that is no near miss of one that it has."""
    parts = (name.partition(".") for name in set(op_names))
    return {
        head for head, dot, rest in parts if dot and not has_dialect(head) and not ops_like(f"{head}.{rest}")
    }


def shows_another_version(cause: Cause) -> bool:
    if cause.is_mistake or not cause.statement:
        return False
    return bool(_OTHER_VERSION.search(cause.message)) or is_missing_from_its_dialect(cause.statement.name)
