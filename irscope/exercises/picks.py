"""The op or the element that an exercise wants picked."""

from irscope.elements.chain import Chain, Trail, element_chain
from irscope.elements.sizes import NoElements
from irscope.history.tree import Step
from irscope.ir.addressing import find_op
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.support.errors import UserError


def faulty(step: Step, cause: object) -> UserError:
    return UserError(f"the exercise of step {step.number} cannot be solved: {cause}")


def wanted_op(program: Program, step: Step) -> Op:
    assert step.exercise
    try:
        return find_op(program, step.exercise.pick)
    except UserError as error:
        raise faulty(step, error) from None


def wanted_element(chain: Chain, step: Step) -> Trail | None:
    """Its place in each tensor, since it may be picked in any. None if the chain does not have it."""
    assert step.exercise
    found = chain.find(step.exercise.pick)
    return chain.trail(*found) if found else None


def check_pick(program: Program, step: Step) -> str:
    """The op's id, or the element as the grids spell it. Raises UserError unless the step shows it."""
    if not step.exercise or step.exercise.kind != "element":
        return str(wanted_op(program, step).id)
    try:
        chain = element_chain(program, find_op(program, step.focus), step.shown_sizes)
    except (UserError, NoElements):
        raise faulty(step, "its `focus` must be an op that the Elements view draws") from None
    if not (found := chain.find(step.exercise.pick)):
        raise faulty(step, f"the Elements view of {step.focus} has no {step.exercise.pick}")
    return chain.stages[found[0]].at(found[1])


def is_wanted_element(program: Program, step: Step, shown: Chain, trail: Trail) -> bool:
    """Raises UserError if `shown` is not what was asked about: names recur, and sizes move elements."""
    asked = element_chain(program, find_op(program, step.focus), step.shown_sizes)
    if not shown.moves or set(asked.values).isdisjoint(shown.values):
        raise UserError(f"The exercise is about the elements of {step.focus}: select that.")
    shapes = {value: stage.shape for value, stage in zip(asked.values, asked.stages)}
    if any(shapes.get(value, stage.shape) != stage.shape for value, stage in zip(shown.values, shown.stages)):
        sizes = ", ".join(f"{name} = {size}" for name, size in asked.free_sizes.items())
        raise UserError(f"The exercise is about other sizes: set {sizes}.")
    return trail == wanted_element(shown, step)
