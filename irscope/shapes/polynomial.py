"""The normal form of a size expression: a polynomial over run-time values. Patterns compute with it.

Arithmetic emits nothing, so a match can use it. `==` means provably equal, and `!=` only that
no proof was found.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, reduce
from operator import add, floordiv, mod, mul, sub
from typing import Protocol, overload

from irscope.ir.ops import Value
from irscope.shapes.expr import ValueRef
from irscope.support.messages import spelled_sum


class HasSize(Protocol):
    def as_size(self) -> Size: ...


@dataclass(frozen=True, order=True)
class Atom:
    """What a polynomial cannot look into."""

    key: str
    kind: str = field(compare=False)
    """`value`, `dim`, `floordiv`, `ceildiv`, `mod`, `min` or `max`."""
    leaf: ValueRef | None = field(default=None, compare=False)
    operands: tuple[Size, ...] = field(default=(), compare=False)

    def __str__(self) -> str:
        return str(self.leaf or f"{self.kind}({self.operands[0]}, {self.operands[1]})")

    @property
    def is_affine(self) -> bool:
        """Whether it divides by a positive number."""
        return self.kind in ("floordiv", "ceildiv", "mod") and (self.operands[1].number or 0) > 0

    @property
    def never_negative(self) -> bool:
        if self.kind == "max":
            return any(operand.at_least(0) for operand in self.operands)
        if self.kind in ("value", "mod"):
            return self.kind == "mod"
        return all(side.at_least(0) for side in self.operands)


Monomial = tuple[Atom, ...]


class Size:
    """A number, or something computed from SSA values."""

    __slots__ = ("terms", "value")

    def __init__(self, terms: Iterable[tuple[Monomial, int]], value: Value | None = None) -> None:
        sums: dict[Monomial, int] = {}
        for monomial, factor in terms:
            sums[monomial] = sums.get(monomial, 0) + factor
        self.terms = tuple(sorted(term for term in sums.items() if term[1]))
        self.value = value
        """An SSA value that already holds it."""

    @staticmethod
    def of(size: SizeLike) -> Size:
        if isinstance(size, Size):
            return size
        return _number(size) if isinstance(size, int) else size.as_size()

    @staticmethod
    def unknown(leaf: ValueRef) -> Size:
        key, kind = f"{leaf.value.name}@{leaf.value.id}", "value" if leaf.dim is None else "dim"
        return of_atom(Atom(key if leaf.dim is None else f"{key}.{leaf.dim}", kind, leaf))

    @property
    def number(self) -> int | None:
        """None if it is known only at run time."""
        if not self.terms:
            return 0
        return None if self.terms[-1][0] else self.terms[0][1]

    @property
    def is_static(self) -> bool:
        return self.number is not None

    @property
    def label(self) -> str:
        """The name of the SSA value that holds it, even if it is a number."""
        return self.value.label if self.value else repr(self)

    def at_least(self, other: SizeLike) -> bool:
        """Whether it provably is."""
        terms = (self - other).terms
        return all(factor > 0 and all(atom.never_negative for atom in atoms) for atoms, factor in terms)

    def exact_quotient(self, divisor: SizeLike) -> Size | None:
        """None unless the divisor provably divides it. Where the divisor is 0, this may be any number."""
        whole, rest = self._split(Size.of(divisor))
        return whole if rest == 0 else None

    def ceildiv(self, divisor: SizeLike) -> Size:
        return self._divided("ceildiv", Size.of(divisor))

    def min(self, other: SizeLike) -> Size:
        other = Size.of(other)
        if self.at_least(other):
            return other
        return self if other.at_least(self) else _applied("min", self, other)

    def max(self, other: SizeLike) -> Size:
        other = Size.of(other)
        if self.at_least(other):
            return self
        return other if other.at_least(self) else _applied("max", self, other)

    def __add__(self, other: SizeLike) -> Size:
        other = Size.of(other)
        if self.terms and other.terms:
            return Size((*self.terms, *other.terms))
        return self if self.terms else other

    def __mul__(self, other: SizeLike) -> Size:
        other = Size.of(other)
        if 1 in (self.number, other.number):
            return other if self.number == 1 else self
        return Size((tuple(sorted(a + b)), x * y) for a, x in self.terms for b, y in other.terms)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Size:
        return self * -1

    def __sub__(self, other: SizeLike) -> Size:
        return self + -Size.of(other)

    def __rsub__(self, other: SizeLike) -> Size:
        return -self + other

    def __floordiv__(self, divisor: SizeLike) -> Size:
        return self._divided("floordiv", Size.of(divisor))

    def __mod__(self, divisor: SizeLike) -> Size:
        divisor = Size.of(divisor)
        rest = self._split(divisor)[1]
        if not divisor.number or rest.is_static:
            return rest - rest // divisor * divisor
        return _applied("mod", rest, divisor)

    def _divided(self, kind: str, divisor: Size) -> Size:
        if divisor == 1:
            return self
        whole, rest = self._split(divisor)
        top, bottom = rest.number, divisor.number
        if top is not None and bottom:
            return whole + (top // bottom if kind == "floordiv" else -(-top // bottom))
        return whole if top == 0 else whole + _applied(kind, rest, divisor)

    def _split(self, divisor: Size) -> tuple[Size, Size]:
        """`whole` and `rest`, where self = whole * divisor + rest, and `whole` takes what it can."""
        top, bottom = self.number, divisor.number
        if bottom == 0 or (top is not None and bottom is not None and top % bottom):
            return Size(()), self
        if top is not None and bottom is not None:
            return Size.of(top // bottom), Size(())
        # Every leading term is tried, so that a proof does not depend on how the values are named.
        degree = max(len(atoms) for atoms, _ in divisor.terms)
        for atoms, factor in (term for term in divisor.terms if len(term[0]) == degree):
            whole = Size(
                (tuple(sorted((Counter(monomial) - Counter(atoms)).elements())), multiple // factor)
                for monomial, multiple in self.terms
                if multiple % factor == 0 and Counter(atoms) <= Counter(monomial)
            )
            rest = self - whole * divisor
            if len(divisor.terms) == 1 or rest == 0:
                return whole, rest
        return Size(()), self

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Size):
            return self.terms == other.terms
        return isinstance(other, int) and self.number == other

    def __hash__(self) -> int:
        return hash(self.terms if self.number is None else self.number)

    def __bool__(self) -> bool:
        raise TypeError("a Size has no truth value: compare it with 0")

    def __repr__(self) -> str:
        if self.is_static:
            return str(self.number)
        if self.value:
            return self.value.label
        return spelled_sum([(" * ".join(map(str, atoms)), factor) for atoms, factor in self.terms])


SizeLike = Size | int | HasSize
ARITHMETIC: dict[str, Callable[[Size, Size], Size]] = {
    **{"+": add, "-": sub, "*": mul, "floordiv": floordiv, "mod": mod},
    **{"ceildiv": Size.ceildiv, "min": Size.min, "max": Size.max},
}
"""To fold an expression into its normal form."""


@lru_cache(maxsize=1024)
def _number(number: int) -> Size:
    return Size([((), number)])


def of_atom(atom: Atom) -> Size:
    return Size([((atom,), 1)])


def _applied(kind: str, *operands: Size) -> Size:
    return of_atom(Atom(f"{kind}({', '.join(map(_key, operands))})", kind, operands=operands))


def _key(size: Size) -> str:
    return "+".join("*".join((str(factor), *(atom.key for atom in atoms))) for atoms, factor in size.terms)


def product(sizes: Iterable[SizeLike]) -> Size:
    return reduce(Size.__mul__, sizes, Size.of(1))


class Sizes(Sequence[Size]):
    """One size for each dim. `+` and `-` work dim by dim; join two with `[*a, *b]`."""

    def __init__(self, sizes: Iterable[SizeLike]) -> None:
        self._sizes = tuple(map(Size.of, sizes))

    @property
    def shape(self) -> tuple[int | None, ...]:
        """The numbers, with None for `?`."""
        return tuple(size.number for size in self)

    def all_equal(self, number: int) -> bool:
        return all(size == number for size in self)

    def pick(self, dims: Iterable[int]) -> Sizes:
        return Sizes(self[dim] for dim in dims)

    def replaced(self, dim: int, size: SizeLike) -> Sizes:
        return Sizes(size if index == dim else old for index, old in enumerate(self))

    @overload
    def __getitem__(self, index: int) -> Size: ...
    @overload
    def __getitem__(self, index: slice) -> Sizes: ...
    def __getitem__(self, index: int | slice) -> Size | Sizes:
        return Sizes(self._sizes[index]) if isinstance(index, slice) else self._sizes[index]

    def __len__(self) -> int:
        return len(self._sizes)

    def __iter__(self) -> Iterator[Size]:
        return iter(self._sizes)

    def __add__(self, other: Iterable[SizeLike]) -> Sizes:
        return Sizes(left + right for left, right in zip(self, other, strict=True))

    def __sub__(self, other: Iterable[SizeLike]) -> Sizes:
        return Sizes(left - right for left, right in zip(self, other, strict=True))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._sizes == tuple(other)

    def __hash__(self) -> int:
        return hash(self._sizes)

    def __repr__(self) -> str:
        return str(list(self._sizes))
