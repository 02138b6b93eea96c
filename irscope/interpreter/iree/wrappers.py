"""IREE's wrappers around tensor code, and the ops with which its tests hide constants and check results."""

import re
from typing import Any

import numpy as np

from irscope.dialects.view import flag
from irscope.interpreter.faults import UndefinedBehaviour, Unsupported, why_not_run
from irscope.interpreter.interpreter import Event, Interpreter
from irscope.interpreter.numbers import element_of
from irscope.interpreter.operands import attribute
from irscope.interpreter.registry import Operands, impl
from irscope.interpreter.symbols import symbol
from irscope.interpreter.values import Data
from irscope.ir.attributes import elements
from irscope.ir.ops import Op

PASSING = (
    *("iree_tensor_ext.compute_barrier.start", "iree_tensor_ext.compute_barrier.end"),
    *("iree_tensor_ext.dispatch.workload.ordinal", "flow.dispatch.workload.ordinal"),
    *("flow.dispatch.tie_shape", "flow.tensor.tie_shape", "flow.tensor.clone", "flow.tensor.transfer"),
    *("iree_encoding.set_encoding", "iree_encoding.unset_encoding", "flow.tensor.encode"),
    *("flow.tensor.barrier", "hal.tensor.barrier", "util.optimization_barrier"),
)
"""The ops whose results are their first operands."""
_BOUND = re.compile(r"(umin|umax|udiv) = (\d+)")


@impl(*PASSING, ignores="target ordinal")
def unchanged(interp: Interpreter, op: Op, operands: Operands) -> list[Any]:
    return list(operands[: len(op.results)])


@impl("util.unfoldable_constant", "flow.tensor.constant", "flow.tensor.dynamic_constant", reads="value")
def hidden_constant(interp: Interpreter, op: Op, operands: Operands) -> Data:
    value = attribute(op, "value")
    return interp.constant(value, value.rpartition(" : ")[2] if " : " in value else op.result.type)


@impl("hal.tensor.import", reads="target_encoding", ignores="affinity consume name")
@impl("hal.tensor.export", reads="source_encoding", ignores="affinity consume name")
def cross(interp: Interpreter, op: Op, operands: Operands) -> Any:
    """A buffer view is held as the tensor itself."""
    is_import = op.name == "hal.tensor.import"
    tensor = op.result.type if is_import else op.operand_types[0]
    if attribute(op, "target_encoding" if is_import else "source_encoding") != tensor:
        raise Unsupported("it reinterprets the buffer")
    if (op.operand_types[0] if is_import else op.result.type) != "!hal.buffer_view":
        raise Unsupported("a buffer with no shape is not supported")
    return operands[0]


@impl("hal.buffer_view.dim", reads="index")
def buffer_dim(interp: Interpreter, op: Op, operands: Operands) -> Data:
    return Data.index(operands[0].shape[op.integers("index")[0]])


@impl("util.null", "hal.devices.get", "hal.fence.create", "hal.fence.await", ignores="flags")
def handle(interp: Interpreter, op: Op, operands: Operands) -> Data:
    """All work is done at once, so devices and fences mean nothing and a wait succeeds."""
    return Data(np.zeros((), np.int32))


def assumptions(op: Op) -> list[list[dict[str, int]]]:
    """For each operand of a `util.assume.int`, the bounds of each case that it allows."""
    return [
        [{name: int(number) for name, number in _BOUND.findall(case)} for case in elements(cases)]
        for cases in elements(attribute(op, "assumptions"))
    ]


def _allows(case: dict[str, int], number: int) -> bool:
    return case.get("umin", 0) <= number <= case.get("umax", number) and number % (case.get("udiv") or 1) == 0


@impl("util.assume.int", reads="assumptions")
def assume(interp: Interpreter, op: Op, operands: Operands) -> list[Any]:
    """The bounds are unsigned. The nth cases of all operands go together, and a lone case goes with each."""
    given = [
        (int(element_of(text).unsigned(operand.values).item()), cases)
        for operand, text, cases in zip(operands, op.operand_types, assumptions(op))
        if cases and not operand.mask().any()
    ]
    rows = range(max((len(cases) for _, cases in given), default=1))
    if not any(all(_allows(cases[row % len(cases)], number) for number, cases in given) for row in rows):
        spelled = ", ".join(str(number) for number, _ in given)
        raise UndefinedBehaviour(f"{spelled} is not among the values that it assumes")
    return list(operands)


@impl("util.global.load", reads="global", ignores="is_immutable")
def load_global(interp: Interpreter, op: Op, operands: Operands) -> Data:
    declaration = symbol(interp.program, op, "global")
    if why := why_not_run(op.result.type):
        raise Unsupported(why)
    initial = declaration.attribute("initial_value") or ""
    if flag(declaration.attribute("is_mutable") or "") or not initial or initial.startswith("#"):
        raise Unsupported(f"{declaration.label} is not a constant whose value is given")
    return interp.constant(initial, op.result.type)


@impl("check.*", reads="value atol rtol")
def expect(interp: Interpreter, op: Op, operands: Operands) -> None:
    """What is checked can be seen from outside, like what is printed."""
    interp.events += map(Event, op.operand_types, operands)
    if op.name.endswith("_const"):
        wanted = attribute(op, "value")
        interp.events.append(Event(op.operand_types[0], interp.constant(wanted, wanted.rpartition(" : ")[2])))
    bounds = (f" with {name} {bound}" for name in ("atol", "rtol") if (bound := op.attribute(name)))
    interp.events.append(Event("", op.name.removesuffix("_const") + "".join(bounds)))
