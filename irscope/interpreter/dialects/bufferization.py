"""The bufferization ops that cross between tensors and memrefs."""

from typing import Any

from irscope.dialects import bufferization
from irscope.dialects.view import flag
from irscope.interpreter.dialects.memref import copy_into, dealloc
from irscope.interpreter.dialects.tensor import uninitialized
from irscope.interpreter.faults import UndefinedBehaviour
from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.layouts import allocated
from irscope.interpreter.numbers import element_of
from irscope.interpreter.operands import ranked
from irscope.interpreter.registry import Operands, impl
from irscope.interpreter.values import Data, MemRef, contents
from irscope.ir.ops import Op


@impl(ignores="memory_space")
def alloc_tensor(interp: Interpreter, view: bufferization.AllocTensor[Data]) -> Data:
    return view.copy or uninitialized(interp, view.op.result.type, view.dynamic_sizes)


@impl("bufferization.to_tensor", ignores="restrict writable")
def to_tensor(interp: Interpreter, op: Op, operands: Operands) -> Data:
    return contents(operands[0])


@impl("bufferization.to_buffer", "bufferization.clone", reads="read_only")
def to_buffer(interp: Interpreter, op: Op, operands: Operands) -> MemRef:
    view = allocated(contents(operands[0]), ranked(op.result.type))
    view.buffer.constant = flag(op.attribute("read_only") or "")
    return view


@impl()
def dealloc_unless_retained(interp: Interpreter, view: bufferization.Dealloc[Any]) -> list[Data]:
    """Says for each retained memref whether it has taken over a buffer that was to be freed."""
    owned = {
        each.buffer: each for each, condition in zip(view.memrefs, view.conditions) if condition.integer()
    }
    for buffer in owned.keys() - {each.buffer for each in view.retained}:
        dealloc(interp, view.op, [owned[buffer]])
    return [Data(element_of("i1").cast(each.buffer in owned)) for each in view.retained]


@impl("bufferization.materialize_in_destination", ignores="restrict writable")
def materialize_in_destination(interp: Interpreter, op: Op, operands: Operands) -> Any:
    source, dest = operands
    if isinstance(dest, MemRef):
        return copy_into(dest, source)
    if source.shape != dest.shape:
        raise UndefinedBehaviour("its source and destination differ in shape")
    return source
