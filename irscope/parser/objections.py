"""Notes on an op's record what is wrong with it, or why it is unchecked, so that steps keep that."""

import re
from bisect import bisect
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Literal

from msgspec.structs import replace

from irscope.bindings.parse import dialects_of, has_dialect, is_registered
from irscope.ir.change import Change
from irscope.ir.lexer import bracket_end, masked
from irscope.ir.ops import ROOT, Objection, Op
from irscope.ir.program import Program, defined_by
from irscope.parser.recovery.causes import Cause, foreign_dialects
from irscope.parser.source_map import Draft
from irscope.parser.spelling import items_like, ops_like

DIALECT_ITEM = re.compile(r"[#!]([A-Za-z_]\w*)(?:\.[\w$.]+|(?=<))")
"""A dialect's attribute or type."""


def item_end(item: re.Match[str]) -> int:
    """Where a DIALECT_ITEM ends, with its `<...>`."""
    return bracket_end(item.string, item.end()) if item.string.startswith("<", item.end()) else item.end()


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


def excuse_syntax_errors(program: Program) -> None:
    """For text that a tool printed: what MLIR cannot parse in it is another version's syntax."""
    faulted = [op for op in program.ops.values() if op.has_error]
    excused = (
        replace(op, objection=Objection("unchecked", op.objection.message)) for op in faulted if op.objection
    )
    if faulted:
        program.apply(Change(tuple(faulted), tuple(excused)))


def placed(ops: Iterable[Op], kept: Draft, causes: Sequence[Cause]) -> dict[int, Objection]:
    """Each cause as an objection to its op, by that op's id. An alias's goes to an op near it."""
    if not causes:
        return {}
    by_place = {(op.line, op.column): op for op in ops if op.text and op.id != ROOT}
    places = sorted(by_place)
    found: dict[int, Objection] = {}
    for cause in sorted(causes, key=lambda cause: (not cause.is_mistake, not _is_in_op(cause))):
        place = kept.place(cause.offset)
        around = (
            [kept.place(outer.name_start) for outer in cause.statement.lineage()] if cause.statement else []
        )
        op = next((by_place[at] for at in (*around, place) if at in by_place), None)
        if not op:
            following = (by_place[places[at]] for at in range(bisect(places, place), len(places)))
            op = next((other for other in following if other.id not in found), None)
        explanation = _suggestion(cause.meant)
        severity: Literal["error", "unchecked"] = "error" if cause.is_mistake else "unchecked"
        objection = Objection(
            severity, one_line(cause.message), explanation, place[0] - (op.line if op else 1), place[1]
        )
        found.setdefault(op.id if op else ROOT, objection)
    return found


def _is_in_op(cause: Cause) -> bool:
    return not (cause.statement and cause.statement.is_alias)


def _suggestion(meant: Sequence[str]) -> str:
    return f"Did you mean {' or '.join(meant)}?" if meant else ""


def one_line(message: str) -> str:
    """MLIR quotes tokens and attributes whole, however long they are."""
    message = " ".join(message.split())
    return message if len(message) <= 400 else f"{message[:200]} ... {message[-150:]}"


def mark_unknown_dialects(program: Program, text: str, tool: str | None) -> None:
    """MLIR takes the ops, attributes and types of a dialect that it lacks as they are, unverified."""

    @cache
    def is_unknown(dialect: str) -> bool:
        if dialect == "builtin":
            return False
        return dialect not in dialects_of(tool) if tool and dialects_of(tool) else not has_dialect(dialect)

    def objection(op: Op) -> Objection | None:
        dialect, subject = op.name.partition(".")[0], op.name
        if op.name in names:
            if dialect not in foreign and (meant := ops_like(op.name)):
                return Objection("error", f"unregistered operation '{op.name}'", _suggestion(meant))
            if not is_unknown(dialect):
                return Objection("unchecked", f"unregistered operation '{op.name}'")
        else:
            parts = (op.properties, op.attributes, *op.operand_types, *(v.type for v in defined_by(op)))
            items = DIALECT_ITEM.finditer(masked(written := " ".join(parts)))
            if not (item := next((item for item in items if item[1] in unknown), None)):
                return None
            dialect, subject = item[1], item[0]
            if meant := items_like(subject, written[item.end() : item_end(item)]):
                return Objection("error", f"{subject} is of an unregistered dialect", _suggestion(meant))
        return Objection("unchecked", f"{tool or 'MLIR'} does not know the dialect '{dialect}' of {subject}")

    names = {op.name for op in program.ops.values() if op.id != ROOT}
    names = {
        name for name in names if (is_unknown(name.partition(".")[0]) if tool else not is_registered(name))
    }
    foreign = foreign_dialects(names)
    # From the text, since the records also hold irscope's own stand-ins.
    unknown = set(filter(is_unknown, set(DIALECT_ITEM.findall(text))))
    suspects = (
        op for op in program.ops.values() if op.id != ROOT and not op.opaque and (unknown or op.name in names)
    )
    mark_all(program, {op.id: found for op in suspects if (found := objection(op))})
