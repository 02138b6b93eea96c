"""Findings that belong to a place in a file, and to no op."""

from irscope.ir.finding import Kind
from irscope.worker.outcomes import Reported


def reported_at(
    name: str,
    place: tuple[int, int],
    severity: str,
    message: str,
    explanation: str = "",
    kind: Kind = "verifier",
) -> Reported:
    line, column = place
    text = "\n  ".join((f"{name}:{line}:{column}: {severity}: {message}", *explanation.splitlines()))
    return Reported(kind, severity, line, column, message, explanation, text)
