"""The bufferization ops that cross between tensors and memrefs."""

from typing import Any

from irscope.interpreter.dialects.memref import copy_into, dealloc
from irscope.interpreter.dialects.tensor import empty
from irscope.interpreter.faults import UndefinedBehaviour
from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.layouts import allocated
from irscope.interpreter.numbers import element_of
from irscope.interpreter.operands import grouped, is_set, ranked
from irscope.interpreter.registry import Operands, impl
from irscope.interpreter.values import Data, MemRef, contents
from irscope.ir.ops import Op


@impl("bufferization.alloc_tensor", ignores="memory_space")
def alloc_tensor(interp: Interpreter, op: Op, operands: Operands) -> Any:
    sizes, copied, _ = grouped(op, operands)
    return copied[0] if copied else empty(interp, op, sizes)


@impl("bufferization.to_tensor", ignores="restrict writable")
def to_tensor(interp: Interpreter, op: Op, operands: Operands) -> Data:
    return contents(operands[0])


@impl("bufferization.to_buffer", "bufferization.clone", reads="read_only")
def to_buffer(interp: Interpreter, op: Op, operands: Operands) -> MemRef:
    view = allocated(contents(operands[0]), ranked(op.result.type))
    view.buffer.constant = is_set(op, "read_only")
    return view


@impl("bufferization.dealloc")
def dealloc_unless_retained(interp: Interpreter, op: Op, operands: Operands) -> list[Data]:
    """Says for each retained memref whether it has taken over a buffer that was to be freed."""
    views, conditions, retained = grouped(op, operands)
    owned = {view.buffer: view for view, condition in zip(views, conditions) if condition.integer()}
    for buffer in owned.keys() - {view.buffer for view in retained}:
        dealloc(interp, op, [owned[buffer]])
    return [Data(element_of("i1").cast(view.buffer in owned)) for view in retained]


@impl("bufferization.materialize_in_destination", ignores="restrict writable")
def materialize_in_destination(interp: Interpreter, op: Op, operands: Operands) -> Any:
    source, dest = operands
    if isinstance(dest, MemRef):
        return copy_into(dest, source)
    if source.shape != dest.shape:
        raise UndefinedBehaviour("its source and destination differ in shape")
    return source
