"""Follows sizes through a program's control flow, and collects what they must satisfy.

This only guides the choice of inputs. Whether a choice is valid is decided by running it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from irscope.dialects.linalg import is_structured
from irscope.equivalence.inputs.constraint import Constraint, constraint
from irscope.interpreter.faults import Stopped
from irscope.ir.ops import Block, Op
from irscope.ir.program import Program
from irscope.shapes.expr import DIVISIONS, Expr, binary
from irscope.shapes.inference import SizeInference
from irscope.shapes.transfer import infer

Rule = Callable[["Collector", Op], None]
"""Adds to what an op's transfer function gives: it enters regions, and notes what a run could aim at."""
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


class Collector(SizeInference):
    def __init__(self, program: Program, vscale: Expr, is_in_kernel: bool = False) -> None:
        super().__init__(program)
        self.is_in_kernel = is_in_kernel
        self.vscale = vscale
        self.constraints: list[Constraint] = []
        self.tilings: list[tuple[Expr, Expr]] = []
        """Each size that is cut into tiles, and the tile."""
        self.flags: dict[int, tuple[Ways, Ways]] = {}
        """How to make an i1 false, and how to make it true."""
        self.routes: defaultdict[int, list[Route]] = defaultdict(list)
        """To each block."""
        self.edges: list[Route] = []
        """To each side of a comparison, a min or a max, and to each loop with nothing to do."""
        self.jumped_to: set[int] = set()
        self.last_iteration = False
        """Loop counters stand for their last value, not their first."""
        self.has_loops = False
        self._here = Route([])
        self._usual = False
        self._entered: set[int] = set()

    def collect(self, block: Block) -> None:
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
            # A malformed op adds nothing here; running it gives the reason.
            with suppress(Stopped, ValueError, LookupError):
                infer(self, op)
                if not op.opaque and (found := _RULES.get("linalg.*" if is_structured(op) else op.name)):
                    found(self, op)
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

    def edge(self, left: Expr, relations: Iterable[str], right: Expr) -> None:
        goals = (constraint(left, relation, right) for relation in relations if not self.last_iteration)
        self.edges += [self.route(goal) for goal in goals if goal]

    @contextmanager
    def usually(self) -> Iterator[None]:
        outer, self._usual = self._usual, True
        try:
            yield
        finally:
            self._usual = outer

    def require(self, left: Expr, relation: str, right: Expr) -> None:
        self.constraints += constraint(left, relation, right, self._usual)

    def extents(self, *sizes: Expr) -> None:
        super().extents(*sizes)
        with self.usually():
            self.at_least(1, *sizes)

    def apply(self, name: str, left: Expr, right: Expr) -> Expr:
        if name.startswith(("min", "max")):
            self.edge(left, ("<", ">"), right)
        return self.tiled(name, left, right) if name in DIVISIONS else binary(name, left, right)

    def tiled(self, name: str, size: Expr, tile: Expr) -> Expr:
        self.tilings.append((size, tile))
        return super().tiled(name, size, tile)
