"""Follows an op back to where it came from, or on to what it became."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from irscope.history.tree import History, Step
from irscope.lineage.addressing import ops_at
from irscope.lineage.edits import Edit, edits, line_through
from irscope.lineage.excerpt import Excerpt
from irscope.lineage.links import Links
from irscope.lineage.locations import Location
from irscope.lineage.outline import PrintedOp, outline, with_bodies

Progress = Callable[[Step], object]


@dataclass(frozen=True)
class Relative:
    """An op of one step."""

    name: str
    line: int
    """In the text of its step, from 1."""
    text: str
    function: str
    locations: tuple[Location, ...]
    is_guess: bool = False
    """Only the diff ties it to the op that was asked about."""
    is_moved: bool = False
    """Its step only put it in another function, as outlining and inlining do."""
    is_counterpart: bool = False
    """It takes the place of the op that it came from, and was not just added around that."""

    @staticmethod
    def of(op: PrintedOp, start: int = 0, is_guess: bool = False, links: Links | None = None) -> "Relative":
        sources = links.sources(op) if links else ()
        is_moved = any(each.op.shape == op.shape and each.op.function != op.function for each in sources)
        kind = is_guess, is_moved, bool(links and op in links.counterparts)
        return Relative(op.name, start + op.row + 1, op.code, op.function, op.location.places, *kind)


@dataclass(frozen=True)
class Stage:
    step: Step
    ops: list[Relative]
    """Those that the step made, changed or moved to another function."""
    erased: list[Relative] = field(default_factory=list)
    """Those of the step before that it removed, and left nothing in place of."""


class _Sides:
    """An edit's ops, by their rows in the whole text."""

    def __init__(self, edit: Edit) -> None:
        self._edit, self.start = edit, edit.row
        self._sizes = edit.before.text.count("\n"), edit.after.text.count("\n")
        self._is_whole = edit.row == 0

    def _ops(self, side: Excerpt) -> dict[int, PrintedOp]:
        return {self.start + op.row: op for op in outline(side, "".join(self._edit.scope[-1:]))}

    @cached_property
    def before(self) -> dict[int, PrintedOp]:
        return self._ops(self._edit.before)

    @cached_property
    def after(self) -> dict[int, PrintedOp]:
        return self._ops(self._edit.after)

    @cached_property
    def links(self) -> Links:
        return Links(list(self.before.values()), list(self.after.values()))

    def carried(self, row: int, backwards: bool = False) -> int | None:
        """A row on the other side of the step. None if it is among those replaced."""
        size, other = reversed(self._sizes) if backwards else self._sizes
        if row < self.start:
            return row
        return None if self._is_whole or row < self.start + size else row - size + other


def origin(history: History, step: Step, row: int, progress: Progress = lambda _: None) -> list[Stage]:
    """The forms that an op had, the earliest first. The last is the op itself, at the step that made it."""
    stages, rows = [], {row}
    possible: set[int] | None = {row}
    """The rows that are not ruled out. The others among them make those followed a guess."""
    places = {place for op in ops_at(history, step) if op.row == row for place in op.location.places}
    pending = list(edits(history, history.path(step), with_rows=True))
    while rows and pending:
        edit = pending.pop()
        progress(edit.step)
        sides = _Sides(edit)
        here = [sides.after[each] for each in sorted(rows) if sides.carried(each, True) is None]
        if made := [op for op in here if op not in sides.links.kept]:
            stages.append(
                Stage(edit.step, [Relative.of(op, sides.start, possible != rows, sides.links) for op in made])
            )
        rows = _earlier(sides, rows, places, surely=False) or set()
        possible = possible and _earlier(sides, possible, places, surely=True)
    return stages[::-1]


