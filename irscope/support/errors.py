"""Failures that reach the user as one message, with no traceback."""

from signal import SIGHUP, SIGTERM

ENDING_SIGNALS = (SIGTERM, SIGHUP)


class UserError(Exception):
    """Bad usage or unreadable input. The message names the cause."""


class StepRefused(UserError):
    """A well-formed step that does not apply. The message gives the reason."""


class WorkerLost(UserError):
    """The worker process crashed, was killed or ran out of time."""


class Cancelled(UserError):
    """The user stopped slow work."""


class Ended(KeyboardInterrupt):
    """One of ENDING_SIGNALS arrived. It unwinds as Ctrl-C does."""

    def __init__(self, signal: int) -> None:
        self.signal = signal
