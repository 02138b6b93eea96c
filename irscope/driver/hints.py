"""Looks for the shortest run of steps that cancels a pad, pack or reshape, or moves fewer bytes.

The search is breadth first. It follows the op wherever a step puts it, and tries the patterns that involve
it, a layout op beside it, or one that the run has made. The program is left as it was.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from irscope.costs.delta import cost_of_change, sign_of_change
from irscope.costs.movement import movement_of
from irscope.driver.catalogue import MENDS_GROUP, Catalogue
from irscope.driver.step import step_at
from irscope.ir.addressing import address
from irscope.ir.change import Change, compose
from irscope.ir.cost import CostDelta
from irscope.ir.offers import Hint, Obstacle, Rewritten
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.rewrite.matched_ops import Reshape
from irscope.rewrite.matching import matched_producers
from irscope.rewrite.pattern import Pattern
from irscope.rewrite.refusal import Refused, Unrelated
from irscope.rewrite.value_hash import ValueHash
from irscope.support.errors import StepRefused
from irscope.support.messages import counted

MOST_STEPS = 8
MOST_PROGRAMS = 300
_MOST_USERS = 8
_MOST_OBSTACLES = 3


@dataclass(frozen=True)
class _Run:
    steps: tuple[Rewritten, ...]
    change: Change
    subject: int | None
    """The op that was asked about, in its present place. None once it is gone."""
    followed: frozenset[int]


def find_hint(catalogue: Catalogue, program: Program, op: Op) -> Hint:
    """Raises StepRefused at an op that does more than move or reshape data."""
    op = program.written(op)
    if not _is_layout_op(program, op):
        wanted = "a pad, pack, unpack, reshape, transpose or copy"
        raise StepRefused(f"a hint starts at {wanted}, and {address(program, op)} is {op.name}")
    return _Search(catalogue, program, op).hint()


def _is_layout_op(program: Program, op: Op) -> bool:
    movement = movement_of(program, op)
    return movement is not None and movement.kind != "other"


class _Search:
    def __init__(self, catalogue: Catalogue, program: Program, op: Op) -> None:
        self.catalogue, self.program, self.op = catalogue, program, op
        self.first_new, self.place = program.next_id, address(program, op)
        self.seen: set[object] = set()
        self.obstacles: dict[int, Obstacle] = {}
        self.passed: set[int] = set()
        self.tried = 0
        self.is_cut_short = False

    def hint(self) -> Hint:
        beside = [op.id for op in self._neighbours(self.op) if _is_layout_op(self.program, op)]
        level = [_Run((), Change(), self.op.id, frozenset((self.op.id, *beside)))]
        for _ in range(MOST_STEPS):
            found, following = [], []
            for run in level:
                for longer, gain in self._extensions(run):
                    if gain is None:
                        following.append(longer)
                    else:
                        found.append((longer, gain))
            if found:
                return self._offer(*min(found, key=lambda each: (each[1].moved.static, not each[1].moved)))
            level = following
        self.is_cut_short |= bool(level)
        limit = f" among the first {self.tried} tried, of up to {MOST_STEPS} steps" * self.is_cut_short
        # A pattern's refusal says more than the lack of a pattern.
        obstacles = [each for op, each in self.obstacles.items() if op not in self.passed]
        obstacles.sort(key=lambda each: not each.pattern)
        title = f"No run{limit} cancels {self.place} or moves fewer bytes"
        return Hint(title, obstacles=tuple(obstacles[:_MOST_OBSTACLES]), is_cut_short=self.is_cut_short)

    def _offer(self, run: _Run, gain: CostDelta) -> Hint:
        effect = "Cancel" if run.subject is None else "Move fewer bytes at"
        title = f"{effect} {self.place} in {counted(len(run.steps), 'step')}"
        return Hint(title, tuple(step.line for step in run.steps), gain)

    def _extensions(self, run: _Run) -> list[tuple[_Run, CostDelta | None]]:
        """Each run that is one step longer and leads to a new program, with its gain if it has one."""
        if self.tried >= MOST_PROGRAMS:
            self.is_cut_short = True
            return []
        extensions = []
        with self._applied(run.change):
            self.seen.add(self._state(run.change))
            for pattern, root in self._choices(run):
                self.tried += 1
                with suppress(StepRefused):
                    if step := step_at(self.catalogue, pattern, self.program, root):
                        with self._applied(step.change):
                            longer = self._longer(run, step)
                            if (state := self._state(longer.change)) not in self.seen:
                                self.seen.add(state)
                                extensions.append((longer, self._gain(longer)))
        return extensions

    def _longer(self, run: _Run, step: Rewritten) -> _Run:
        program, old = self.program, {op.id for op in step.change.before}
        made = [op for op in step.change.after if op.id not in old and _is_layout_op(program, op)]
        subject = run.subject
        if subject is not None and subject not in program.ops:
            alike = [op.id for op in made if op.name == self.op.name]
            subject = step.focus if step.focus in alike else next(iter(alike), None)
        # A reshape that another op has passed is out of its way, and moves nothing.
        ahead = [op.id for op in made if Reshape.fits(self.op) or not Reshape.fits(op)]
        followed = frozenset(op for op in (*run.followed, *ahead) if op in program.ops)
        return _Run((*run.steps, step), compose((run.change, step.change)), subject, followed)

    def _gain(self, run: _Run) -> CostDelta | None:
        """It must be the op's own: a neighbour that could be improved alone has a hint of its own."""
        if (kept := self.program.ops.get(self.op.id)) and kept.operands == self.op.operands:
            earlier, later = (
                {op.id for op in ops if self._uses(op)} for ops in (run.change.before, run.change.after)
            )
            if earlier == later:
                return None
        sign = sign_of_change(self.program, run.change)
        if sign not in (-1, 0):
            return None
        cost = cost_of_change(self.program, run.change)
        is_cancelled = run.subject is None and sum(count for _, count in cost.ops) < 0
        return cost if sign == -1 or is_cancelled else None

    def _uses(self, user: Op) -> bool:
        return any(result.id in user.operands for result in self.op.results)

    def _choices(self, run: _Run) -> list[tuple[Pattern, Op]]:
        """The patterns that apply at a followed op, or at a user on account of it."""
        program, choices = self.program, []
        followed = sorted((program.ops[op] for op in run.followed), key=program.position)
        roots = {op.id: op for each in followed for op in (each, *self._users(each), *self._siblings(each))}
        refusals: dict[int, list[tuple[Pattern, Refused | None]]] = {}
        for root in roots.values():
            for pattern in self._patterns(root):
                with matched_producers() as matched:
                    refusal = pattern.refusal(program, root)
                involved = {root.id, *(op.id for op in matched)}
                if not refusal and involved & run.followed:
                    choices.append((pattern, root))
                if run.subject in involved and not isinstance(refusal, Unrelated):
                    for other in involved - {run.subject} if root.id == run.subject else {root.id}:
                        refusals.setdefault(other, []).append((pattern, refusal))
        for neighbour in self._neighbours(program.ops[run.subject]) if run.subject else ():
            self._note(run, neighbour, refusals.get(neighbour.id, []))
        return choices

    def _note(self, run: _Run, op: Op, refusals: list[tuple[Pattern, Refused | None]]) -> None:
        """An op is in the way if no run gets past it."""
        if any(refusal is None for _, refusal in refusals):
            self.passed.add(op.id)
        elif op.id < self.first_new and op.id not in self.obstacles:
            pattern, reason = "", f"No pattern moves {self.op.name} past it"
            if refusals:
                pattern, reason = refusals[0][0].name, str(refusals[0][1])
            place, lines = address(self.program, op), tuple(step.line for step in run.steps)
            self.obstacles[op.id] = Obstacle(place, op.name, op.line, pattern, reason, lines)

    def _patterns(self, op: Op) -> Iterator[Pattern]:
        for pattern in self.catalogue.rooted_at(op):
            group = self.catalogue.groups[pattern.name]
            is_wanted = group != MENDS_GROUP and not pattern.is_lowering
            if is_wanted and not pattern.required and pattern.is_worth_trying(self.program, op):
                yield pattern

    def _users(self, op: Op) -> list[Op]:
        users = {user.id: user for result in op.results for user in self.program.users(result.id)}
        self.is_cut_short |= len(users) > _MOST_USERS
        return sorted(users.values(), key=self.program.position)[:_MOST_USERS]

    def _siblings(self, op: Op) -> list[Op]:
        """The ops of its kind that have its source."""
        alike = (
            user for source in op.operands[:1] for user in self.program.users(source) if user.name == op.name
        )
        return sorted(alike, key=self.program.position)[:_MOST_USERS]

    def _neighbours(self, op: Op) -> list[Op]:
        """The producer of its source, and its users."""
        return [*filter(None, map(self.program.producer, op.operands[:1])), *self._users(op)]

    def _state(self, change: Change) -> object:
        """What the rest of the program sees, however the ops are named and in whichever order they came."""
        program = self.program
        structure = ValueHash(program, lambda op: op.id >= self.first_new)
        gone = frozenset(op.id for op in change.before if op.id not in program.ops)
        made = (op for op in change.after if op.id >= self.first_new and op.parent < self.first_new)
        return gone, frozenset(map(structure.of_op, made))

    @contextmanager
    def _applied(self, change: Change) -> Iterator[None]:
        self.program.apply(change)
        try:
            yield
        finally:
            self.program.apply(change.inverse())
