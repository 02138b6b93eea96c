"""The worker processes of a review, its progress, and how it is stopped."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from irscope.ir.verdict import Verdict
from irscope.lit.cases import LitCase
from irscope.lit.records import Check, Rows
from irscope.support.closing import Closing
from irscope.support.errors import Cancelled, Ended, UserError
from irscope.tracing.lit_check import checked_in
from irscope.worker.client import Worker

Item = TypeVar("Item")
Answer = TypeVar("Answer")
_MOST_WORKERS = min(8, os.cpu_count() or 1)
_COST_OF_A_WORKER = 12
"""Starting one costs about as much as this many value checks."""


@contextmanager
def until_stopped(stop: threading.Event) -> Iterator[None]:
    """Escape and Ctrl-C end the block and keep its results. Other signals end the program."""
    try:
        yield
    except Ended:
        raise
    except (Cancelled, KeyboardInterrupt):
        stop.set()


class Workers(Closing):
    def __init__(self, on_progress: Callable[[str], None], stop: threading.Event) -> None:
        self.progress, self.stop = on_progress, stop
        self._all: list[Worker] = []
        self._idle: list[Worker] = []
        self._lending = threading.Lock()
        self._verdicts: dict[tuple[str, str], Verdict | None] = {}
        self._closed = threading.Event()
        self._start()
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        """It also ends the workers if a second Ctrl-C cuts `close` short."""
        while not (self._closed.wait(0.1) or self.stop.is_set()):
            pass
        self.close()

    def close(self) -> None:
        with self._lending:
            self._closed.set()
            for worker in self._all:
                worker.close()

    def poll(self) -> None:
        if self.stop.is_set() or self._closed.is_set():
            raise Cancelled("the review was stopped")

    def expect(self, cost: int) -> int:
        """Starts as many workers as so many value checks are worth, and says how many that is."""
        count = min(1 + cost // _COST_OF_A_WORKER, _MOST_WORKERS)
        with self._lending:
            while len(self._all) < count:
                self._start()
        return count

    def _start(self) -> None:
        self.poll()
        self._all.append(Worker(preload="irscope.jobs.compare", is_alone=True))
        self._idle.append(self._all[-1])

    @contextmanager
    def lent(self) -> Iterator[Worker]:
        """Never waits for one, so that a fault is traced while later cases are screened."""
        self.poll()
        with self._lending:
            if not self._idle:
                self._start()
            worker = self._idle.pop()
        try:
            yield worker
        finally:
            self._idle.append(worker)

    def map(self, work: Callable[[Item], Answer], items: Sequence[Item], cost: int = 1) -> Iterator[Answer]:
        """Side by side, with the answers in order. `cost` is that of one item, in value checks."""
        pool = ThreadPoolExecutor(self.expect(cost * max(len(items) - 1, 0)))
        try:
            yield from pool.map(work, items)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def each(self, activity: str, work: Callable[[Item], None], items: Sequence[Item]) -> None:
        for done, _ in enumerate(self.map(work, items), 1):
            self.progress(f"{activity}: {done} of {len(items)}")

    def checks(
        self,
        text: str,
        arguments: Sequence[str],
        cases: Sequence[LitCase],
        output: str,
        rows: Sequence[Rows | None],
    ) -> list[Check]:
        with self.lent() as worker:
            return checked_in(worker, text, arguments, cases, output, rows)

    def compared(self, before: str, after: str, names: tuple[str, str], opt: str | None) -> Verdict | None:
        """None if they are the same IR."""
        if (before, after) not in self._verdicts:
            with self.lent() as worker:
                try:
                    verdict = worker.surviving_the_parser(
                        lambda: worker.jobs.review.compared(before, after, names, opt)
                    )
                except Cancelled:
                    raise
                except UserError as error:
                    verdict = Verdict("unknown", str(error))
            self._verdicts[before, after] = verdict
        return self._verdicts[before, after]
