"""Finds the step in which an op first appears, reading as few steps as it can."""

from collections.abc import Callable

from irscope.history.tree import Step
from irscope.model.errors import Cancelled
from irscope.session.session import Session


def first_appearance(session: Session, op: int, cancelled: Callable[[], bool] = bool) -> Step:
    """Bisects the way to the current step, and leaves the session at the answer."""
    path = [step for step in session.history.path(session.step) if not (step.parent and step.unchanged)]
    absent, present = -1, len(path) - 1
    while present - absent > 1:
        if cancelled():
            raise Cancelled("cancelled")
        middle = (absent + present) // 2
        # An unread step takes its ids from the program in hand, which must therefore have the op.
        session.go_to(path[present])
        session.go_to(path[middle])
        absent, present = (absent, middle) if op in session.program.ops else (middle, present)
    session.go_to(path[present])
    return path[present]
