"""The words in a group's box: what it is, what it holds, and how large it is."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from irscope.captions.caption import Caption, Family
from irscope.captions.registry import caption_of
from irscope.dialects import linalg
from irscope.dialects.effects import is_constant
from irscope.graph.overview.groups import Group, Hierarchy
from irscope.graph.overview.sequence import is_heavy, reduces
from irscope.graph.scene.captions import region_title
from irscope.ir.ops import ROOT, Op
from irscope.support.messages import counted

_WIDEST = 40
_NAMES = re.compile(r"callee = [^,}]*|msg = .*")
_KINDS = {"layer": "layer", "residual": "residual block", "block": "block"}
_FUNCTIONS = ("erf", "tanh", "exp", "cos", "sin")
_IDIOMS = {"max(a, 0)": "relu", "lookup": "lookup", "softmax": "softmax"}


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
        self._captions: dict[int, Caption] = {}
        self._differing: dict[int, bool] = {}
        self._words: dict[int, list[tuple[int, str]]] = {}

    def of(self, group: Group) -> Title:
        if group.kind == "repeat":
            return self._of_repeat(group)
        words = self._ranked(group)
        size = counted(group.size - (group.kind == "region"), "op")
        family: Family = "layout" if words and all(rank == 3 for rank, _ in words) else "compute"
        if family == "layout" and (last := self.program.ops.get(group.ops()[-1])):
            family = self._caption(last).family
        if group.kind == "chain" and 0 < (moving := self._layout_ops(group)) < group.size:
            size += f" ({moving} layout)"
        if group.kind == "region":
            owner = self.program.ops[group.first]
            name = "file" if owner.id == ROOT else region_title(owner, 0).removesuffix(" then")
            return Title(name, _listed(words, 1), size, "control")
        name = _KINDS.get(group.kind, "")
        if group.kind in ("residual", "block") and _is_attention(words):
            name = "residual attention" if group.kind == "residual" else "attention"
        elif group.kind in ("layer", "section") and _is_attention(words):
            name = "attention layer"
        if name := _last_scopes(group.name) or name:
            return Title(name, _listed(words, 1), size, family)
        formulas = {word for word in words if word[0] == 2}
        return Title(
            _listed(words, 2 if group.kind == "chain" and len(formulas) < 3 else 1), "", size, family
        )

    def _of_repeat(self, group: Group) -> Title:
        copy = group.first_copy
        if isinstance(copy, Group):
            name, contents, _, family = self.of(copy)
            size = copy.size
        else:
            op = self.program.ops.get(copy)
            name, contents, size = self._word(op)[1] if op else "removed", "", 1
            family = self._caption(op).family if op else ""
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
        return sum(self._caption(op).family == "layout" for op in ops)

    def _caption(self, op: Op) -> Caption:
        if op.id not in self._captions:
            self._captions[op.id] = caption_of(self.program, op)
        return self._captions[op.id]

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

    def _ranked(self, member: Group | int) -> list[tuple[int, str]]:
        """A word for each op or idiom. Rank 0 is heavy, 1 an idiom, 2 other arithmetic and 3 layout."""
        if not isinstance(member, Group):
            op = self.program.ops.get(member)
            return [self._word(op)] if op and not op.leaves_region else []
        if member.kind == "repeat" and not self._differs(member):
            return self._ranked(member.first_copy) * member.count
        if member.key not in self._words:
            if member.groups and member.kind != "chain":
                words = [word for inner in member.members for word in self._ranked(inner)]
            else:
                ops = [op for key in member.ops() if (op := self.program.ops.get(key))]
                words = self._idioms(ops[: len(ops) - (member.kind == "region")])
            self._words[member.key] = words
        return self._words[member.key]

    def _idioms(self, ops: list[Op]) -> list[tuple[int, str]]:
        """A softmax and a norm are known by their ingredients, which are then not listed."""
        words = [word for op in ops for word in self._ranked(op.id)]
        if len(ops) > 1 and all(op.name == "tensor.insert_slice" for op in ops):
            return [(3, "concat")]
        light = [op for op in ops if not is_heavy(op)]
        scalars = {inner.name.partition(".")[2] for op in light for inner in self.program.walk(op)}
        sums = any(map(reduces, light))
        if sums and {"exp", "divf"} <= scalars:
            idiom = "softmax"
        elif {"rsqrt", "sqrt"} & scalars and (sums or {"subf", "mulf", "addf"} <= scalars):
            idiom = "norm"
        else:
            return words
        after = [word for word in words if word == (1, "relu")]
        return [*(word for word in words if word[0] < 2 and word not in after), (1, idiom), *after]

    def _word(self, op: Op) -> tuple[int, str]:
        caption = self._caption(op)
        title = caption.title or op.name.partition(".")[2] or op.name
        if is_heavy(op):
            return 0, title.replace("convolution", "conv").removeprefix("packed ").removeprefix("batch ")
        if caption.family in ("layout", "memory", "control") or not (op.results or op.regions):
            return 3, title
        if title in _IDIOMS:
            return 1, _IDIOMS[title]
        if len(title) > 16 or title == "elementwise":
            scalars = [inner.name.partition(".")[2] for inner in self.program.children(op)]
            known = (name for name in scalars if name in _FUNCTIONS)
            title = next(known, "elementwise" if caption.is_elementwise else title)
        return 2, title


def _varies(each_op: Sequence[object], copies: int) -> bool:
    period = max(len(each_op) // copies, 1)
    return each_op[period:] != each_op[:-period]


def _is_attention(words: list[tuple[int, str]]) -> bool:
    """One softmax, with a contraction before it and after."""
    names = [word if rank else "" for rank, word in words]
    at = names.index("softmax") if names.count("softmax") == 1 else 0
    return "" in names[:at] and "" in names[at:]


def _last_scopes(name: str) -> str:
    scopes = name.split("/")
    return "/".join(scopes[-2:]) if scopes[-1].isdigit() else scopes[-1]


def _listed(words: list[tuple[int, str]], least_rank: int) -> str:
    """As many as fit, the weightiest first, in the order of the ops. Layout is named only if it is all."""
    counts = Counter([word for word in words if word[0] <= least_rank] or words)
    if any(rank == 2 for rank, _ in counts):
        counts = Counter({word: count for word, count in counts.items() if word[0] < 3})
    # A count before a formula would read as a factor.
    texts = {word: f"{n} {word[1]}" if n > 1 and word[0] != 2 else word[1] for word, n in counts.items()}
    shown: list[tuple[int, str]] = []
    for word in sorted(texts, key=lambda word: word[0]):
        if shown and len(", ".join(texts[each] for each in (*shown, word))) > _WIDEST:
            break
        shown.append(word)
    return ", ".join(texts[word] for word in texts if word in shown) + ", …" * (len(shown) < len(texts))
