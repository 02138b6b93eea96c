"""How a pattern says no."""

from collections.abc import Sequence
from typing import NoReturn, TypeVar

Found = TypeVar("Found")


class Refused(Exception):
    """The pattern does not apply at this op. The message gives the reason."""


class Unrelated(Refused):
    """The ops here are not even of the kinds that the pattern is about."""


class WrongProducer(Unrelated):
    """An operand comes from another kind of op than the pattern starts from."""

    def __init__(self, reason: str, operands: Sequence[int]) -> None:
        super().__init__(reason)
        self.operands = tuple(operands)
        """The ids of the values that it looked at."""


class Stranding(Refused):
    """The step would erase a value that an op still uses. Only its rewrite can show that."""


def refuse(reason: str) -> NoReturn:
    raise Refused(reason)


def require(condition: object, reason: str) -> None:
    """Refuse, with this reason, unless the condition holds."""
    if not condition:
        raise Refused(reason)


def present(found: Found | None, reason: str) -> Found:
    """`found`, or a refusal if it is None."""
    if found is None:
        raise Refused(reason)
    return found
