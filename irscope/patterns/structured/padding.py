"""Makes a linalg op compute on, or into, a larger tensor."""

from collections.abc import Sequence

from irscope.ir.affine import Binary, Dim, Expr, dims_in
from irscope.patterns.api import (
    Builder,
    Empty,
    ExtractSlice,
    Pad,
    Rewrite,
    Size,
    Sizes,
    Structured,
    Val,
    maybe_producer,
    pattern,
    require,
)
from irscope.patterns.pack.building import pad_high, trim_high
from irscope.patterns.structured.nest import Feeder, Nest, its_loops
from irscope.patterns.structured.neutral import Padding
from irscope.rewrite.pattern import fed_by
from irscope.rewrite.values import evaluated


@pattern("pad-operands", upstream="transform.structured.pad", hint=its_loops)
def pad_operands(op: Structured, multiples: tuple[int, ...]) -> Rewrite:
    """op(x) -> slice(op(pad(x))), with each loop rounded up to its multiple, or 0 to leave it."""
    nest = Nest(op)
    target = nest.sizes
    for loop, multiple in nest.per_loop("multiples", multiples).items():
        target = target.replaced(loop, target[loop].ceildiv(multiple) * multiple)
    grown = [loop for loop, size in enumerate(nest.sizes) if size != target[loop]]
    require(grown, f"the loops of {op} have the sizes {nest.sizes}, which need no padding")
    nest.require_plain(loop for loop in grown if loop in nest.reductions)
    for operand, indexing in zip(nest.operands, nest.maps):
        for expr in indexing.results:
            steady = _is_window(expr) or not set(grown).intersection(dims_in(expr))
            require(steady, f"{operand} is indexed by {expr}, which does not grow in step with its loops")
    padding = Padding(nest, grown)

    def padded(b: Builder, operand: int) -> Val:
        value, indices = nest.operands[operand], nest.maps[operand].results
        if not any(loop in grown for expr in indices for loop in dims_in(expr)):
            return value
        sizes = (
            target[expr.position]
            if isinstance(expr, Dim) and expr.position in grown
            else size + evaluated(expr, target) - evaluated(expr, nest.sizes)
            for expr, size in zip(indices, value.sizes)
        )
        return pad_high(b, value, Sizes(sizes), padding.value(b, operand))

    def rewrite(b: Builder) -> list[Val]:
        operands = [padded(b, operand) for operand in range(len(nest.operands))]
        if padding.masked:
            larger = _shifted(b, nest, operands, {}, padding.masked)
        else:
            larger = b.rebuild(op, operands, [init.type for init in operands[nest.first_init :]]).results
        return [trim_high(b, result, init.sizes) for result, init in zip(larger, op.inits)]

    return rewrite


@pattern("fuse-pad-into-generic", upstream="FusePadOp", lowers=True)
def fuse_pad_into_generic(pad: Pad) -> Rewrite:
    """pad(generic(x)) -> insert_slice(generic(x) into a slice of a fill, that fill)."""
    nest, value = Feeder(pad), pad.value
    require(not nest.reductions, f"{nest.op} is a reduction, so it needs its own init")
    require(
        not nest.op.arguments[nest.init].use_count, f"{nest.op} reads its init {nest.operands[nest.init]}"
    )
    written = nest.maps[nest.init]
    require(
        written.projection() is not None,
        f"{nest.op} writes only the elements ({', '.join(map(str, written.results))}), "
        f"and the others come from its init {nest.operands[nest.init]}",
    )

    def rewrite(b: Builder) -> Val:
        background = b.fill(value, b.empty(pad.result.sizes, pad.result))
        operands = list(nest.operands)
        operands[nest.init] = b.extract_slice(background, pad.low, pad.source.sizes)
        inside = nest.hand_over(b, _shifted(b, nest, operands, {}), lambda _, results: results)
        return b.insert_slice(inside, b.heir(background), pad.low)

    return rewrite


@pattern(
    "swap-generic-of-slice", upstream="PushDownExtractSliceOpThroughGenericOp", only_if=fed_by(ExtractSlice)
)
def swap_generic_of_slice(op: Structured) -> Rewrite:
    """generic(slice(x)) -> slice(generic(x)), with the other operands padded to match x."""
    nest = Nest(op)
    return nest.at_some_input(ExtractSlice, lambda operand, cut: _sink(nest, operand, cut))


def _sink(nest: Nest, sliced: int, cut: ExtractSlice) -> Rewrite:
    require(not cut.dropped, f"{cut} drops the dims {list(cut.dropped)}")
    require(cut.strides.all_equal(1), f"{cut} has the strides {cut.strides}, not 1")
    whole = cut.source.sizes
    dims = [dim for dim, size in enumerate(cut.sizes) if size != whole[dim]]
    loops = nest.loops_of(sliced, dims)
    nest.require_plain(loops)
    for dim, loop in zip(dims, loops):
        require(loop not in nest.reductions, f"{cut} cuts dim {dim}, which {nest.op} reduces")
    padding = Padding(nest, loops)
    # An empty slice may start anywhere, but a pad cannot be negative.
    offsets = Sizes(
        offset if size.at_least(1) or offset == 0 else offset.min(extent).max(0)
        for offset, size, extent in zip(cut.offsets, cut.sizes, whole)
    )
    starts = dict(zip(loops, offsets.pick(dims)))
    ends = dict(zip(loops, (whole - offsets - cut.sizes).pick(dims)))

    def margin(operand: int, amounts: dict[int, Size]) -> Sizes:
        indices = nest.maps[operand].results
        return Sizes(amounts.get(expr.position, 0) if isinstance(expr, Dim) else 0 for expr in indices)

    def padded(b: Builder, operand: int) -> Val:
        value, low, high = nest.operands[operand], margin(operand, starts), margin(operand, ends)
        if operand == sliced or (low.all_equal(0) and high.all_equal(0)):
            return cut.source if operand == sliced else value
        if maybe_producer(value, Empty):
            return b.empty(value.sizes + low + high, value)
        return b.pad(value, low, high, padding.value(b, operand))

    def rewrite(b: Builder) -> list[Val]:
        results = _shifted(b, nest, [padded(b, operand) for operand in range(len(nest.operands))], starts)
        return [
            b.extract_slice(result, margin(operand, starts), nest.operands[operand].sizes)
            if loops
            else result
            for operand, result in enumerate(results, nest.first_init)
        ]

    return rewrite


def _shifted(
    b: Builder, nest: Nest, operands: Sequence[Val], starts: dict[int, Size], masked: Sequence[int] = ()
) -> list[Val]:
    """The nest on other operands, in which its old iterations begin at `starts`."""
    indices = [indexing.results for indexing in nest.maps]
    return nest.build(
        b, operands, indices, nest.iterators, lambda new, loop: new(loop) - starts.get(loop, 0), masked
    )


def _is_window(expr: Expr) -> bool:
    """Whether it is a sum of loops with positive strides, as a convolution's index is."""
    if isinstance(expr, Binary):
        return expr.operator in ("+", "*") and _is_window(expr.left) and _is_window(expr.right)
    return isinstance(expr, Dim) or (isinstance(expr, int) and expr >= 0)
