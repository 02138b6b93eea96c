"""Takes many steps: to a fixed point, or in every order. The program is left as it was."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from irscope.driver.catalogue import Catalogue
from irscope.driver.search import applying
from irscope.driver.step import step_at
from irscope.ir.change import Change, compose
from irscope.ir.offers import FixedPoint, OrderReport, Rewritten
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.ir.types import shaped
from irscope.rewrite.pattern import Pattern
from irscope.rewrite.value_hash import ValueHash
from irscope.support.errors import StepRefused

LONGEST_CHAIN = 100
"""Steps in a row that may work on each other's output, use up no original op, and not shrink the IR."""
BATCH_STEPS = 100
"""How many steps are worked out before the user sees any."""
MOST_STATES = 300
MOST_STEPS_IN_AN_ORDER = 12


class _Link(NamedTuple):
    """One step in the chain that made an op."""

    pattern: str
    root: int
    """The structure of the op that it rewrote."""
    shrank: bool


def to_fixed_point(
    catalogue: Catalogue, program: Program, names: Collection[str], within: Op | None = None
) -> Iterator[FixedPoint]:
    """Apply the named patterns until none matches inside `within`. At one op, the first name wins.

    The caller applies each batch of steps to the program before it asks for the next.
    """
    drive = _drive(catalogue, program, list(names), within or program.root)
    while True:
        steps: list[Rewritten] = []
        stopped = None
        try:
            # One at a time, so that the steps before a refusal are kept.
            while len(steps) < BATCH_STEPS and (step := next(drive, None)):
                steps.append(step)
        except StepRefused as failure:
            stopped = str(failure)
        finally:
            program.apply(compose(step.change for step in steps).inverse())
        yield FixedPoint(steps, stopped)
        if len(steps) < BATCH_STEPS:
            return


def _drive(catalogue: Catalogue, program: Program, names: list[str], within: Op) -> Iterator[Rewritten]:
    """Each step is applied when it is given. Raises StepRefused if there is no end."""
    for name in names:
        catalogue.named(name).has_told_of_a_fault = False
    first_new = program.next_id
    scope = {op.id for op in program.walk(within)}
    structure = ValueHash(program, lambda op: op.id >= first_new)
    chains: dict[int, tuple[_Link, ...]] = {}
    took_a_step = True
    # The worklist finds nearly all; a sweep that takes no step proves the fixed point.
    while took_a_step:
        took_a_step = False
        pending = [op.id for op in program.walk() if op.id in scope or op.id >= first_new][::-1]
        while pending:
            if not (op := program.ops.get(pending.pop())):
                continue
            found = sorted(applying(catalogue, program, op, names), key=lambda each: names.index(each.name))
            pattern, step = next(_steps(catalogue, program, [(each, op) for each in found]), (None, None))
            if not pattern or not step:
                continue
            chain, shape = chains.get(op.id, ()), structure.of_op(op)
            if reason := _endless(chain, pattern.name, shape):
                raise StepRefused(reason)
            program.apply(step.change)
            took_a_step = True
            marks = step.change.marks()
            uses_original = any(mark == "removed" and old < first_new for old, mark in marks.items())
            link = _Link(pattern.name, shape, len(step.change.after) < len(step.change.before))
            touched = [new for new in (op.id, *marks) if new in program.ops]
            chains.update(dict.fromkeys(touched, () if uses_original else (*chain, link)))
            structure.forget(touched)
            nearby = dict.fromkeys((*touched, *_affected(program, step.change)))
            pending += [near for near in reversed(nearby) if near in scope or near >= first_new]
            yield step


def _steps(
    catalogue: Catalogue, program: Program, choices: Iterable[tuple[Pattern, Op]]
) -> Iterator[tuple[Pattern, Rewritten]]:
    return ((found, step) for found, op in choices if (step := step_at(catalogue, found, program, op)))


