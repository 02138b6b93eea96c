"""A structured op's loops: which of them index each operand, and how."""

from collections.abc import Iterable
from math import prod
from typing import NamedTuple

from irscope.captions.caption import listed
from irscope.ir.affine import AffineMap, Binary, Dim, Expr, Symbol, dims_in
from irscope.ir.types import Extent


class Access(NamedTuple):
    """An operand's indexing map and its shape."""

    indices: tuple[Expr, ...]
    shape: tuple[Extent, ...]

    @property
    def loops(self) -> tuple[int, ...] | None:
        """The loop of each dim, apart from unit dims indexed by 0. None unless each has one of its own."""
        kept = [index for index, size in zip(self.indices, self.shape) if (index, size) != (0, 1)]
        return AffineMap(0, 0, tuple(kept)).projection()

    def dims(self, loops: Iterable[int]) -> list[int]:
        return sorted(self.indices.index(Dim(loop)) for loop in loops)

    @property
    def subscript(self) -> str:
        return f"[{listed(map(affine_text, self.indices))}]" if self.indices else ""


class Loops(NamedTuple):
    ins: tuple[Access, ...]
    outs: tuple[Access, ...]
    total: int

    def extent(self, loop: int) -> Extent:
        """None if it is dynamic, or if the operands disagree."""
        accesses = (*self.ins, *self.outs)
        sizes = {size for a in accesses for index, size in zip(a.indices, a.shape) if index == Dim(loop)}
        sizes.discard(None)
        return sizes.pop() if len(sizes) == 1 else None

    def product(self, loops: Iterable[int]) -> Extent:
        extents = [self.extent(loop) for loop in loops]
        return None if None in extents else prod(extent or 0 for extent in extents)

    @property
    def reduced(self) -> set[int]:
        """The loops that do not index the first result."""
        return set(range(self.total)) - {loop for index in self.outs[0].indices for loop in dims_in(index)}


def affine_text(expr: Expr, names: tuple[str, ...] = (), dims: int = 0, least: int = 0) -> str:
    """With no needless brackets. `names` stand for the `dims` dims and then the symbols."""
    if isinstance(expr, Binary) and (expr.operator, expr.right) == ("*", -1):
        text = "-" + affine_text(expr.left, names, dims, 3)
        return f"({text})" if least > 1 else text
    if isinstance(expr, Binary):
        binding = 1 if expr.operator in "+-" else 2
        left, right = (
            affine_text(expr.left, names, dims, binding),
            affine_text(expr.right, names, dims, binding + 1),
        )
        text = f"{left} {expr.operator} {right}"
        return f"({text})" if binding < least else text
    if names and not isinstance(expr, int):
        return names[expr.position + dims * isinstance(expr, Symbol)]
    return str(expr)
