"""The vector ops that combine lanes. Under `vector.mask`, the mask is one more operand."""

from functools import partial

import numpy as np

from irscope.dialects.view import flag
from irscope.interpreter.dialects.vector import where_set
from irscope.interpreter.faults import Unsupported
from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.iteration import loop_sizes, window
from irscope.interpreter.numbers import element_of
from irscope.interpreter.operands import attribute
from irscope.interpreter.poison_flags import flags_of
from irscope.interpreter.reduction import COMBINERS, Combiner, combined
from irscope.interpreter.registry import Operands, impl
from irscope.interpreter.values import (
    ANY_NAN,
    ANY_ZERO,
    Data,
    Shape,
    computed,
    merged,
    reserve,
)
from irscope.ir.affine import affine_map
from irscope.ir.attributes import elements
from irscope.ir.ops import Op

_NEUTRAL = {"add": -0.0, "xor": 0, "mul": 1}
"""A min, max, and or or needs none: it may take in its start any number of times."""


@impl("vector.multi_reduction", reads="kind reduction_dims fastmath")
def multi_reduction(interp: Interpreter, op: Op, operands: Operands) -> Data:
    source, start, *masks = operands
    return _reduced(interp, op, source, start, op.integers("reduction_dims"), masks)


@impl("vector.reduction", reads="kind fastmath")
def reduction(interp: Interpreter, op: Op, operands: Operands) -> Data:
    (source, *starts), masks = operands[: len(op.operands)], operands[len(op.operands) :]
    source = source.reshaped((source.values.size,))
    start = starts[0] if starts else _neutral(op, source)
    if start is None:
        first = masks[0].defined().ravel().nonzero()[0][0] if masks else 0
        start = source.moved(lambda array: array[first])
    return _reduced(interp, op, source, start, (0,), masks)


@impl("vector.contract", reads="indexing_maps iterator_types kind fastmath")
def contract(interp: Interpreter, op: Op, operands: Operands) -> Data:
    left, right, start, *masks = operands
    maps = [affine_map(text) for text in elements(attribute(op, "indexing_maps"))]
    loops = reserve(loop_sizes(maps, [item.shape for item in operands[:3]]))
    terms = _product(interp, op, window(left, maps[0], loops), window(right, maps[1], loops))
    kept = maps[2].projection() or ()
    axes = tuple(loop for loop in range(len(loops)) if loop not in kept)
    start = window(start, maps[2], loops).moved(lambda array: array.squeeze(axes))
    total = _reduced(interp, op, terms.broadcast(loops), start, axes, masks)
    return total.moved(lambda array: array.transpose([sorted(kept).index(loop) for loop in kept]))


@impl("vector.outerproduct", reads="kind")
def outer_product(interp: Interpreter, op: Op, operands: Operands) -> Data:
    (left, right, *starts), masks = operands[: len(op.operands)], operands[len(op.operands) :]
    terms = _product(interp, op, left.reshaped(left.shape + (1,) * len(right.shape)), right)
    if starts:
        return _reduced(interp, op, terms.reshaped((1, *terms.shape)), starts[0], (0,), masks)
    return computed(terms.values, [terms], poison=masks[0].defined() == 0) if masks else terms


@impl("vector.scan", reads="kind reduction_dim inclusive")
def scan(interp: Interpreter, op: Op, operands: Operands) -> list[Data]:
    """As MLIR lowers it: an inclusive scan ignores its initial value. The second result is the last row."""
    (source, initial), (axis,) = operands, op.integers("reduction_dim")
    rows = [source.moved(partial(np.take, indices=at, axis=axis)) for at in range(source.shape[axis])]
    totals, terms = ([rows[0]], rows[1:]) if flag(attribute(op, "inclusive")) else ([initial], rows[:-1])
    for term in terms:
        totals.append(_reduced(interp, op, term.reshaped((1, *term.shape)), totals[-1], (0,), ()))
    return [merged(lambda *arrays: np.stack(arrays, axis), *totals), totals[-1]]


def _product(interp: Interpreter, op: Op, left: Data, right: Data) -> Data:
    """In the result's type, to which narrower factors are extended, integers by their sign."""
    element = element_of(op.result.type)
    reserve(np.broadcast_shapes(left.shape, right.shape))
    values = interp.widened(left.values, element) * interp.widened(right.values, element)
    if not element.is_float:
        return computed(element.cast(values), [left, right])
    return computed(values, [left, right], element.epsilon, marks=ANY_NAN | ANY_ZERO)


def _kind(op: Op) -> str:
    return (op.attribute("kind") or "<add>").rpartition("<")[2].rstrip(">")


def _neutral(op: Op, like: Data) -> Data | None:
    number = _NEUTRAL.get(_kind(op))
    return None if number is None else Data(np.asarray(number, like.values.dtype))


def _reduced(interp: Interpreter, op: Op, source: Data, start: Data, axes: Shape, masks: Operands) -> Data:
    element, kind = element_of(op.result.type), _kind(op)
    name = f"arith.{kind}" + ("f" if element.is_float else "i") * (kind in ("add", "mul", "and", "or", "xor"))
    if name not in COMBINERS:
        raise Unsupported(f"a reduction by {kind} is not supported")
    start = start.moved(lambda array: np.expand_dims(array, axes))
    if masks:
        source = where_set(masks[0], source, _neutral(op, source) or start)
    total = combined(interp, Combiner(name, flags_of(op), element, axes), start, source)
    return total.moved(lambda array: array.squeeze(axes))
