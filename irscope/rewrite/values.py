"""SSA values as a pattern sees them, and what their producers prove about sizes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from irscope.ir import affine
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.ir.types import Extent, Shaped, shaped
from irscope.rewrite.refusal import refuse
from irscope.shapes.expr import ValueRef, fold
from irscope.shapes.polynomial import ARITHMETIC, Size, Sizes
from irscope.shapes.producers import ProducerSizes


class Val:
    """An SSA value. It prints as its name."""

    def __init__(self, program: Program, value: int) -> None:
        self.program, self.id = program, value
        self.record = program.values[value]
        self.name, self.type = self.record.name, self.record.type

    @property
    def shaped(self) -> Shaped:
        """Its type, taken apart. Refuses for a scalar or an unranked type."""
        return shaped(self.type) or refuse(f"{self} is {self.type}, which has no ranked shape")

    @property
    def shape(self) -> tuple[Extent, ...]:
        """As its type spells it, with None for `?`."""
        return self.shaped.shape

    @property
    def rank(self) -> int:
        return self.shaped.rank

    @property
    def element(self) -> str:
        return self.shaped.element

    @cached_property
    def sizes(self) -> Sizes:
        """Its size in each dim, in terms of what it was made from."""
        size, stated = ProducerSizes(self.program).size, enumerate(self.shape)
        return Sizes(size(ValueRef(self.record, dim)) if n is None else n for dim, n in stated)

    @property
    def op(self) -> Op | None:
        """The record of the op that yields it; None for an argument."""
        return self.program.producer(self.id)

    @property
    def use_count(self) -> int:
        return self.program.use_count(self.id)

    @property
    def constant(self) -> str | None:
        """The attribute of the arith.constant that yields it, such as `0.000000e+00 : f32`."""
        op = self.op
        return op.attribute("value") if op and op.name == "arith.constant" else None

    @property
    def literal(self) -> str | None:
        """That attribute without its type."""
        return self.constant and self.constant.partition(" : ")[0]

    def as_size(self) -> Size:
        return ProducerSizes(self.program).size(ValueRef(self.record))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Val) and self.id == other.id

    def __hash__(self) -> int:
        return self.id

    def __repr__(self) -> str:
        return self.record.label


def same(first: Val | None, second: Val | None) -> bool:
    """Whether both are one SSA value, or equal constants."""
    if first is None or second is None:
        return first is second
    return first == second or (first.constant is not None and first.constant == second.constant)


def with_its_number(value: Val | None) -> str:
    """For a reason: `%z (-0.0)`, since two constants' names do not show how they differ."""
    number = (value and value.literal) or ""
    if "e" in number and number.lstrip("-")[0].isdigit() and "x" not in number:
        number = repr(float(number))
    return f"{value} ({number})" if number else str(value)


def evaluated(expr: affine.Expr, dims: Sequence[Size]) -> Size:
    """An affine expression without symbols, applied to sizes."""
    return fold(
        expr,
        lambda leaf: Size.of(leaf if isinstance(leaf, int) else dims[leaf.position]),
        lambda name, left, right: ARITHMETIC[name](left, right),
    )
