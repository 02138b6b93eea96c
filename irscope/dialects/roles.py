"""Names an operand by what it means to its op."""

from collections.abc import Sequence

from irscope.dialects.cf import BranchLike
from irscope.dialects.registry import declaration_of
from irscope.dialects.view import Role, numbered
from irscope.ir.ops import Op
from irscope.ir.program import Program


def operand_role(program: Program, op: Op, index: int) -> str:
    """Prose such as "the high pad of dim 0"."""
    return _roles(program, op)[index].prose


def short_roles(program: Program, op: Op) -> list[str]:
    """A label for each operand's edge, such as "high 0"; empty where it would not help."""
    return [role.short for role in _roles(program, op)]


def branch_operands(op: Op) -> list[Sequence[int]]:
    """For each successor, the indices of the operands that it is passed. Empty if they are not known."""
    view = declaration_of(op)(op, range(len(op.operands)))
    passed = view.successor_operands if isinstance(view, BranchLike) else []
    return passed if len(passed) == len(op.successors) and view.is_well_formed else []


def _roles(program: Program, op: Op) -> list[Role]:
    view = declaration_of(op)(op, op.operands)
    roles = view.roles()
    if not view.is_well_formed or len(roles) != len(op.operands):
        return numbered("operand", len(op.operands))
    for successor, indices in zip(op.successors, branch_operands(op)):
        label = program.blocks[successor].label
        for index, role in zip(indices, numbered(f"value passed to {label}", len(indices), label)):
            roles[index] = role
    return roles
