"""Notes on an op's record what is wrong with it, or why it is unchecked, so that steps keep that."""

from bisect import bisect
from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from irscope.ir.finding import Finding, Severity, objection
from irscope.ir.ops import ROOT, Op
from irscope.ir.program import Program
from irscope.parser.recovery.causes import Cause
from irscope.parser.source_map import Draft


def mark_all(program: Program, objections: Mapping[int, Finding]) -> None:
    """An op keeps the objection that it has, unless the new one is its first error."""
    program.update(
        replace(op, objection=objections[op.id])
        for op in map(program.ops.__getitem__, objections)
        if not op.objection or (op.objection.is_unchecked and objections[op.id].is_error)
    )


def mark_causes(program: Program, kept: Draft, causes: Sequence[Cause]) -> None:
    mark_all(program, placed(program.ops.values(), kept, causes))


def excuse_syntax_errors(program: Program) -> None:
    """For text that a tool printed: what MLIR cannot parse in it is another version's syntax."""
    program.update(
        replace(op, objection=objection("unchecked", op.objection.message))
        for op in program.ops.values()
        if op.objection and op.objection.is_error
    )


def placed(ops: Iterable[Op], kept: Draft, causes: Sequence[Cause]) -> dict[int, Finding]:
    """Each cause as an objection to its op, by that op's id. An alias's goes to an op near it."""
    if not causes:
        return {}
    by_place = {(op.line, op.column): op for op in ops if op.text and op.id != ROOT}
    places = sorted(by_place)
    found: dict[int, Finding] = {}
    for cause in sorted(causes, key=lambda cause: (not cause.is_mistake, not _is_in_op(cause))):
        place = kept.place(cause.offset)
        lineage = cause.statement.lineage() if cause.statement else ()
        around = [kept.place(outer.name_start) for outer in lineage]
        op = next((by_place[at] for at in (*around, place) if at in by_place), None)
        if not op:
            following = (by_place[places[at]] for at in range(bisect(places, place), len(places)))
            op = next((other for other in following if other.id not in found), None)
        explanation = suggestion(cause.meant)
        severity: Severity = "error" if cause.is_mistake else "unchecked"
        said = objection(
            severity, one_line(cause.message), explanation, place[0] - (op.line if op else 1), place[1]
        )
        found.setdefault(op.id if op else ROOT, said)
    return found


def _is_in_op(cause: Cause) -> bool:
    return not (cause.statement and cause.statement.is_alias)


def suggestion(meant: Sequence[str]) -> str:
    return f"Did you mean {' or '.join(meant)}?" if meant else ""


def one_line(message: str) -> str:
    """MLIR quotes tokens and attributes whole, however long they are."""
    message = " ".join(message.split())
    return message if len(message) <= 400 else f"{message[:200]} ... {message[-150:]}"
