"""The kinds of layout op that StableHLO, TOSA and torch each spell in their own way."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from irscope.dialects.tensor import WithSource
from irscope.dialects.view import T
from irscope.ir.types import Extent

Read = Callable[[T], Sequence[int]]
"""Gives the integers of an operand that is a number, a shape or a list, or raises ValueError."""


class Padding(NamedTuple):
    """Of one dim. A negative amount cuts elements off."""

    low: int
    high: int
    interior: int = 0


class AnyPad(WithSource[T]):
    def amounts(self, read: Read[T], rank: int) -> list[Padding]:
        raise NotImplementedError

    @property
    def value(self) -> T:
        return self.operands[-1]


class AnySlice(WithSource[T]):
    def subscripts(self, read: Read[T], shape: Sequence[Extent]) -> list[slice | int]:
        """One for each dim, with Python's meaning."""
        raise NotImplementedError


class AnyTranspose(WithSource[T]):
    def order(self, read: Read[T], rank: int) -> Sequence[int]:
        """The source's dim for each dim of the result."""
        raise NotImplementedError


class AnyReshape(WithSource[T]):
    def new_shape(self, read: Read[T]) -> Sequence[int] | None:
        """-1 stands for the size that is left. None if only the result's type tells."""
        return None


class AnyBroadcast(WithSource[T]):
    def places(self, rank: int, result_rank: int) -> Sequence[int]:
        """The result's dim for each dim of the source."""
        return range(result_rank - rank, result_rank)
