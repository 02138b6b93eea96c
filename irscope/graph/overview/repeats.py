"""Finds runs of a block's ops that are copies of each other, in ops and in wiring."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate, groupby, pairwise
from operator import eq
from typing import NamedTuple

from irscope.graph.overview.locations import common_scope
from irscope.graph.overview.sequence import Item, Sequence
from irscope.ir.ops import NONE

_PERIODS_TRIED = 8
_Links = tuple[tuple[int, int] | None, ...]


class Run(NamedTuple):
    start: int
    period: int
    copies: int

    @property
    def end(self) -> int:
        return self.start + self.period * self.copies

    @property
    def saving(self) -> int:
        return self.period * (self.copies - 1)


def find_runs(sequence: Sequence, start: int, end: int) -> list[Run]:
    """Runs that do not overlap, in order. Those that leave the fewest ops to draw are taken first."""
    numbers = [item.likeness for item in sequence.items[start:end]]
    found: list[Run] = []
    # By cut: the most that a shorter run saves, of those that it would cut in two.
    severed: defaultdict[int, int] = defaultdict(int)
    for period in sorted(_likely_periods(numbers)):
        for first, length in _stretches(numbers, period):
            aligned = _aligned(sequence.items, start + first, period, length, severed)
            if not (aligned and _is_worth_folding(sequence.items, aligned, end - start)):
                continue
            for run in _wired_alike(sequence, aligned):
                if _is_worth_folding(sequence.items, run, end - start):
                    found.append(run)
                    for cut in range(run.start + 1, run.end):
                        severed[cut] = max(severed[cut], run.saving)
    runs: list[Run] = []
    taken = bytearray(end - start)
    for run in sorted(found, key=lambda run: -run.saving):
        if taken.find(1, run.start - start, run.end - start) < 0:
            taken[run.start - start : run.end - start] = b"\1" * (run.end - run.start)
            runs.append(run)
    return sorted(runs)


def _stretches(numbers: list[int], period: int) -> Iterator[tuple[int, int]]:
    """The start and length of each stretch of two periods or more."""
    for found in re.finditer(b"(?<!\1)\1{%d,}" % period, bytes(map(eq, numbers, numbers[period:]))):
        yield found.start(), len(found[0]) + period


def _likely_periods(numbers: list[int]) -> set[int]:
    """The commonest distances between equal windows of 1, 4, 16, ... ops. To try all is quadratic."""
    periods: set[int] = set()
    windows, width = numbers, 1
    while 2 * width <= len(numbers):
        latest: dict[int, int] = {}
        distances: Counter[int] = Counter()
        for place, window in enumerate(windows):
            distances[place - latest.get(window, place)] += 1
            latest[window] = place
        del distances[0]
        if not distances:
            break
        commonest = [period for period, seen in distances.most_common(_PERIODS_TRIED)]
        # Twice a period serves layers that alternate in their wiring.
        periods.update(commonest, [2 * commonest[0]])
        windows = list(map(hash, zip(*(windows[width * part :] for part in range(4)))))
        width *= 4
    return {period for period in periods if 2 * period <= len(numbers)}


def _aligned(items: list[Item], start: int, period: int, length: int, severed: dict[int, int]) -> Run | None:
    """A layer starts where the fewest values pass, and of such places where a long skip connection does.

    None if it would have to start inside a shorter repeat of like weight: the longer one is then chance.
    """
    runs = [Run(start + shift, period, (length - shift) // period) for shift in range(period)]
    runs = [
        run
        for run in runs
        if run.copies > 1
        and all(3 * severed.get(cut, 0) < run.saving for cut in (run.start, run.start + period, run.end))
    ]
    if len(runs) < 2:
        return runs[0] if runs else None
    changes, skips = [0] * (3 * period + 1), [0] * (2 * period + 1)
    for at, item in enumerate(items[start : start + 2 * period]):
        reach = max([d for user in item.users if (d := user.place - item.place) <= period], default=0)
        changes[at + 1] += 1
        changes[at + reach + 1] -= 1
        skips[at + 1] = reach if reach > period / 4 else 0
    passing = list(accumulate(changes))

    def cost(run: Run) -> tuple[int, ...]:
        at = period + run.start - start
        before, after = items[start + at - 1].scope, items[start + at].scope
        shared = len(common_scope((before, after))) if before or after else 0
        return shared, passing[at], -skips[at], -run.copies

    return min(runs, key=cost)


def _wired_alike(sequence: Sequence, run: Run) -> Iterator[Run]:
    """The parts of a run in which every copy takes its operands as the one before does."""
    starts = range(run.start, run.end, run.period)
    at, free = run.start, run.start
    for links, pairs in groupby(_links(sequence, run.start, *pair) for pair in pairwise(starts)):
        last = at + len(list(pairs)) * run.period
        if links is not None and last > (first := max(at, free)):
            yield Run(first, run.period, (last - first) // run.period + 1)
            free = last + run.period
        at = last


def _links(sequence: Sequence, start: int, first: int, second: int) -> _Links | None:
    """Where a copy's inputs come from in the copies before it. None if it is not wired as the last was."""
    period, producers, items = second - first, sequence.producer, sequence.items
    forward: dict[int, int] = {}
    backward: dict[int, int] = {}
    links: list[tuple[int, int] | None] = []
    for old, new in zip(items[first:second], items[second : second + period]):
        was, now = old.taken, new.taken
        if len(was) != len(now):
            # A dense block: each layer joins its result to all that the one before joined.
            if not (new.is_concatenation and was == now[:-1]):
                return None
            was, now = was[-1:], now[-1:]
        for a, b in zip(was, now):
            source, image = producers.get(a), producers.get(b)
            if image and image.place >= second:
                if (
                    not source
                    or image.place - source.place != period
                    or _index(source, a) != _index(image, b)
                ):
                    return None
            elif source and source.place >= first:
                return None
            elif NONE in (a, b):
                if image and image.place >= start:
                    return None
            elif forward.setdefault(a, b) != b or backward.setdefault(b, a) != a:
                return None
            elif image and image.place >= start:
                links.append((second - image.place, _index(image, b)))
            else:
                links.append(None)
    return tuple(links)


def _index(item: Item, value: int) -> int:
    results = item.ops[-1].results
    return 0 if len(results) == 1 else [result.id for result in results].index(value)


def _is_worth_folding(items: list[Item], run: Run, room: int) -> bool:
    """Two short copies are more often chance than a layer, and would cut across its blocks."""
    size = run.period * run.copies
    heavy = sum(item.is_heavy for item in items[run.start : run.start + run.period])
    return heavy > 1 or size >= 40 or (size >= 4 and size >= 0.7 * room) or (run.copies > 2 and size >= 6)
