"""Writes a pad with simpler ops."""

from irscope.patterns.api import Builder, Pad, Rewrite, Val, pattern


@pattern("lower-pad", upstream="DecomposePadOpPattern, rewriteInDestinationPassingStyle")
def lower_pad(pad: Pad) -> Rewrite:
    """pad(x) -> insert_slice(x, fill(empty)); a generic does the fill if the value depends on the index."""

    def rewrite(b: Builder) -> Val:
        empty = b.empty(pad.result.sizes, pad.result)
        if pad.uniform:
            background = b.fill(pad.uniform, empty)
        else:
            background = b.tabulate(empty, lambda inside, indices: inside.inline(pad, indices)[0])
        return b.insert_slice(pad.source, b.heir(background), pad.low)

    return rewrite
