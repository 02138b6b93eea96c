"""Chooses the sizes, index arguments and signs of each run."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count
from math import prod
from random import Random
from typing import NamedTuple

from irscope.equivalence.entries import Entry
from irscope.equivalence.inputs import control_flow, iree_rules, vector_rules  # noqa: F401 (they register rules)
from irscope.equivalence.inputs.collector import Collector
from irscope.equivalence.inputs.constraint import Constraint, compiled, constraint, variables_in
from irscope.equivalence.inputs.solver import Kind, Variable, solve
from irscope.equivalence.inputs.special_values import Draw, Signs
from irscope.interpreter.faults import Unsupported
from irscope.interpreter.layouts import Layout, stated_layout
from irscope.interpreter.numbers import element_of
from irscope.interpreter.values import Shape
from irscope.ir.affine import Symbol
from irscope.ir.ops import Value
from irscope.ir.types import shaped
from irscope.shapes.expr import Expr, binary

_SIGNS: tuple[Signs, ...] = ("mixed", "negative", "positive")
_LONGEST_SHAPE = 8
_MOST_TILINGS = 6
_GOAL_MOVES = 10

Given = tuple[tuple[tuple[int, ...], int | float], ...]
"""Some elements of one input, by index."""


class Overlap(NamedTuple):
    """The memory of one memref argument starts `shift` elements into that of another."""

    first: int
    second: int
    shift: int


class Trial(NamedTuple):
    numbers: tuple[int, ...]
    signs: Signs
    seed: int
    small_integers: bool = False
    draw: Draw | None = None
    """The data, if it is not the usual small numbers."""
    pinned: bool = False
    """Integer inputs that are otherwise data take their variables' values."""
    layout: Layout = "dense"
    overlap: Overlap | None = None
    given: tuple[Given, ...] = ()
    """For each input, the elements that the prover chose."""

    @property
    def has_unusual_data(self) -> bool:
        return bool(self.draw or self.given)


class Slot(NamedTuple):
    """An input, in terms of the variables."""

    value: Value
    shape: tuple[Expr, ...]
    contents: tuple[Symbol, ...]
    """Its elements, if they may serve as sizes or indices; otherwise it gets seeded data."""
    is_used: bool = True
    pins: tuple[Symbol, ...] = ()
    """Its elements in a pinned trial."""
    bounds: tuple[int, ...] = ()
    """From its `llvm.range`: the lowest value, and the one past the highest."""


def _bounds(attribute: str) -> tuple[int, ...]:
    return tuple(int(number) for number in attribute.rstrip(">").split(",")[1:])


def _in_usual_layout(trial: Trial) -> Trial:
    return trial._replace(layout="gaps" if trial.seed % 2 else "dense")


