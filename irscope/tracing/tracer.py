"""Bisects for the cuts at which the IR changes or breaks, and names the op of each attempt."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property

from msgspec import Struct

from irscope.support.errors import UserError
from irscope.tracing import attempts
from irscope.tracing.attempts import Attempt, Visit
from irscope.tracing.cut_runner import POOL, WORKERS, CutRunner
from irscope.tracing.plan import Stretch
from irscope.tracing.printed import GENERIC, Place

FOLDING = "folding and dead-code removal"
CUT_SHORT = "It does not work with its patterns cut short, so it is one step."
WHOLE_LOG_LIMIT = 3_000_000
"""Attempts times lines. The action log numbers a whole function for each attempt that it prints."""
_UNDONE_PROBES = 8
_LOG_BYTES = 1_000_000


class Span(Struct, frozen=True):
    """What happens between two cuts."""

    start: int
    end: int


class Tracer(CutRunner):
    @cached_property
    def _visits(self) -> dict[int, Visit | None]:
        return {}

    def rewrites(self, start: int = 0) -> Iterator[Span]:
        """In order: each rewrite that changes the IR, and each pass that does not. Ends at a failure."""
        stretches = [stretch for stretch in self.plan.stretches if stretch.last > start]
        for index, stretch in enumerate(stretches):
            self.runner.begin(f"listing the rewrites of {stretch.name}, pass {index + 1} of {len(stretches)}")
            for ahead in stretches[index : index + WORKERS]:
                self._started(ahead.last)
            if self._joined_to_next(stretch):
                continue
            low = max(start, stretch.first - 1)
            if self._differ(low, stretch.last) or self._undone_within(low, stretch.last):
                if stretch.transform and low < stretch.first and self.is_unchanged(Span(low, stretch.first)):
                    # The op has a step of its own, though only its patterns do anything.
                    yield Span(low, stretch.first)
                yield from self._changes(low, stretch.last)
            elif low < stretch.first:
                yield Span(low, stretch.last)
            if self.state(stretch.last).failure:
                return

    def _joined_to_next(self, stretch: Stretch) -> bool:
        """The whole run gets past every stretch but its last, so a failure before is of irscope's making."""
        failure = self.state(stretch.last).failure
        if (
            not failure
            or stretch.last == self.plan.last
            or (not failure.died and self._is_the_failure(failure))
        ):
            return False
        self.plan.join_next(stretch)
        return True

    def is_pattern(self, span: Span) -> bool:
        is_attempt = span.end - span.start == 1 and self.plan.cuts[span.end].pattern is not None
        return is_attempt and self._is_split(span)

    def is_folding(self, span: Span) -> bool:
        first = self.plan.stretch_of(span.end).first
        return span == Span(first - 1, first) and self._is_split(span)

    def _is_split(self, span: Span) -> bool:
        return not self.plan.stretch_of(span.end).whole and not self.is_unchanged(span)

    def maker(self, span: Span) -> str:
        """The C++ pattern, or else what made the change."""
        stretch = self.plan.stretch_of(span.end)
        if self.is_pattern(span):
            return self.pattern_at(span.end)
        if span.start < stretch.first - 1:
            return f"{self.plan.stretch_of(span.start + 1).name} to {stretch.name}"
        return FOLDING if self.is_folding(span) and not stretch.transform else stretch.name

    def pattern_at(self, cut: int) -> str:
        visit = self.visit(cut, rerun=False)
        return (
            self.plan.cuts[cut].pattern or f"unnamed pattern{f' of {visit.attempt.op_name}' if visit else ''}"
        )

    @cached_property
    def repeated_rewrites(self) -> list[int]:
        """The cuts of an endless pass's cycle at which the IR changes."""
        ends = [cut for cut in self._likely_cuts if cut in self.plan.cycle] if self.plan.cycle else []
        return [cut for cut in ends if self._differ(cut - 1, cut) and not self.state(cut).failure]

    def first_where(self, faulty: Callable[[int], bool], low: int, high: int) -> Span:
        """A step into a faulty cut, given that `high` is one and `low` is not."""
        while (middle := self._probe(low, high)) is not None:
            same_as_low = not self._differ(low, middle)
            if not same_as_low and (not self._differ(middle, high) or faulty(middle)):
                high = middle
            else:
                low = middle
        return Span(low, high)

    def is_unchanged(self, span: Span) -> bool:
        return not self._differ(span.start, span.end) and not self.state(span.end).failure

    def has_folded_away(self, cut: int, attempt: Attempt) -> bool:
        """Whether the run that is cut short has folded away an op that the whole run goes on to rewrite."""
        state = self.state(cut)
        return not state.broken and attempt.fingerprint not in attempts.nameless(state.text)

    def visit(self, cut: int, *, rerun: bool) -> Visit | None:
        """The op of the attempt that ends at a cut. In a large input, finding it takes three more runs."""
        number = self.plan.cuts[cut].attempt
        if 0 < number <= len(self._attempts):
            return attempts.visit_ending_at(self._attempts, number - 1)
        if rerun and number and cut not in self._visits and not (self._hung or self.state(cut).failure):
            self._visits[cut] = self._visit_from_filtered_log(cut, number)
        return self._visits.get(cut)

    def _visit_from_filtered_log(self, cut: int, number: int) -> Visit | None:
        # Generic form on both sides, since invalid IR is printed no other way.
        before, after = POOL.map(
            lambda each: self.run_to(each, *GENERIC, text=self._placed).output, (cut - 1, cut)
        )
        if not (origins := attempts.changed_origins(before, after)[:32]):
            return None
        some = self._logged(f"--log-mlir-actions-filter={','.join(origins)}")
        return attempts.matching_visit(some, self.plan.patterns, number)

    @cached_property
    def _attempts(self) -> list[Attempt]:
        """Every attempt with its op, or none if that would be slow."""
        return self._whole_log if len(self._kept_patterns) * len(self.lines) <= WHOLE_LOG_LIMIT else []

    @property
    def _kept_patterns(self) -> list[str]:
        return self.plan.patterns[: self.plan.cuts[-2].attempts] if self._hung else self.plan.patterns

    @cached_property
    def _whole_log(self) -> list[Attempt]:
        patterns = self._kept_patterns
        if not patterns or (self._hung and not self.plan.repeating):
            return []
        logged = self._logged(most_bytes=self._hung * (_LOG_BYTES + 2000 * len(patterns)))
        logged = logged[: len(patterns)] if self._hung else logged
        return logged if [attempt.pattern for attempt in logged] == patterns else []

    def all_attempts(self) -> list[Attempt]:
        """Every attempt with its op, however slow that is. Raises UserError."""
        if self.plan.cuts[-1].passes < 0 or (self.plan.patterns and not self._whole_log):
            raise UserError(
                f"{self.runner.name} gave no whole log of its attempts: a longer --timeout may help"
            )
        return self._whole_log

    def attempts_at(self, place: Place) -> list[Attempt]:
        """Those on the ops that came from one op of the input."""
        return self._logged(f"--log-mlir-actions-filter=<stdin>:{place[0]}:{place[1]}")

    @cached_property
    def _likely_cuts(self) -> list[int]:
        """Only the last attempt on an op can have succeeded, so bisection tries those cuts first."""
        ops = [attempt.op for attempt in self._attempts]
        return [
            index
            for index, cut in enumerate(self.plan.cuts)
            if not 0 < cut.attempt < len(ops) or ops[cut.attempt] != ops[cut.attempt - 1]
        ]

    def _logged(self, *extra: str, most_bytes: int = 0) -> list[Attempt]:
        flags = self._observing("--mlir-print-debuginfo", *extra)
        source, unbuffered = self._placed.encode(), self._died and not self._hung
        run = self.runner.run(
            flags, source, "--log-actions-to", most_bytes, unbuffered=unbuffered, most_bytes=most_bytes
        )
        return attempts.read_attempts(run.output)

    def _differ(self, one: int, other: int) -> bool:
        self._started(other)
        return self.state(one).packed != self.state(other).packed

    def _changes(self, low: int, high: int) -> Iterator[Span]:
        if not self._differ(low, high):
            if undone := self._undone_within(low, high):
                yield from self._changes(low, undone)
                yield from self._changes(undone, high)
            return
        if (middle := self._probe(low, high)) is None:
            yield Span(low, high)
            done, total = self.plan.cuts[high].attempts, len(self.plan.patterns)
            self.runner.begin(f"listing rewrites: attempt {done} of {total}")
            return
        if self._differ(middle, high) and (later := self._middle(middle, high)) is not None:
            self._started(later)
        yield from self._changes(low, middle)
        yield from self._changes(middle, high)

    def _undone_within(self, low: int, high: int) -> int | None:
        """A cut with other IR, between two with the same: rewrites may undo each other.

        The one that undoes is tried on an op that neither end has, and the action log shows that.
        """
        stretch, cuts = self.plan.stretch_of(high), self.plan.cuts
        if repeated := [cut for cut in self.repeated_rewrites if low < cut < high and self._differ(low, cut)]:
            return repeated[0]
        if stretch.whole or high - low < 2 or self.state(low).broken or not self._attempts:
            return None
        known = [attempts.nameless(self.state(cut).text) for cut in {low, stretch.first - 1}]
        tried = {
            self._attempts[cuts[cut].attempt - 1].fingerprint: cut - 1
            for cut in range(high, low + 1, -1)
            if cuts[cut].attempt
        }
        candidates = sorted(cut for op, cut in tried.items() if not any(op in text for text in known))
        for cut in candidates[:_UNDONE_PROBES]:
            if self._differ(low, cut) and not (self.state(cut).failure or self.state(stretch.first).broken):
                return cut
        return None

    def _probe(self, low: int, high: int) -> int | None:
        """A cut between two others, whose state is not an artefact of stopping there."""
        while (middle := self._middle(low, high)) is not None:
            stretch, state = self.plan.stretch_of(middle), self.state(middle)
            if not state.broken:
                return middle
            if middle == stretch.last and self._joined_to_next(stretch):
                continue
            end = self.state(stretch.last)
            # A pass that refuses does so as a whole, and one that hangs has not died on the way.
            fails_alike = (
                end.failure and state.failure and end.failure.died and self._is_the_failure(state.failure)
            )
            needs_its_patterns = (
                middle == stretch.first and not self.state(middle - 1).broken and not end.broken
            )
            # Half of a conversion is seldom valid IR, and is no pattern's fault.
            is_half_converted = stretch.may_convert and state.invalid and middle < stretch.last
            if not (needs_its_patterns or is_half_converted) and (
                fails_alike or not state.failure or middle == stretch.last
            ):
                return middle
            stretch.whole = CUT_SHORT
        return None

    def _middle(self, low: int, high: int) -> int | None:
        """The cut to try next: the end of a pass, then its start, then an attempt."""
        cuts, stretch = self.plan.cuts, self.plan.stretch_of(high)
        first_stretch = cuts[min(low + 1, high)].stretch
        if first_stretch < cuts[high].stretch:
            return self.plan.stretches[(first_stretch + cuts[high].stretch - 1) // 2].last
        if stretch.whole or high - low <= 1:
            return None
        if high == self.plan.last and self._died:
            # A run dies in its last attempt, and each try at a hang costs the whole time limit.
            return high - 1
        if low < stretch.first:
            return stretch.first
        likely = self._likely_cuts
        left, right = bisect_right(likely, low), bisect_left(likely, high)
        if left < right:
            return likely[(left + right) // 2]
        return high - 1 if likely[right : right + 1] == [high] else (low + high) // 2
