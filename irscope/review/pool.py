"""The worker processes of a review, its progress, and how it is stopped."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import LifoQueue
from typing import TypeVar

from irscope.ir.verdict import Verdict
from irscope.lit.cases import LitCase
from irscope.lit.records import Check, Rows
from irscope.support.closing import Closing
from irscope.support.errors import Cancelled, Ended, UserError
from irscope.tracing.lit_check import checked_in
from irscope.worker.client import Worker

Item = TypeVar("Item")
_MOST_WORKERS = min(8, os.cpu_count() or 1)
_ITEMS_FOR_A_WORKER = 12
"""Starting one costs about as much as this many value checks."""


@contextmanager
def until_stopped() -> Iterator[None]:
    """Escape and Ctrl-C end the block and keep its results. Other signals end the program."""
    try:
        yield
    except Ended:
        raise
    except (Cancelled, KeyboardInterrupt):
        return


class Workers(Closing):
    def __init__(self, on_progress: Callable[[str], None], stop: threading.Event) -> None:
        self.progress, self.stop = on_progress, stop
        self._all: list[Worker] = []
        self._idle: LifoQueue[Worker] = LifoQueue()
        self._verdicts: dict[tuple[str, str], Verdict | None] = {}
        self._closed = threading.Event()
        self.expect(1)
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        while not self._closed.wait(0.1):
            for worker in self._all if self.stop.is_set() else ():
                worker.close()

    def close(self) -> None:
        self._closed.set()
        for worker in self._all:
            worker.close()

    def poll(self) -> None:
        if self.stop.is_set() or self._closed.is_set():
            raise Cancelled("the review was stopped")

    def expect(self, items: int) -> None:
        """Starts as many workers as so much work is worth."""
        while len(self._all) < min(1 + items // _ITEMS_FOR_A_WORKER, _MOST_WORKERS):
            self._all.append(Worker(preload="irscope.jobs.compare"))
            self._idle.put(self._all[-1])

    @contextmanager
    def lent(self) -> Iterator[Worker]:
        self.poll()
        worker = self._idle.get()
        try:
            yield worker
        finally:
            self._idle.put(worker)

    def each(self, activity: str, work: Callable[[Item], None], items: Sequence[Item]) -> None:
        self.expect(len(items))
        pool = ThreadPoolExecutor(len(self._all))
        try:
            for done, future in enumerate([pool.submit(work, item) for item in items]):
                self.progress(f"{activity}: {done} of {len(items)}")
                future.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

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
