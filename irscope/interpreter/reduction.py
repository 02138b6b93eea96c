"""Runs the usual reductions as one NumPy call."""

from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np

from irscope.interpreter.dialects.arith_floats import ROUNDED, has_negative_zero, unspecified_non_finite
from irscope.interpreter.dialects.arith_integers import SIGNED, UNSIGNED
from irscope.interpreter.faults import TooLarge
from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.numbers import Array, Element, element_of
from irscope.interpreter.poison_flags import Flags, flags_of, ruled_out
from irscope.interpreter.rounding import rounding_mode
from irscope.interpreter.values import ANY_NAN, ANY_ZERO, Data, Shape, computed, either, reserve
from irscope.ir.ops import Op, Value
from irscope.ir.program import Program

MOST_PRODUCTS = 1 << 34
_WORTH_BLAS = 1 << 14
COMBINERS: dict[str, Any] = {
    name: function
    for name, function in {**ROUNDED, **SIGNED, **UNSIGNED}.items()
    if name.startswith(tuple(f"arith.{stem}" for stem in ("add", "mul", "max", "min", "and", "or", "xor")))
} | {
    f"arith.{stem}{kind}f": function
    for stem, function in (("max", np.maximum), ("min", np.minimum))
    for kind in ("imum", "num", "imumnum")
}


class Combiner(NamedTuple):
    name: str
    flags: Flags
    element: Element
    axes: Shape


class Reduction(NamedTuple):
    combiner: Op
    term: int
    product: Op | None = None
    """The op that yields the term, if the whole is a contraction."""

    @property
    def replaced(self) -> list[int]:
        """The ops of the body that `reduced` stands for."""
        return [op.id for op in (self.combiner, self.product) if op]


def recognised(program: Program, accumulator: Value, yielded: int) -> Reduction | None:
    """Matches `yield combine(accumulator, x)`, where nothing else sees the running value."""
    combiner = program.producer(yielded)
    if combiner is None or combiner.name not in COMBINERS or accumulator.id not in combiner.operands:
        return None
    if rounding_mode(combiner) or program.use_count(accumulator.id) > 1 or program.use_count(yielded) > 1:
        return None
    term = combiner.operands[combiner.operands[0] == accumulator.id]
    product = program.producer(term)
    is_sum = combiner.name in ("arith.addf", "arith.addi")
    if is_sum and product and product.name in ("arith.mulf", "arith.muli") and program.use_count(term) == 1:
        return Reduction(combiner, term, None if rounding_mode(product) else product)
    return Reduction(combiner, term)


