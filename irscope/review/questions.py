"""Why did a pattern not fire, and what do the tests miss?"""

from collections import Counter, defaultdict
from collections.abc import Sequence

from irscope.review.firing import fired
from irscope.review.records import Settings
from irscope.review.workers import Workers
from irscope.support.errors import UserError
from irscope.variations.records import SIMPLER, Case, FiresIf, Rewriter, Sample, Uncovered

_USUAL_BOUND = 600
_MOST_ANSWERS = 5
_MOST_TRIES = 3
"""How many cases' variations are asked about one pattern and one kind."""


def fires_if(case: Case, settings: Settings, workers: Workers) -> list[FiresIf]:
    """The nearest variations on which a pattern fires whose name holds `settings.why`, if any was found.

    With no name, any that does not fire on the case itself. Raises UserError if the named one does.
    """
    pattern, bound = settings.why or "", _USUAL_BOUND if settings.vary is None else settings.vary
    answers, already, tried = list[FiresIf](), set[str](), 0

    def is_wanted(index: int, name: str) -> bool:
        return pattern in name and name not in already

    with workers.lent() as worker:
        for batch in worker.jobs.variations.search(case, bound, settings.seed, judges=False):
            if batch.tally.reason:
                raise UserError(f"{case.name} cannot be varied: {batch.tally.reason}")
            workers.progress(f"{case.name}: {(tried := tried + batch.tally.tried)} variations tried")
            for sample, names in zip(batch.samples, fired(case.rewriter, batch.samples, is_wanted)):
                if sample.kind:
                    answers += (FiresIf(sample.variation, name, sample.input) for name in sorted(names))
                elif names and pattern:
                    raise UserError(f"{min(names)} fires on {case.name} as it is")
                else:
                    already |= names
            if answers:
                # Taking something away tells what held a pattern back; adding may only give it work.
                simpler = {each.variation for each in batch.samples if each.kind == SIMPLER}
                answers = [each for each in answers if each.variation in simpler] or answers
                break
    counts = Counter[str]()
    return [a for a in answers if counts.update([a.pattern]) or counts[a.pattern] <= _MOST_ANSWERS]


def uncovered(samples: Sequence[tuple[Case, Sample]]) -> list[Uncovered]:
    """Each case's sample comes before those of its variations."""
    by_rewriter = defaultdict[Rewriter, list[tuple[Case, Sample]]](list)
    for case, sample in samples:
        by_rewriter[case.rewriter].append((case, sample))
    firing = {r: iter(fired(r, [s for _, s in own if not s.kind])) for r, own in by_rewriter.items()}
    covered = defaultdict[str, set[tuple[str, str]]](set)
    patterns, names = [], set[str]()
    for case, sample in samples:
        if not sample.kind:
            for name in (names := next(firing[case.rewriter])):
                covered[name] |= sample.has
        patterns.append(names)
    tries = Counter[tuple[str, str]]()
    asked = defaultdict[Rewriter, list[tuple[Case, Sample, set[str]]]](list)
    for (case, sample), names in zip(samples, patterns):
        wanted = {n for n in names if _is_new(sample, covered[n]) and tries[n, sample.kind] < _MOST_TRIES}
        tries.update((name, sample.kind) for name in wanted)
        asked[case.rewriter] += [(case, sample, wanted)] * bool(wanted)
    found: dict[tuple[str, str], Uncovered] = {}
    for rewriter, own in asked.items():
        answers = fired(rewriter, [each[1] for each in own], lambda at, name: name in own[at][2])  # noqa: B023
        for (case, sample, _), names in zip(own, answers):
            for name in names:
                gap = Uncovered(name, sample.kind, case.name, sample.variation, sample.input)
                found.setdefault((name, sample.kind), gap)
    return [found[key] for key in sorted(found)]


def _is_new(sample: Sample, covered: set[tuple[str, str]]) -> bool:
    """A rank or an element type counts as covered once the cases have two."""
    own, known = ({detail for kind, detail in side if kind == sample.kind} for side in (sample.has, covered))
    return bool(own - known) and len(known) < 2
