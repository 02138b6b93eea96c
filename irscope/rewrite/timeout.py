"""Keeps a faulty pattern's cost to its own step: an exception or a hang becomes a refusal."""

import os
import signal
import traceback
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import TypeVar

from irscope.rewrite import rewriter
from irscope.rewrite.refusal import Refused

SECONDS = 3.0
"""What one match, or one rewrite, of a user's pattern may take."""

Result = TypeVar("Result")

_AGAIN_SECONDS = 0.01
_MACHINERY = {
    str(Path(__file__).parents[1] / f"{name}.py")
    for name in ("rewrite/timeout", "rewrite/pattern", "rewrite/apply", "driver/search", "driver/step")
}


class Faulty(Refused):
    """The pattern has a bug."""


class Hung(Faulty):
    """The pattern ran out of time."""


class _Overdue(BaseException):
    """Not an Exception, which the endless loop itself might catch."""


def raised(error: BaseException) -> Faulty:
    summary = "".join(traceback.format_exception_only(error)).rstrip()
    return Faulty(f"it raised {summary}{_trace(error)}")


def watched(name: str, half: Callable[[], Result]) -> Result:
    """Run the match or the rewrite of a user's pattern. Raises Hung. For the main thread only."""
    # If the worker dies, the client quotes the last line of its standard error.
    os.write(2, f"\nit was running the pattern {name}\n".encode())
    handler = signal.signal(signal.SIGALRM, _interrupt)
    timer = signal.setitimer(signal.ITIMER_REAL, SECONDS, _AGAIN_SECONDS)
    try:
        return half()
    except _Overdue as overdue:
        raise Hung(f"it was stopped after {SECONDS:g} s{_trace(overdue)}") from None
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)
        os.write(2, b"\nit was not running a pattern of yours\n")


def _interrupt(_signal: int, frame: FrameType | None) -> None:
    """Waits for the next tick during an edit, since half an edit cannot be taken back."""
    files = []
    while frame and frame.f_code is not watched.__code__:
        files.append(frame.f_code.co_filename)
        frame = frame.f_back
    is_reporting = __file__ in files
    if frame and files and not is_reporting and rewriter.__file__ not in files:
        raise _Overdue


def _trace(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    own = traceback.format_list([frame for frame in frames if frame.filename not in _MACHINERY])
    return f"\nTraceback (most recent call last):\n{''.join(own).rstrip()}" if own else ""
