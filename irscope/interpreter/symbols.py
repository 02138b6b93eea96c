"""Finds the functions and globals that ops refer to."""

from contextlib import suppress

from irscope.interpreter.faults import Unsupported
from irscope.interpreter.registry import require_supported_attributes
from irscope.ir.attributes import elements
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.ir.symbol_table import lookup

CALLS = ("func.call", "util.call")


def symbol(program: Program, user: Op, attribute: str) -> Op:
    """The op that one of the user's attributes refers to."""
    reference = user.attribute(attribute) or attribute
    if (declaration := lookup(program, user, reference)) is None:
        raise Unsupported(f"{reference} is not defined")
    require_supported_attributes(declaration)
    return declaration


def callee_of(program: Program, op: Op) -> Op | None:
    """None for an op that is no call, or whose callee is not defined."""
    if op.name in CALLS:
        with suppress(Unsupported):
            return symbol(program, op, "callee")
    targets = elements(op.attribute("entry_points") or "[]") if op.name == "flow.dispatch" else ()
    if len(targets) != 1 or not (executable := lookup(program, op, targets[0])):
        return None
    held = list(program.walk(executable))
    names = [item.attribute("function_ref") for item in held if item.label == targets[0].partition("::")[2]]
    return next((item for item in held if item.is_function and item.label in names), None)
