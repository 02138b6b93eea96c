"""The payload ops that a transform op's handles point to."""

import re
from collections.abc import Sequence

from irscope.ir.finding import Finding
from irscope.tracing.printed import GenericOp
from irscope.tracing.schedule import MARK
from irscope.tracing.tracer import Tracer
from irscope.tracing.why.naming import note

_MARKED = re.compile(rf"{re.escape(MARK)}(\d+)")
Payload = dict[str, list[GenericOp]]
"""By the handle's name in the generic printout."""


def payload_of(tracer: Tracer, cut: int, values: Sequence[str], *, runs: bool = True) -> Payload | None:
    """At a cut within a transform op, or unless it `runs`, before that op. None if one was consumed."""
    if not (ops := tracer.printed(cut, values, runs=runs)):
        return None
    payload: Payload = {value: [] for value in values}
    for op in ops:
        for index in _MARKED.findall(op.own_text):
            payload[values[int(index)]].append(op)
    return payload


def handle_notes(tracer: Tracer, cut: int) -> tuple[list[Finding], list[str]]:
    """A note on each op of the handles that it gives or reads, and a line for each handle."""
    transform = tracer.plan.stretch_of(cut).transform
    assert transform
    names = transform.handles([*transform.op.results, *transform.op.operands])
    results = [value for value in names if value in transform.op.results]
    payload = payload_of(tracer, cut, list(names)) if names else {}
    if payload is None:
        payload = (results and payload_of(tracer, cut, results)) or {}
    notes, lines = [], []
    for value, ops in payload.items():
        name, verb = names[value], "gives" if value in results else "reads"
        kinds = ", ".join(dict.fromkeys(op.name for op in ops))
        lines.append(f"It {verb} {name}: {f'{len(ops)} ops, ' * (len(ops) > 1)}{kinds or 'no op at all'}.")
        message = f"in {name}, which {transform.op.name} {verb}"
        notes += [
            note(tracer, "handle", op, f"in {name}", f"{op.name} is {message}") for op in ops if op.parent
        ]
    return notes, lines
