"""IREE's flow dialect. A dispatch runs as one workgroup, so a body that asks for its id is unsupported."""

from collections.abc import Sequence
from typing import Any

from irscope.interpreter.dialects.memref import copy_into, sliced
from irscope.interpreter.dialects.scf import branched
from irscope.interpreter.dialects.tensor import empty, extract, splat
from irscope.interpreter.faults import UndefinedBehaviour, Unsupported
from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.numbers import element_of
from irscope.interpreter.operands import callee_of, filled, grouped, numbers, ranked
from irscope.interpreter.registry import Operands, impl
from irscope.interpreter.values import Data, MemRef, contents, reserve
from irscope.ir.ops import Block, Op

impl("flow.tensor.empty")(empty)
impl("flow.tensor.splat")(splat)


@impl("flow.tensor.reshape")
def reshape(interp: Interpreter, op: Op, operands: Operands) -> Any:
    sizes = operands[1 + ranked(op.operand_types[0]).shape.count(None) :]
    return operands[0].reshaped(filled(ranked(op.result.type), numbers(sizes)))


@impl("flow.tensor.load")
def load_element(interp: Interpreter, op: Op, operands: Operands) -> Any:
    return extract(interp, op, [operands[0], *grouped(op, operands)[2]])


def _box(whole: Data, starts: Sequence[int], sizes: Sequence[int]) -> tuple[slice, ...]:
    ends = [start + size for start, size in zip(starts, reserve(sizes), strict=True)]
    if any(start < 0 or end > extent for start, end, extent in zip(starts, ends, whole.shape)):
        raise UndefinedBehaviour(f"{list(sizes)} elements from {list(starts)} do not fit")
    return tuple(map(slice, starts, ends))


@impl("flow.tensor.slice")
def slice_out(interp: Interpreter, op: Op, operands: Operands) -> Any:
    (source,), _, starts, sizes, _ = grouped(op, operands)
    where = _box(source, numbers(starts), numbers(sizes))
    return source.moved(lambda array: array[where])


@impl("flow.tensor.update")
def update(interp: Interpreter, op: Op, operands: Operands) -> Any:
    (target,), _, starts, (part,), _ = grouped(op, operands)
    return target.with_part(_box(target, numbers(starts), part.shape), part)


@impl("flow.dispatch.region")
def dispatch_region(interp: Interpreter, op: Op, operands: Operands) -> list[Any]:
    return branched(interp, op, 0)


@impl("flow.dispatch.workgroups", "flow.dispatch", reads="tied_operands entry_points")
def dispatch(interp: Interpreter, op: Op, operands: Operands) -> list[Data]:
    """The body gets a buffer for each tensor, then one for each result that is tied to no argument."""
    _, given, _, sizes = grouped(op, operands)
    arguments = [
        MemRef.holding(value) if "tensor<" in text else value
        for value, text in zip(given, grouped(op, op.operand_types)[1])
    ]
    ties, results = op.integers("tied_operands") or [-1] * len(op.results), []
    for result, tie in zip(op.results, ties, strict=True):
        count = ranked(result.type).shape.count(None)
        if tie < 0:
            shape = filled(ranked(result.type), numbers(sizes[:count]))
            arguments.append(MemRef.holding(Data.empty(shape, interp.dtype(element_of(result.type)))))
        results.append(arguments[tie if tie >= 0 else -1])
        sizes = sizes[count:]
    interp.call(_body(interp, op), arguments)
    return [contents(view) for view in results]


def _body(interp: Interpreter, op: Op) -> Sequence[Block]:
    if owner := op if op.regions else callee_of(interp.program, op):
        return owner.regions[0]
    raise Unsupported("the function that it dispatches is not known")


@impl(
    "iree_tensor_ext.dispatch.tensor.load",
    "flow.dispatch.tensor.load",
    reads="static_offsets static_sizes static_strides",
)
def load(interp: Interpreter, op: Op, operands: Operands) -> Data:
    skipped = len(grouped(op, operands)[1])
    return sliced(op, operands[0], operands[1 + skipped :], op.result.type).read()


@impl(
    "iree_tensor_ext.dispatch.tensor.store",
    "flow.dispatch.tensor.store",
    reads="static_offsets static_sizes static_strides",
)
def store(interp: Interpreter, op: Op, operands: Operands) -> None:
    skipped = len(grouped(op, operands)[2])
    copy_into(sliced(op, operands[1], operands[2 + skipped :], op.operand_types[0]), operands[0])
