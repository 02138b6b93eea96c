"""A whole review: the cases as they are written, and then their variations."""

import threading
from collections.abc import Callable, Sequence

from irscope.review.as_written import FileReview, LitFile
from irscope.review.faults import FaultSearch
from irscope.review.questions import fires_if, uncovered
from irscope.review.records import Review, Settings
from irscope.review.workers import Workers, until_stopped
from irscope.support.errors import Cancelled, UserError

Progress = Callable[[str], None]


def run_review(
    review: Review, files: Sequence[LitFile], settings: Settings, on_progress: Progress, stop: threading.Event
) -> None:
    """Fills in `review`, until it is whole, or `stop` is set, or Ctrl-C is pressed."""
    with until_stopped(stop), Workers(on_progress, stop) as workers:
        for file in files:
            _review_file(review, file, settings, workers)
        if settings.why is not None:
            _ask_why_not(review, settings, workers)
        elif samples := FaultSearch(review, settings, workers).run():
            on_progress("asking which patterns fire")
            review.uncovered = uncovered(samples)
        review.is_finished = not stop.is_set()


def _review_file(review: Review, file: LitFile, settings: Settings, workers: Workers) -> None:
    count = len(review.cases)
    try:
        own = FileReview(file, settings, workers)
        review.cases = [*review.cases, *own.cases]
        own.run()
    except Cancelled:
        raise
    except UserError as error:
        review.cases = review.cases[:count]
        review.unreadable.append(str(error))


def _ask_why_not(review: Review, settings: Settings, workers: Workers) -> None:
    for case in review.cases:
        answers = []
        for result in case.to_vary:
            try:
                answers += fires_if(case.through(result), settings, workers)
            except Cancelled:
                raise
            except UserError as error:
                case.why_not = str(error)
        case.fires_if = answers
