"""An op that only moves elements. Each kind is a subclass, in a file of moves/."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import NamedTuple

from irscope.dialects import tensor
from irscope.elements import moves
from irscope.elements.sizes import ChosenSizes, NoElements, Shape, spelled
from irscope.ir.ops import Op
from irscope.ir.program import Program

Index = tuple[int, ...]
_KINDS: dict[str, type["Move"]] = {}


class Span(NamedTuple):
    """One axis of a move's picture to scale: the dims that make it up on each side, outermost first."""

    inner: tuple[int, ...] = ()
    outer: tuple[int, ...] = ()
    carried: range | None = None
    """Where the inner tensor lies along the outer one; None for all of it."""
    tile: int = 0
    stride: int = 1


class Move(ABC):
    """Gives each element of an inner tensor a place in an outer one, such as a pad's source in its result."""

    names: tuple[str, ...] = ()
    summary: str
    """The op's parameters, in a few words."""
    shrinks = False
    """The result is the inner tensor, so some of the source may be left behind."""
    filler = ""
    """What the result holds where no source element lands."""
    pads = True
    can_pad = False
    can_turn = False
    """Its picture keeps the outer tensor's dims in their order, so that rows may become columns."""
    source_tiles: Mapping[int, int] = {}
    result_tiles: Mapping[int, int] = {}

    def __init_subclass__(cls) -> None:
        _KINDS.update(dict.fromkeys(cls.names, cls))

    def __init__(self, sizes: ChosenSizes, op: Op) -> None:
        self.op, self.source = op, sizes.shape(op.operands[0])
        self.target = op.result.id if op.results else op.operands[1]
        """The value that receives the elements: the result, or the memref written."""
        try:
            self.result = self.read(sizes, op, self.source)
        except (ValueError, LookupError) as fault:
            raise NoElements(str(fault)) from None
        for shape in (self.source, self.result):
            sizes.require(min(shape, default=1) > 0, f"a shape of {spelled(shape)} holds no elements")
        sizes.agree(sizes.program.values[self.target].label, sizes.type_of(self.target).shape, self.result)

    @abstractmethod
    def read(self, sizes: ChosenSizes, op: Op, source: Shape) -> Shape:
        """Notes the op's parameters and gives its result's shape. Raises NoElements, or as a view does."""

    @abstractmethod
    def outward(self, inner: Index) -> Index: ...

    @abstractmethod
    def inward(self, outer: Index) -> Index | None:
        """None where no inner element lands."""

    @abstractmethod
    def arithmetic(self, outer: Index) -> list[str]:
        """The sums that tie an outer index to its inner one, or that show it has none."""

    def why_cut(self, inner: Index) -> list[str]:
        """For an element of the inner tensor that has no place in the outer one."""
        return []

    def spans(self) -> tuple[Span, Span] | None:
        """The rows and the columns of its picture to scale, if it has one."""
        return None

    @staticmethod
    def depends_on_data(program: Program, op: Op) -> bool:
        return False

    def forward(self, index: Index) -> Index | None:
        return self.inward(index) if self.shrinks else self.outward(index)

    def back(self, index: Index) -> Index | None:
        return self.outward(index) if self.shrinks else self.inward(index)


@cache
def _kinds() -> dict[str, type[Move]]:
    for module in iter_modules(moves.__path__):
        import_module(f"{moves.__name__}.{module.name}")
    return _KINDS


def moves_elements(op: Op) -> bool:
    if op.name not in _kinds() or op.opaque:
        return False
    # Unverified IR may lack the destination or the result that every valid op has.
    has_second = (
        op.name.startswith("linalg.") or op.name.endswith("insert_slice") or op.name in tensor.Reshape.names
    )
    writes_in_place = op.name.startswith("linalg.") or op.name == "tensor.parallel_insert_slice"
    return len(op.operands) > has_second and (writes_in_place or bool(op.results))


def joins_chain(program: Program, op: Op) -> bool:
    """Whether to follow it from a neighbour. A move by run-time data would hide the rest of the chain."""
    return moves_elements(op) and not _kinds()[op.name].depends_on_data(program, op)


def read_move(sizes: ChosenSizes, op: Op) -> Move:
    return _kinds()[op.name](sizes, op)


def moved_shape(sizes: ChosenSizes, op: Op) -> Shape | None:
    ranked = joins_chain(sizes.program, op) and "<*x" not in op.operand_types[0]
    return read_move(sizes, op).result if ranked else None


def require_dest(sizes: ChosenSizes, op: Op, shape: Shape) -> None:
    destination = op.operands[1]
    sizes.agree(sizes.program.values[destination].label, sizes.shape(destination, shape, True), shape)


def permutation(sizes: ChosenSizes, order: Sequence[int], rank: int) -> tuple[int, ...]:
    sizes.require(sorted(order) == list(range(rank)), f"{list(order)} is not a permutation of {rank} dims")
    return tuple(order)


def chief_spans(
    count: int, weight: Callable[[int], tuple[int, ...]], span: Callable[[int], Span]
) -> tuple[Span, Span]:
    """Those of the two weightiest of `count` dims, in their order. Of equals, the later dims."""
    dims = sorted(sorted(range(count), key=weight)[-2:])
    *_, rows, columns = Span(), Span(), *map(span, dims)
    return rows, columns


def dims_named(dims: tuple[int, ...]) -> str:
    return f"dim{'s' * (len(dims) != 1)} {','.join(map(str, dims))}"
