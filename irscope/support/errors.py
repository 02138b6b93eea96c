"""Failures that reach the user as one message, with no traceback."""

from signal import SIGHUP, SIGTERM

ENDING_SIGNALS = (SIGTERM, SIGHUP)


class UserError(Exception):
    """Bad usage or unreadable input. The message names the cause."""


class LocatedError(UserError):
    """Text that cannot be read at one line and column."""

    def __init__(self, file: str, place: tuple[int, int], cause: str) -> None:
        super().__init__(file, place, cause)
        self.file, self.place, self.cause = file, place, cause

    def __str__(self) -> str:
        return f"{self.file}:{self.place[0]}:{self.place[1]}: {self.cause}"


class StepRefused(UserError):
    """A well-formed step that does not apply. The message gives the reason."""


class PatternFailed(StepRefused):
    """The step's pattern raised or hung, which no other op or option is likely to mend."""


class WorkerLost(UserError):
    """The worker process crashed, was killed or ran out of time."""


class Cancelled(UserError):
    """The user stopped slow work."""


class Ended(KeyboardInterrupt):
    """One of ENDING_SIGNALS arrived. It unwinds as Ctrl-C does."""

    def __init__(self, signal: int) -> None:
        self.signal = signal
