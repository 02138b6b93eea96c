"""TOSA's layout ops. The values of all its ops come from their lowerings."""

from collections.abc import Sequence

from irscope.dialects import tensor
from irscope.dialects.frontends.layout import AnyPad, AnyReshape, AnySlice, AnyTranspose, Padding, Read
from irscope.dialects.view import Attribute, Operand, T, integer
from irscope.ir.attributes import integers
from irscope.ir.types import Extent


class Pad(AnyPad[T]):
    names = ("tosa.pad",)
    padding = Operand("padding amounts", "amounts")
    pad_const = Operand("padding value", "value")

    def amounts(self, read: Read[T], rank: int) -> list[Padding]:
        listed = read(self.padding)
        if min(listed, default=0) < 0:
            raise ValueError("a padding amount is negative")
        return [Padding(*pair) for pair in zip(listed[::2], listed[1::2], strict=True)]


class Slice(AnySlice[T]):
    names = ("tosa.slice",)
    start = Operand("start", "start")
    size = Operand("size", "size")

    def subscripts(self, read: Read[T], shape: Sequence[Extent]) -> list[slice | int]:
        rows = zip(read(self.start), read(self.size), strict=True)
        return [slice(start, None if size == -1 else start + size) for start, size in rows]


class Transpose(AnyTranspose[T]):
    names = ("tosa.transpose",)
    perms = Attribute(integers)

    def order(self, read: Read[T], rank: int) -> Sequence[int]:
        return self.perms


class Reshape(AnyReshape[T]):
    names = ("tosa.reshape",)
    shape = Operand("shape", "shape")

    def new_shape(self, read: Read[T]) -> Sequence[int]:
        return read(self.shape)


class Concat(tensor.Concat[T]):
    names = ("tosa.concat",)
    dim = Attribute(integer, "axis")
