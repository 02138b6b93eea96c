"""The layout ops of StableHLO, TOSA and torch. They are read here and not from their lowerings."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import prod
from operator import mul
from typing import Any

from irscope.dialects.frontends.common import LIST, constant_integers
from irscope.dialects.frontends.layout import AnyBroadcast, AnyPad, AnyReshape, AnySlice, AnyTranspose, Read
from irscope.dialects.registry import declaration_of, names_of
from irscope.elements.move import Index, Move, Span, dims_named, permutation
from irscope.elements.moves import reshapes, slices
from irscope.elements.sizes import ChosenSizes, Shape, spelled
from irscope.ir.ops import Op
from irscope.ir.types import shaped


def _view(op: Op) -> Any:
    view = declaration_of(op)(op, op.operands)
    if not view.is_well_formed:
        raise ValueError("it lacks an operand, or has one too many")
    return view


def _reader(sizes: ChosenSizes) -> Read[int]:
    """A number that is known only at run time is the user's to choose."""

    def read(value: int) -> Sequence[int]:
        record, op = sizes.program.values[value], sizes.program.producer(value)
        if op and op.name == LIST and set(op.operand_types) <= {"!torch.int"}:
            return [read(item)[0] for item in op.operands]
        if op and op.name == "torch.aten.size.int":
            return [sizes.shape(op.operands[0])[constant_integers(sizes.program, op.operands[1])[0]]]
        try:
            return constant_integers(sizes.program, value)
        except ValueError:
            if record.type == "!torch.int" or shaped(record.type):
                return [sizes.free_size(record.label, 1)]
            raise

    return read


class Pad(slices.Box):
    names = names_of(AnyPad)
    offset_name = "low"
    can_pad = True

    def read(self, sizes: ChosenSizes, op: Op, source: Shape) -> Shape:
        pad: AnyPad[int] = _view(op)
        amounts = pad.amounts(_reader(sizes), len(source))
        sizes.require(len(amounts) == len(source), f"it pads {len(amounts)} dims of {len(source)}")
        low, high, interior = ([each[part] for each in amounts] for part in range(3))
        self.summary = f"low {low} high {high}" + f" interior {interior}" * any(interior)
        sizes.require(min(interior, default=0) >= 0, f"an interior amount is negative: {self.summary}")
        self.filler = f"padding, {sizes.program.values[pad.value].label}"
        self.offsets, self.counts, self.kept = tuple(low), source, range(len(source))
        self.strides, self.cuts = tuple(gap + 1 for gap in interior), min(low + high, default=0) < 0
        return tuple(
            each.low + size + (size - 1) * each.interior + each.high for each, size in zip(amounts, source)
        )

    def forward(self, index: Index) -> Index | None:
        place = self.outward(index)
        return place if all(0 <= at < size for at, size in zip(place, self.result)) else None

    def why_cut(self, inner: Index) -> list[str]:
        rows = enumerate(zip(self.outward(inner), self.result))
        return [
            f"dim {dim}: it would stand at {at}, and negative padding leaves 0..{size - 1}"
            for dim, (at, size) in rows
            if not 0 <= at < size
        ]

    def spans(self) -> tuple[Span, Span] | None:
        """The picture to scale shows one tensor inside the other."""
        return None if self.cuts else super().spans()


class Slice(slices.Box):
    names = names_of(AnySlice)
    shrinks = True

    def read(self, sizes: ChosenSizes, op: Op, source: Shape) -> Shape:
        view: AnySlice[int] = _view(op)
        subscripts = view.subscripts(_reader(sizes), source)
        sizes.require(len(subscripts) == len(source), f"it slices {len(subscripts)} dims of {len(source)}")
        taken = []
        for each, size in zip(subscripts, source):
            if isinstance(each, int):
                sizes.require(-size <= each < size, f"index {each} is outside a dim of {size}", abs(each) + 1)
                each = slice(each % size, each % size + 1)
            # Only torch cuts a slice down to its source.
            fits = op.name.startswith("torch.") or 0 <= each.start <= (each.stop or size) <= size
            reason = f"{each.start}:{each.stop} reaches outside a dim of {size}"
            sizes.require(fits, reason, each.stop or size + 1)
            taken.append(range(size)[each])
        self.offsets, self.strides = tuple(r.start for r in taken), tuple(r.step for r in taken)
        self.counts = tuple(map(len, taken))
        self.kept = [dim for dim, each in enumerate(subscripts) if isinstance(each, slice)]
        self.summary = f"offsets {list(self.offsets)} sizes {list(self.counts)} strides {list(self.strides)}"
        return tuple(self.counts[dim] for dim in self.kept)


