"""Chooses which variations to make: each single edit, likely kinds first, and then two and three."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, zip_longest
from random import Random

from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.ir.symbol_table import symbols_in
from irscope.variations.edits import decoration, numbers, staticness, structure, values
from irscope.variations.edits.edit import Edit, Kind
from irscope.variations.promises import promise_in
from irscope.variations.settle import settle
from irscope.variations.sizes import Model, own_dims
from irscope.variations.sketch import CannotVary, Sketch, sketch_of

LARGEST_FUNCTION = 400
"""In ops. A variation costs as much as its function, and a test case is small."""
_COMMENT = re.compile(r"^[ \t]*//.*\n?", re.MULTILINE)
_KEEPING_SIZES = (
    *(Kind.RUN_TIME_VALUE, Kind.BODY, Kind.ATTRIBUTE, Kind.INDEXED_VALUE, Kind.SECOND_USE),
    *(Kind.VALUE, Kind.NOFOLD, Kind.ELEMENT, Kind.ENCODING, Kind.GENERIC),
)
_MOST_MISSES = 60
_WEIGHT = {kind: 1 / (place + 4) for place, kind in enumerate(Kind)}


@dataclass(eq=False)
class Variation:
    sketch: Sketch
    text: str
    """The whole input, with the function in generic form."""
    kinds: tuple[Kind, ...]
    """Of the edits that may be made."""
    made_by: tuple[Edit, ...] = ()

    @property
    def words(self) -> str:
        return ", and ".join(edit.words for edit in self.made_by)

    @cached_property
    def edits(self) -> dict[Kind, list[Edit]]:
        model, found = Model(self.sketch), {kind: list[Edit]() for kind in Kind}
        for family in (staticness, numbers, values, structure, decoration):
            for edit in family.edits(model):
                found[edit.kind].append(edit)
        return {kind: edits for kind, edits in found.items() if edits and kind in self.kinds}


class Explorer:
    """Gives no text twice. Raises CannotVary if the function has no variations, with the reason."""

    def __init__(self, program: Program, function: Op, seed: int, flags: Sequence[str] = ()) -> None:
        if sum(1 for _ in islice(program.walk(function), LARGEST_FUNCTION + 1)) > LARGEST_FUNCTION:
            raise CannotVary(f"{function.label} has more than {LARGEST_FUNCTION} ops")
        self._random = Random(f"{seed} {function.label}")
        self._above, self._below = surroundings(program, function)
        sketch = sketch_of(program, function)
        sketch.own = own_dims(sketch)
        text = self._text(sketch)
        model = Model(sketch)
        sketch.pinned = {model.slots[place] for place in model.literals}
        settle(sketch)
        sketch.pinned.clear()
        kinds = _KEEPING_SIZES if promise_in(self._above + self._below, flags) else tuple(Kind)
        self.root = Variation(sketch, text, kinds)
        self._seen = {text, self._text(sketch)}

    def singles(self, *, simpler_first: bool = False) -> Iterator[Variation]:
        """One of each kind in turn."""
        kinds = dict(self.root.edits)
        first = kinds.pop(Kind.SIMPLER, []) if simpler_first else []
        by_kind = [self._made(self.root, self._shuffled(edits)) for edits in kinds.values()]
        yield from self._made(self.root, first)
        yield from filter(None, chain.from_iterable(zip_longest(*by_kind)))

    def further(self, parents: list[tuple[Variation, float]]) -> Iterator[Variation]:
        """One more edit of the parents, which are drawn by their weights."""
        if not parents:
            return
        random, variations = self._random, [parent for parent, _ in parents]
        weights = [weight * _WEIGHT[parent.made_by[-1].kind] for parent, weight in parents]
        misses, met = 0, set[Variation]()
        while misses < _MOST_MISSES:
            [parent] = random.choices(variations, weights)
            kinds = [kind for kind in parent.edits if kind is not Kind.ATTRIBUTE]
            # What only the last edit has made possible is the least likely to have been tried.
            opened = [kind for kind in kinds if kind not in self.root.edits and parent not in met]
            met.add(parent)
            chosen = opened[:1] or random.choices(kinds, [_WEIGHT[kind] for kind in kinds], k=bool(kinds))
            made = next(self._made(parent, [random.choice(parent.edits[kind]) for kind in chosen]), None)
            misses = 0 if made else misses + 1
            if made:
                yield made

    def _shuffled(self, edits: list[Edit]) -> list[Edit]:
        """A family lists its broadest edit first."""
        return [edits[0], *self._random.sample(edits[1:], len(edits) - 1)]

    def _made(self, parent: Variation, edits: Iterable[Edit]) -> Iterator[Variation]:
        for edit in edits:
            sketch = parent.sketch.copy()
            try:
                edit.apply(sketch)
                settle(sketch)
            except CannotVary:
                continue
            if (text := self._text(sketch)) not in self._seen:
                self._seen.add(text)
                yield Variation(sketch, text, parent.kinds, (*parent.made_by, edit))

    def _text(self, sketch: Sketch) -> str:
        return f"{self._above}{sketch.text()}{self._below}"


def functions_in(program: Program) -> list[Op]:
    """Those with a body, apart from a schedule's own."""
    found = (op for op in program.walk() if op.is_function and not op.name.startswith("transform."))
    return [op for op in found if op.blocks and program.ops_in(op.blocks[0].id)]


def surroundings(program: Program, function: Op) -> tuple[str, str]:
    """The text above and below a function, without the other functions that it can do without."""
    text, own = program.text(), program.text(function)
    others = {op.symbol: program.text(op) for op in functions_in(program) if op is not function}
    for other in others.values():
        text = text.replace(other, "", 1)
    above, _, below = (_COMMENT.sub("", part) for part in text.partition(own))
    needed = own
    while named := [others.pop(name) for name in symbols_in(above + needed + below) if name in others]:
        needed += "".join(named)
    return above, _COMMENT.sub("", needed.removeprefix(own)) + below
