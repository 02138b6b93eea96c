"""A whole review: the cases as they are written, and then their variations."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace

from irscope.lit.run_lines import is_for_reading
from irscope.review.as_written import FileReview, LitFile
from irscope.review.pool import Workers, until_stopped
from irscope.review.records import Result, Review, ReviewedCase
from irscope.support.errors import Cancelled, UserError
from irscope.tracing.runner import RUN_SECONDS
from irscope.variations.records import Case, Fault, Rewriter, Suspect, Tally

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Settings:
    rewriter: Rewriter
    """With no flags and no patterns, each file's RUN lines are used."""
    base: str | None = None
    vary: int | None = None
    seed: int = 0
    shrink: bool = False
    why: str | None = None
    """Part of a pattern's name, or empty for any: look for where it fires, and not for faults."""
    seconds: float = RUN_SECONDS


def run_review(
    review: Review, files: Sequence[LitFile], settings: Settings, on_progress: Progress, stop: threading.Event
) -> None:
    """Fills in `review`, until it is whole, or `stop` is set, or Ctrl-C is pressed."""
    with until_stopped():
        with Workers(on_progress, stop) as workers:
            for file in files:
                _review_file(review, file, settings, workers)
            if settings.vary == 0 and settings.why is None:
                _blame_other_values(review, settings.shrink, workers)
        if settings.why is None:
            _look_for_faults(review, settings, on_progress, stop)
        else:
            _ask_why_not(review, settings.why, settings, on_progress, stop)
        review.is_finished = not stop.is_set()


def _review_file(review: Review, file: LitFile, settings: Settings, workers: Workers) -> None:
    count = len(review.cases)
    try:
        own = FileReview(file, settings.rewriter, settings.base, settings.seconds, workers)
        review.cases = [*review.cases, *own.cases]
        own.run()
    except Cancelled:
        raise
    except UserError as error:
        review.cases = review.cases[:count]
        review.unreadable.append(str(error))


def _can_be_varied(result: Result) -> bool:
    rewriter = result.rewriter
    has_work = rewriter.patterns or rewriter.names or not all(map(is_for_reading, rewriter.flags))
    return bool(has_work and result.input) and not result.expects_error


def _has_other_values(result: Result) -> bool:
    return result.values.verdict == "different" and not result.values.needs_aliasing


def _blame_other_values(review: Review, shrink: bool, workers: Workers) -> None:
    """On workers that are warm: a search of variations would start its own, and compare the values again."""
    chosen = [(case, each) for case in review.cases for each in case.results if each.rewriter.flags]
    found: dict[int, tuple[Fault, frozenset[object]]] = {}

    def trace(index: int) -> None:
        from irscope.review.blame import Blame

        (case, result), marks = chosen[index], set[object]()
        with workers.lent() as worker, suppress(UserError):
            suspect = Suspect("value", "", case.text, "")
            blame = Blame(Case(case.name, case.text, result.rewriter), suspect, worker, workers.stop, marks)
            if blame.fault:
                found[index] = replace(blame.fault, test=blame.lit_test() if shrink else ""), frozenset(marks)

    # One RUN line is enough to name what is wrong with a case.
    firsts = {case: at for at, (case, each) in reversed([*enumerate(chosen)]) if _has_other_values(each)}
    workers.each("tracing", trace, sorted(firsts.values()))
    workers.poll()
    seen = set[frozenset[object]]()
    for index, (fault, marks) in sorted(found.items()):
        chosen[index][0].faults += [fault] * (marks not in seen)
        seen.add(marks)


def _look_for_faults(
    review: Review, settings: Settings, on_progress: Progress, stop: threading.Event
) -> None:
    """With no variations, only what has gone wrong is traced, to name the pattern."""
    chosen = [
        (case, result)
        for case in review.cases
        for result in case.results
        if _can_be_varied(result)
        and (settings.vary != 0 or result.error or (_has_other_values(result) and not result.rewriter.flags))
    ]
    if not chosen:
        return
    from irscope.review.faults import find_faults

    seen, owners = Counter[str](), dict[str, ReviewedCase]()
    cases = []
    for case, result in chosen:
        seen[case.name] += 1
        name = case.name if seen[case.name] == 1 else f"{case.name} [{seen[case.name]}]"
        owners[name] = case
        cases.append(Case(name, case.text, result.rewriter, case.function))
        if settings.vary != 0:
            result.tally = Tally(reason="the review did not get this far")

    def found(fault: Fault) -> None:
        owners[fault.case].faults.append(fault)

    findings = find_faults(
        cases,
        vary=settings.vary,
        seed=settings.seed,
        shrink=settings.shrink,
        on_progress=on_progress,
        on_fault=found,
        stop=stop,
    )
    review.uncovered = [replace(each, case=owners[each.case].name) for each in findings.uncovered]
    for (_, result), tally in zip(chosen, findings.tallies) if settings.vary != 0 else ():
        result.tally = tally if tally.tried or not findings.stopped else result.tally


def _ask_why_not(
    review: Review, pattern: str, settings: Settings, on_progress: Progress, stop: threading.Event
) -> None:
    from irscope.review.questions import fires_if

    for case in review.cases:
        answers = []
        for result in filter(_can_be_varied, case.results):
            if stop.is_set():
                return
            asked = Case(case.name, case.text, result.rewriter, case.function)
            try:
                answers += fires_if(
                    asked, pattern, vary=settings.vary, seed=settings.seed, on_progress=on_progress, stop=stop
                )
            except UserError as error:
                case.why_not = str(error)
        case.fires_if = answers
