"""Speaks of a printed op in the terms of the user's file."""

from msgspec.structs import replace

from irscope.ir.finding import Finding, Kind
from irscope.ir.ops import NONE
from irscope.tracing.printed import GenericOp, is_at, names_at
from irscope.tracing.tracer import Tracer


def described(tracer: Tracer, op: GenericOp) -> str:
    """`%u (tensor.insert, line 3)`. An op that a pass made has the line of the op that it came from."""
    if not (place := op.place) or not place[0]:
        return op.name
    line = tracer.file_line(place[0])
    if names := names_at(tracer.lines, place, op.name):
        return f"{names[0].partition('#')[0]} ({op.name}, line {line})"
    if symbol := op.string("sym_name"):
        return f"@{symbol}"
    return f"{op.name} ({'' if is_at(tracer.lines, place, op.name) else 'from '}line {line})"


def at_op(tracer: Tracer, finding: Finding, op: GenericOp) -> Finding:
    line, column = op.place or (0, 0)
    return replace(finding, from_end=op.from_end, origin=(tracer.file_line(line), column) if line else None)


def note(
    tracer: Tracer, kind: Kind, op: GenericOp, role: str, message: str, explanation: str = ""
) -> Finding:
    return at_op(tracer, Finding(kind, "note", NONE, message, explanation, role=role), op)
