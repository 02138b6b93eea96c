"""What a lit test's check says of one case. Plain data, for both sides of the worker."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

Rows = tuple[int, int]
"""The index of a first line, and of the line after the last."""


class Check(Struct, frozen=True):
    answer: Literal["pass", "fail", "unchecked"]
    message: str = ""
    line: int = 0
    """In the file."""
    directive: str = ""
    excerpt: tuple[str, ...] = ()
    """The output around the line that the directive should have matched, or must not."""
    mark: int = 0
    """That line's index in the excerpt."""

    @property
    def headline(self) -> str:
        place = f"line {self.line}: " if self.line else ""
        return f"{place}{self.directive}{self.directive and ': '}{self.message}"

    @property
    def marked_excerpt(self) -> list[str]:
        return [f"{'>' if row == self.mark else ' '} {line}" for row, line in enumerate(self.excerpt)]


PASSED = Check("pass")


def gravest(checks: Iterable[Check | None]) -> Check | None:
    order = ("fail", "unchecked", "pass")
    return min(filter(None, checks), key=lambda check: order.index(check.answer), default=None)
