"""Writes a pad with simpler ops."""

from irscope.patterns.api import Builder, Pad, Rewrite, Sizes, Val, pattern
from irscope.patterns.builder import IndexMap, unchanged


@pattern("lower-pad", upstream="DecomposePadOpPattern, rewriteInDestinationPassingStyle")
def lower_pad(pad: Pad) -> Rewrite:
    """pad(x) -> insert_slice(x, fill(empty)); a generic does the fill if the value depends on the index."""

    def rewrite(b: Builder) -> Val:
        background = b.heir(only_padding(b, pad, pad.result.sizes))
        return b.insert_slice(pad.source, background, pad.low)

    return rewrite


def only_padding(b: Builder, pad: Pad, sizes: Sizes, old_indices: IndexMap = unchanged) -> Val:
    """A tensor that holds the pad's value everywhere."""
    empty = b.empty(sizes, pad.result)
    if pad.uniform:
        return b.fill(pad.uniform, empty)
    return b.tabulate(empty, lambda inside, indices: inside.inline(pad, old_indices(indices))[0])
