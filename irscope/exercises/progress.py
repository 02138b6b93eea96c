"""Which exercises are open, and so which steps are hidden."""

from typing import Literal

from irscope.history.exercise import Exercise, Progress
from irscope.history.tree import History, Step


def begin(history: History) -> None:
    """Opens each exercise but those that the current step is already past."""
    behind = passed(history)
    for step in history.steps:
        if step.exercise and step not in behind:
            step.progress = Progress()
    _hide(history)


def passed(history: History) -> list[Step]:
    """The exercises on the way to the current step."""
    earlier = (step.parent for step in history.path(history.current) if not step.is_attempt)
    return [step for step in earlier if step and step.exercise]


def settle(history: History, step: Step, outcome: Literal["solved", "shown"]) -> None:
    if step.progress and step.is_open:
        step.progress.outcome = outcome
    _hide(history)


def rewrite(history: History, step: Step, exercise: Exercise | None) -> None:
    """What its author tried from the step becomes the solution."""
    settle(history, step, "shown")
    step.exercise, step.progress = exercise, None
    for later in history.family(step)[1:]:
        if later.is_attempt and later.parent and (later.parent is step or not later.parent.exercise):
            later.is_attempt = later.parent.is_attempt and later.parent is not step


def show_all(history: History) -> None:
    """For an author or a teacher."""
    for step in history.steps:
        step.progress = None
    _hide(history)


def _hide(history: History) -> None:
    for step in history.steps:
        if parent := step.parent:
            step.is_hidden = parent.is_hidden or (parent.is_open and not step.is_attempt)


def last_goal(history: History) -> Step | None:
    """The nearest one on the way to the current step, open or not."""
    earlier = reversed(history.path(history.current))
    return next((step for step in earlier if step.goal), None)


def asked_at(step: Step) -> Step | None:
    """The step whose exercise is being worked on here: this one, or the one that an attempt began at."""
    while not step.exercise and step.is_attempt and step.parent:
        step = step.parent
    return step if step.exercise else None
