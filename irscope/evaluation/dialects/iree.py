"""The ops with which IREE's tests hide constants from the compiler and check results."""

from typing import Any

from irscope.evaluation.data import Data
from irscope.evaluation.machine import Machine
from irscope.evaluation.operands import attribute, filled, numbers, ranked
from irscope.evaluation.registry import Operands, runs
from irscope.model.ir import Op


@runs("util.optimization_barrier")
def barrier(machine: Machine, op: Op, operands: Operands) -> list[Any]:
    return list(operands)


@runs("util.unfoldable_constant", "flow.tensor.constant", "flow.tensor.dynamic_constant")
def hidden_constant(machine: Machine, op: Op, operands: Operands) -> Data:
    value = attribute(op, "value")
    return machine.constant(value, value.rpartition(" : ")[2] if " : " in value else op.result.type)


@runs("flow.tensor.reshape")
def reshape(machine: Machine, op: Op, operands: Operands) -> Any:
    sizes = operands[1 + ranked(op.operand_types[0]).shape.count(None) :]
    return operands[0].reshaped(filled(ranked(op.result.type), numbers(sizes)))


@runs("check.*")
def expect(machine: Machine, op: Op, operands: Operands) -> None:
    """What is checked can be seen from outside, like what is printed."""
    machine.printed += zip(op.operand_types, operands)
    if op.name.endswith("_const"):
        wanted = attribute(op, "value")
        machine.printed.append((op.operand_types[0], machine.constant(wanted, wanted.rpartition(" : ")[2])))
