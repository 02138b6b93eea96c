"""The words in a group's box: what it is, what it holds, and how large it is."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from irscope.captions.caption import Family
from irscope.dialects import linalg
from irscope.dialects.effects import is_constant
from irscope.graph.overview.groups import Group, Hierarchy
from irscope.graph.overview.words import Rank, Word, Words, is_attention, listed
from irscope.graph.scene.captions import region_title
from irscope.ir.ops import ROOT
from irscope.support.messages import counted

_NAMES = re.compile(r"callee = [^,}]*|msg = .*")
_KINDS = {"layer": "layer", "residual": "residual block", "block": "block"}


class Title(NamedTuple):
    name: str
    """Such as `layer`, `attention` or `matmul, a + b`."""
    contents: str
    """Such as `8 matmul, softmax, 2 norm`. Empty if the name says it."""
    size: str
    """Such as `113 ops each, sizes differ`."""
    family: Family


class Titles:
    def __init__(self, hierarchy: Hierarchy) -> None:
        self.hierarchy, self.program = hierarchy, hierarchy.program
        self.words = Words(self.program)
        self._differing: dict[int, bool] = {}
        self._words: dict[int, list[Word]] = {}

    def of(self, group: Group) -> Title:
        if group.kind == "repeat":
            return self._of_repeat(group)
        words = self._ranked(group)
        size = counted(group.size - (group.kind == "region"), "op")
        family: Family = "layout" if words and all(word.rank == Rank.MOVE for word in words) else "compute"
        if family == "layout" and (last := self.program.ops.get(group.ops()[-1])):
            family = self.words.caption(last).family
        if group.kind == "chain" and 0 < (moving := self._layout_ops(group)) < group.size:
            size += f" ({moving} layout)"
        if group.kind == "region":
            owner = self.program.ops[group.first]
            name = "file" if owner.id == ROOT else region_title(owner)
            return Title(name, listed(words), size, "control")
        name = _KINDS.get(group.kind, "")
        if group.kind in ("residual", "block") and is_attention(words):
            name = "residual attention" if group.kind == "residual" else "attention"
        elif group.kind in ("layer", "section") and is_attention(words):
            name = "attention layer"
        if name := _last_scopes(group.name) or name:
            return Title(name, listed(words), size, family)
        formulas = {word for word in words if word.rank == Rank.ARITHMETIC}
        least = Rank.ARITHMETIC if group.kind == "chain" and len(formulas) < 3 else Rank.IDIOM
        return Title(listed(words, least), "", size, family)

    def _of_repeat(self, group: Group) -> Title:
        copy = group.first_copy
        if isinstance(copy, Group):
            name, contents, _, family = self.of(copy)
            size = copy.size
        else:
            op = self.program.ops.get(copy)
            name, contents, size = self.words.of_op(op).text if op else "removed", "", 1
            family = self.words.caption(op).family if op else ""
        if isinstance(copy, Group) and copy.kind == "region":
            name = self.program.ops[copy.first].name
        elif isinstance(copy, Group) and copy.name:
            name = name.rstrip("0123456789").rstrip("._/") or name
        if group.size != size * group.count:
            return Title(name, contents, f"{counted(group.size, 'op')} in all, inputs grow", family)
        differing = ["sizes"] * self._differs(group) + ["constants"] * self._has_other_scalars(group)
        remark = f", {' and '.join(differing)} differ" * bool(differing)
        return Title(name, contents, f"{counted(size, 'op')} each{remark}", family)

    def _layout_ops(self, group: Group) -> int:
        ops = [op for key in group.ops() if (op := self.program.ops.get(key))]
        return sum(self.words.caption(op).family == "layout" for op in ops)

    def _differs(self, repeat: Group) -> bool:
        """Whether its copies have different sizes."""
        if repeat.key not in self._differing:
            ops = [op for key in repeat.ops() if (op := self.program.ops.get(key))]
            sizes = [
                (
                    op.operand_types,
                    op.results and op.result.type,
                    op.operands and _NAMES.sub("", op.properties),
                )
                for op in ops
            ]
            self._differing[repeat.key] = _varies(sizes, repeat.count)
        return self._differing[repeat.key]

    def _has_other_scalars(self, repeat: Group) -> bool:
        """Whether its copies differ in a number such as a scale, a bound, or the value of a pad or a fill."""
        program, scalars = self.program, self._scalars
        ops = [op for key in repeat.ops() if (op := program.ops.get(key))]
        used = [
            [scalars[v] for each in program.walk(op) for v in each.operands if v in scalars] for op in ops
        ]
        return _varies(used, repeat.count)

    @cached_property
    def _scalars(self) -> dict[int, str]:
        """By value: the scalar constants, and the fills with them."""
        ops = self.program.ops.values()
        constants = (op for op in ops if not op.operands and op.results and is_constant(op))
        found = {op.result.id: op.properties for op in constants if "<" not in op.result.type}
        fills = (op for op in ops if op.name in linalg.Fill.names and op.results and op.operands)
        return found | {op.result.id: found[op.operands[0]] for op in fills if op.operands[0] in found}

    def _ranked(self, member: Group | int) -> list[Word]:
        if not isinstance(member, Group):
            op = self.program.ops.get(member)
            return [self.words.of_op(op)] if op and not op.leaves_region else []
        if member.kind == "repeat" and not self._differs(member):
            return self._ranked(member.first_copy) * member.count
        if member.key not in self._words:
            if member.groups and member.kind != "chain":
                words = [word for inner in member.members for word in self._ranked(inner)]
            else:
                ops = [op for key in member.ops() if (op := self.program.ops.get(key))]
                words = self.words.of_chain(ops[: len(ops) - (member.kind == "region")])
            self._words[member.key] = words
        return self._words[member.key]


def _varies(each_op: Sequence[object], copies: int) -> bool:
    period = max(len(each_op) // copies, 1)
    return each_op[period:] != each_op[:-period]


def _last_scopes(name: str) -> str:
    scopes = name.split("/")
    return "/".join(scopes[-2:]) if scopes[-1].isdigit() else scopes[-1]
