"""Choices between values, and poison."""

from collections.abc import Sequence
from typing import Any

from irscope.ir.ops import Op
from irscope.ir.types import shaped
from irscope.prover import memory
from irscope.prover.elementwise import lifted
from irscope.prover.encoder import Encoder
from irscope.prover.integers import as_condition
from irscope.prover.outcome import NotModelled
from irscope.prover.registry import encodes
from irscope.prover.terms import Bool, all_of, is_false, is_true, ite, negated, number
from irscope.prover.values import Element, MemRef, Symbolic, Tensor, chosen


def _either(op: Op, condition: Bool, first: Any, second: Any) -> Symbolic:
    if isinstance(first, Element):
        return chosen(condition, lambda: first, lambda: second)
    sizes = tuple(ite(condition, *pair) for pair in zip(first.sizes, second.sizes, strict=True))
    if isinstance(first, Tensor):
        return Tensor(
            sizes, lambda index: chosen(condition, lambda: first.at(index), lambda: second.at(index))
        )
    if first.buffer != second.buffer:
        raise NotModelled("op", op.name)
    strides = tuple(ite(condition, *pair) for pair in zip(first.strides, second.strides, strict=True))
    return MemRef(first.buffer, sizes, strides, ite(condition, first.offset, second.offset))


def _selected(e: Encoder, op: Op, operands: Sequence[Element]) -> Element:
    condition, first, second = operands
    picked = chosen(as_condition(condition.term), lambda: first, lambda: second)
    return Element(picked.term, all_of((condition.defined, picked.defined)))


@encodes("arith.select")
def select(e: Encoder, op: Op, operands: Sequence[Any]) -> Symbolic | list[Symbolic]:
    condition, first, second = operands
    if isinstance(condition, Tensor) or isinstance(first, Element):
        return lifted(e, op, operands, _selected)
    # The result's sizes depend on the condition, and sizes cannot be poison.
    if not is_true(condition.defined):
        raise NotModelled("op", op.name)
    return _either(op, as_condition(condition.term), first, second)


@encodes("scf.if")
def branch(e: Encoder, op: Op, operands: Sequence[Element]) -> list[Symbolic]:
    e.require(operands[0].defined)
    condition = as_condition(operands[0].term)
    taken = [not is_false(condition), not is_true(condition)]
    sides = e.branch(condition), e.branch(negated(condition))
    first, second = (
        side.run(region[0]) if region and runs else [] for side, region, runs in zip(sides, op.regions, taken)
    )
    e.memory.update(memory.merged(condition, sides[0].memory, sides[1].memory))
    if not all(taken):
        return first if taken[0] else second
    return [_either(op, condition, *pair) for pair in zip(first, second, strict=True)]


@encodes("ub.poison", reads=("value",))
def poison(e: Encoder, op: Op, operands: Sequence[Element]) -> Symbolic:
    shape = shaped(op.result.type)
    if op.attribute("value") not in (None, "#ub.poison"):
        raise NotModelled("attribute", "value")
    if shape and not (shape.kind == "tensor" and shape.is_static):
        raise NotModelled("type", op.result.type)
    element = e.undefined(op.result.type)
    return Tensor([number(size or 0) for size in shape.shape], lambda index: element) if shape else element
