"""What an export shows of a step's exercise."""

from dataclasses import dataclass

from irscope.exercises.goals import check_goal
from irscope.exercises.picks import check_pick, wanted_op
from irscope.history.exercise import ELEMENT, Exercise
from irscope.history.tree import Step
from irscope.session.session import Session


@dataclass(frozen=True)
class Asked:
    exercise: Exercise
    pick: str = ""
    """The id of the op to click, or the element as the grids spell it."""


def asked_in(session: Session) -> Asked | None:
    """At the current step. Raises UserError if it cannot be solved."""
    step = session.step
    if not (exercise := step.exercise):
        return None
    if exercise.goal:
        check_goal(session, step)
    if not exercise.pick:
        return Asked(exercise)
    check_pick(session.program, step)
    if element := ELEMENT.fullmatch(exercise.pick):
        index = (str(int(number)) for number in (element[2] or "").split(",") if number)
        return Asked(exercise, f"{element[1]}[{', '.join(index)}]")
    return Asked(exercise, str(wanted_op(session.program, step).id))


def exercise_before(step: Step) -> Step | None:
    """The last one on the way to a step, which hides it until it is answered."""
    while step.parent and not step.parent.exercise:
        step = step.parent
    return step.parent
