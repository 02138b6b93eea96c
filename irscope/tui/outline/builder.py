"""Builds the outline on a thread that gives way to the user."""

from collections import deque
from time import monotonic, sleep
from typing import TYPE_CHECKING

from irscope.ir.ops import Op
from irscope.support.errors import Cancelled
from irscope.tui.selection import Annotations

if TYPE_CHECKING:
    from irscope.graph.overview.outline import Outline

_QUIET_SECONDS = 0.2
_POLL_SECONDS = 0.02
_RUN_SECONDS, _PAUSE_SECONDS = 0.001, 0.0002
_KEPT = 3
"""The current outline, and those that undo and redo most often lead to."""


class OutlineBuilder:
    """Threads share one interpreter, so a build that ran on after a key would delay that key's frame."""

    def __init__(self) -> None:
        self.wanted: Annotations | None = None
        """A build for any other step or findings gives up."""
        self._resumes_at = 0.0
        self._built: deque[tuple[Annotations, Outline]] = deque(maxlen=_KEPT)

    def clear(self) -> None:
        self.wanted = None
        self._built.clear()

    def kept(self, annotations: Annotations) -> "Outline | None":
        """One that was built when the same step was last shown."""
        for entry in self._built:
            if entry[0].change is annotations.change and entry[0].findings == annotations.findings:
                self._built.remove(entry)
                self._built.append(entry)
                return entry[1]
        return None

    def keep(self, annotations: Annotations, outline: "Outline") -> None:
        self._built.append((annotations, outline))

    def give_way(self, seconds: float = _QUIET_SECONDS) -> None:
        self._resumes_at = monotonic() + seconds

    def build(self, ops: list[Op], annotations: Annotations) -> "Outline | None":
        pauses_at = 0.0

        def checkpoint() -> None:
            nonlocal pauses_at
            if monotonic() >= pauses_at:
                # A key on its way to `give_way` would otherwise wait 5 ms at each of its system calls.
                sleep(_PAUSE_SECONDS)
                pauses_at = monotonic() + _RUN_SECONDS
            while annotations is self.wanted:
                if monotonic() >= self._resumes_at:
                    return
                sleep(_POLL_SECONDS)
            raise Cancelled

        try:
            checkpoint()
            from irscope.graph.overview.outline import Outline

            return Outline(ops, annotations.change, annotations.findings, checkpoint)
        except Cancelled:
            return None
