"""What the prover answers, as plain data."""

from typing import Literal

from msgspec import Struct

from irscope.ir.verdict import NoProofReason

ASSUMPTIONS = (
    "A proof assumes that both sides pass the verifier, that the arguments hold no poison and give the "
    "earlier IR no undefined behaviour, that memrefs of different element types do not overlap, that an "
    "index has 64 bits and does not overflow on its way to a size, an offset or an affine op, that "
    "uninitialized elements are poison, and that all NaNs are alike."
)

Allowance = Literal["sign of zero", "reordering"]
"""What a float reduction may do: give the other zero, or take its terms in another order."""

Violation = Literal["undefined behaviour", "shape", "element", "memory"]
Number = int | float


class Proved(Struct, frozen=True, tag=True):
    allowances: tuple[Allowance, ...] = ()


class NoProof(Struct, frozen=True, tag=True):
    reason: NoProofReason
    subject: str = ""
    """The name of the op, attribute or type."""


class Input(Struct, frozen=True):
    """One input of a counterexample. What is left out may be anything."""

    sizes: tuple[int, ...] = ()
    strides: tuple[int, ...] = ()
    offset: int = 0
    elements: tuple[tuple[tuple[int, ...], Number], ...] = ()
    """Values by index. A scalar's index is empty, and a memref's is an address in its buffer."""


class Candidate(Struct, frozen=True, tag=True):
    """Where the two sides may differ. It can be spurious, so it must be run before it is shown."""

    kind: Violation
    inputs: tuple[Input, ...]
    vscale: int | None = None


Outcome = Proved | Candidate | NoProof


class NotModelled(Exception):
    """Ends an attempt with no proof."""

    def __init__(self, reason: NoProofReason, subject: str = "") -> None:
        super().__init__(reason, subject)
        self.outcome = NoProof(reason, subject)


class Undecided(NotModelled):
    def __init__(self) -> None:
        super().__init__("undecided")
