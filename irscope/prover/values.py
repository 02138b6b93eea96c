"""Symbolic values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from irscope.prover.terms import TRUE, Bool, Int, Term, is_false, is_true, ite, key

Index = Sequence[Int]


class Element(NamedTuple):
    """A scalar. Poison and the contents of `tensor.empty` are not defined: their term means nothing."""

    term: Term
    defined: Bool = TRUE


class Tensor:
    """Sizes, and the element at each index. Out of bounds, `at` gives something that means nothing."""

    def __init__(self, sizes: Sequence[Int], element: Callable[[Index], Element]) -> None:
        self.sizes, self._element = tuple(sizes), element
        self._seen: dict[tuple[int, ...], tuple[Index, Element]] = {}

    def at(self, index: Index) -> Element:
        if len(index) != len(self.sizes):
            raise IndexError("an index of another rank")
        place = tuple(map(key, index))
        if place not in self._seen:
            self._seen[place] = tuple(index), self._element(index)
        return self._seen[place][1]


@dataclass(frozen=True, eq=False)
class MemRef:
    buffer: str
    """Its key in `Encoder.memory`."""
    sizes: tuple[Int, ...]
    strides: tuple[Int, ...]
    offset: Int


Symbolic = Element | Tensor | MemRef


def chosen(condition: Bool, then: Callable[[], Element], otherwise: Callable[[], Element]) -> Element:
    if is_true(condition) or is_false(condition):
        return then() if is_true(condition) else otherwise()
    first, second = then(), otherwise()
    return Element(ite(condition, first.term, second.term), ite(condition, first.defined, second.defined))
