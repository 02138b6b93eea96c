"""Whether two programs compute the same."""

from typing import Literal

from msgspec import Struct

Reason = Literal[
    "",
    "unsupported",
    "too large",
    "undefined",
    "unreached",
    "unpaired",
    "invalid",
    "out of context",
    "unconfirmed",
    "assumption",
]
"""`unconfirmed`: the touched ops differ by themselves, but the ops around them may make up for it.

`assumption`: the later IR makes a promise that the earlier does not.
"""
NoProofReason = Literal[
    "",
    "op",
    "attribute",
    "type",
    "control flow",
    "invalid",
    "signature",
    "vacuous",
    "undecided",
    "unconfirmed",
]
"""The prover's reasons, and `unconfirmed`: it suspects a difference that no run showed."""
Allowance = Literal["rounding", "sign of zero", "NaN payload", "reordering"]
Basis = Literal["runs", "proof"]
Kind = Literal["proved", "same", "different", "unknown"]


class Verdict(Struct, frozen=True, omit_defaults=True):
    verdict: Literal["same", "different", "unknown"]
    explanation: str
    """What "same" rests on, the counterexample, or why it is unknown. Line one stands alone."""
    reason: Reason = ""
    """Why it is unknown."""
    needs_aliasing: bool = False
    """It is different only where two memref arguments overlap, and the same otherwise."""
    allowances: tuple[Allowance, ...] = ()
    """How the results of float arithmetic may differ, and still count as the same."""
    needs_context: bool = False
    """Only an excerpt differed, and a run of the ops around it could change the verdict."""
    basis: Basis = "runs"
    no_proof: NoProofReason = ""
    """Why "same" rests on runs alone."""
    unmodelled: str = ""
    """The op, attribute or type that `no_proof` is about."""
    guard: str = ""
    """A condition on the inputs under which a step that is "different" is proved right."""

    @property
    def kind(self) -> Kind:
        """Tells the two kinds of "same" apart."""
        return "proved" if self.verdict == "same" and self.basis == "proof" else self.verdict
