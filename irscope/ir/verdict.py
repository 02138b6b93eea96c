"""Whether two programs compute the same."""

from typing import Literal

from msgspec import Struct

from irscope.support.messages import counted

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
    "lowering",
]
"""`unconfirmed`: the touched ops differ by themselves, but the ops around them may make up for it.

`assumption`: the later IR makes a promise that the earlier does not.

`lowering`: the answer would be the word of a lowering on its own rewrite, or on what it chooses.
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
"""The first four name what the prover does not model.

`vacuous`: the earlier IR is defined on empty inputs at most, or computes a result that is never defined.

`unconfirmed`: the prover suspects a difference that no run showed.
"""
Allowance = Literal["rounding", "sign of zero", "NaN payload", "reordering"]
Basis = Literal["runs", "proof"]
Kind = Literal["proved", "same", "different", "unknown"]
SIGNS: dict[Kind, str] = {"proved": "∀", "same": "=", "different": "≠", "unknown": "?"}


class Input(Struct, frozen=True, omit_defaults=True):
    """What a counterexample chose for one input whose type leaves it open. Its data is not kept."""

    name: str
    sizes: tuple[int, ...] = ()
    strides: tuple[int, ...] = ()
    offset: int = 0
    number: int | None = None
    """Its value, if it is an index."""


class Counterexample(Struct, frozen=True, omit_defaults=True):
    """A run that showed a difference, by the names of the later IR."""

    function: str = ""
    inputs: tuple[Input, ...] = ()
    vscale: int = 1
    value: str = ""
    """The result or memref that differs. Empty if the difference is in no one value."""
    index: tuple[int, ...] | None = None
    """The first of its elements that differs. None if its shape or type does."""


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
    runs: int = 0
    """How many agreed, where "same" rests on them."""
    no_proof: NoProofReason = ""
    """Why "same" rests on runs alone."""
    unmodelled: str = ""
    """The op, attribute or type that `no_proof` is about."""
    guard: str = ""
    """A condition on the inputs under which a step that is "different" is proved right."""
    counterexample: Counterexample | None = None

    @property
    def kind(self) -> Kind:
        """Tells the two kinds of "same" apart."""
        return "proved" if self.verdict == "same" and self.basis == "proof" else self.verdict

    @property
    def is_fault(self) -> bool:
        """Different even where no arguments overlap, which many passes take for granted."""
        return self.verdict == "different" and not self.needs_aliasing

    @property
    def summary(self) -> str:
        """`proved`, `same on 3 runs`, `different` or `unknown`."""
        return f"same on {counted(self.runs, 'run')}" if self.kind == "same" and self.runs else self.kind

    @property
    def headline(self) -> str:
        return self.explanation.partition("\n")[0]
