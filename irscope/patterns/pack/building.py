"""Small builders that emit nothing when there is nothing to do."""

from collections.abc import Sequence

from irscope.patterns.api import Builder, Sizes, Val


def pad_high(b: Builder, source: Val, target: Sizes, value: Val) -> Val:
    """Each size of the source and of the target may be static or dynamic."""
    high = target - source.sizes
    if high.all_equal(0):
        return source
    shape = (own if amount == 0 else size for own, size, amount in zip(source.shape, target.shape, high))
    return b.pad(source, [0] * source.rank, high, value, type=source.shaped.with_shape(shape))


def trim_high(b: Builder, source: Val, target: Sizes) -> Val:
    return source if source.sizes == target else b.extract_slice(source, [0] * source.rank, target)


def transposed(b: Builder, source: Val, permutation: Sequence[int]) -> Val:
    """The source itself for the identity."""
    return source if list(permutation) == sorted(permutation) else b.transpose(source, permutation)
