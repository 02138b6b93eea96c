"""Runs the session's blocking calls on one thread, in the order that the user asked for them."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar

Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")
GO_TO = "go to"
"""Of the jobs that replace their like, the one that moves."""
_SLOW_SECONDS = 0.25


@dataclass
class Job:
    label: str
    work: Callable[[], Any]
    then: Callable[[Any], object] | None
    replaces: str


class JobQueue:
    def __init__(self, on_main: Callable[..., Any], failed: Callable[[Exception], None]) -> None:
        self.label = ""
        """What the running job is doing."""
        self.cancelled = threading.Event()
        """Set when the user cancels the running job."""
        self.on_cancel: Callable[[], None] | None = None
        """A job sets this if it must be told."""
        self._on_main, self._failed = on_main, failed
        self._jobs: deque[Job] = deque()
        self._running: Job | None = None
        self._since = 0.0
        self._changed = threading.Condition()
        self._closed = False
        threading.Thread(target=self._serve, daemon=True).start()

    def submit(
        self,
        label: str,
        work: Callable[[], Result],
        then: Callable[[Result], object] | None = None,
        replaces: str = "",
        first: bool = False,
    ) -> None:
        """`then` runs on the interface's thread. A waiting job with the same `replaces` is dropped."""
        with self._changed:
            if replaces:
                self._jobs = deque(job for job in self._jobs if job.replaces != replaces)
            self._jobs.insert(0 if first else len(self._jobs), Job(label, work, then, replaces))
            self._changed.notify()

    def on_main(
        self, call: Callable[Arguments, Result], *arguments: Arguments.args, **named: Arguments.kwargs
    ) -> Result:
        """From another thread, make a call on the interface's and wait for it."""
        result: Result = self._on_main(call, *arguments, **named)
        return result

    def report(self, progress: str) -> None:
        self.label = progress[:1].upper() + progress[1:]

    @property
    def idle(self) -> bool:
        with self._changed:
            return self._running is None and not self._jobs

    @property
    def has_waiting(self) -> bool:
        return bool(self._jobs)

    @property
    def will_move(self) -> bool:
        """Whether a job that may change the step or the selection is still to finish."""
        with self._changed:
            return any(job and job.replaces in ("", GO_TO) for job in (self._running, *self._jobs))

    @property
    def is_slow(self) -> bool:
        """Whether the running job has taken long enough to show its progress, and to be cancelled."""
        return self._running is not None and time.monotonic() - self._since > _SLOW_SECONDS

    def cancel(self) -> None:
        with self._changed:
            self._jobs.clear()
            self.cancelled.set()
        if self.on_cancel:
            self.on_cancel()

    def close(self) -> None:
        self.cancel()
        with self._changed:
            self._closed = True
            self._changed.notify()

    def _serve(self) -> None:
        while True:
            with self._changed:
                self._running = None
                self._changed.wait_for(lambda: self._jobs or self._closed)
                if self._closed:
                    return
                job = self._running = self._jobs.popleft()
                self.label, self._since, self.on_cancel = job.label, time.monotonic(), None
                self.cancelled.clear()
            self._run(job)

    def _run(self, job: Job) -> None:
        try:
            result = job.work()
            if job.then:
                self.on_main(job.then, result)
        except Exception as error:
            if not self._closed:
                self.on_main(self._failed, error)
