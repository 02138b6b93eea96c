"""What the patterns report to the rest of the program."""

from msgspec import Struct

from irscope.ir.change import Change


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
