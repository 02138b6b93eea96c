"""A hierarchy as an indented list, and where an op lies in it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from irscope.captions.caption import Family
from irscope.captions.registry import family_of, title_of
from irscope.graph.overview.groups import Group
from irscope.graph.overview.hierarchy import hierarchy_of
from irscope.graph.overview.scenes import Overview, state_around
from irscope.graph.overview.snapshot import Snapshot
from irscope.graph.scene.overlay import Overlay
from irscope.graph.scene.scene import STATES, Scene, State
from irscope.ir.change import Change
from irscope.ir.finding import Finding
from irscope.ir.ops import NONE, ROOT, Op
from irscope.support.gc_pause import paused_collector


class Row(NamedTuple):
    key: int
    """A group's key, or an op's id."""
    depth: int


class Label(NamedTuple):
    name: str
    contents: str = ""
    size: str = ""
    family: Family = ""


class Outline:
    """Of one revision. Making it and `label` may read the whole program; all else is quick."""

    def __init__(
        self, ops: Sequence[Op], change: Change, findings: Sequence[Finding], checkpoint: Callable[[], None]
    ) -> None:
        """`checkpoint` is called often until it is made."""
        with paused_collector():
            self.program = program = Snapshot(ops, checkpoint)
            self.overlay = overlay = Overlay(program, change, findings)
            self.hierarchy = hierarchy = hierarchy_of(program, overlay, checkpoint)
            self.overview = Overview(hierarchy, overlay)
            self.top, self.groups = hierarchy.top, hierarchy.groups
            self.labels: dict[int, Label] = {}
            """By key, for those that `label` was given."""
            self._own = dict(sorted(self.overview.marked, key=lambda each: STATES.index(each[1])))
            """By op: its gravest state."""
            self._overall = [state_around(_gravest(self._own.values()))] if self._own else []
            self._states: dict[int, set[State]] = {}
            self._track: list[State] = []
            self._landmarks: dict[int, int] = {}
            """By key: the gravest op that it holds."""
            checkpoint()
            self._offsets = dict(self._counted(self.top, 0))
            checkpoint()
            for op, state in sorted(self._own.items(), key=lambda each: -STATES.index(each[1])):
                for key in self.path(op):
                    self._states.setdefault(key, set()).add(state if key == op else state_around(state))
                    if op in program.ops:
                        self._landmarks.setdefault(key, op)
            self.label([self.top.key, *self.top.member_keys])
        program.checkpoint = lambda: None

    def _counted(self, group: Group, before: int) -> Iterator[tuple[int, int]]:
        """Each key, with the number of ops that come before it."""
        yield group.key, before
        for member in group.members:
            if isinstance(member, Group):
                yield from self._counted(member, before)
            else:
                yield member, before
            before += member.size if isinstance(member, Group) else 1

    def rows(self, opened: Collection[int]) -> list[Row]:
        return list(self._rows_under(self.top, 0, opened))

    def _rows_under(self, group: Group, depth: int, opened: Collection[int]) -> Iterator[Row]:
        for key in group.member_keys:
            yield Row(key, depth)
            if key in opened and key in self.groups:
                yield from self._rows_under(self.groups[key], depth + 1, opened)

    def main_regions(self) -> set[int]:
        """A function or a loop that holds most of the file says little until it is opened."""
        regions = (group for group in self.groups.values() if group.kind == "region")
        return {group.key for group in regions if 2 * group.size > self.top.size}

    def path(self, key: int) -> list[int]:
        """The keys from the top level's down to the row of a group or op. Empty for one that has none."""
        keys = [*(group.key for group in self.hierarchy.path(key)), self.hierarchy.placed(key)]
        return [each for each in keys if each in self._offsets]

    def parent(self, key: int) -> Group:
        return self.hierarchy.parents.get(key, self.top)

    def siblings(self, key: int) -> list[int]:
        return self.parent(key).member_keys

    def states(self, key: int) -> list[State]:
        """Of all that it holds, the gravest first."""
        if key == self.top.key:
            return self._overall
        return sorted(self._states.get(key, ()), key=STATES.index, reverse=True)

    def op_for(self, key: int) -> int:
        """What to select for a row: a finding in it, or else a change, or else its first op with a result."""
        group, ops = self.groups.get(key), self.program.ops
        if key in self._landmarks or not group:
            return self._landmarks.get(key, key)
        inner = group.ops() if group.kind != "region" else ()
        return next((op for op in inner if op in ops and ops[op].results), group.first)

    def cell_of(self, op: int, cells: int) -> int | None:
        """Where an op lies on a line of so many cells that stands for all the ops."""
        path = self.path(op)
        return self._cell(path[-1], cells) if path else None

    def _cell(self, key: int, cells: int) -> int:
        return min(self._offsets[key] * cells // max(self.top.size, 1), cells - 1)

    def track(self, cells: int) -> list[State]:
        """The gravest state in each cell of that line."""
        if len(self._track) == cells:
            return self._track
        found = self._track = [""] * cells
        for key, states in self._states.items():
            if key not in self.groups or self.groups[key].kind == "region":
                own = states if key not in self.groups else {self._own.get(self.groups[key].first, "")}
                cell = self._cell(key, cells)
                found[cell] = _gravest([found[cell], *map(state_around, own)])
        return found

    def scene(self, key: int) -> Scene:
        """The level of a row, with that row selected."""
        return self.overview.scene(self.parent(key), selected=key)

    def label(self, keys: Iterable[int]) -> None:
        for key in keys:
            if key not in self.labels:
                self.labels[key] = self._label_of(key)

    def _label_of(self, key: int) -> Label:
        if key > NONE:
            if not (op := self.program.ops.get(key)):
                op = self.overlay.removed_ops[key]
                return Label(f"{op.label} {op.name}" if op.results else op.name)
            name = f"{op.label} {title_of(self.program, op)}" if op.results else op.name
            return Label(name, family=family_of(self.program, op))
        group = self.groups[key]
        if group.kind == "layer" and not group.name and self.hierarchy.copy_number(key):
            # The copies are alike, and naming each would read them all.
            self.label([repeat := self.parent(key).key])
            return self.labels[repeat]._replace(contents="", size="")
        title = self.overview.titles.of(group)
        owner = self.program.ops[group.first] if group.kind == "region" else None
        return Label(owner.label if owner and owner.symbol and owner.id != ROOT else title.name, *title[1:])


def _gravest(states: Iterable[State]) -> State:
    return max(states, key=STATES.index)
