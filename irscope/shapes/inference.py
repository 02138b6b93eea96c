"""The state that the transfer functions read and add to."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from math import prod

from irscope.dialects import arith
from irscope.ir.affine import Symbol
from irscope.ir.attributes import integers
from irscope.ir.ops import Value
from irscope.ir.program import Program
from irscope.ir.types import is_integer, shaped
from irscope.shapes.expr import Binary, Expr, Shape, ValueRef, binary, leaves

_MOST_LEAVES = 100
_LONGEST_SHAPE = 64


class SizeInference:
    """An expression for each integer and each dim. A value that has none yet stands for itself.

    So inferring one op gives its results in terms of its operands, and inferring a block's ops in order
    gives them in terms of its arguments.
    """

    def __init__(self, program: Program, resolve: Callable[[Value], int | None] = lambda _: None) -> None:
        self.program = program
        self.vscale: Expr = Symbol(0)
        self.numbers: dict[int, Expr] = {}
        self.shapes: dict[int, Shape] = {}
        self.contents: dict[int, Shape] = {}
        self.conditions: list[Binary] = []
        """They suffice for the ops to be defined. MLIR allows more, such as a negative stride."""
        self._resolve = resolve

    def number(self, value: int) -> Expr:
        return self.numbers[value] if value in self.numbers else ValueRef(self.program.values[value])

    def lookup(self, leaf: ValueRef) -> Expr:
        return self.number(leaf.value.id) if leaf.dim is None else self.shape(leaf.value.id)[leaf.dim]

    def each(self, values: Iterable[int]) -> Shape:
        return tuple(map(self.number, values))

    def constant(self, value: int) -> int | None:
        """For an operand that selects, as the index of a `dim` does. Falls back on the caller's `resolve`."""
        number = self.number(value)
        return number if isinstance(number, int) else self._resolve(self.program.values[value])

    def shape(self, value: int) -> Shape:
        """Empty for a scalar, and where the rank is not known."""
        return self.shapes[value] if value in self.shapes else self.stated(value)

    def stated(self, value: int) -> Shape:
        """The shape that its type gives."""
        record = self.program.values[value]
        stated = found.shape if (found := shaped(record.type)) else ()
        return tuple([ValueRef(record, dim) if size is None else size for dim, size in enumerate(stated)])

    def elements(self, value: int, most: int = _LONGEST_SHAPE) -> Shape | None:
        """Those of an integer tensor, in row-major order. A constant of more than `most` is not read."""
        op = self.program.producer(value)
        if op and op.name == "tensor.from_elements":
            return self.each(op.operands)
        if op and op.name == "arith.constant" and (found := shaped(op.result.type)):
            count, literal = prod(size or 0 for size in found.shape), arith.Constant(op, ()).value
            if is_integer(found.element) and count <= most and literal.startswith("dense<"):
                return listed * count if len(listed := integers(literal)) == 1 else listed
        return self.contents.get(value)

    def define(self, value: int, found: Expr | Shape) -> None:
        """The static sizes of the value's type stand, and what was found must equal them."""
        record = self.program.values[value]
        if not isinstance(found, tuple):
            self.numbers[value] = found if _is_small(found) else ValueRef(record)
            return
        sizes = [size if _is_small(size) else ValueRef(record, dim) for dim, size in enumerate(found)]
        if len(stated := self.stated(value) or sizes) == len(sizes):
            for dim, size in enumerate(stated):
                if isinstance(size, int):
                    self.require(size, "==", sizes[dim])
                    sizes[dim] = size
            self.shapes[value] = tuple(sizes)

    def alias(self, value: int, source: int) -> None:
        self.define(value, self.number(source))
        self.define(value, self.shape(source))

    def apply(self, name: str, left: Expr, right: Expr) -> Expr:
        """Arithmetic that the IR itself does."""
        return binary(name, left, right)

    def tiled(self, name: str, size: Expr, tile: Expr) -> Expr:
        """A quotient or remainder of a size and a tile size."""
        self.at_least(1, tile)
        return binary(name, size, tile)

    def require(self, left: Expr, relation: str, right: Expr) -> None:
        self.conditions.append(Binary(relation, left, right))

    def equal(self, lefts: Sequence[Expr], rights: Sequence[Expr]) -> None:
        for left, right in zip(lefts, rights):
            self.require(left, "==", right)

    def at_least(self, bound: Expr, *sizes: Expr) -> None:
        for size in sizes:
            self.require(size, ">=", bound)

    def extents(self, *sizes: Expr) -> None:
        """Operands that become the sizes of a result."""
        self.at_least(0, *sizes)

    def within(self, indices: Sequence[Expr], shape: Sequence[Expr]) -> None:
        for index, size in zip(indices, shape):
            self.at_least(0, index)
            self.require(index, "<", size)


def _is_small(expr: Expr) -> bool:
    """A chain of ops that each use a value twice would double the tree at every op."""
    return not isinstance(expr, Binary) or next(islice(leaves(expr), _MOST_LEAVES, None), None) is None
