"""torch's layout ops. The values of all its ops come from their lowerings."""

from collections.abc import Sequence

from irscope.dialects.frontends.layout import (
    AnyBroadcast,
    AnyPad,
    AnyReshape,
    AnySlice,
    AnyTranspose,
    Padding,
    Read,
)
from irscope.dialects.view import Operand, OptionalOperand, T, Variadic
from irscope.ir.types import Extent

_END = 2**63 - 1


def _dim(number: int, rank: int) -> int:
    """A negative one counts from the end."""
    if not -rank <= number < rank:
        raise ValueError(f"there is no dim {number} among {rank}")
    return number % rank


def _only_at(dim: int, subscript: slice | int, rank: int) -> list[slice | int]:
    return [subscript if each == _dim(dim, rank) else slice(None) for each in range(rank)]


class ConstantPad(AnyPad[T]):
    names = ("torch.aten.constant_pad_nd",)
    pad = Operand("padding amounts", "amounts")
    padding_value = Operand("padding value", "value")

    def amounts(self, read: Read[T], rank: int) -> list[Padding]:
        """Its list starts at the last dim, and may stop early."""
        listed = read(self.pad)
        pairs = [Padding(*pair) for pair in zip(listed[::2], listed[1::2], strict=True)]
        return [Padding(0, 0)] * (rank - len(pairs)) + pairs[::-1]


class Slice(AnySlice[T]):
    names = ("torch.aten.slice.Tensor",)
    dim = Operand("dim", "dim")
    start = Operand("start", "start")
    end = Operand("end", "end")
    step = Operand("step", "step")

    def subscripts(self, read: Read[T], shape: Sequence[Extent]) -> list[slice | int]:
        start, end, step = (next(iter(read(each)), None) for each in (self.start, self.end, self.step))
        return _only_at(read(self.dim)[0], slice(start, None if end == _END else end, step), len(shape))


class Select(AnySlice[T]):
    names = ("torch.aten.select.int",)
    dim = Operand("dim", "dim")
    index = Operand("index", "index")

    def subscripts(self, read: Read[T], shape: Sequence[Extent]) -> list[slice | int]:
        return _only_at(read(self.dim)[0], read(self.index)[0], len(shape))


class Permute(AnyTranspose[T]):
    names = ("torch.aten.permute",)
    dims = Operand("permutation", "dims")

    def order(self, read: Read[T], rank: int) -> Sequence[int]:
        return [_dim(number, rank) for number in read(self.dims)]


class Transpose(AnyTranspose[T]):
    names = ("torch.aten.transpose.int", "torch.aten.t")
    dims = Variadic("dim", "dim")

    def order(self, read: Read[T], rank: int) -> Sequence[int]:
        one, other = [_dim(read(each)[0], rank) for each in self.dims] or (0, rank - 1)
        return [{one: other, other: one}.get(dim, dim) for dim in range(rank)]


class View(AnyReshape[T]):
    names = ("torch.aten.view", "torch.aten.reshape", "torch.aten._unsafe_view")
    shape = Operand("shape", "shape")

    def new_shape(self, read: Read[T]) -> Sequence[int]:
        return read(self.shape)


class Squeeze(AnyReshape[T]):
    names = ("torch.aten.squeeze", "torch.aten.squeeze.dim", "torch.aten.unsqueeze")
    dim = OptionalOperand("dim", "dim")


class Flatten(AnyReshape[T]):
    names = ("torch.aten.flatten.using_ints",)
    start_dim = Operand("first dim", "from")
    end_dim = Operand("last dim", "to")


class Unflatten(AnyReshape[T]):
    names = ("torch.aten.unflatten.int",)
    dim = Operand("dim", "dim")
    sizes = Operand("sizes", "sizes")


class Expand(AnyBroadcast[T]):
    names = ("torch.aten.expand", "torch.aten.broadcast_to")
    shape = Operand("shape", "shape")
    implicit = OptionalOperand("implicit flag", "implicit")
