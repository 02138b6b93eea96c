"""Builds a program's hierarchy: repeats first, then the names in `loc(...)`, then blocks and chains."""

from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import groupby

from irscope.graph.overview.blocks import Member, Part, blocks, chains, joined, kind_of, sections
from irscope.graph.overview.groups import Group, Hierarchy, Kind
from irscope.graph.overview.likeness import Likeness
from irscope.graph.overview.locations import Locations, common_scope
from irscope.graph.overview.repeats import find_runs
from irscope.graph.overview.sequence import Item, Sequence, has_structure
from irscope.graph.scene.overlay import Overlay
from irscope.graph.scene.regions import FoldedProgram, is_blank
from irscope.ir.ops import Op, Order
from irscope.ir.program import Program
from irscope.support.gc_pause import paused_collector

_MOST_AT_TOP, _MOST_MEMBERS, _MOST_COPIES = 12, 16, 100
_FEW = 4
"""So few ops are not worth a level."""
_DEEPEST_REGION, _DEEPEST_RUN = 12, 10
_KEYS_PER_OP = 1024


def hierarchy_of(
    program: Program, overlay: Overlay | None = None, checkpoint: Callable[[], None] = lambda: None
) -> Hierarchy:
    """With an overlay, a layer that holds a change or a finding is no copy of those that do not.

    `checkpoint` is called between the parts of the work.
    """
    with paused_collector():
        builder = _Builder(program, overlay or Overlay(program), checkpoint)
        return Hierarchy(program, builder.region(program.root, 0), builder.taken)


class _Builder:
    def __init__(self, program: Program, overlay: Overlay, checkpoint: Callable[[], None]) -> None:
        self._checkpoint = checkpoint
        self.program, self.folding = program, FoldedProgram(program, overlay, lambda _: True)
        self.likeness, self.locations = Likeness(self.folding), Locations(program)
        self.removed_ops: dict[int, list[Op]] = {}
        for removed in overlay.removed_ops.values():
            self.removed_ops.setdefault(removed.block, []).append(removed)
        self.places = dict(_places_by_users(self.folding))
        self.taken: dict[int, list[int]] = {}
        self._forms: dict[Part, int] = {}
        self._groups_at: dict[int, int] = {}

    def region(self, owner: Op, depth: int, form: int = -1) -> Group:
        members: list[Group | int] = []
        for block in owner.blocks:
            ops = self.program.ops_in(block.id)
            if block.id in self.removed_ops or self.places:
                ops = sorted([*self.removed_ops.get(block.id, ()), *ops], key=self._place)
            sequence = Sequence(ops, self.folding, self.likeness, self.locations, self._checkpoint)
            self.taken.update((each.ops[0].id, each.taken) for each in sequence.items if each.ops[0].regions)
            with closing(sequence):
                parts = _parts(sequence, 0, len(sequence.items), _MOST_AT_TOP, 0)
                inner = [self._member(sequence, part, 0, depth) for part in parts]
            if len(owner.blocks) > 1 and inner:
                form_of_block = self.likeness.number["block", block.id]
                inner = [self._group("section", inner, form_of_block, block.label or "entry")]
            members += inner
        while len(members) > _MOST_MEMBERS:
            runs = [members[at : at + _MOST_MEMBERS] for at in range(0, len(members), _MOST_MEMBERS)]
            members = [self._group("section", run, self.likeness.number[object()]) for run in runs]
        return self._group("region", members, form, first=owner.id)

    def _place(self, op: Op) -> tuple[Order, bool]:
        return self.places.get(op.id, op.order), op.id not in self.places

    def _member(self, sequence: Sequence, part: Member, shift: int, depth: int) -> Group | int:
        """The group that lies `shift` places after `part`."""
        if isinstance(part, Item):
            item = sequence.items[part.place + shift]
            if len(item.ops) > 1:
                return self._group("chain", [op.id for op in item.ops], item.likeness)
            if depth < _DEEPEST_REGION and has_structure(self.folding, item.ops[0]):
                return self.region(item.ops[0], depth + 1, item.likeness)
            return item.ops[0].id
        name = ""
        if part.items[0].scope or part.items[-1].scope:
            name = "/".join(common_scope(sequence.items[item.place + shift].scope for item in part.items))
        if part.kind == "repeat":
            shifts = range(shift, shift + part.period * part.copies, part.period)
            copies = [self._member(sequence, part.members[0], each, depth) for each in shifts]
            return self._repeat(copies, self._form(part), name)
        members = [self._member(sequence, inner, shift, depth) for inner in part.members]
        return self._group(part.kind, members, self._form(part), name)

    def _repeat(self, copies: list[Group | int], form: int, name: str) -> Group:
        members, step = copies, 1
        while len(copies) > step * _MOST_COPIES:
            step *= _MOST_COPIES
        if step > 1:
            batches = [copies[at : at + step] for at in range(0, len(copies), step)]
            members = [self._repeat(each, form, name) if each[1:] else each[0] for each in batches]
        return self._group("repeat", members, form, name, count=len(copies))

    def _group(
        self,
        kind: Kind,
        members: list[Group | int],
        form: int,
        name: str = "",
        first: int = -1,
        count: int = 1,
    ) -> Group:
        self._checkpoint()
        if first < 0:
            first = members[0].first if isinstance(members[0], Group) else members[0]
        size = sum([member.size if isinstance(member, Group) else 1 for member in members])
        earlier = self._groups_at[first] = self._groups_at.get(first, -1) + 1
        key = -(first + 1) * _KEYS_PER_OP - earlier
        return Group(key, kind, tuple(members), size + (kind == "region"), first, form, name, count)

    def _form(self, part: Part) -> int:
        if part not in self._forms:
            items = part.items[: part.period or None]
            index = {item: at for at, item in enumerate(items)}
            wiring = [(item.likeness, *map(index.get, item.producers)) for item in items]
            # Whether an input comes from an op or is an argument is not part of the group.
            inner = tuple([tuple([each for each in wires if each is not None]) for wires in wiring])
            self._forms[part] = self.likeness.number["form", inner, part.copies]
        return self._forms[part]


