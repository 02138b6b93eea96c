"""Carries sizes through IREE's wrappers and into a kernel's bindings."""

from irscope.dialects import hal
from irscope.dialects.view import MixedList
from irscope.equivalence.entries import push_constant_id
from irscope.equivalence.inputs.collector import Collector, rule
from irscope.interpreter.iree.encodings import bound_type
from irscope.interpreter.iree.wrappers import PASSING, assumptions
from irscope.interpreter.numbers import element_of
from irscope.ir.ops import Op
from irscope.shapes.expr import binary

_SIGN_BIT = 1 << 63


@rule(*PASSING, "hal.tensor.import", "hal.tensor.export")
def _passed_on(sizes: Collector, op: Op) -> None:
    for result, operand in zip(op.results, op.operands):
        sizes.alias(result.id, operand)


@rule("hal.buffer_view.dim")
def _buffer_dim(sizes: Collector, op: Op) -> None:
    sizes.define(op.result.id, sizes.shape(op.operands[0])[op.integers("index")[0]])


@rule("util.assume.int")
def _assume(sizes: Collector, op: Op) -> None:
    _passed_on(sizes, op)
    for number, (case, *_) in zip(sizes.each(op.operands), assumptions(op)):
        # The bounds are unsigned, so a high one lets negative numbers through.
        if case.get("umax", _SIGN_BIT) < _SIGN_BIT:
            sizes.at_least(case.get("umin", 0), number)
            sizes.at_least(number, case["umax"])
        elif 0 < case.get("umin", 0) < _SIGN_BIT:
            with sizes.usually():
                sizes.at_least(case["umin"], number)
        if "udiv" in case:
            sizes.require(binary("mod", number, case["udiv"]), "==", 0)


@rule("hal.interface.constant.load")
def _push_constant(sizes: Collector, op: Op) -> None:
    sizes.define(op.result.id, sizes.numbers[push_constant_id(op.integers("ordinal")[0])])


@rule("arith.extui")
def _low_half(sizes: Collector, op: Op) -> None:
    if sizes.is_in_kernel:
        sizes.alias(op.result.id, op.operands[0])


@rule("arith.shli")
def _high_half(sizes: Collector, op: Op) -> None:
    """IREE passes an index as two i32, of which the high one is 0 for any size that can be run."""
    if sizes.number(op.operands[1]) == 32 and sizes.is_in_kernel:
        sizes.define(op.result.id, 0)
        sizes.require(sizes.number(op.operands[0]), "==", 0)


@rule(*hal.Subspan.names, *hal.StreamSubspan.names)
def _subspan(sizes: Collector, op: Op) -> None:
    view = (hal.Subspan if op.name in hal.Subspan.names else hal.StreamSubspan)(op, sizes.each(op.operands))
    bound = bound_type(op.result.type)
    sizes.extents(*view.dynamic_sizes)
    sizes.define(op.result.id, MixedList(bound.shape, view.dynamic_sizes).merged(lambda size: size))
    if view.byte_offset is not None:
        sizes.at_least(0, view.byte_offset)
        sizes.require(binary("mod", view.byte_offset, max(element_of(bound.element).bits // 8, 1)), "==", 0)
