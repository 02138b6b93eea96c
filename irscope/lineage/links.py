"""Which op before a step each op after it came from.

Locations decide. The diff chooses among the ops that share one, and stands in where there is none.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache, partial
from itertools import cycle
from typing import NamedTuple

from irscope.ir.hunks import aligned, gaps_between
from irscope.ir.symbol_table import symbols_in
from irscope.lineage.locations import Location
from irscope.lineage.outline import PrintedOp

Key = Callable[[PrintedOp], Hashable]
Gaps = list[tuple[list[PrintedOp], list[PrintedOp]]]

_ARITHMETIC = re.compile(
    r"[fsu]?(add|sub|mul|div|rem|neg|abs|cmp|max|min|and|or|xor|shl|ext|trunc)(?:imum|num)?[su]?[fi]?"
)
_SYNONYMS = {
    **dict.fromkeys(("transfer_read", "maskedload"), "load"),
    **dict.fromkeys(("transfer_write", "maskedstore"), "store"),
    "icmp": "cmp",
    "fmuladd": "fma",
    "extractelement": "extract",
    "insertelement": "insert",
    "extractvalue": "extract",
    "insertvalue": "insert",
    "extract_slice": "subview",
    "const": "constant",
    **{"subtract": "sub", "multiply": "mul", "divide": "div", "negate": "neg", "compare": "cmp"},
    "exponential": "exp",
}


class Source(NamedTuple):
    op: PrintedOp
    possible: tuple[PrintedOp, ...] | None
    """It is surely one of these, of which `op` is the likeliest. None if only the diff speaks for it."""
    place: Location | None = None
    """The location that they share."""


@cache
def _stem(name: str) -> str:
    """What an op does, whatever its dialect: `arith.addf` and `llvm.fadd` both add."""
    # After a torch op's name comes its overload, as in `torch.aten.add.Tensor`.
    last = name.split(".")[2] if name.startswith("torch.aten.") else name.rpartition(".")[2]
    arithmetic = _ARITHMETIC.fullmatch(last)
    return arithmetic[1] if arithmetic else _SYNONYMS.get(last, last)


def _ends_a_block(op: PrintedOp) -> bool:
    """What such an op takes was not made for it."""
    return _stem(op.name) in ("return", "yield", "br", "cond_br")


def _identity(hashes: dict[PrintedOp | None, int], op: PrintedOp) -> Hashable:
    return op.function, hashes[op], op.location


def _grouped(ops: Iterable[PrintedOp], key: Key) -> defaultdict[Hashable, list[PrintedOp]]:
    groups = defaultdict(list)
    for op in ops:
        groups[key(op)].append(op)
    return groups


class Links:
    def __init__(self, before: list[PrintedOp], after: list[PrintedOp]) -> None:
        self.kept: dict[PrintedOp, PrintedOp] = {}
        """The ops after the step that read as before, in the same function, each with its earlier self."""
        self.counterparts: set[PrintedOp] = set()
        """Those that take an op's place, as against the others that a rewrite adds around them."""
        self._before, self._after = before, after
        self._likeliest: dict[PrintedOp, PrintedOp] = {}
        self._taken: set[PrintedOp] = set()
        self._sure: set[PrintedOp] = set()
        self._deep: dict[PrintedOp | None, int] = {None: 0}
        """A hash of each op with all that it is computed from."""
        self._exact = dict(self._deep)
        """The same, but it tells arguments apart. Outlining and inlining change that."""
        for op in (*before, *after):
            self._deep[op] = hash((op.shape, *[self._deep.get(each, 0) for each in op.operands]))
            self._exact[op] = hash((op.shape, *op.arguments, *map(self._exact.get, op.operands)))
        gaps = self._pair_kept()
        self._survivors = set(self._taken)
        for op in [op for op in self.kept if self._is_rewired(op)]:
            del self.kept[op]
        self._holders: defaultdict[Location, list[PrintedOp]] = defaultdict(list)
        for op in before:
            for place in op.location.places:
                self._holders[place].append(op)
        of_ops = set(self._holders)
        for op in before:
            for place in set(op.argument_places) - of_ops:
                self._holders[place].append(op)
        self._possible = {place: tuple(ops) for place, ops in self._holders.items()}
        self._choices: dict[tuple[Location, str], PrintedOp] = {}
        if len(self.kept) < len(after):
            self._guess(gaps)

    def sources(self, op: PrintedOp) -> list[Source]:
        """Of an op after the step. One for each part of a fused location, and none if it is simply new."""
        likeliest = self._likeliest.get(op)
        places = [place for place in op.location.places if place in self._possible]
        found = [Source(likeliest, (likeliest,))] if likeliest and op in self._sure else []
        for place in places:
            fits = likeliest and place in (*likeliest.location.places, *likeliest.argument_places)
            if not (fits and op in self._sure):
                source = likeliest if likeliest and fits else self._holder(place, _stem(op.name))
                found.append(Source(source, self._possible[place], place))
        return found or ([Source(likeliest, None)] if likeliest else [])

    def absorbed(self) -> Iterator[tuple[PrintedOp, PrintedOp, bool]]:
        """Removed ops that are no op's source, each with an op that does its work, and if that is sure."""
        used = {source.op for op in self._after for source in self.sources(op)}
        for op in self._after:
            for place in () if op in self.kept else op.location.callers[:1]:
                calls = [each for each in self._holders.get(place, ()) if _stem(each.name) == "call"]
                yield from ((call, op, len(calls) == 1) for call in calls if call not in self._survivors)
        replaced = {old: new for old, new in self._replacements() if old not in used}
        yield from ((old, new, False) for old, new in replaced.items())
        used.update(replaced)
        # A producer that was fused into its user.
        for op, old in self._likeliest.items():
            for producer in () if op in self.kept or _stem(op.name) != _stem(old.name) else old.operands:
                if producer and producer not in used and producer.operands:
                    yield producer, op, False

    def _holder(self, place: Location, stem: str) -> PrintedOp:
        def fitness(op: PrintedOp) -> tuple[bool, ...]:
            return op not in self._survivors, _stem(op.name) == stem, not op.symbol, bool(op.operands)

        if (place, stem) not in self._choices:
            self._choices[place, stem] = max(self._holders[place], key=fitness)
        return self._choices[place, stem]

    def _pair_kept(self) -> Gaps:
        deep = self._deep
        gaps = [(self._before, self._after)]
        for hashes in (self._exact, deep):
            key = partial(_identity, hashes)
            gaps = self._align(gaps, key, are_kept=True)
            self._pair_anywhere(key, are_kept=True)
        gaps = self._align(gaps, lambda op: (op.function, op.shape, op.location), are_kept=True)
        self._pair_anywhere(lambda op: (op.function, deep[op]), are_kept=True)
        return gaps

    def _is_rewired(self, op: PrintedOp) -> bool:
        """It reads as before but for names, and takes the same values in another order."""
        old = self.kept[op]
        if self._exact[op] == self._exact[old] or op not in self._sure:
            return False
        was = list(zip(old.operands, old.arguments))
        now = [(each and self.kept.get(each, each), place) for each, place in zip(op.operands, op.arguments)]
        return was != now and Counter(was) == Counter(now)

    def _guess(self, gaps: Gaps) -> None:
        """The better evidence first."""
        self._pair_anywhere(lambda op: (op.symbol, _stem(op.name)) if op.symbol else op)
        self._pair_anywhere(lambda op: (self._deep[op], op.location.places))
        gaps = self._align(gaps, lambda op: (op.function, op.name, op.location.places))
        self._pair_anywhere(lambda op: (op.shape, op.location.places))
        self._pair_anywhere(lambda op: (op.function, op.name, op.location.places), if_alone=True)
        self._guess_inlined()
        self._guess_replacements()
        gaps = self._align(gaps, lambda op: (op.function, _stem(op.name), op.location.places))
        self._align([(self._before, self._after)], lambda op: (op.name, op.location.places))
        self._guess_copies()
        self._guess_replacements()
        self.counterparts = set(self._likeliest)
        # The other ops of a rewrite compute the operands of one that is known, or use its result.
        for op in reversed(self._after):
            self._inherit(op, op.users)
        for op in self._after:
            self._inherit(op, op.operands)
        for op in reversed(self._after):
            if op.parent and not op.parent.symbol:
                self._inherit(op.parent, [op])
        for old_ops, new_ops in gaps:
            removed = [op for op in old_ops if op not in self._taken]
            for index, op in enumerate(new_ops):
                self._inherit(op, [op.parent if op.parent and not op.parent.symbol else None])
                if removed and op not in self._likeliest:
                    near = removed[index * len(removed) // len(new_ops)]
                    if near.function == op.function:
                        self._likeliest[op] = near

    def _guess_inlined(self) -> None:
        calls = (op for op in self._before if _stem(op.name) == "call" and op not in self._survivors)
        called = {name for op in calls for name in symbols_in(op.shape)}
        in_callees = _grouped((op for op in self._before if op.function[1:] in called), lambda op: op.shape)
        for shape, copies in _grouped(self._unpaired([], self._after)[1], lambda op: op.shape).items():
            self._likeliest.update(zip(copies, cycle(in_callees[shape])))

    def _guess_copies(self) -> None:
        """Unrolling and cloning make several ops of one."""
        twins = {self._deep[op]: op for op in self._before if op.operands}
        changed = [op for op in self._before if op not in self._survivors]
        namesakes = _grouped(changed, lambda op: _stem(op.name))
        users: dict[tuple[PrintedOp | None, str], PrintedOp] = {
            (producer, _stem(op.name)): op for op in changed for producer in op.operands if producer
        }
        for op in self._after:
            if op not in self._likeliest:
                stem = _stem(op.name)
                fed = (users.get((self._likeliest.get(each), stem)) for each in op.operands if each)
                only = namesakes[stem][0] if len(namesakes[stem]) == 1 and op.operands else None
                if source := twins.get(self._deep[op]) or next(filter(None, fed), only):
                    self._likeliest[op] = source

    def _guess_replacements(self) -> None:
        pending = list(self._replacements())
        for old, new in pending:
            if new not in self._likeliest and (old not in self._taken or _stem(old.name) == _stem(new.name)):
                self._likeliest[new] = old
                # One op for one: their operands then correspond too.
                if len(old.operands) == len(new.operands) > 1:
                    pairs = zip(old.operands, new.operands)
                    pending += [(was, now) for was, now in pairs if was and now and was not in self._taken]

    def _replacements(self) -> Iterator[tuple[PrintedOp, PrintedOp]]:
        """A removed op, and the op whose result its user takes now."""
        for op, old in self._likeliest.items():
            if _stem(op.name) == _stem(old.name) and len(op.operands) == len(old.operands):
                for was, now in zip(old.operands, op.operands):
                    if was and now and was not in self._survivors:
                        yield was, now

    def _inherit(self, op: PrintedOp, relatives: Iterable[PrintedOp | None]) -> None:
        for each in () if op in self._likeliest else relatives:
            if each and each in self._likeliest and each not in self.kept and not _ends_a_block(each):
                self._likeliest[op] = self._likeliest[each]
                return

    def _pair(self, old: PrintedOp, new: PrintedOp, is_kept: bool, is_sure: bool) -> None:
        self._likeliest[new] = old
        self._taken.add(old)
        if is_kept:
            self.kept[new] = old
        if is_sure:
            self._sure.add(new)

    def _unpaired(
        self, old: list[PrintedOp], new: list[PrintedOp]
    ) -> tuple[list[PrintedOp], list[PrintedOp]]:
        return [op for op in old if op not in self._taken], [op for op in new if op not in self._likeliest]

    def _align(self, gaps: Gaps, key: Key, are_kept: bool = False) -> Gaps:
        """Pairs the ops that are alike and in the same order, and returns the runs between them."""
        remaining: Gaps = []
        for gap in gaps:
            old, new = self._unpaired(*gap)
            left, right = list(map(key, old)), list(map(key, new))
            pairs = aligned(left, right) if old and new else []
            counts = Counter(left), Counter(right)
            for one, other in pairs:
                # Of ops that read alike, it is not known which was added or removed.
                is_sure = are_kept and counts[0][left[one]] == counts[1][left[one]]
                self._pair(old[one], new[other], are_kept, is_sure)
            remaining += [(old[one], new[other]) for one, other in gaps_between(pairs, len(old), len(new))]
        return remaining

    def _pair_anywhere(self, key: Key, are_kept: bool = False, if_alone: bool = False) -> None:
        old, new = (_grouped(ops, key) for ops in self._unpaired(self._before, self._after))
        for alike, ops in new.items():
            for one, other in () if if_alone and len(old[alike]) > 1 else zip(old[alike], ops):
                is_named = bool(one.symbol) and one.symbol == other.symbol and len(ops) == 1
                self._pair(one, other, are_kept, (are_kept or is_named) and len(old[alike]) == len(ops))
