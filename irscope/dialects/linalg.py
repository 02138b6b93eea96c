"""The linalg dialect."""

import re
from collections.abc import Sequence
from functools import lru_cache

from irscope.dialects.linalg_named_maps import maps_from_name
from irscope.dialects.view import Attribute, Mixed, Operand, OptionalOperand, OpView, T, Variadic, integer
from irscope.ir.affine import AffineMap, affine_map
from irscope.ir.attributes import elements, integers
from irscope.ir.ops import Op
from irscope.ir.types import shaped


def is_structured(op: Op) -> bool:
    return op.name.startswith("linalg.") and bool(op.regions)


class _Inits(Variadic):
    def size(self, name: str, properties: str, total: int) -> int:
        return total // 2 if name == "linalg.reduce" else 1


class Structured(OpView[T]):
    """An op with ins and outs, named or generic."""

    names = ("linalg.*",)
    inputs = Variadic("ins value", "ins")
    inits = _Inits("outs value", "outs")
    iterator_types = Attribute(lambda text: re.findall(r"<(\w+)>", text))
    """`parallel` or `reduction` for each loop. Only a generic lists them."""
    dimensions = Attribute(integers)
    """Those that a broadcast adds, or a reduce removes."""
    permutation = Attribute(integers)

    @property
    def indexing_maps(self) -> tuple[AffineMap, ...] | None:
        """One for each operand. None for a named op whose maps are neither recorded nor known here."""
        op = self.op
        if listed := op.attribute("indexing_maps") or op.attribute("linalg.memoized_indexing_maps"):
            return _listed_maps(listed)
        ranks = [shape.rank if (shape := shaped(text)) else 0 for text in op.operand_types]
        every = range(max(ranks))
        rest = [dim for dim in every if dim not in self.dimensions]
        choices: list[Sequence[int]]
        match op.name:
            case "linalg.transpose":
                choices = [[self.permutation.index(dim) for dim in every], every]
            case "linalg.broadcast":
                choices = [rest, every]
            case "linalg.reduce":
                choices = [every] * len(self.inputs) + [rest] * len(self.inits)
            case "linalg.fill" | "linalg.fill_rng_2d" | "linalg.map" | "linalg.copy":
                choices = [range(rank) for rank in ranks]
            case _:
                return maps_from_name(op)
        return tuple(AffineMap.selecting(len(every), choice) for choice in choices)


@lru_cache(maxsize=1024)
def _listed_maps(attribute: str) -> tuple[AffineMap, ...]:
    return tuple(map(affine_map, elements(attribute)))


class Fill(OpView[T]):
    names = ("linalg.fill",)
    value = Operand("fill value", "value")
    dest = Operand("destination", "outs")


class Index(OpView[T]):
    names = ("linalg.index",)
    dim = Attribute(integer)


class Pack(OpView[T]):
    """An unpack has the same parts, but never a padding value."""

    names = ("linalg.pack", "linalg.unpack")
    source = Operand("source")
    dest = Operand("destination", "dest")
    padding_value = OptionalOperand("padding value", "padding")
    inner_tiles = Mixed("static_inner_tiles", "tile size", "tile", dims="inner_dims_pos")
    inner_dims_pos = Attribute(integers)
    outer_dims_perm = Attribute(integers)
    """Empty for the identity."""
