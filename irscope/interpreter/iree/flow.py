"""IREE's flow dialect. A dispatch runs as one workgroup, unless its body asks for its id."""

from collections.abc import Sequence
from typing import Any

from irscope.dialects import flow, tensor
from irscope.interpreter.dialects.memref import copy_into, sliced
from irscope.interpreter.dialects.tensor import in_bounds, uninitialized
from irscope.interpreter.faults import UndefinedBehaviour, Unsupported
from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.iree.encodings import bound_type, placement, tiling_of
from irscope.interpreter.iree.workgroups import asks_for_workgroup, run_workgroups
from irscope.interpreter.numbers import Array
from irscope.interpreter.operands import filled, numbers, ranked
from irscope.interpreter.registry import Operands, impl
from irscope.interpreter.symbols import callee_of
from irscope.interpreter.values import Data, MemRef, contents, reserve
from irscope.ir.ops import Op

_SLICE = "static_offsets static_sizes static_strides"


@impl("flow.tensor.reshape")
def reshape(interp: Interpreter, op: Op, operands: Operands) -> Any:
    sizes = operands[1 + ranked(op.operand_types[0]).shape.count(None) :]
    return operands[0].reshaped(filled(op.result.type, sizes))


@impl()
def load_element(interp: Interpreter, view: flow.TensorLoad[Data]) -> Data:
    return view.source.moved(lambda array: array[in_bounds(array.shape, view.indices)])


def _box(whole: Data, starts: Sequence[int], sizes: Sequence[int]) -> tuple[slice, ...]:
    ends = [start + size for start, size in zip(starts, reserve(sizes), strict=True)]
    if any(start < 0 or end > extent for start, end, extent in zip(starts, ends, whole.shape)):
        raise UndefinedBehaviour(f"{list(sizes)} elements from {list(starts)} do not fit")
    return tuple(map(slice, starts, ends))


@impl()
def slice_out(interp: Interpreter, view: flow.TensorSlice[Data]) -> Data:
    where = _box(view.source, numbers(view.starts), numbers(view.lengths))
    return view.source.moved(lambda array: array[where])


@impl()
def update(interp: Interpreter, view: flow.TensorUpdate[Data]) -> Data:
    return view.source.with_part(_box(view.source, numbers(view.starts), view.update.shape), view.update)


@impl(reads="tied_operands entry_points")
def dispatch(interp: Interpreter, view: flow.Dispatch[Data]) -> list[Data]:
    """The body gets a buffer for each tensor, then one for each result that is tied to no argument."""
    op, sizes, results = view.op, view.result_dims, []
    types = flow.Dispatch(op, op.operand_types).arguments
    arguments = [
        MemRef.holding(value) if "tensor<" in text else value for value, text in zip(view.arguments, types)
    ]
    for result, tie in zip(op.results, view.tied_operands or [-1] * len(op.results), strict=True):
        count = ranked(result.type).shape.count(None)
        if tie < 0:
            arguments.append(MemRef.holding(uninitialized(interp, result.type, sizes[:count])))
        results.append(arguments[tie if tie >= 0 else -1])
        sizes = sizes[count:]
    if not (owner := op if op.regions else callee_of(interp.program, op)):
        raise Unsupported("the function that it dispatches is not known")
    counts = _count(interp, view) if asks_for_workgroup(interp, owner) else ()
    run_workgroups(interp, owner.regions[0], arguments, counts, results)
    return [contents(result) for result in results]


def _count(interp: Interpreter, view: flow.Dispatch[Data]) -> list[int]:
    if not any(view.op.regions[1:]):
        raise Unsupported("it asks for its workgroup, and has no region that counts them")
    return numbers(interp.call(view.op.regions[1], view.workload))


def _tiled(interp: Interpreter, type_text: str, whole: MemRef) -> tuple[MemRef, Array] | None:
    """For a binding with a tiled encoding: a table of its elements' addresses, and those of its padding."""
    if not interp.bindings or not (tiling := tiling_of(bound_type(type_text))):
        return None
    elements, padding = (whole.base + whole.offset + part for part in placement(tiling, whole.shape))
    return MemRef.holding(Data(elements)), padding


@impl("iree_tensor_ext.dispatch.tensor.load", "flow.dispatch.tensor.load", reads=_SLICE)
def load(interp: Interpreter, op: Op, operands: Operands) -> Data:
    """An extract_slice, but for the sizes of the whole that follow it."""
    rest = operands[1 + op.integers("operandSegmentSizes")[1] :]
    view = tensor.ExtractSlice(op, [operands[0], *rest])
    if tiled := _tiled(interp, op.operand_types[0], view.source):
        return MemRef.flat(view.source).read([sliced(view, tiled[0]).read().values])
    return sliced(view, view.source).read()


@impl("iree_tensor_ext.dispatch.tensor.store", "flow.dispatch.tensor.store", reads=_SLICE)
def store(interp: Interpreter, op: Op, operands: Operands) -> None:
    view = tensor.InsertSlice(op, [*operands[:2], *operands[2 + op.integers("operandSegmentSizes")[2] :]])
    if not (tiled := _tiled(interp, op.operand_types[1], view.dest)):
        copy_into(sliced(view, view.dest), view.source)
        return
    (table, padding), memory = tiled, view.dest.flat()
    if (addresses := sliced(view, table).read()).shape != table.shape:
        raise Unsupported("it writes only part of a tensor with a tiled encoding")
    memory.write(view.source.reshaped(addresses.shape), [addresses.values])
    # Matmuls rely on the zeros that encoding pads with. What other ops leave there is open.
    producer, filler = interp.program.producer(op.operands[0]), Data.empty((), view.source.values.dtype)
    is_zero = producer and producer.name == "iree_encoding.set_encoding"
    memory.write(Data(filler.values) if is_zero else filler, [padding])