class Transpose(reshapes.Transpose):
    names = names_of(AnyTranspose)

    def read(self, sizes: ChosenSizes, op: Op, source: Shape) -> Shape:
        self.order = permutation(sizes, _view(op).order(_reader(sizes), len(source)), len(source))
        self.summary = f"permutation {list(self.order)}"
        return self.outward(source)


class Reshape(reshapes.Regrouping):
    names = names_of(AnyReshape)
    summary = "keeps row-major order"

    def read(self, sizes: ChosenSizes, op: Op, source: Shape) -> Shape:
        stated = sizes.type_of(op.result.id).shape
        listed = _view(op).new_shape(_reader(sizes)) if None in stated else None
        if listed is None and stated.count(None) > 1:
            dynamic = [size for size, own in zip(source, sizes.type_of(op.operands[0]).shape) if own is None]
            if "squeeze" not in op.name or len(dynamic) != stated.count(None):
                raise ValueError("its result's type leaves several sizes open")
            listed = [size or dynamic.pop(0) for size in stated]
        listed = listed or [-1 if size is None else size for size in stated]
        known = prod(size for size in listed if size != -1)
        result = tuple(prod(source) // max(known, 1) if size == -1 else size for size in listed)
        reason = f"{spelled(source)} and {spelled(result)} differ in their number of elements"
        sizes.require(prod(source) == prod(result), reason, known, prod(source))
        self.groups = _groups(source, result)
        return result


def _groups(source: Shape, result: Shape) -> list[tuple[Index, Index]]:
    """The shortest runs of dims that hold the same elements on both sides."""
    ours, theirs = ([*accumulate(shape, mul)] for shape in (source, result))

    def between(totals: list[int], low: int, high: int) -> Index:
        return tuple(dim for dim, total in enumerate(totals) if low < total <= high)

    ends = sorted({*ours} & {*theirs} - {1}) or [1]
    return [(between(ours, *pair), between(theirs, *pair)) for pair in pairwise([0, *ends])]


class Broadcast(Move):
    """As in a gather, an element of the source is followed to the first of its copies."""

    names = names_of(AnyBroadcast)
    shrinks = True

    def read(self, sizes: ChosenSizes, op: Op, source: Shape) -> Shape:
        view: AnyBroadcast[int] = _view(op)
        stated = sizes.type_of(op.result.id).shape
        self.places = places = view.places(len(source), len(stated))
        is_valid = len(places) == len(source) == len({*places} & {*range(len(stated))})
        sizes.require(is_valid, f"dims {list(places)} do not place {spelled(source)} in {spelled(stated)}")
        own = dict(zip(places, source))
        listed = _reader(sizes)(op.operands[1]) if None in stated and op.operands[1:] else stated
        result = tuple(own[dim] if size in (None, -1) else size or 0 for dim, size in enumerate(listed))
        for dim, size in own.items():
            sizes.require(
                size in (1, result[dim]), f"a dim of {size} cannot become {result[dim]}", result[dim]
            )
        self.along = tuple(dim for dim, size in enumerate(result) if own.get(dim, 1) != size)
        self.summary = f"repeats along {dims_named(self.along)}" if self.along else "repeats nothing"
        return result

    def outward(self, inner: Index) -> Index:
        return tuple(inner[place] % size for place, size in zip(self.places, self.source))

    def inward(self, outer: Index) -> Index:
        own = dict(zip(self.places, outer))
        return tuple(own.get(dim, 0) for dim in range(len(self.result)))

    def arithmetic(self, outer: Index) -> list[str]:
        copies = prod(self.result[dim] for dim in self.along)
        return [f"it stands in {copies} places, at every index of {dims_named(self.along)}"] * bool(
            self.along
        )
