"""Why what the lowered programs do may say nothing of the programs themselves."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple

from irscope.captions.caption import number_in
from irscope.dialects.effects import is_constant
from irscope.dialects.frontends.common import any_shaped, is_frontend
from irscope.equivalence.entries import Entry
from irscope.equivalence.lowering.inline import is_cast
from irscope.equivalence.lowering.isolate import Isolated
from irscope.equivalence.lowering.pipelines import Lowering
from irscope.ir.attributes import entries
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.ir.types import is_float

_ONLY_PREPARES = re.compile(r"arith\.constant|cf\.assert|tensor\.(cast|empty|dim)|func\.return")
_DROPPED = (
    *("precision_config", "algorithm", "result_accuracy", "acc_type", "local_bound"),
    *("indices_are_sorted", "unique_indices", "is_stable"),
)
"""Promises and demands of accuracy, which make no difference to the lowered code."""
_SAYS_NOTHING = re.compile(r"false|\[(#stablehlo<precision DEFAULT>(, )?)*\]")
_DROPS_NANS = re.compile(r"torch\.aten\.(max|min|amax|amin|argm|clamp|hardtanh|sort|topk)")
_IDENTITIES = {
    **{"add": "0 -0 false", "or": "0 false", "xor": "0 false", "multiply": "1 true", "and": "-1 true"},
    **{"maximum": "", "minimum": ""},
}
"""Of the ops that a reduction may apply in any order. A maximum can take any init any number of times."""


class Side(NamedTuple):
    entry: Entry
    isolated: Mapping[int, Isolated]

    def beyond(self, other: "Side") -> list[Op]:
        """Its ops that need lowering, less one for each like op of the other."""
        theirs = Counter(each.text for each in other.isolated.values())
        found = []
        for key, each in self.isolated.items():
            theirs[each.text] -= 1
            found += [self.entry.program.ops[key]] * (theirs[each.text] < 0)
        return found


def doubt_of_same(before: Side, after: Side, lowerings: Mapping[str, Lowering]) -> str | None:
    removed, added = before.beyond(after), after.beyond(before)
    for side, own, other, others in ((before, removed, after, added), (after, added, before, removed)):
        used = [op for op in own if any(side.entry.uses(value) for value in op.results)]
        if used and (new := _core_ops(other.entry) - _core_ops(side.entry)):
            what = f"one side has {_named(used[0])} where the other has {next(iter(new))[0]}"
            return f"{what}: that may be a lowering, and irscope runs the op only by lowering it"
        theirs = _code(lowerings[other.isolated[op.id].text] for op in others)
        # What an op was turned into may have been merged with an op that was there already.
        kept = {each.text: _code([lowerings[each.text]]) for each in other.isolated.values()} if used else {}
        names = {op.name for op in others} - {op.name for op in own}
        for op in used:
            text = side.isolated[op.id].text
            code = _code([lowerings[text]])
            is_alike = code <= theirs or (text not in kept and code in kept.values())
            if (code or side is before) and (is_alike or names & lowerings[text].by_way_of):
                return f"the lowering of {_named(op)} makes or ignores this change, so it is no judge of it"
    if differing := set(_dropped(removed)).symmetric_difference(_dropped(added)) if added else None:
        return "the two differ in the {1} of a {0}, which its lowering ignores".format(*min(differing))
    return _first_open(after.entry.program, added)


def doubt_of_difference(before: Side, after: Side) -> str | None:
    """An op that both sides apply to the same values is wrong alike on both, if at all."""
    numbers: dict[Hashable, int] = {}
    old, new = (_numbered(side, numbers) for side in (before, after))
    for side, own, other in ((before, old, new), (after, new, old)):
        ops = (op for number, op in own.items() if number not in other and op.id in side.isolated)
        if doubt := _first_open(side.entry.program, ops):
            return doubt
    return None


def _named(op: Op) -> str:
    return f"{op.label} = {op.name}" if op.label != op.name else f"the {op.name}"


def _key(op: Op) -> tuple[str, ...]:
    return op.name, op.properties, *(value.type for value in op.results)


def _core_ops(entry: Entry) -> Counter[tuple[str, ...]]:
    """Functions and calls do not count, since inlining is no lowering."""
    ops = (op for op in entry.ops if op.results and not (is_frontend(op) or is_cast(op) or is_constant(op)))
    return Counter(_key(op) for op in ops if not op.name.endswith(".call"))


def _code(lowerings: Iterable[Lowering]) -> Counter[tuple[str, ...]]:
    ops = (op for each in lowerings for op in each.program.walk(each.function) if op is not each.function)
    return Counter(_key(op) for op in ops if not _ONLY_PREPARES.fullmatch(op.name))


def _dropped(ops: Iterable[Op]) -> Iterator[tuple[str, str, str]]:
    for op in ops:
        for name, value in entries(op.properties).items():
            if name in _DROPPED and not _SAYS_NOTHING.fullmatch(value):
                yield op.name, name, value


def _numbered(side: Side, numbers: dict[Hashable, int]) -> dict[int, Op]:
    """Two ops get one number if they do the same to the same values."""
    values: dict[int, Hashable] = {value.id: ("input", at) for at, value in enumerate(side.entry.inputs)}
    found = {}
    for op in side.entry.ops:
        what = side.isolated[op.id].text if op.id in side.isolated else _key(op)
        operands = (values.get(key, side.entry.program.values[key].index) for key in op.operands)
        number = numbers.setdefault((what, *operands), len(numbers))
        values.update((value.id, (number, value.index)) for value in op.results)
        found[number] = op
    return found


def _first_open(program: Program, ops: Iterable[Op]) -> str | None:
    doubts = ((inner, _left_open(program, inner)) for op in ops for inner in program.walk(op))
    return next((f"{_named(op)} {doubt}" for op, doubt in doubts if doubt), None)


def _left_open(program: Program, op: Op) -> str:
    """Where the lowering gives one answer, and the op allows or demands another."""
    source = any_shaped(op.operand_types[0]) if op.operands else None
    on_floats = source is not None and is_float(source.element)
    if op.name in ("stablehlo.divide", "stablehlo.remainder") and not on_floats:
        may_be_zero = _number(program, op.operands[1]) in (None, "0", "-1")
        return "leaves division by zero open, and its lowering picks a result" if may_be_zero else ""
    if op.name == "stablehlo.scatter" or (
        op.name == "stablehlo.sort" and op.attribute("is_stable") != "true"
    ):
        return "leaves the order of equal keys or indices open, and its lowering picks one"
    if op.name in ("stablehlo.reduce", "stablehlo.reduce_window") and not _has_one_result(program, op):
        return (
            "may apply its body in any order and its init any number of times, and its lowering picks one way"
        )
    if on_floats and _DROPS_NANS.match(op.name):
        return "keeps NaNs in torch, which its lowering may not"
    return ""


def _has_one_result(program: Program, reduce: Op) -> bool:
    *body, _ = program.children(reduce)
    if len(body) != 1 or (identities := _IDENTITIES.get(body[0].name.partition(".")[2])) is None:
        return False
    return not identities or _number(program, reduce.operands[-1]) in identities.split()


def _number(program: Program, value: int) -> str | None:
    """The one number that a value holds throughout, if it is a constant."""
    op = program.producer(value)
    if op and op.name == "stablehlo.broadcast_in_dim":
        return _number(program, op.operands[0])
    return number_in(op) if op else None
