"""Notes on an op's record what is wrong with it, or why it is unchecked, so that steps keep that."""

import re
from collections.abc import Mapping
from functools import cache

from msgspec.structs import replace

from irscope.mlir.parse import dialects_of, has_dialect
from irscope.model.change import Change
from irscope.model.ir import ROOT, Objection, Op
from irscope.model.program import Program, defined_by
from irscope.model.syntax import masked

DIALECT_ITEM = re.compile(r"[#!]([A-Za-z_]\w*)(?:\.[\w$.]+|(?=<))")
"""A dialect's attribute or type."""


def mark(program: Program, op: Op, objection: Objection) -> None:
    mark_all(program, {op.id: objection})


def mark_all(program: Program, objections: Mapping[int, Objection]) -> None:
    """An op keeps the objection that it has, unless the new one is its first error."""
    before = [
        op
        for op in map(program.ops.__getitem__, objections)
        if not op.objection or (op.objection.severity, objections[op.id].severity) == ("unchecked", "error")
    ]
    if before:
        program.apply(Change(tuple(before), tuple(replace(op, objection=objections[op.id]) for op in before)))


def mark_unknown_dialects(program: Program, text: str, tool: str | None) -> None:
    """MLIR takes the ops, attributes and types of a dialect that it lacks as they are, unverified."""

    @cache
    def is_unknown(dialect: str) -> bool:
        if dialect == "builtin" or dialect.startswith("irscope"):
            return False
        return dialect not in dialects_of(tool) if tool and dialects_of(tool) else not has_dialect(dialect)

    def objection(op: Op) -> Objection | None:
        dialect, subject = op.name.partition(".")[0], op.name
        if not is_unknown(dialect):
            parts = (op.properties, op.attributes, *op.operand_types, *(v.type for v in defined_by(op)))
            items = DIALECT_ITEM.finditer(masked(" ".join(parts)))
            if not (item := next((item for item in items if is_unknown(item[1])), None)):
                return None
            dialect, subject = item[1], item[0]
        return Objection("unchecked", f"{tool or 'MLIR'} does not know the dialect '{dialect}' of {subject}")

    names = {name for name in {op.name for op in program.ops.values()} if is_unknown(name.partition(".")[0])}
    has_items = any(map(is_unknown, set(DIALECT_ITEM.findall(text))))
    suspects = (op for op in program.ops.values() if op.id != ROOT and (has_items or op.name in names))
    mark_all(program, {op.id: found for op in suspects if (found := objection(op))})
