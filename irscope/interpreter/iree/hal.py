"""What an IREE kernel asks of its interface: bindings, push constants and its workgroup."""

from irscope.dialects import hal
from irscope.dialects.view import MixedList
from irscope.interpreter.dialects.memref import copy_into
from irscope.interpreter.faults import UndefinedBehaviour, Unsupported
from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.iree.encodings import bound_type, stored_size
from irscope.interpreter.iree.workgroups import HINT, QUERIES
from irscope.interpreter.layouts import stated_layout
from irscope.interpreter.numbers import element_of
from irscope.interpreter.registry import Operands, impl
from irscope.interpreter.values import Data, MemRef, Shape, contents, reach, reserve, row_major
from irscope.ir.ops import Op
from irscope.ir.types import Shaped

_OUTSIDE = "it is run outside its kernel"


def strides_of(bound: Shaped, shape: Shape) -> Shape:
    stated = stated_layout(bound)[0] if bound.layout else (None,) * bound.rank
    return tuple(dense if stride is None else stride for stride, dense in zip(stated, row_major(shape)))


def extent_of(bound: Shaped, shape: Shape) -> int:
    """How many elements of its binding a subspan covers."""
    if bound.layout and 0 not in shape:
        return reach(0, shape, strides_of(bound, shape))[1] + 1
    return stored_size(bound, shape)


def _span(interp: Interpreter, view: hal.Subspan[Data] | hal.StreamSubspan[Data], binding: int) -> MemRef:
    bound = bound_type(view.op.result.type)
    if (buffer := interp.bindings.get((binding, bound.element))) is None:
        raise Unsupported(_OUTSIDE)
    byte_offset = view.byte_offset.integer() if view.byte_offset else 0
    start, spare = divmod(byte_offset, element_of(bound.element).bits // 8)
    if spare or start < 0:
        raise UndefinedBehaviour(f"no {bound.element} starts at byte {byte_offset}")
    shape = reserve(MixedList(bound.shape, view.dynamic_sizes).merged(Data.integer))
    buffer.grow(start + extent_of(bound, shape))
    buffer.alignment = max((buffer.alignment, *view.op.integers("alignment")))
    # A memref counts its offset from the start of the binding, if its type has room for one.
    base = start if not bound.layout or stated_layout(bound)[1] == 0 else 0
    return MemRef(buffer, start - base, shape, strides_of(bound, shape), base)


@impl(reads="binding alignment", ignores="layout descriptor_flags")
def subspan(interp: Interpreter, view: hal.Subspan[Data]) -> MemRef:
    return _span(interp, view, view.binding)


@impl()
def stream_subspan(interp: Interpreter, view: hal.StreamSubspan[Data]) -> MemRef:
    """A binding is held as its number."""
    return _span(interp, view, view.binding.integer())


@impl("hal.interface.constant.load", reads="ordinal", ignores="layout")
def push_constant(interp: Interpreter, op: Op, operands: Operands) -> Data:
    if (found := interp.push_constants.get(op.integers("ordinal")[0])) is None:
        raise Unsupported(_OUTSIDE)
    return found


@impl(*QUERIES, reads="dimension upper_bound")
def workgroup(interp: Interpreter, op: Op, operands: Operands) -> Data:
    if interp.workgroup is None:
        raise Unsupported(_OUTSIDE)
    is_id = op.name.endswith(".id")
    number = (interp.workgroup.id if is_id else interp.workgroup.counts)[op.integers("dimension")[0]]
    if any(number + is_id > bound for bound in op.integers("upper_bound")):
        raise UndefinedBehaviour(f"{number} is beyond its upper bound")
    return Data.index(number)


@impl(HINT, reads="static_sizes")
def hint(interp: Interpreter, op: Op, operands: Operands) -> None:
    """It was read before the first workgroup ran."""


@impl("iree_codegen.load_from_buffer")
def load_from_buffer(interp: Interpreter, op: Op, operands: Operands) -> Data:
    return contents(operands[0])


@impl("iree_codegen.store_to_buffer")
def store_to_buffer(interp: Interpreter, op: Op, operands: Operands) -> None:
    copy_into(operands[1], operands[0])
