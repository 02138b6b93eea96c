"""Line diffs. A line is the text between two newline characters, without them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from msgspec import Struct


class Hunk(Struct, frozen=True):
    start: int
    """The index of the first line concerned, in the text before any hunk of its step is applied."""
    removed: tuple[str, ...]
    added: tuple[str, ...]


def patch(lines: list[str], hunks: Sequence[Hunk]) -> None:
    """Apply one step's hunks, which are in order, in place."""
    for hunk in reversed(hunks):
        lines[hunk.start : hunk.start + len(hunk.removed)] = hunk.added


def hunks_between(old: Sequence[str], new: Sequence[str]) -> tuple[Hunk, ...]:
    gaps = gaps_between(aligned(old, new), len(old), len(new))
    return tuple(Hunk(left.start, tuple(old[left]), tuple(new[right])) for left, right in gaps)


def gaps_between(pairs: list[tuple[int, int]], old_size: int, new_size: int) -> Iterator[tuple[slice, slice]]:
    """The runs of both sides that aligned pairs leave out."""
    for (old, new), (old_end, new_end) in pairwise(((-1, -1), *pairs, (old_size, new_size))):
        if old_end > old + 1 or new_end > new + 1:
            yield slice(old + 1, old_end), slice(new + 1, new_end)


def aligned(old: Iterable[object], new: Iterable[object]) -> list[tuple[int, int]]:
    """Index pairs of equal items, rising on both sides."""
    from rapidfuzz.distance import LCSseq, Levenshtein

    numbers: dict[object, int] = {}
    left, right = ([numbers.setdefault(item, len(numbers)) for item in side] for side in (old, new))
    # The longest common subsequence takes a bit for each pair; edit distance runs in linear memory.
    method = LCSseq if len(left) * len(right) < 10**9 else Levenshtein
    return [
        pair
        for run in method.opcodes(left, right)
        if run.tag == "equal"
        for pair in zip(range(run.src_start, run.src_end), range(run.dest_start, run.dest_end))
    ]
