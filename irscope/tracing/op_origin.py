"""Finds the step in which an op first appears, reading as few steps as it can."""

from itertools import islice

from irscope.ir.ops import Op
from irscope.session.session import Session


def go_to_first_appearance(session: Session, op: Op) -> Op:
    """Bisects the way to the current step. Returns the op as it is in the step that it finds.

    Ids depend on the order in which steps were visited, so the op goes by its place in each text.
    """
    history = session.history
    path = [step for step in history.path(session.step) if not (step.parent and step.unchanged)]
    place = next(index for index, each in enumerate(session.program.walk()) if each.id == op.id)
    absent, present = -1, len(path) - 1
    while present - absent > 1:
        middle = (absent + present) // 2
        texts = history.text_of(path[present]), history.text_of(path[middle])
        found = session.worker.jobs.trace.earlier_place(place, *texts, path[middle].line, session.options.opt)
        if found is None:
            absent = middle
        else:
            present, place = middle, found
    session.go_to(path[present])
    return next(islice(session.program.walk(), place, None))
