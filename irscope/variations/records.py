"""What a search of variations is given, and what it finds. Plain data, for both sides of the worker."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

TAG = "review.tag"
"""The discardable attribute that a variation adds."""
SIMPLER = "something simpler"
"""The kind of the edits that take something away."""
FaultKind = Literal["verifier", "value", "crash", "attribute"]
"""Invalid IR, changed values, a crash or a hang, and a lost discardable attribute."""


class Rewriter(Struct, frozen=True):
    """What a case is put through: the tool with its flags, or else the patterns of a Python file."""

    flags: tuple[str, ...] = ()
    tool: str | None = None
    """None is the bundled iree-opt."""
    patterns: Path | None = None
    names: tuple[str, ...] = ()
    """Just these patterns, which may be built in. If empty, all those of the file."""

    @property
    def is_of_patterns(self) -> bool:
        return not self.flags and bool(self.patterns or self.names)


class Case(Struct, frozen=True):
    name: str
    text: str
    """Whole IR, with its aliases and any transform schedule."""
    rewriter: Rewriter
    function: str = ""
    """The one function to vary, without its `@`. If empty, each is varied in turn."""


class Fault(Struct, frozen=True):
    pattern: str
    kind: FaultKind
    variation: str
    """In words. Empty if the case shows the fault as it is written."""
    input: str
    """Valid IR that shows the fault."""
    message: str
    explanation: str
    """The counterexample, or what the verifier or the dying tool said."""
    rewriter: Rewriter
    test: str = ""
    """A shrunk lit test, if one was asked for."""


class FiresIf(Struct, frozen=True):
    variation: str
    """Follows "fires if"."""
    pattern: str
    input: str


class Uncovered(Struct, frozen=True):
    """A kind of variation on which a pattern fires, and that no case on which it fires has."""

    pattern: str
    kind: str
    case: str
    variation: str
    input: str


class Tally(Struct):
    """Counts the valid variations of a case."""

    tried: int = 0
    changed: int = 0
    unchecked: int = 0
    """Of those changed, how many got no verdict on their values."""
    reason: str = ""
    """Why the first of those did not, or why the case could not be varied."""

    def add(self, other: "Tally") -> None:
        self.tried += other.tried
        self.changed += other.changed
        self.unchecked += other.unchecked
        self.reason = self.reason or other.reason


class Suspect(Struct, frozen=True):
    """A variation that went wrong. A tool's has yet to be traced, to confirm it and to name the pattern."""

    kind: FaultKind
    variation: str
    input: str
    likeness: str
    """Equal for suspects that are likely to show the same fault."""
    pattern: str = ""
    message: str = ""
    explanation: str = ""


class Sample(Struct, frozen=True):
    """A case, or a variation of it, for asking which patterns fire."""

    variation: str
    input: str
    kind: str
    """Of its last edit. Empty for the case itself."""
    has: frozenset[tuple[str, str]]
    """The kinds of variation that it shows, each with a detail where cases must differ to cover it."""
    changed: bool = False
    fired: tuple[str, ...] = ()
    """The Python patterns that did."""


class Screened(Struct):
    """What one batch of variations adds."""

    tally: Tally
    suspects: list[Suspect] = []
    samples: list[Sample] = []
