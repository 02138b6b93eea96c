"""A fault or a doubt, and where it is."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

NO_OP = -1

Kind = Literal[
    "dominance",
    "type",
    "verifier",
    "value",
    "attribute",
    "crash",
    "hang",
    "refusal",
    "cast",
    "handle",
    "buffer",
]
Severity = Literal["error", "warning", "unchecked", "note"]
"""`unchecked` marks an op that could not be verified, and `note` one that has a part in a traced step."""
SIGNS: dict[Severity, str] = {"error": "✗", "unchecked": "?", "warning": "!", "note": "»"}
"""The gravest first."""


class Finding(Struct, frozen=True):
    kind: Kind
    severity: Severity
    op: int
    message: str
    """One line, in MLIR's words where it has them."""
    explanation: str = ""
    """The numbers, then the mend; one sentence a line."""
    operand: int | None = None
    """The operand at fault: its edge is marked, and the column points at it."""
    path: tuple[int, ...] = ()
    """The blocks of a path that reaches the use and avoids the definition."""
    mends: tuple[str, ...] = ()
    """Names of patterns that repair it when applied at `op`."""
    basis: frozenset[int] = frozenset()
    """The distant ops that its explanation and mends rest on."""
    lines_below: int = 0
    """From the op's name, so that the place stays right when the op moves."""
    column: int = 0
    """0 if it concerns the whole op, or `operand`."""
    role: str = ""
    """The op's part in what a note tells, in a word or two."""
    from_end: int = 0
    """Finds an op that has no id yet: 1 is the last in the program's walk. A tool may add a module first."""
    origin: tuple[int, int] | None = None
    """The line and column that the op came from, where a tool has said."""

    @property
    def is_error(self) -> bool:
        return self.severity == "error"

    @property
    def is_unchecked(self) -> bool:
        return self.severity == "unchecked"

    @property
    def is_note(self) -> bool:
        return self.severity == "note"

    @property
    def heading(self) -> str:
        return "unchecked" if self.is_unchecked else self.kind

    @property
    def has_op(self) -> bool:
        return self.op != NO_OP


def objection(
    severity: Severity, message: str, explanation: str = "", lines_below: int = 0, column: int = 0
) -> Finding:
    """A finding to keep on an op's record, whose id may change."""
    return Finding("verifier", severity, NO_OP, message, explanation, lines_below=lines_below, column=column)


def gravest(findings: Iterable[Finding]) -> Finding:
    return min(findings, key=lambda finding: list(SIGNS).index(finding.severity))
