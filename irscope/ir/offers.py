"""What the patterns report to the rest of the program."""

from msgspec import Struct, structs

from irscope.ir.change import Change
from irscope.ir.cost import CostDelta

USER_GROUP = "user"


class PatternInfo(Struct, frozen=True):
    name: str
    rule: str
    """What it does, in one line."""
    upstream: str
    """Upstream's names for the same rewrite; empty if it has none."""
    group: str
    """`pad`, `reshape` and so on; `user` for the user's own."""
    roots: tuple[str, ...]
    """The names of the ops it is applied at. `linalg.*` is any structured op, and `*` any op."""
    options: tuple[str, ...]
    """`tiles` for an option that a step must give, `value=0` for one with a default."""


class Offer(Struct, frozen=True):
    """A pattern at an op: either a step that applies, or the reason why not."""

    pattern: str
    op: int
    step: str
    reason: str | None = None
    needs_options: bool = False
    """The step applies only once options are added to it; `reason` names them."""
    wrong_producers: tuple[int, ...] | None = None
    """The operands, by id, if it failed at once because none comes from the kind of op that it is about."""
    cost: CostDelta | None = None
    """What the step does to the totals, if that was worked out."""

    @property
    def applies(self) -> bool:
        return self.reason is None


class Rewritten(Struct, frozen=True):
    line: str
    """The step in full, with its op."""
    change: Change
    focus: int
    """The op to select afterwards."""


class FixedPoint(Struct, frozen=True):
    steps: list[Rewritten]
    """Each change applies to the program that the one before it left."""
    stopped: str | None = None
    """Why it ended before a fixed point, with the patterns at fault."""


class OrderReport(Struct, frozen=True):
    ends: list[list[str]]
    """The steps that lead to each distinct final program. One end means that order does not matter."""
    explanation: str


class Obstacle(Struct, frozen=True):
    """An op that a pad, pack or reshape cannot get past."""

    op: str
    """Its address, as it is after `steps`."""
    name: str
    line: int
    pattern: str
    """The one that would get past it; empty if there is none."""
    reason: str
    steps: tuple[str, ...] = ()
    """Those that lead up to it."""

    @property
    def heading(self) -> str:
        return f"{self.op} ({self.name}, line {self.line}) is in the way."

    @property
    def refusal(self) -> str:
        return f"{self.pattern}: {self.reason}" if self.pattern else self.reason

    def __str__(self) -> str:
        return f"{self.heading} {self.refusal}" + (f" (after {', '.join(self.steps)})" if self.steps else "")


class Hint(Struct, frozen=True):
    """The shortest run of steps that cancels an op or moves fewer bytes, or why there is none."""

    title: str
    """One line, which also names the run in the history."""
    steps: tuple[str, ...] = ()
    cost: CostDelta = CostDelta()
    obstacles: tuple[Obstacle, ...] = ()
    is_cut_short: bool = False
    """The search reached its limit, so a run that it did not find may exist."""

    def as_json(self) -> dict[str, object]:
        obstacles = list(map(structs.asdict, self.obstacles))
        return structs.asdict(self) | {"cost": self.cost.as_json(), "obstacles": obstacles}
