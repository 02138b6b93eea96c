"""Follows sizes through a program as formulas, and collects what they must satisfy.

This only guides the choice of inputs. Whether a choice is valid is decided by running it.
"""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from irscope.equivalence.inputs.terms import Constraint, Size, constraint, formula
from irscope.interpreter.faults import Stopped
from irscope.ir.ops import Block, Op
from irscope.ir.program import Program
from irscope.ir.types import shaped

Sizes = tuple[Size, ...]
Rule = Callable[["Facts", Op], Sequence[Size] | None]
"""Notes what an op requires. Returns the shape of its first result, if that is shaped."""
Ways = list[list[Constraint]]
"""Any one of them, with all its constraints met, brings something about."""
_RULES: dict[str, Rule] = {}
_DEEPEST_BRANCH = 32


def rule(*names: str) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        _RULES.update(dict.fromkeys(names, function))
        return function

    return register


class Route(NamedTuple):
    guards: list[Constraint]
    """What takes a run to some place."""
    needs: tuple[list[Constraint], ...] = ()
    """What the ops of each branch on the way require."""


class Facts:
    def __init__(self, program: Program, vscale: Size) -> None:
        self.program = program
        self.vscale = vscale
        self.numbers: dict[int, Size] = {}
        self.shapes: dict[int, Sizes] = {}
        self.contents: dict[int, Sizes] = {}
        """The elements of short integer tensors, which may serve as shapes."""
        self.constraints: list[Constraint] = []
        self.tilings: list[tuple[Size, Size]] = []
        """Each size that is cut into tiles, and the tile."""
        self.conditions: dict[int, tuple[Ways, Ways]] = {}
        """How to make an i1 false, and how to make it true."""
        self.routes: defaultdict[int, list[Route]] = defaultdict(list)
        """To each block."""
        self.edges: list[Route] = []
        """To each side of a comparison, a min or a max, and to each loop with nothing to do."""
        self.usual: set[Constraint] = set()
        """The constraints that only keep a shape from being empty, or hold only if some loop runs."""
        self.jumped_to: set[int] = set()
        self._here = Route([])
        self.last_iteration = False
        """Loop counters stand for their last value, not their first."""
        self.has_loops = False
        self._entered: set[int] = set()

    def gather(self, block: Block) -> None:
        self.follow(block)
        if self.has_loops:
            self.last_iteration = True
            self.jumped_to.clear()
            self.follow(block)

    def follow(self, block: Block, guards: Iterable[Constraint] = ()) -> None:
        if block.id in self._entered:
            return
        self._entered.add(block.id)
        outer, self._here = self._here, self.route(guards)
        self.routes[block.id].append(self._here)
        for op in self.program.ops_in(block.id):
            found = _RULES.get(op.name) or _RULES.get(f"{op.name.partition('.')[0]}.*")
            if found and not op.opaque:
                # A malformed op adds nothing here; running it gives the reason.
                with suppress(Stopped, ValueError, LookupError):
                    if (shape := found(self, op)) is not None and op.results:
                        self._define(op.result.id, shape)
        self._entered.remove(block.id)
        self._here = outer

    def branch(self, block: Block, ways: Ways) -> None:
        """Follows a block that need not run: what its ops require binds only the runs that aim at it."""
        if ways and len(self._here.needs) < _DEEPEST_BRANCH:
            outer = self.constraints, self._here
            self.constraints = []
            self._here = Route(self._here.guards, (*self._here.needs, self.constraints))
            self.follow(block, ways[0])
            self.routes[block.id] += map(self.route, ways[1:])
            self.constraints, self._here = outer

    def route(self, guards: Iterable[Constraint]) -> Route:
        return Route([*self._here.guards, *guards], self._here.needs)

    def edge(self, left: Size, relations: Iterable[Callable[[Any, Any], Any]], right: Size) -> None:
        goals = (constraint(left, relation, right) for relation in relations if not self.last_iteration)
        self.edges += [self.route(goal) for goal in goals if goal]

    def _define(self, value: int, shape: Sequence[Size]) -> None:
        self.shapes.pop(value, None)
        stated = self.shape(value) or shape
        self.equal(stated, shape)
        self.shapes[value] = tuple(got if size is None else size for size, got in zip(stated, shape))

    def shape(self, value: int) -> Sizes:
        if value in self.shapes:
            return self.shapes[value]
        shape = shaped(self.program.values[value].type)
        return shape.shape if shape else ()

    def each(self, values: Sequence[int]) -> Sizes:
        return tuple(self.numbers.get(value) for value in values)

    def alias(self, value: int, source: int) -> None:
        self.numbers[value] = self.numbers.get(source)
        self._define(value, self.shape(source))

    def equal(self, lefts: Sequence[Size], rights: Sequence[Size]) -> None:
        for left, right in zip(lefts, rights):
            self.constraints += constraint(left, operator.eq, right)

    def at_least(self, bound: Size, *sizes: Size) -> None:
        for size in sizes:
            self.constraints += constraint(size, operator.ge, bound)

    def nonempty(self, *sizes: Size) -> None:
        self.at_least(0, *sizes)
        with self.usually():
            self.at_least(1, *sizes)

    @contextmanager
    def usually(self) -> Iterator[None]:
        first = len(self.constraints)
        yield
        self.usual.update(self.constraints[first:])

    def within(self, indices: Sequence[Size], shape: Sequence[Size]) -> None:
        for index, size in zip(indices, shape):
            self.at_least(0, index)
            self.constraints += constraint(index, operator.lt, size)

    def tiled(self, name: str, size: Size, tile: Size) -> Size:
        """`size mod tile` or a quotient."""
        self.at_least(1, tile)
        self.tilings.append((size, tile))
        return formula(name, size, tile)