def _endless(chain: tuple[_Link, ...], pattern: str, shape: int) -> str | None:
    for start, link in enumerate(chain):
        if (link.pattern, link.root) == (pattern, shape):
            culprits = _names(each.pattern for each in chain[start:])
            return f"a cycle: {culprits} brought back an op that was already rewritten"
    if sum(not link.shrank for link in chain) >= LONGEST_CHAIN:
        recent = _names(link.pattern for link in chain[len(chain) // 2 :])
        return f"endless growth: {recent} still matched after {len(chain)} steps on each other's output"
    return None


def _affected(program: Program, change: Change) -> Iterator[int]:
    """The users of what a step made, and the ops that lost a user."""
    for op in change.after:
        yield from sorted(user.id for result in op.results for user in program.users(result.id))
    for op in change.before:
        yield from (program.values[value].op for value in op.operands if value in program.values)


def order_matters(catalogue: Catalogue, program: Program, op: Op) -> OrderReport:
    """Try the patterns that match at an op and its neighbours in every order, each until none matches."""
    op = program.written(op)
    sources = [program.producer(value.id) for value in program.operands(op) if shaped(value.type)]
    users = [user for result in op.results for user in program.users(result.id)]
    around = {near.id: near for near in (*filter(None, sources), op, *users)}
    names = list(
        dict.fromkeys(p.name for near in around.values() for p in applying(catalogue, program, near))
    )
    if not names:
        return OrderReport([], f"No pattern matches at {op.label} or beside it.")
    search = _OrderSearch(catalogue, program, around.values(), names)
    search.explore([], set(around), frozenset())
    ends = sorted(search.ends, key=len)
    if len(ends) > 1:
        verdict = f"Order matters: {_names(names)} lead to {len(ends)} different ends."
    elif not ends:
        verdict = f"No order of {_names(names)} that was tried comes to an end."
    elif search.doubts:
        verdict = f"The orders of {_names(names)} that came to an end all gave the same IR."
    else:
        verdict = f"Order does not matter: every order of {_names(names)} ends in the same IR."
    return OrderReport(ends, " ".join((verdict, *search.doubts)))


class _OrderSearch:
    def __init__(
        self, catalogue: Catalogue, program: Program, around: Iterable[Op], names: list[str]
    ) -> None:
        self.catalogue, self.program, self.names = catalogue, program, names
        self.first_new = program.next_id
        around = list(around)
        users = {user.id for op in around for result in op.results for user in program.users(result.id)}
        self.onlookers = sorted(users - {op.id for op in around})
        self.seen: set[object] = set()
        self.ends: list[list[str]] = []
        self.doubts: dict[str, None] = {}

    def explore(self, lines: list[str], local: set[int], path: frozenset[object]) -> None:
        program = self.program
        ops = sorted((program.ops[op] for op in local if op in program.ops), key=program.position)
        state = self._state(ops)
        if state in path:
            self.doubts["Some orders go round in a cycle."] = None
        if state in self.seen:
            return
        self.seen.add(state)
        choices = [(found, op) for op in ops for found in applying(self.catalogue, program, op, self.names)]
        is_an_end = True
        for _, step in _steps(self.catalogue, program, choices):
            is_an_end = False
            if len(lines) >= MOST_STEPS_IN_AN_ORDER or len(self.seen) >= MOST_STATES:
                limits = f"{MOST_STEPS_IN_AN_ORDER} steps deep and {MOST_STATES} programs wide"
                self.doubts[f"Not every order was tried: the search is at most {limits}."] = None
                return
            program.apply(step.change)
            try:
                made = {new.id for new in step.change.after if new.id >= self.first_new}
                self.explore([*lines, step.line], local | made, path | {state})
            finally:
                program.apply(step.change.inverse())
        if is_an_end:
            self.ends.append(lines)

    def _state(self, ops: list[Op]) -> object:
        """What the rest of the program sees of these ops."""
        program, local = self.program, {op.id for op in ops}
        structure = ValueHash(program, lambda op: op.id in local)
        outermost = [op for op in ops if op.parent not in local]
        unused = [op for op in outermost if not any(program.use_count(result.id) for result in op.results)]
        seen = [
            tuple(map(structure.of_value, program.ops[op].operands))
            for op in self.onlookers
            if op in program.ops
        ]
        return tuple(seen), tuple(sorted(map(structure.of_op, unused)))


def _names(patterns: Iterable[str]) -> str:
    *others, last = dict.fromkeys(patterns)
    return f"{', '.join(others)} and {last}" if others else last
