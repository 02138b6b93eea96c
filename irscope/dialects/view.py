"""How an op is declared: as a view that names the operands and attributes of its record.

`tensor.Pad(op, operands)` takes anything that stands for the op's operands, one for one: their ids,
their types, run-time data or symbolic sizes. A view verifies nothing and computes no result. On
broken IR a list may come out short, and an operand that is not there raises IndexError.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar, cast

from irscope.ir.attributes import DYNAMIC, entries, integers
from irscope.ir.ops import Op
from irscope.ir.types import Extent
from irscope.support.messages import ordinal

T = TypeVar("T")
U = TypeVar("U")


class Role(NamedTuple):
    """What an operand means to its op: "the high pad of dim 0" in a message, "high 0" on an edge."""

    prose: str
    short: str = ""


def numbered(noun: str, count: int, short: str = "") -> list[Role]:
    if count == 1:
        return [Role(f"the {noun}", short)]
    return [Role(f"the {ordinal(index)} {noun}", short and f"{short} {index}") for index in range(count)]


class OpView(Generic[T]):
    """A subclass lists its operand groups in the op's order, after those of its base."""

    names: ClassVar[tuple[str, ...]] = ()
    """`linalg.*` and `*.yield` take the ops that no view names in full."""
    groups: ClassVar[tuple["Group", ...]] = ()

    def __init__(self, op: Op, operands: Sequence[T]) -> None:
        self.op, self.operands = op, operands
        self._spans, self.is_well_formed = _split(self.groups, op.name, op.properties, len(operands))

    def __init_subclass__(cls) -> None:
        own = [field for field in vars(cls).values() if isinstance(field, Group)]
        for place, group in enumerate(own, len(cls.groups)):
            group.place = place
        cls.groups += tuple(own)

    def group(self, place: int) -> Sequence[T]:
        return self.operands[self._spans[place]]

    def roles(self) -> list[Role]:
        return [role for group in self.groups for role in group.roles(self.op, len(self.group(group.place)))]


@lru_cache(maxsize=8192)
def _split(groups: tuple["Group", ...], name: str, properties: str, total: int) -> tuple[list[slice], bool]:
    """The operands of each group, and whether the op has just those that its attributes call for.

    Without `operandSegmentSizes`, a group whose size is not known takes what the others leave.
    """
    known = [group.size(name, properties, total) for group in groups]
    sizes: Sequence[int] = integers(entries(properties).get("operandSegmentSizes", ""))
    if len(sizes) != len(groups):
        rest = [max(total - sum(filter(None, known)), 0)]
        sizes = [(rest.pop() if rest else 0) if size is None else size for size in known]
    agree = (
        isinstance(group, Variadic) or own in (None, size) for group, own, size in zip(groups, known, sizes)
    )
    spans = [slice(*span) for span in pairwise(accumulate(sizes, initial=0))]
    return spans, sum(sizes) == total and min(sizes, default=0) >= 0 and all(agree)


class Group:
    """Some consecutive operands."""

    place: int

    def __init__(self, noun: str, short: str = "") -> None:
        self.noun, self.short = noun, short

    def size(self, name: str, properties: str, total: int) -> int | None:
        return None

    def roles(self, op: Op, count: int) -> list[Role]:
        return numbered(self.noun, count, self.short)

    def _per_dim(self, dims: Iterable[int]) -> list[Role]:
        return [Role(f"the {self.noun} of dim {dim}", f"{self.short or self.noun} {dim}") for dim in dims]


class Operand(Group):
    def __get__(self, view: OpView[T], owner: Any) -> T:
        return view.operands[view._spans[self.place]][0]

    def size(self, name: str, properties: str, total: int) -> int:
        return 1


class OptionalOperand(Group):
    def __get__(self, view: OpView[T], owner: Any) -> T | None:
        return next(iter(view.group(self.place)), None)


class Variadic(Group):
    def __get__(self, view: OpView[T], owner: Any) -> Sequence[T]:
        return view.operands[view._spans[self.place]]


class Indices(Variadic):
    """One operand for each dim."""

    def roles(self, op: Op, count: int) -> list[Role]:
        return self._per_dim(range(count))


class MixedList(NamedTuple, Generic[T]):
    static: tuple[Extent, ...]
    """None where an operand supplies the entry."""
    dynamic: Sequence[T]

    def merged(self, read: Callable[[T], U]) -> tuple[int | U, ...]:
        """Each entry: its literal, or what `read` makes of its operand."""
        if None not in self.static:
            return cast("tuple[int, ...]", self.static)
        supply = list(self.dynamic)[::-1]
        return tuple([read(supply.pop()) if entry is None else entry for entry in self.static])


class Mixed(Group):
    """A list that is part literals, in an attribute, and part operands. `dims` names each entry's dim."""

    def __init__(self, attribute: str, noun: str, short: str = "", dims: str = "") -> None:
        super().__init__(noun, short)
        self.attribute, self.dims = attribute, dims

    def __get__(self, view: OpView[T], owner: Any) -> MixedList[T]:
        return MixedList(_extents(view.op.attribute(self.attribute) or ""), view.group(self.place))

    def size(self, name: str, properties: str, total: int) -> int:
        return _extents(entries(properties).get(self.attribute, "")).count(None)

    def roles(self, op: Op, count: int) -> list[Role]:
        static = op.integers(self.attribute)
        dims = op.integers(self.dims) if self.dims else range(len(static))
        return self._per_dim(dim for dim, entry in zip(dims, static) if entry == DYNAMIC)


@lru_cache(maxsize=8192)
def _extents(array: str) -> tuple[Extent, ...]:
    return tuple(None if entry == DYNAMIC else entry for entry in integers(array))


class Attribute(Generic[U]):
    """An inherent attribute. `read` is given its text, which is empty if the op has none."""

    def __init__(self, read: Callable[[str], U], name: str = "") -> None:
        self.read, self.name = read, name

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = self.name or name

    def __get__(self, view: OpView[Any], owner: Any) -> U:
        return self.read(view.op.attribute(self.name) or "")


def integer(text: str) -> int:
    return integers(text)[0]


def flag(text: str) -> bool:
    """A unit attribute is absent when it is not set, but a unit property is printed as `false`."""
    return text not in ("", "false")
