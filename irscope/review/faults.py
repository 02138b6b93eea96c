"""Searches the cases and their variations for faults, and lists each distinct one once."""

from msgspec.structs import replace

from irscope.review.records import NOT_REACHED, Result, Review, ReviewedCase, Settings
from irscope.review.workers import Workers
from irscope.support.errors import Cancelled, UserError
from irscope.support.messages import counted
from irscope.variations.records import Case, Sample, Screened, Suspect, Tally


def default_bound(cases: int) -> int:
    """So that a short file takes seconds, and a long one under a minute."""
    few, many = (total // max(cases, 1) for total in (300, 1200))
    return max(few, min(many, 100), 12)


class FaultSearch:
    """Cases are screened side by side, and traced in their order, so that a run repeats."""

    def __init__(self, review: Review, settings: Settings, workers: Workers) -> None:
        self.review, self.settings, self.workers = review, settings, workers
        # With no variations, only what has gone wrong is looked into, to name the pattern.
        self.chosen = [
            (case, result)
            for case in review.cases
            for result in case.to_vary
            if settings.vary != 0 or result.error or result.values.is_fault
        ]
        self.bound = default_bound(len(self.chosen)) if settings.vary is None else settings.vary
        self.seen: set[object] = set()
        self.screened: list[Screened] = []

    def run(self) -> list[tuple[Case, Sample]]:
        """Gives samples of what was tried."""
        for _, result in self.chosen if self.bound else ():
            result.tally = Tally(reason=NOT_REACHED.headline)
        samples: list[tuple[Case, Sample]] = []
        screened = self.workers.map(self._screen, self.chosen, cost=1 + self.bound)
        for (case, result), found in zip(self.chosen, screened):
            # One RUN line is enough to name what is wrong with a case as it is written.
            for suspect in found.suspects if self.bound or not case.faults else ():
                self._trace(case, case.through(result), suspect, found.tally)
            result.tally = found.tally if self.bound else None
            samples += ((case.through(result), sample) for sample in found.samples)
        return samples if self.bound else []

    def _screen(self, item: tuple[ReviewedCase, Result]) -> Screened:
        (case, result), found = item, Screened(Tally())
        self.screened.append(found)
        if not self.bound and result.rewriter.flags and result.values.is_fault:
            # Screening would only compare the values again.
            return replace(found, suspects=[Suspect("value", "", case.text, case.text)])
        try:
            with self.workers.lent() as worker:
                for batch in worker.jobs.variations.search(
                    case.through(result), self.bound, self.settings.seed
                ):
                    found.tally.add(batch.tally)
                    found.suspects += batch.suspects
                    found.samples += batch.samples
                    self._report()
        except Cancelled:
            raise
        except UserError as error:
            found.tally.add(Tally(unchecked=1, reason=str(error)))
        return found

    def _trace(self, owner: ReviewedCase, case: Case, suspect: Suspect, tally: Tally) -> None:
        """A suspicion that tracing cannot bear out is not a fault, and not a clean result either."""
        from irscope.review.blame import Blame

        if (mark := (case.rewriter, suspect.likeness)) in self.seen:
            return
        self._report(f"; tracing {case.name}")
        why = "tracing found no step at fault"
        try:
            with self.workers.lent() as worker:
                blame = Blame(case, suspect, worker, self.workers.stop, self.seen)
                if blame.fault:
                    test = blame.lit_test() if self.settings.shrink else ""
                    owner.faults.append(replace(blame.fault, test=test))
            if blame.fault or blame.is_repeat or suspect.kind == "attribute":
                self.seen.add(mark)
                return
        except Cancelled:
            raise
        except UserError as error:
            why = str(error)
        tally.reason = f"it seemed to go wrong ({suspect.variation or 'as written'}), but {why}"
        tally.unchecked += 1

    def _report(self, more: str = "") -> None:
        tried = sum(each.tally.tried for each in self.screened)
        counts = f"{counted(tried, 'variation')}, {counted(len(self.review.faults), 'fault')}"
        self.workers.progress(f"case {len(self.screened)} of {len(self.chosen)}: {counts}{more}")
