"""The few vector ops that surround tensor code: vscale, printing and plain data movement."""

from typing import Any

from irscope.evaluation.data import Data, reserve
from irscope.evaluation.machine import Machine
from irscope.evaluation.operands import ranked
from irscope.evaluation.registry import Operands, runs
from irscope.model.ir import Op


@runs("vector.vscale")
def vscale(machine: Machine, op: Op, operands: Operands) -> Data:
    return Data.index(machine.settings.vscale)


@runs("vector.print")
def print_value(machine: Machine, op: Op, operands: Operands) -> None:
    if operands:
        machine.printed.append((op.operand_types[0], operands[0]))
    elif text := op.attribute("stringLiteral"):
        machine.printed.append(("", text))


@runs("vector.broadcast")
def broadcast(machine: Machine, op: Op, operands: Operands) -> Any:
    return operands[0].broadcast(reserve(machine.static_shape(ranked(op.result.type))))


@runs("vector.shape_cast")
def shape_cast(machine: Machine, op: Op, operands: Operands) -> Any:
    return operands[0].reshaped(machine.static_shape(ranked(op.result.type)))


@runs("vector.transpose")
def transpose(machine: Machine, op: Op, operands: Operands) -> Any:
    return operands[0].moved(lambda array: array.transpose(op.integers("permutation")))
