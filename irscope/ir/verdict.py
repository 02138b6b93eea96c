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
]
"""`unconfirmed`: the touched ops differ by themselves, but the ops around them may make up for it."""
Allowance = Literal["rounding", "sign of zero", "NaN payload"]


class Verdict(Struct, frozen=True, omit_defaults=True):
    verdict: Literal["same", "different", "unknown"]
    explanation: str
    """The runs that "same" rests on, the counterexample, or why it is unknown. Line one stands alone."""
    reason: Reason = ""
    """Why it is unknown."""
    needs_aliasing: bool = False
    """It is different only where two memref arguments overlap, and the same otherwise."""
    allowances: tuple[Allowance, ...] = ()
    """How the results of float arithmetic differed in runs that count as the same."""
    needs_context: bool = False
    """Only an excerpt differed, and a run of the ops around it could change the verdict."""
