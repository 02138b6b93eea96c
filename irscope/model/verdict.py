"""Whether two programs compute the same."""

from typing import Literal

from msgspec import Struct


class Verdict(Struct, frozen=True):
    verdict: Literal["same", "different", "unknown"]
    explanation: str
    """The runs that "same" rests on, the counterexample, or why it is unknown. Line one stands alone."""
