"""Searches the variations of many cases for faults, on every core."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from queue import SimpleQueue

from msgspec.structs import replace

from irscope.review.blame import Blame
from irscope.review.questions import uncovered
from irscope.review.workers import prepared, stoppable
from irscope.support.errors import Cancelled, Ended, UserError
from irscope.support.messages import counted
from irscope.variations.records import Case, Fault, Sample, Suspect, Tally, Uncovered
from irscope.worker.client import Worker

_MOST_WORKERS = 8


@dataclass
class Findings:
    tallies: list[Tally]
    """One for each case."""
    faults: list[Fault] = field(default_factory=list)
    """Each distinct one once, with lost attributes last."""
    uncovered: list[Uncovered] = field(default_factory=list)
    stopped: bool = False


def default_bound(cases: int) -> int:
    """So that a short file takes seconds, and a long one under a minute."""
    few, many = (total // max(cases, 1) for total in (300, 1200))
    return max(few, min(many, 100), 12)


def find_faults(
    cases: Sequence[Case],
    *,
    vary: int | None = None,
    seed: int = 0,
    shrink: bool = False,
    coverage: bool = True,
    on_progress: Callable[[str], None] = lambda _: None,
    on_fault: Callable[[Fault], None] = lambda _: None,
    stop: threading.Event | None = None,
) -> Findings:
    """`vary` bounds the variations of each case. On `stop` or Ctrl-C it returns what it has found."""
    stop, findings = stop or threading.Event(), Findings([Tally() for _ in cases])
    bound = default_bound(len(cases)) if vary is None else vary
    search = _Search([*map(prepared, cases)], findings, stop, on_progress)
    with stoppable(min(os.cpu_count() or 1, _MOST_WORKERS, len(cases)), stop) as workers:
        try:
            search.run(workers, bound, seed, shrink, on_fault)
            if coverage and bound:
                on_progress("asking which patterns fire")
                findings.uncovered = uncovered([pair for own in search.samples for pair in own])
        except KeyboardInterrupt as interrupt:
            stop.set()
            if isinstance(interrupt, Ended):
                raise
    findings.faults.sort(key=lambda fault: fault.kind == "attribute")
    findings.stopped = stop.is_set()
    return findings


class _Search:
    """Cases are screened side by side, and traced in their order, so that a run repeats."""

    def __init__(
        self, cases: list[Case], findings: Findings, stop: threading.Event, on_progress: Callable[[str], None]
    ) -> None:
        self.cases, self.findings, self.stop, self.on_progress = cases, findings, stop, on_progress
        self.samples: list[list[tuple[Case, Sample]]] = [[] for _ in cases]
        self.idle = SimpleQueue[Worker]()
        self.seen: set[object] = set()
        self.done = 0

    def run(
        self, workers: list[Worker], bound: int, seed: int, shrink: bool, on_fault: Callable[[Fault], None]
    ) -> None:
        for worker in workers:
            self.idle.put(worker)
        with ExitStack() as closing:
            pool = closing.enter_context(ThreadPoolExecutor(len(workers) or 1))
            closing.push(lambda error, *_: self.stop.set() if error else None)
            [tracer] = closing.enter_context(stoppable(1, self.stop))
            screened = pool.map(lambda index: self._screen(index, bound, seed), range(len(self.cases)))
            for case, tally, suspects in zip(self.cases, self.findings.tallies, screened):
                for suspect in suspects:
                    if fault := self._fault(case, suspect, tally, tracer, shrink):
                        self.findings.faults.append(fault)
                        on_fault(fault)

    def _screen(self, index: int, bound: int, seed: int) -> list[Suspect]:
        case, tally, suspects = self.cases[index], self.findings.tallies[index], []
        worker = self.idle.get()
        try:
            for batch in worker.jobs.variations.search(case, bound, seed):
                tally.add(batch.tally)
                suspects += batch.suspects
                self.samples[index] += ((case, sample) for sample in batch.samples)
                self._report()
        except Cancelled:
            raise
        except UserError as error:
            tally.add(Tally(unchecked=1, reason=str(error)))
        finally:
            self.idle.put(worker)
        self.done += 1
        return suspects

    def _fault(
        self, case: Case, suspect: Suspect, tally: Tally, worker: Worker, shrink: bool
    ) -> Fault | None:
        """A suspicion that tracing cannot bear out is not a fault, and not a clean result either."""
        if (mark := (case.rewriter, suspect.likeness)) in self.seen:
            return None
        self._report(f"; tracing {case.name}")
        why = "tracing found no step at fault"
        try:
            blame = Blame(case, suspect, worker, self.stop, self.seen)
            if blame.fault or blame.is_repeat or suspect.kind == "attribute":
                self.seen.add(mark)
                return blame.fault and replace(blame.fault, test=blame.lit_test() if shrink else "")
        except Cancelled:
            raise
        except UserError as error:
            why = str(error)
        tally.reason = f"it seemed to go wrong ({suspect.variation or 'as written'}), but {why}"
        tally.unchecked += 1
        return None

    def _report(self, more: str = "") -> None:
        tried, faults = sum(each.tried for each in self.findings.tallies), len(self.findings.faults)
        counts = f"{counted(tried, 'variation')}, {counted(faults, 'fault')}"
        self.on_progress(f"varied {self.done} of {counted(len(self.cases), 'case')}: {counts}{more}")
