"""Writes a pad with simpler ops."""

from irscope.dialects.effects import first_unspeculatable
from irscope.patterns.api import AffineMap, Builder, Pad, Rewrite, Sizes, Val, pattern
from irscope.rewrite.builder import IndexMap, unchanged


@pattern("lower-pad", upstream="DecomposePadOpPattern, rewriteInDestinationPassingStyle", lowers=True)
def lower_pad(pad: Pad) -> Rewrite:
    """pad(x) -> insert_slice(x, fill(empty)); a generic does the fill if the value depends on the index."""

    def rewrite(b: Builder) -> Val:
        is_safe = pad.uniform or not first_unspeculatable(pad.program.children(pad.op))
        background = only_padding(b, pad, pad.result.sizes) if is_safe else _around_source(b, pad)
        return b.insert_slice(pad.source, b.heir(background), pad.low)

    return rewrite


def only_padding(b: Builder, pad: Pad, sizes: Sizes, old_indices: IndexMap = unchanged) -> Val:
    """A tensor that holds the pad's value everywhere."""
    empty = b.empty(sizes, pad.result)
    if pad.uniform:
        return b.fill(pad.uniform, empty)
    return b.tabulate(empty, lambda inside, indices: inside.inline(pad, old_indices(indices))[0])


def _around_source(b: Builder, pad: Pad) -> Val:
    """Runs the region only where the pad does. One that mirrors the source reads out of bounds elsewhere."""
    empty, loops = b.empty(pad.result.sizes, pad.result), range(pad.source.rank)
    sizes = [b.index(size) for size in pad.source.sizes]

    def body(inside: Builder, elements: list[Val]) -> Val:
        indices = Sizes(map(inside.loop_index, loops))
        yes = inside.text("arith.constant true", "true")
        within = inside.all_within(zip(indices - pad.low, sizes)) if loops else yes
        outside = inside.text(f"arith.xori {within}, {yes} : i1", "outside")
        return inside.only_if(outside, lambda branch: branch.inline(pad, indices)[0], elements[0])

    identity = AffineMap.selecting(len(loops), loops)
    return b.generic([], [empty], [identity], ["parallel"] * len(loops), body, "filled")[0]
