"""Pads and slices: element i stands at offset + i × stride."""

from collections.abc import Sequence

from irscope.dialects import tensor
from irscope.elements.move import Index, Move, Span, chief_spans
from irscope.elements.sizes import ChosenSizes, Shape, spelled
from irscope.ir.ops import Op

_Slice = tensor.ExtractSlice[int] | tensor.InsertSlice[int]


class Box(Move):
    offsets: Index
    counts: Shape
    strides: Index
    kept: Sequence[int]
    """The outer dims that the inner tensor has; a rank-reducing slice drops the rest."""
    offset_name = "offset"

    def read_slice(self, sizes: ChosenSizes, view: _Slice, whole: Shape, part: int) -> Shape:
        """Gives the shape of the inner tensor, which is the value `part`."""
        self.offsets = offsets = sizes.mixed(view.offsets, (1,) * len(whole))
        self.counts = counts = sizes.mixed(view.sizes, tuple(max(min(size - 1, 3), 1) for size in whole))
        self.strides = strides = sizes.mixed(view.strides, (1,) * len(whole))
        self.summary = summary = f"offsets {list(offsets)} sizes {list(counts)} strides {list(strides)}"
        for start, count, stride, size in zip(offsets, counts, strides, whole):
            ends = (start, start + (count - 1) * stride)
            sizes.require(stride != 0 and count > 0, f"a stride is zero or a size not positive: {summary}")
            fits = min(ends) >= 0 and max(ends) < size
            sizes.require(fits, f"{summary} reach outside {spelled(whole)}", max(ends) + 2)
        self.kept = kept = view.kept_dims
        stated = sizes.type_of(part).shape
        sizes.require(len(kept) <= len(stated), f"sizes {list(counts)} do not reduce to {spelled(stated)}")
        return tuple(counts[dim] for dim in self.kept)

    def outward(self, inner: Index) -> Index:
        steps = dict(zip(self.kept, inner))
        return tuple(start + steps.get(dim, 0) * self.strides[dim] for dim, start in enumerate(self.offsets))

    def spans(self) -> tuple[Span, Span] | None:
        whole, kept = self.source if self.shrinks else self.result, list(self.kept)

        def span(dim: int) -> Span:
            ends = self.offsets[dim], self.offsets[dim] + (self.counts[dim] - 1) * self.strides[dim]
            inner, stride = (kept.index(dim),) if dim in kept else (), abs(self.strides[dim])
            return Span(
                inner, (dim,), range(min(ends), max(ends) + 1), stride=stride if self.counts[dim] > 1 else 1
            )

        return chief_spans(len(whole), lambda dim: (self.counts[dim] < whole[dim], whole[dim]), span)

    def _step(self, dim: int, coordinate: int) -> int | None:
        step, between = divmod(coordinate - self.offsets[dim], self.strides[dim])
        return step if not between and 0 <= step < self.counts[dim] else None

    def inward(self, outer: Index) -> Index | None:
        steps = [self._step(dim, coordinate) for dim, coordinate in enumerate(outer)]
        inside = [step for step in steps if step is not None]
        return tuple(inside[dim] for dim in self.kept) if len(inside) == len(outer) else None

    def arithmetic(self, outer: Index) -> list[str]:
        inside, outside = [], []
        for dim, coordinate in enumerate(outer):
            start, stride, step = self.offsets[dim], self.strides[dim], self._step(dim, coordinate)
            if step is None:
                every = "" if stride == 1 else f" in steps of {stride}"
                last = start + (self.counts[dim] - 1) * stride
                outside.append(f"dim {dim}: {coordinate} is not in {start}..{last}{every}")
            else:
                times = "" if stride == 1 else f" × stride {stride}"
                inside.append(f"dim {dim}: {self.offset_name} {start} + {step}{times} = {coordinate}")
        return outside or inside


class Pad(Box):
    names = tensor.Pad.names
    offset_name = "low"
    can_pad = True

    def read(self, sizes: ChosenSizes, op: Op, source: Shape) -> Shape:
        program, pad, ones = sizes.program, tensor.Pad(op, op.operands), (1,) * len(source)
        low, high = sizes.mixed(pad.low, ones), sizes.mixed(pad.high, ones)
        self.summary = f"low {list(low)} high {list(high)}"
        for amount in low + high:
            sizes.require(amount >= 0, f"a padding amount is negative: {self.summary}", max(source))
        yielded = [value for last in program.children(op)[-1:] for value in program.operands(last)]
        outside = [value.label for value in yielded if op.id not in (value.op, program.ops[value.op].parent)]
        self.filler = f"padding, {outside[0] if outside else 'computed by the region'}"
        self.offsets, self.counts, self.strides, self.kept = low, source, ones, range(len(source))
        return tuple(map(sum, zip(low, source, high)))


class ExtractSlice(Box):
    names = ("tensor.extract_slice", "memref.subview")
    shrinks = True

    def read(self, sizes: ChosenSizes, op: Op, source: Shape) -> Shape:
        return self.read_slice(sizes, tensor.ExtractSlice(op, op.operands), source, op.result.id)


class InsertSlice(Box):
    names = tensor.InsertSlice.names
    pads = False

    def read(self, sizes: ChosenSizes, op: Op, source: Shape) -> Shape:
        inserted, destination = sizes.program.operands(op)[:2]
        whole = sizes.shape(destination.id)
        part = self.read_slice(sizes, tensor.InsertSlice(op, op.operands), whole, inserted.id)
        sizes.agree(inserted.label, source, part)
        self.filler = f"kept from {destination.label}"
        return whole
