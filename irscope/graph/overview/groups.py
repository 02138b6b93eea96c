"""The hierarchy of a program, as plain data."""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal, TypedDict

from msgspec import Struct

from irscope.ir.ops import NONE, Op
from irscope.ir.program import Program

Kind = Literal["region", "repeat", "layer", "residual", "block", "chain", "section"]
"""`region` is an op with its body, and `layer` a copy in a `repeat`. A `block` branches and joins again,
and in a `residual` one branch is empty.
A `chain` is one matmul or the like with its light neighbours, or only such ops. A `section` is any run."""


class Group(Struct, frozen=True, eq=False):
    key: int
    """Below NONE. It comes from the first op's id, so it outlives a step elsewhere."""
    kind: Kind
    members: "tuple[Group | int, ...]"
    """Groups and op ids, producers first. Constants, globals and empty tensors are in no group."""
    size: int
    """How many ops it holds, without those in scalar bodies."""
    first: int
    """The id of its first op. For a region, that of the op that owns it."""
    form: int
    """Equal for groups that differ at most in sizes, weights and names."""
    name: str = ""
    """What the `loc(...)` names of its ops have in common."""
    count: int = 1
    """A repeat's copies. They are its members, or past a hundred the members of those."""

    @property
    def groups(self) -> "list[Group]":
        return [member for member in self.members if isinstance(member, Group)]

    @property
    def first_copy(self) -> "Group | int":
        member: Group | int = self
        while isinstance(member, Group) and member.kind == "repeat":
            member = member.members[0]
        return member

    @property
    def member_keys(self) -> list[int]:
        return [member.key if isinstance(member, Group) else member for member in self.members]

    def ops(self) -> list[int]:
        """The ids of all that it holds. A region's own op comes last."""
        found: list[int] = []
        for member in self.members:
            found += member.ops() if isinstance(member, Group) else (member,)
        return [*found, self.first] if self.kind == "region" else found

    def walk(self) -> "Iterator[Group]":
        yield self
        for group in self.groups:
            yield from group.walk()


class Repeat(TypedDict):
    count: int
    ops: int
    """In the first copy."""
    line: int
    """Where the first copy starts."""


class Hierarchy:
    """Of one revision of a program. `root` stands for the file."""

    def __init__(self, program: Program, root: Group, taken: dict[int, list[int]]) -> None:
        self.program, self.root = program, root
        self.taken = taken
        """By op with a body: the values that it and its body take from outside. NONE is a constant."""

    @cached_property
    def groups(self) -> dict[int, Group]:
        return {group.key: group for group in self.root.walk()}

    @cached_property
    def parents(self) -> dict[int, Group]:
        """By the key of a group or the id of an op. A region's own op counts as inside it."""
        parents: dict[int, Group] = {}
        for group in self.groups.values():
            parents.update(dict.fromkeys(group.member_keys, group))
            if group.kind == "region":
                parents[group.first] = group
        return parents

    @property
    def top(self) -> Group:
        """The first level that has a choice: in a model, its function."""
        group = self.root
        while len(group.members) == 1 and group.groups and group.groups[0].kind != "repeat":
            group = group.groups[0]
        return group

    def path(self, key: int) -> list[Group]:
        """The groups around a group or op, from the root inward. A constant is where its first user is."""
        key = self.placed(key)
        path = []
        while group := self.parents.get(key):
            path.append(group)
            key = group.key
        return path[::-1] or [self.root] * (key != self.root.key)

    def placed(self, key: int) -> int:
        """The op itself if a group holds it; else the op around it, or its first user."""
        program = self.program
        while key > NONE and key not in self.parents and (op := program.ops.get(key)):
            owner = self.parents.get(op.parent)
            is_listed = owner and owner.kind == "region" and owner.first == op.parent
            users = program.users(op.result.id) if is_listed and op.results else []
            key = min(users, key=_text_order).id if users else op.parent
        return key

    def copy_number(self, key: int) -> tuple[int, int] | None:
        """Which copy it is, of how many, if it is a member of a repeat."""
        if key in self.groups and self.groups[key].kind == "repeat":
            return None
        before, copies = 0, 0
        while (repeat := self.parents.get(key)) and repeat.kind == "repeat":
            earlier = repeat.members[: repeat.member_keys.index(key)]
            before += sum(member.count if isinstance(member, Group) else 1 for member in earlier)
            key, copies = repeat.key, repeat.count
        return (before + 1, copies) if copies else None

    def lines(self, group: Group) -> tuple[int, int]:
        """Where its earliest and its latest op start. Loads of weights, often far above, do not count."""
        ops = [op for key in group.ops() if (op := self.program.ops.get(key))]
        lines = [op.line for op in [op for op in ops if op.operands or op.regions] or ops] or [0]
        return min(lines), max(lines)

    def repeats(self) -> list[Repeat]:
        """The repeated layers, largest first. One inside another is listed for the first copy only."""
        found, pending = [], [self.root]
        while pending:
            group = pending.pop()
            if group.kind != "repeat":
                pending += group.groups
            elif isinstance(copy := group.first_copy, Group):
                found.append(Repeat(count=group.count, ops=copy.size, line=self.lines(copy)[0]))
                pending.append(copy)
        return sorted(found, key=lambda repeat: (-repeat["count"] * repeat["ops"], repeat["line"]))


def _text_order(op: Op) -> tuple[int, tuple[int, ...]]:
    return op.line, op.order
