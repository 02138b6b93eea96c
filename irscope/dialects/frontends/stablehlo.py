"""StableHLO's layout ops. The values of all its ops come from their lowerings."""

from collections.abc import Sequence

from irscope.dialects import tensor
from irscope.dialects.frontends.layout import (
    AnyBroadcast,
    AnyPad,
    AnyReshape,
    AnySlice,
    AnyTranspose,
    Padding,
    Read,
)
from irscope.dialects.view import Attribute, Indices, Operand, T, integer
from irscope.ir.attributes import integers
from irscope.ir.types import Extent


class Pad(AnyPad[T]):
    names = ("stablehlo.pad",)
    padding_value = Operand("padding value", "value")
    edge_padding_low = Attribute(integers)
    edge_padding_high = Attribute(integers)
    interior_padding = Attribute(integers)

    def amounts(self, read: Read[T], rank: int) -> list[Padding]:
        rows = zip(self.edge_padding_low, self.edge_padding_high, self.interior_padding, strict=True)
        return [Padding(*row) for row in rows]


class Slice(AnySlice[T]):
    names = ("stablehlo.slice",)
    start_indices = Attribute(integers)
    limit_indices = Attribute(integers)
    strides = Attribute(integers)

    def subscripts(self, read: Read[T], shape: Sequence[Extent]) -> list[slice | int]:
        return [slice(*row) for row in zip(self.start_indices, self.limit_indices, self.strides, strict=True)]


class DynamicSlice(AnySlice[T]):
    names = ("stablehlo.dynamic_slice",)
    start_indices = Indices("start")
    slice_sizes = Attribute(integers)

    def subscripts(self, read: Read[T], shape: Sequence[Extent]) -> list[slice | int]:
        """A start is moved so that the slice lies inside."""
        found: list[slice | int] = []
        for operand, count, size in zip(self.start_indices, self.slice_sizes, shape, strict=True):
            if size is None:
                raise ValueError("its start depends on a dynamic size")
            start = max(min(read(operand)[0], size - count), 0)
            found.append(slice(start, start + count))
        return found


class Transpose(AnyTranspose[T]):
    names = ("stablehlo.transpose",)
    permutation = Attribute(integers)

    def order(self, read: Read[T], rank: int) -> Sequence[int]:
        return self.permutation


class Reshape(AnyReshape[T]):
    names = ("stablehlo.reshape",)


class BroadcastInDim(AnyBroadcast[T]):
    names = ("stablehlo.broadcast_in_dim",)
    broadcast_dimensions = Attribute(integers)

    def places(self, rank: int, result_rank: int) -> Sequence[int]:
        return self.broadcast_dimensions


class Concatenate(tensor.Concat[T]):
    names = ("stablehlo.concatenate",)
    dim = Attribute(integer, "dimension")