def _earlier(sides: _Sides, rows: set[int], places: set[Location], surely: bool) -> set[int] | None:
    """Where ops came from. With `surely`, all that they may have come from, or None if that is unknown."""
    found: set[int] = set()
    seen: set[int] = set()
    for row in rows:
        if (carried := sides.carried(row, backwards=True)) is not None:
            found.add(carried)
            continue
        sources = sides.links.sources(sides.after[row])
        # The other parts of a fused location led to other ops.
        for source in [each for each in sources if each.place in places or not each.place] or sources:
            ops = source.possible if surely else (source.op,)
            if ops is None:
                return None
            if id(ops) not in seen or not surely:
                seen.add(id(ops) if len(ops) > 1 else 0)
                found.update(sides.start + op.row for op in ops)
    return found


def descendants(
    history: History, step: Step, row: int, progress: Progress = lambda _: None
) -> tuple[list[Stage], Stage]:
    """What later steps made of an op and its body, and what is left of them at the last."""
    steps = line_through(history, step)[step.depth :]
    ops = ops_at(history, step)
    family = with_bodies(ops, next(op for op in ops if op.row == row))
    places = {place for op in family for place in op.location.places}
    others = {place for op in set(ops).difference(family) for place in op.location.places}
    rows = {op.row: True for op in family}
    """Whether each is sure."""
    stages = []
    for edit in edits(history, steps, with_rows=True):
        if not rows:
            break
        if edit.step is step:
            continue
        progress(edit.step)
        sides = _Sides(edit)
        here = {sides.before[each]: is_sure for each, is_sure in rows.items() if sides.carried(each) is None}
        rows = {at: is_sure for each, is_sure in rows.items() if (at := sides.carried(each)) is not None}
        if here:
            heirs, erased = _later(sides.links, sides.after.values(), here, places, places - others)
            rows |= {sides.start + op.row: is_sure for op, (is_sure, _) in heirs.items()}
            made = [
                Relative.of(op, sides.start, not sure, sides.links)
                for op, (sure, is_new) in heirs.items()
                if is_new
            ]
            if made or erased:
                gone = [Relative.of(op, sides.start, not here[op]) for op in erased]
                stages.append(Stage(edit.step, sorted(made, key=lambda op: op.line), gone))
    left = [op for op in ops_at(history, steps[-1]) if op.row in rows] if rows else []
    return stages, Stage(steps[-1], [Relative.of(op, 0, not rows[op.row]) for op in left])


def _later(
    links: Links,
    after: Iterable[PrintedOp],
    followed: dict[PrintedOp, bool],
    places: set[Location],
    own: set[Location],
) -> tuple[dict[PrintedOp, tuple[bool, bool]], list[PrintedOp]]:
    """The ops that come from those followed, each with whether it is sure and new; and the ops erased.

    `places` are those of the op that was asked about, and `own` those that no other op had.
    """
    heirs: dict[PrintedOp, tuple[bool, bool]] = {}
    continued: set[PrintedOp] = set()
    sure_places: dict[Location | None, bool] = dict.fromkeys(own, True)
    for op in after:
        for source in links.sources(op):
            # The other parts of a fused location lead to other ops.
            is_foreign = places and source.place and places.isdisjoint((source.place, *op.location.callers))
            if source.place not in own and (source.op not in followed or is_foreign):
                continue
            if not source.place or source.place not in sure_places:
                sure_places[source.place] = all(map(followed.get, source.possible or ())) and bool(
                    source.possible
                )
            is_sure = (
                sure_places[source.place]
                or not own.isdisjoint(op.location.places)
                or heirs.get(op, (False,))[0]
            )
            heirs[op] = is_sure, op not in links.kept or links.kept[op] not in followed
            continued.add(source.op)
    for old, new, is_sure in links.absorbed() if len(continued) < len(followed) or places else ():
        # An op that has a location of its own says so where it takes over another's work.
        if old in followed and (is_sure or not (places and new.location.places) or new.shape == old.shape):
            heirs.setdefault(new, (is_sure and followed[old], True))
            continued.add(old)
    return heirs, [op for op in followed if op not in continued]
