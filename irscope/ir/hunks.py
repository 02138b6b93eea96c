"""Line diffs. A line is the text between two newline characters, without them."""

from collections.abc import Iterable, Sequence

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
    hunks, old_next, new_next = [], 0, 0
    for old_index, new_index in (*aligned(old, new), (len(old), len(new))):
        if old_index > old_next or new_index > new_next:
            hunks.append(Hunk(old_next, tuple(old[old_next:old_index]), tuple(new[new_next:new_index])))
        old_next, new_next = old_index + 1, new_index + 1
    return tuple(hunks)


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
