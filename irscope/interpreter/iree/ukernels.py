"""IREE's matmul microkernel, as an op and as the call that it is lowered to."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from irscope.interpreter.faults import UndefinedBehaviour, Unsupported
from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.numbers import element_of, spell_shape
from irscope.interpreter.operands import attribute, numbers
from irscope.interpreter.reduction import sum_of_products
from irscope.interpreter.registry import Operands, impl
from irscope.interpreter.values import Data, MemRef, Shape, contents, reserve, row_major
from irscope.ir.attributes import unquoted
from irscope.ir.ops import Op
from irscope.ir.types import element_type

MMT4D = "iree_uk_mmt4d"
_TYPES = {
    1: "f32 f32 f32",
    2: "i8 i8 i32",
    3: "f16 f16 f32",
    4: "f16 f16 f16",
    5: "bf16 bf16 f32",
    6: "bf16 bf16 bf16",
    7: "i16 i16 i32",
    9: "i16 i8 i32",
}
"""By the low byte of the flags."""
_ACCUMULATE = 0x100
_NO_EFFECT = 0x600
"""These allow a slower tile function, and fewer roundings."""
_SUCCESS = Data(np.zeros((), np.int32))


def _shapes(sizes: Sequence[int]) -> list[Shape]:
    m, n, k, m0, n0, k0 = reserve(sizes)
    return [(m, k, m0, k0), (n, k, n0, k0), (m, n, m0, n0)]


def _mmt4d(interp: Interpreter, operands: Operands, types: Sequence[str], parameters: Operands) -> Data:
    *sizes, flags = numbers(parameters)
    if _TYPES.get(flags & ~(_ACCUMULATE | _NO_EFFECT)) != " ".join(map(element_type, types)):
        raise Unsupported(f"its flags {flags:#x} are not supported on these types")
    for operand, shape in zip(operands, _shapes(sizes)):
        if operand.shape != shape:
            raise UndefinedBehaviour(f"it takes {spell_shape(operand.shape)} for {spell_shape(shape)}")
    element, (left, right, out) = element_of(types[2]), operands
    start = contents(out) if flags & _ACCUMULATE else Data(np.zeros(out.shape, interp.dtype(element)))
    if prod(sizes):
        factors = [
            contents(left).moved(lambda array: array[:, None, :, :, None, :]),
            contents(right).moved(lambda array: array[None, :, :, None, :, :]),
        ]
        start = start.moved(lambda array: array[:, :, None, :, :, None])
        start = sum_of_products(interp, element, start, factors, tuple(sizes), (2, 5)).reshaped(out.shape)
    if isinstance(out, MemRef):
        out.write(start)
    return start


@impl("iree_codegen.ukernel.generic", reads="u_kernel_fn_name strided_dims", ignores="fn_def_attrs")
def generic(interp: Interpreter, op: Op, operands: Operands) -> list[Any]:
    if (name := unquoted(attribute(op, "u_kernel_fn_name"))) != MMT4D:
        raise Unsupported(f"the microkernel {name} is not supported")
    if op.attribute("strided_dims") != "[[0], [0], [0]]":
        raise Unsupported("it passes other strides than the outermost")
    # It is told of no other stride, so it takes the inner dims to be contiguous.
    views = [
        _tiles(item, item.offset, item.strides[0], item.shape) if isinstance(item, MemRef) else item
        for item in operands[:3]
    ]
    result = _mmt4d(interp, views, op.operand_types[:3], operands[3:])
    return [result if value.type.startswith("tensor<") else _SUCCESS for value in op.results]


def mmt4d_call(interp: Interpreter, op: Op, operands: Operands) -> list[Data]:
    """Each operand has become a pointer, an offset and a stride."""
    shapes = _shapes(numbers(operands[9:15]))
    views = [
        _tiles(operands[at], operands[at + 1].integer(), operands[at + 2].integer(), shapes[at // 3])
        for at in (0, 3, 6)
    ]
    _mmt4d(interp, views, op.operand_types[0:9:3], operands[9:])
    return [_SUCCESS] * len(op.results)


def _tiles(base: MemRef, offset: int, stride: int, shape: Shape) -> MemRef:
    return base.viewed(offset, shape, (stride, *row_major(shape[1:])))
