"""Draws branches as arrows in a margin, beside blocks that take two lines each: a label and a terminator."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from irscope.graph.render.cells import DOWN, HEAVY, LEFT, LIGHT, RIGHT, UP

Edge = tuple[int, int]
"""The rows of the block that branches and of the block that it branches to."""


class _Arrow(NamedTuple):
    head: int
    tails: frozenset[int]
    marked: bool

    @property
    def lines(self) -> range:
        return range(min(self.head, *self.tails), max(self.head, *self.tails) + 1)


class Lanes:
    """Branches to one block share an arrow. A marked one has its own, and is the last to be left out."""

    def __init__(self, edges: Iterable[Edge], marked: Collection[Edge], limit: int) -> None:
        tails: dict[tuple[int, bool], set[int]] = {}
        for source, target in edges:
            tails.setdefault((2 * target, (source, target) in marked), set()).add(2 * source + 1)
        arrows = [_Arrow(head, frozenset(lines), is_marked) for (head, is_marked), lines in tails.items()]
        self._lanes: list[dict[int, _Arrow]] = []
        self.left_out = 0
        for arrow in sorted(arrows, key=lambda arrow: (not arrow.marked, len(arrow.lines))):
            free = next((lane for lane in self._lanes if lane.keys().isdisjoint(arrow.lines)), None)
            if free is not None:
                free.update(dict.fromkeys(arrow.lines, arrow))
            elif len(self._lanes) < limit:
                self._lanes.append(dict.fromkeys(arrow.lines, arrow))
            else:
                self.left_out += len(arrow.tails)

    def cells(self, line: int) -> list[tuple[str, bool]]:
        """Each glyph from the left, and whether it belongs to a marked arrow."""
        cells = []
        # The arrows that turn towards the block on this line, further out than the current lane.
        turning: list[_Arrow] = []
        for lane in reversed(self._lanes):
            arrow = lane.get(line)
            passing = any(other.marked for other in turning)
            arms = LEFT | RIGHT if turning else 0
            marked = passing
            if arrow:
                upright = UP * (line > arrow.lines[0]) | DOWN * (line < arrow.lines[-1])
                if line == arrow.head or line in arrow.tails:
                    turning.append(arrow)
                    arms, marked = arms | upright | RIGHT, passing or arrow.marked
                elif not passing:
                    arms, marked = upright, arrow.marked
                if passing and not arrow.marked:
                    arms = LEFT | RIGHT
            cells.append(((HEAVY if marked else LIGHT)[arms], marked))
        marked = any(arrow.marked for arrow in turning)
        end = " " if not turning else "▶" if line % 2 == 0 else (HEAVY if marked else LIGHT)[LEFT | RIGHT]
        return [*cells, (end, marked)] if self._lanes else []
