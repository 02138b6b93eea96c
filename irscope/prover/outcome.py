"""What the prover answers, as plain data."""

from typing import Literal

from msgspec import Struct

ASSUMPTIONS = (
    "A proof assumes that both sides pass the verifier, that the arguments hold no poison and give the "
    "earlier IR no undefined behaviour, that memrefs of different element types do not overlap, that an "
    "index has 64 bits and does not overflow on its way to a size, an offset or an affine op, that "
    "uninitialized elements are poison, and that all NaNs are alike."
)

Allowance = Literal["sign of zero", "reordering"]
"""What a float reduction may do: give the other zero, or take its terms in another order."""

Reason = Literal["op", "attribute", "type", "control flow", "invalid", "signature", "vacuous", "undecided"]
"""The first four name what is not modelled.

`vacuous`: the earlier IR is defined on empty inputs at most, or computes a result that is never defined.
"""

Number = int | float


class Proved(Struct, frozen=True, tag=True):
    allowances: tuple[Allowance, ...] = ()


class NoProof(Struct, frozen=True, tag=True):
    reason: Reason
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

    kind: Literal["undefined behaviour", "shape", "element", "memory"]
    inputs: tuple[Input, ...]
    position: int | None = None
    """Which result differs, or for `memory` which input, if it is not a global."""
    index: tuple[int, ...] = ()
    vscale: int | None = None
    op: int | None = None
    """The id of the later op whose behaviour is undefined."""


Outcome = Proved | Candidate | NoProof


class NotModelled(Exception):
    """Ends an attempt with no proof."""

    def __init__(self, reason: Reason, subject: str = "") -> None:
        super().__init__(reason, subject)
        self.outcome = NoProof(reason, subject)


class Undecided(NotModelled):
    def __init__(self) -> None:
        super().__init__("undecided")
