"""A review that runs on a thread of its own, while the user reads it or works on one of its cases."""

import threading
from collections.abc import Callable
from typing import NamedTuple

from irscope.api.review import ReviewReport
from irscope.history.tree import Step
from irscope.review.records import ReviewedCase
from irscope.variations.records import Fault, Uncovered


class Entry(NamedTuple):
    """A row of the table: a case, a fault of a case, or a variation that no case covers."""

    case: ReviewedCase | None = None
    fault: Fault | None = None
    gap: Uncovered | None = None


class RunningReview:
    def __init__(self, report: ReviewReport, start: Step | None, failed: Callable[[Exception], None]) -> None:
        """`start` is the step whose IR is varied, if it is one of the open document."""
        self.report, self.start, self.progress = report, start, "Starting"
        self.chosen: Entry | None = None
        self._stop, self._failed = threading.Event(), failed
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def _run(self) -> None:
        try:
            self.report.run(self._note, self._stop)
        except Exception as error:
            if not self._stop.is_set():
                self._failed(error)

    def _note(self, progress: str) -> None:
        self.progress = progress[:1].upper() + progress[1:]

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def stop(self) -> None:
        self._stop.set()
