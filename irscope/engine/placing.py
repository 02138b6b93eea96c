"""Findings that belong to a place in a file, and to no op."""

from irscope.engine.outcomes import Reported
from irscope.model.finding import Kind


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
