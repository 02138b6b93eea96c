"""Reads symbol references and finds the ops that they name."""

from collections.abc import Iterable

from irscope.ir.attributes import unquoted
from irscope.ir.lexer import SYMBOL_NAME
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.support.lazy_regex import regex

_REFERENCE = regex(SYMBOL_NAME)


def symbols_in(text: str) -> list[str]:
    """The name in each reference: `@a::@"b c"` gives `a` and `b c`."""
    return [unquoted(found[1:]) for found in _REFERENCE.findall(text)] if "@" in text else []


def symbols_named(op: Op) -> set[str]:
    return {*symbols_in(op.properties), *symbols_in(op.attributes)}


def lookup(program: Program, user: Op, reference: str) -> Op | None:
    """The op that a reference names from where `user` stands. Of `@outer::@inner`, the outer op."""
    names = symbols_in(reference)
    return nearest(program.definitions_of(names[0]), program.ancestors(user)) if names else None


def nearest(namesakes: list[Op], ancestors: Iterable[Op]) -> Op | None:
    """Of some ops with one symbol name, the one in the innermost symbol table around a user."""
    tables = (outer.id for outer in ancestors if not outer.is_function)
    return next((op for table in tables for op in namesakes if op.parent == table), None)