def _places_by_users(folding: FoldedProgram) -> Iterator[tuple[int, Order]]:
    """A changed empty tensor or a removed constant goes before a user, by choice one that changed too.

    Models keep these at their top, where they would mark a section that the step left alone.
    """
    program, overlay = folding.program, folding.overlay
    for op in filter(None, map(folding.op, overlay.marks)):
        if len(op.results) == 1 and (is_blank(op) or (op.id in overlay.removed_ops and not op.operands)):
            value = op.result.id
            users = [*filter(None, map(folding.op, overlay.lost_users.get(value, ()))), *program.users(value)]
            beside = [(user.id not in overlay.marks, user.order) for user in users if user.block == op.block]
            if beside:
                yield op.id, min(beside)[1]


def _parts(sequence: Sequence, start: int, end: int, most: int, depth: int) -> list[Member]:
    items = sequence.items
    sequence.checkpoint()
    if end - start < _FEW:
        return list(items[start:end])
    runs = find_runs(sequence, start, end) if depth < _DEEPEST_RUN else []
    if not runs:
        return _scopes(sequence, start, end, most, depth) or _unnamed(items[start:end], most)
    found: list[list[Member]] = []
    for run in runs:
        found.append(_parts(sequence, start, run.start, _MOST_MEMBERS, depth + 1))
        inner = _parts(sequence, run.start, run.start + run.period, _MOST_MEMBERS, depth + 1)
        copy = joined(kind_of(inner, "layer"), inner)
        found.append([Part("repeat", [copy], items[run.start : run.end], run.period, run.copies)])
        start = run.end
    is_ended = start < end and items[end - 1].ops[-1].leaves_region
    found += [
        _parts(sequence, start, end - is_ended, _MOST_MEMBERS, depth + 1),
        list(items[end - is_ended : end]),
    ]
    return sections([member for members in found for member in _between_repeats(members)], most)


def _between_repeats(members: list[Member]) -> list[Member]:
    """What lies there is often a layer that differs from its neighbours, and should read as one."""
    if not members or any(isinstance(member, Part) and member.kind == "repeat" for member in members):
        return members
    return [joined(kind_of(members, "section"), members)]


def _unnamed(items: list[Item], most: int) -> list[Member]:
    chained = chains(items)
    if len(chained) == 1 and isinstance(chained[0], Part) and len(items) <= most:
        return chained[0].members
    return blocks(chained, most)


def _scopes(sequence: Sequence, start: int, end: int, most: int, depth: int) -> list[Member]:
    """A group for each run of ops whose names agree one level below what all of them share."""
    items = sequence.items[start:end]
    level = len(common_scope(item.scope for item in items))
    runs = [(name, list(run)) for name, run in groupby(items, key=lambda item: item.scope[level : level + 1])]
    if depth >= _DEEPEST_RUN or len(runs) == 1 or not any(name and run[1:] for name, run in runs):
        return []
    members: list[Member] = []
    for name, run in runs:
        inner = _parts(sequence, run[0].place, run[-1].place + 1, _MOST_MEMBERS, depth + 1)
        members += [joined("section", inner)] if name else inner
    return sections(members, most)
