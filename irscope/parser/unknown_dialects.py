"""Marks the ops that MLIR accepted without knowing their dialect."""

from functools import cache

from irscope.bindings.parse import dialects_of, has_dialect, is_registered
from irscope.ir.finding import Finding, objection
from irscope.ir.lexer import DIALECT_ITEM, item_end, masked
from irscope.ir.ops import ROOT, Op
from irscope.ir.program import Program, defined_by
from irscope.parser.objections import mark_all, suggestion
from irscope.parser.recovery.causes import foreign_dialects
from irscope.parser.spelling import items_like, ops_like
from irscope.support.lazy_regex import regex

_ITEMS = [regex(DIALECT_ITEM.pattern.replace("[#!]", sign)) for sign in "#!"]
"""A pattern that starts with one character crosses a model several times faster."""


def mark_unknown_dialects(program: Program, text: str, tool: str | None) -> None:
    """MLIR takes the ops, attributes and types of a dialect that it lacks as they are, unverified."""

    @cache
    def is_unknown(dialect: str) -> bool:
        if dialect == "builtin":
            return False
        return dialect not in dialects_of(tool) if tool and dialects_of(tool) else not has_dialect(dialect)

    def fault_of(op: Op) -> Finding | None:
        dialect, subject = op.name.partition(".")[0], op.name
        if op.name in names:
            if dialect not in foreign and (meant := ops_like(op.name)):
                return objection("error", f"unregistered operation '{op.name}'", suggestion(meant))
            if not is_unknown(dialect):
                return objection("unchecked", f"unregistered operation '{op.name}'")
        else:
            parts = (op.properties, op.attributes, *op.operand_types, *(v.type for v in defined_by(op)))
            items = DIALECT_ITEM.finditer(masked(written := " ".join(parts)))
            if not (item := next((item for item in items if item[1] in unknown), None)):
                return None
            dialect, subject = item[1], item[0]
            if meant := items_like(subject, written[item.end() : item_end(item)]):
                return objection("error", f"{subject} is of an unregistered dialect", suggestion(meant))
        return objection("unchecked", f"{tool or 'MLIR'} does not know the dialect '{dialect}' of {subject}")

    names = {op.name for op in program.ops.values() if op.id != ROOT}
    names = {
        name for name in names if (is_unknown(name.partition(".")[0]) if tool else not is_registered(name))
    }
    foreign = foreign_dialects(names)
    # From the text, since the records also hold irscope's own stand-ins.
    unknown = set(filter(is_unknown, {name for item in _ITEMS for name in item.findall(text)}))
    if not (unknown or names):
        return
    readable = (op for op in program.ops.values() if op.id != ROOT and not op.opaque)
    suspects = (op for op in readable if unknown or op.name in names)
    mark_all(program, {op.id: found for op in suspects if (found := fault_of(op))})