class Space:
    """The choices that an entry leaves open. The later IR adds no constraints, only tiles to aim at."""

    def __init__(self, before: Entry, after: Entry) -> None:
        self.variables: list[Variable] = []
        self.constraints: list[Constraint] = []
        self.tilings: list[tuple[Expr, Expr]] = []
        self.sides: list[Collector] = []
        """Of the earlier and the later IR, if there is anything to choose."""
        self.loose: set[int] = set()
        """The variables that only a pinned trial obeys."""
        scalable = any(op.name == "vector.vscale" for side in (before, after) for op in side.ops)
        self._vscale = self._new("vscale") if scalable else 1
        self.slots = [
            self._slot(old)._replace(bounds=_bounds(before.attributes_of(old).get("llvm.range", "")))
            if before.uses(old) or after.uses(new)
            else Slot(old, (), (), is_used=False)
            for old, new in zip(before.inputs, after.inputs)
        ]
        if not self.variables:
            return
        self.sides = [self._collected(before), self._collected(after)]
        self.constraints += self.sides[0].constraints
        self.tilings += [
            (size, tile)
            for size, tile in self.sides[0].tilings + self.sides[1].tilings
            if variables_in(size) and tile != 1 and (isinstance(tile, int) or variables_in(tile))
        ]
        used = {place for item in self.constraints for place in item.variables}
        for place, slot in enumerate(self.slots):
            is_data = slot.value.type not in ("index", "i1")
            if is_data and not any(symbol.position in used for symbol in slot.contents):
                self.slots[place] = slot._replace(contents=(), pins=slot.contents)
                self.loose.update(symbol.position for symbol in slot.contents)

    def _new(self, kind: Kind) -> Symbol:
        self.variables.append(Variable(kind, int(kind in ("size", "vscale"))))
        return Symbol(len(self.variables) - 1)

    def _slot(self, value: Value) -> Slot:
        element, shape = element_of(value.type), shaped(value.type)
        if shape is None:
            if value.type != element.name:
                raise Unsupported(f"{value.label} has no rank")
            kind: Kind = "flag" if element.bits == 1 else "index"
            return Slot(value, (), () if element.is_float else (self._new(kind),))
        sizes = tuple(
            self._new("size")
            if size is None
            else binary("*", size, self._vscale if dim in shape.scalable else 1)
            for dim, size in enumerate(shape.shape)
        )
        if shape.layout:
            self._keep_apart(sizes, stated_layout(shape)[0])
        length = sizes[0] if len(sizes) == 1 and isinstance(sizes[0], int) else 0
        may_be_shape = not element.is_float and element.bits >= 32 and length <= _LONGEST_SHAPE
        return Slot(value, sizes, tuple(self._new("index") for _ in range(length if may_be_shape else 0)))

    def _keep_apart(self, sizes: Sequence[Expr], strides: Sequence[int | None]) -> None:
        """A memref's rows must not run into each other."""
        for size, stride in zip(sizes, strides):
            if stride and (wider := [abs(other) for other in strides if other and abs(other) > abs(stride)]):
                room = min(wider) // abs(stride)
                self.constraints += constraint(size, "<=", room)
                self.tilings += [(size, room)] if variables_in(size) else []

    def _collected(self, entry: Entry) -> Collector:
        sizes = Collector(entry.program, self._vscale, entry.is_kernel)
        for value, slot in zip(entry.inputs, self.slots):
            sizes.shapes[value.id] = slot.shape
            if slot.contents and slot.shape:
                sizes.contents[value.id] = slot.contents
            elif slot.contents:
                sizes.numbers[value.id] = slot.contents[0]
        sizes.collect(entry.region[0])
        return sizes

    def vscale(self, trial: Trial) -> int:
        return int(compiled(self._vscale)(trial.numbers))

    def shape(self, slot: Slot, numbers: Sequence[int]) -> Shape:
        return tuple(size if isinstance(size, int) else int(compiled(size)(numbers)) for size in slot.shape)

    def bulk(self, numbers: Sequence[int]) -> int:
        return sum(prod(self.shape(slot, numbers)) for slot in self.slots) + sum(map(abs, numbers))

    @cached_property
    def is_open(self) -> bool:
        sized = any(variables_in(size) for slot in self.slots for size in slot.shape)
        return sized or self._vscale != 1 or any(slot.contents for slot in self.slots)

    @cached_property
    def required(self) -> list[Constraint]:
        """The constraints that still bind where a shape is empty or a loop does not run."""
        return [item for item in self.constraints if not item.usual]

    @cached_property
    def from_zero(self) -> list[Variable]:
        return [item._replace(lowest=0) if item.kind == "size" else item for item in self.variables]

    @cached_property
    def small(self) -> tuple[int, ...]:
        """A valid choice to start from."""
        random = Random(0)
        return self._choice(self._preferred(random, 1), random)

    def planned(self) -> list[Trial]:
        """Smallest first: all 1, small, whole tiles, partial tiles, and each variable alone at its lowest."""
        if not self.is_open:
            ones = (1,) * len(self.variables)
            return [_in_usual_layout(Trial(ones, signs, seed)) for seed, signs in enumerate(_SIGNS)]
        random = Random(0)
        partial = self._choice(self._preferred(random, 2), random, whole=False)
        choices = [
            self._choice([1] * len(self.variables), random),
            self._choice(self._preferred(random, 1), random),
            self._choice(self._preferred(random, 1), random, whole=True),
            self._choice(self._preferred(random, 4), random, whole=False),
            partial,
        ]
        for place in random.sample(range(len(self.variables)), min(len(self.variables), 4)):
            preferred = self._preferred(random, 2)
            preferred[place] = self.variables[place].lowest
            choices.append(self._choice(preferred, random))
        trials = [Trial(numbers, "mixed", seed) for seed, numbers in enumerate(dict.fromkeys(choices))]
        # Wrong padding in a max or min shows only when the data all lies to one side of it.
        trials += [Trial(partial, signs, len(trials)) for signs in _SIGNS[1:]]
        return sorted(map(_in_usual_layout, trials), key=lambda trial: self.bulk(trial.numbers))

    def further(self) -> Iterator[Trial]:
        """More choices, for IR whose conditions the constraints do not capture."""
        random = Random(1)
        for seed in count(100):
            pool = random.choice(((0, 1, 2), (1, 2, 3, 4), (2, 4, 8, 16), (random.randint(2, 8),)))
            preferred = [self._legal(item, random.choice(pool)) for item in self.variables]
            numbers = self._choice(preferred, random, random.choice((None, True)))
            yield _in_usual_layout(Trial(numbers, "mixed", seed))

    def smaller(self, trial: Trial) -> Iterator[Trial]:
        random = Random(2)
        for place, number in enumerate(trial.numbers):
            nearer = (number - (number >> shift) for shift in range(1, number.bit_length()))
            for lower in dict.fromkeys((self.variables[place].lowest, number // 2, *nearer, number - 1)):
                preferred = list(trial.numbers)
                preferred[place] = self._legal(self.variables[place], lower)
                if preferred[place] < number:
                    capped = self.constraints + constraint(Symbol(place), "<=", preferred[place])
                    numbers, valid = solve(self.variables, capped, preferred, random, _GOAL_MOVES)
                    if valid and self.bulk(numbers) < self.bulk(trial.numbers):
                        yield trial._replace(numbers=tuple(numbers))

    @staticmethod
    def _legal(item: Variable, number: int) -> int:
        number = max(number, item.lowest)
        return {"flag": number % 2, "vscale": 1 << max(number.bit_length() - 1, 0)}.get(item.kind, number)

    def _preferred(self, random: Random, vscale: int) -> list[int]:
        """Neighbouring sizes differ, so that a mix-up of two dims shows."""
        pool = random.sample(range(2, 6), 4)
        return [
            {"size": pool[place % 4], "index": random.randint(1, 4), "vscale": vscale}.get(
                item.kind, random.randint(0, 1)
            )
            for place, item in enumerate(self.variables)
        ]

    def _choice(self, preferred: list[int], random: Random, whole: bool | None = None) -> tuple[int, ...]:
        moves = 20 + 4 * len(self.variables)
        numbers, valid = solve(self.variables, self.constraints, preferred, random, moves)
        if whole is None or not valid:
            return tuple(numbers)
        kept = self.constraints
        for size, tile in random.sample(self.tilings, min(len(self.tilings), _MOST_TILINGS)):
            rest = constraint(binary("mod", size, tile), "==" if whole else "!=", 0)
            several = constraint(size, ">", tile)
            for goal in (rest + several, rest):
                reached, valid = solve(self.variables, kept + goal, numbers, random, _GOAL_MOVES)
                if valid:
                    numbers, kept = reached, kept + goal
                    break
        return tuple(numbers)
