"""How a check ended, which is also the exit status of `check`, `compare` and `trace`."""

from collections.abc import Iterable
from enum import IntEnum


class Status(IntEnum):
    """The gravest first."""

    UNREADABLE = 2
    FAULT = 1
    UNCHECKED = 3
    CLEAN = 0

    @staticmethod
    def gravest(statuses: Iterable["Status"]) -> "Status":
        return min(statuses, key=list(Status).index, default=Status.CLEAN)
