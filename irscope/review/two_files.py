"""Pairs the cases of any two files by name, and compares each pair."""

import threading
from collections.abc import Callable

from irscope.ir.verdict import Verdict
from irscope.lit.cases import LitCase, cases_of
from irscope.review.as_written import LitFile
from irscope.review.records import UNCHANGED, Base, Result, Review, ReviewedCase
from irscope.review.workers import Workers, until_stopped
from irscope.variations.records import Rewriter


def pair_cases(
    review: Review,
    before: LitFile,
    after: LitFile,
    opt: str | None,
    on_progress: Callable[[str], None],
    stop: threading.Event,
) -> None:
    """Fills in `review`. Two files of one case each are a pair whatever their names."""
    old, new = ({case.name: case for case in cases_of(file.text) if case.name} for file in (before, after))
    if len(old) == len(new) == 1:
        old = dict(zip(new, old.values()))
    review.cases = [_paired(before, after, old.get(name), new.get(name), opt) for name in new | old]

    def compare(case: ReviewedCase) -> None:
        [result] = case.results
        assert result.base
        verdict = workers.compared(result.input, result.output, (before.name, after.name), opt)
        result.values, result.base.values, result.base.changed = verdict or UNCHANGED, verdict, bool(verdict)

    with until_stopped(stop), Workers(on_progress, stop) as workers:
        workers.each("comparing", compare, [case for case in review.cases if case.changed is None])
        review.is_finished = True


def _paired(
    before: LitFile, after: LitFile, old: LitCase | None, new: LitCase | None, opt: str | None
) -> ReviewedCase:
    case, file = (new, after) if new else (old, before)
    assert case
    texts = [each.text if each else "" for each in (old, new)]
    base = Base(texts[0])
    result = Result(Rewriter(tool=opt), after.name, texts[0], texts[1], base=base)
    if not (old and new):
        result.values, base.changed = Verdict("unknown", f"only {file.name} has it", "unpaired"), True
    elif old.text == new.text:
        result.values, base.changed = UNCHANGED, False
    return ReviewedCase(file.name, case.name, case.line, case.text, results=[result])