def reduced(interp: Interpreter, reduction: Reduction, start: Data, loops: Shape) -> Data:
    """Combines the terms into `start`, along the loops where it has size 1."""
    op, product = reduction.combiner, reduction.product
    axes = tuple(loop for loop, size in enumerate(loops) if start.shape[loop] != size)
    combiner = Combiner(op.name, flags_of(op), element_of(op.result.type), axes)
    if prod(loops) > MOST_PRODUCTS >> (0 if combiner.element.is_float and product else 4):
        raise TooLarge(f"it has {prod(loops):,} iterations")
    interp.spend(prod(loops) // 16)

    def lanes(value: int) -> Data:
        data: Data = interp.read(value)
        return data if data.values.ndim else data.reshaped((1,) * len(loops))

    if product:
        both = combiner._replace(flags=combiner.flags | flags_of(product))
        if total := _contraction(interp, both, start, list(map(lanes, product.operands)), loops):
            return total
        interp.run(product)
    term = lanes(reduction.term)
    whole = tuple(size if loop in axes else term.shape[loop] for loop, size in enumerate(loops))
    return combined(interp, combiner, start, term.broadcast(whole))


def combined(interp: Interpreter, combiner: Combiner, start: Data, terms: Data) -> Data:
    """`start` has the rank of the terms, with size 1 along the axes."""
    name, flags, element, axes = combiner
    function, marks = COMBINERS[name], 0
    first, rest = (_operand(combiner, item) for item in (start, terms))
    if element.is_float and name not in ROUNDED:
        values, marks = _extreme(name, first, rest, axes)
    else:
        # NumPy starts a sum from +0, which would turn a sum of negative zeros positive.
        neutral = {"initial": -0.0} if name == "arith.addf" else {}
        values = function(first, function.reduce(rest, axes, rest.dtype, keepdims=True, **neutral))
    result = _result(interp, combiner, values, start, [terms], marks)
    if not flags:
        return result
    if element.is_float:
        broken = ruled_out(flags, [rest])
        poison = either(ruled_out(flags, [first, result.values]), _along(broken, axes))
        if name in ROUNDED:
            poison = either(poison, unspecified_non_finite(interp, flags, result.values))
    else:
        poison = _overflows(combiner, start.values, terms.values, interp.settings.is_reference)
    return computed(result.values, [result], poison=poison)


def sum_of_products(
    interp: Interpreter, element: Element, start: Data, factors: Sequence[Data], loops: Shape, axes: Shape
) -> Data:
    """Each has a dim for every loop. Narrower factors are extended, integers by their sign."""
    if prod(loops) > MOST_PRODUCTS >> (0 if element.is_float else 4):
        raise TooLarge(f"it has {prod(loops):,} iterations")
    interp.spend(prod(loops) // 16)
    factors = [computed(interp.widened(item.values, element), [item]) for item in factors]
    combiner = Combiner("arith.addf" if element.is_float else "arith.addi", frozenset(), element, axes)
    total = _contraction(interp, combiner, start, factors, loops)
    assert total
    return total


def _operand(combiner: Combiner, data: Data) -> Array:
    if combiner.name in UNSIGNED:
        return combiner.element.unsigned(data.values)
    is_narrow = combiner.element.is_float and data.values.itemsize < 4
    return data.values.astype(np.float32) if is_narrow else data.values


def _along(mask: Array | None, axes: Shape) -> Any:
    return None if mask is None else mask.any(axes, keepdims=True)


def _result(
    interp: Interpreter, combiner: Combiner, values: Array, start: Data, sources: Sequence[Data], marks: int
) -> Data:
    element, is_rounded = combiner.element, combiner.name in ROUNDED
    values = interp.widened(values, element) if element.is_float else element.cast(values)
    rounding, poison = element.epsilon * is_rounded, None
    marks |= ANY_NAN * element.is_float | ANY_ZERO * (is_rounded or "nsz" in combiner.flags)
    for source in sources:
        rounding, marks = max(rounding, source.rounding), marks | source.marks
        poison = either(poison, _along(source.undefined, combiner.axes))
    total = computed(values, [start], rounding, poison, marks)
    return interp.reduced_floats(total) if element.is_float else total


def _extreme(name: str, start: Array, terms: Array, axes: Shape) -> tuple[Array, int]:
    """A float maximum or minimum, and its marks. NumPy's own do not order the zeros."""
    function, is_max = COMBINERS[name], "max" in name

    def over(first: Array, rest: Array, by: Any) -> Array:
        return np.asarray(by(first, by.reduce(rest, axes, keepdims=True)))

    values = over(start, terms, function)
    if name.endswith("numf") and np.isnan(values).any():
        loser = -np.inf if is_max else np.inf
        start_is_nan, term_is_nan = np.isnan(start), np.isnan(terms)
        numbers = over(np.where(start_is_nan, loser, start), np.where(term_is_nan, loser, terms), function)
        values = np.where(over(start_is_nan, term_is_nan, np.logical_and), values, numbers)
    if not (values == 0).any() or not has_negative_zero(start, terms):
        return values, 0
    negative, positive = (
        over(_is_zero(start, sign), _is_zero(terms, sign), np.logical_or) for sign in (True, False)
    )
    is_open = name in ("arith.maxnumf", "arith.minnumf") and (negative & positive).any()
    zeros = np.where(~positive if is_max else negative, -0.0, 0.0).astype(values.dtype)
    return np.where(values == 0, zeros, values), ANY_ZERO * bool(is_open)


def _is_zero(values: Array, negative: bool) -> Array:
    return np.asarray((values == 0) & (np.signbit(values) == negative))


def _overflows(combiner: Combiner, start: Array, terms: Array, in_any_order: bool) -> Any:
    """Where `nsw` or `nuw` is broken in some order of the terms, or else in every order."""
    name, flags, element, axes = combiner
    function, poison = COMBINERS[name], None
    for flag in flags:
        low = -(2.0 ** (element.bits - 1)) if flag == "nsw" else 0.0
        sides = [(side if low else element.unsigned(side)).astype(np.float64) for side in (start, terms)]
        if not in_any_order:
            choices = [sides]
        elif name == "arith.addi":
            choices = [[pick(side, 0) for side in sides] for pick in (np.minimum, np.maximum)]
        else:
            choices = [[np.maximum(np.abs(side), 1) for side in sides]]
        # A total in f64 is not exact near 2^63, and the doubt goes against the earlier IR.
        slack = 1 - 1e-12 if in_any_order else 1 + 1e-12
        for first, rest in choices:
            with np.errstate(all="ignore"):
                total = function(first, function.reduce(rest, axes, keepdims=True))
            outside = (total < (low - 0.5) * slack) | (total > (low + 2.0**element.bits - 0.5) * slack)
            poison = either(poison, outside)
    return poison


def _contraction(
    interp: Interpreter, combiner: Combiner, start: Data, factors: Sequence[Data], loops: Shape
) -> Data | None:
    """None if a flag may be broken, which only the products themselves can show."""
    _, flags, element, axes = combiner
    first, *arrays = (_operand(combiner, item) for item in (start, *factors))
    if flags and not element.is_float:
        if "nuw" in flags and any(array.min() < 0 for array in (first, *arrays)):
            return None
        most, left, right = (max(-int(array.min()), int(array.max())) for array in (first, *arrays))
        if most + left * right * prod(loops[axis] for axis in axes) >= 1 << (element.bits - 1):
            return None
    result = _result(interp, combiner, first + _contracted(arrays, loops, axes), start, factors, marks=0)
    return None if flags and element.is_float and not np.isfinite(result.values).all() else result


def _contracted(arrays: Sequence[Array], loops: Shape, axes: Shape) -> Array:
    left, right = arrays
    # A loop that moves neither factor still repeats the product.
    repeats = prod(loops[axis] for axis in axes if left.shape[axis] == right.shape[axis] == 1)
    arguments: list[Any] = []
    for array in arrays:
        reserve(array.shape)
        arguments += (array.squeeze(), [loop for loop, size in enumerate(array.shape) if size > 1])
    shape = [1 if loop in axes else max(sizes) for loop, sizes in enumerate(zip(left.shape, right.shape))]
    kept = [loop for loop, size in enumerate(shape) if size > 1]
    total = np.asarray(np.einsum(*arguments, kept, optimize=prod(loops) > _WORTH_BLAS)).reshape(shape)
    return total if repeats == 1 else total * np.asarray(repeats).astype(total.dtype)
