"""Stops a pipeline at any cut, and bisects for the cuts at which the IR changes or breaks."""

import os
import re
import threading
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from irscope.bindings.opt_tool import Run
from irscope.diff.printout import has_locations, with_given_locations
from irscope.dumps.dump import ir_in
from irscope.support.errors import UserError
from irscope.tracing import attempts
from irscope.tracing.attempts import Attempt, Visit
from irscope.tracing.pipeline import pass_flags
from irscope.tracing.plan import Plan
from irscope.tracing.runner import Runner

CUT_SHORT = "It does not work with its patterns cut short, so it is one step."
WHOLE_LOG_LIMIT = 3_000_000
"""Attempts times lines. The action log numbers a whole function for each attempt that it prints."""
PRINTING = ("--verify-each=0", "--mlir-print-local-scope")
_UNDONE_PROBES = 8
_RUNAWAY_BYTES = 64_000_000
"""How much is read of an endless profile, whose start tells why it is so."""
_PLACE = re.compile(r"<stdin>:(\d+)")
_WORKERS = min(8, os.cpu_count() or 1)
_POOL = ThreadPoolExecutor(_WORKERS, thread_name_prefix="tracing")


class State(Struct, frozen=True):
    """What the tool made of one cut."""

    packed: bytes = b""
    invalid: bool = False
    """The tool's own verifier rejects the IR."""
    failure: Run | None = None
    """The run, if it gave no IR."""

    @staticmethod
    def of(run: Run) -> "State":
        if run.returncode != 0:
            return State(failure=replace(run, output=""))
        # MLIR's printer verifies, and turns to generic form if that fails.
        return State(zlib.compress(run.output.encode(), 1), invalid=run.output.startswith('"'))

    @property
    def text(self) -> str:
        return zlib.decompress(self.packed).decode()

    @property
    def broken(self) -> bool:
        return self.invalid or self.failure is not None


class Span(Struct, frozen=True):
    """What happens between two cuts."""

    start: int
    end: int


class Tracer:
    """Making one runs the whole pipeline once. Raises UserError if the tool starts no pass."""

    def __init__(
        self,
        runner: Runner,
        text: str,
        flags: Sequence[str],
        name: str = "<input>",
        in_file: Sequence[int] = (),
    ) -> None:
        """`in_file` has the number of each line of the text in the file called `name`."""
        self._file_lines = in_file
        self.runner, self.text, self.flags, self.name = runner, text, pass_flags(flags), name
        self.lines = text.split("\n")
        self._source = text.encode()
        self._states: dict[int, Future[State]] = {}
        self._submitting = threading.Lock()
        self._visits: dict[int, Visit | None] = {}
        runner.begin("running the pipeline")
        whole = runner.run(self._observing(), self._source, "--profile-actions-to", _RUNAWAY_BYTES)
        self.plan = Plan(whole.output)
        self._hung, self._died = bool(whole.stopped), whole.died
        if not self.plan.last:
            cause = self.in_file(whole.ending()) if whole.returncode != 0 else "ran no pass"
            raise UserError(f"{runner.name} {cause}")
        if self._hung:
            self.plan.shorten_runaway()
        if whole.died or (whole.returncode and not self.state(self.plan.last).broken):
            self._states[self.plan.last] = Future()
            self._states[self.plan.last].set_result(State.of(whole))

    def in_file(self, message: str) -> str:
        """A message of the tool's, with the places of the user's file."""
        return _PLACE.sub(lambda place: f"{self.name}:{self._file_line(place)}", message)

    def line_blamed(self, failure: Run) -> str:
        """The line of the user's file that a run's error is at; empty if it gives none."""
        place = _PLACE.match(failure.complaint())
        return str(self._file_line(place)) if place else ""

    def _file_line(self, place: re.Match[str]) -> int:
        line = int(place[1])
        return self._file_lines[line - 1] if 0 < line <= len(self._file_lines) else line

    def state(self, cut: int) -> State:
        return self._started(cut).result()

    def run_to(self, cut: int, *extra: str) -> Run:
        return self.runner.run([*self.flags, *self.plan.cuts[cut].flags(), *extra], self._source)

    def located(self, cut: int) -> str:
        """The IR at a cut, with the input's own locations. States lack them, so that they are no change."""
        if not has_locations(self.text):
            return self.state(cut).text
        run = self.run_to(cut, *PRINTING, "--mlir-print-debuginfo")
        return with_given_locations(run.output) if run.returncode == 0 else self.state(cut).text

    def custom_form(self, cut: int) -> str:
        """Invalid IR as its ops' own printers give it, if they can. Newer tools do that only in a dump."""
        flags = (
            *PRINTING,
            "--allow-unregistered-dialect",
            "--mlir-very-unsafe-disable-verifier-on-parsing",
            "--mlir-print-assume-verified",
            "--mlir-print-ir-before-all",
            "--cse",
        )
        dumped = self.runner.run(flags, self.state(cut).text.encode()).messages
        # LLVM 19 cannot read invalid IR, but prints it as a result.
        return (
            ir_in(dumped.partition("IR Dump Before")[2])
            or self.run_to(cut, *PRINTING, "--mlir-print-assume-verified").output
        )

    def resources(self, cut: int) -> str:
        """The IR at a cut with the data of its resources, which states leave out."""
        return self.run_to(cut, "--verify-each=0").output

    def rewrites(self, start: int = 0) -> Iterator[Span]:
        """In order: each rewrite that changes the IR, and each pass that does not. Ends at a failure."""
        stretches = [stretch for stretch in self.plan.stretches if stretch.last > start]
        for index, stretch in enumerate(stretches):
            self.runner.begin(f"listing the rewrites of {stretch.name}, pass {index + 1} of {len(stretches)}")
            for ahead in stretches[index : index + _WORKERS]:
                self._started(ahead.last)
            low = max(start, stretch.first - 1)
            if self._differ(low, stretch.last) or self._undone_within(low, stretch.last):
                yield from self._changes(low, stretch.last)
            elif low < stretch.first:
                yield Span(low, stretch.last)
            if self.state(stretch.last).failure:
                return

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
        located = (*PRINTING, "--mlir-print-debuginfo", "--mlir-print-op-generic")
        before, after = _POOL.map(lambda each: self.run_to(each, *located).output, (cut - 1, cut))
        if not (origins := attempts.changed_origins(before, after)[:32]):
            return None
        some = self._logged(f"--log-mlir-actions-filter={','.join(origins)}")
        return attempts.matching_visit(some, self.plan.patterns, number)

    @cached_property
    def _attempts(self) -> list[Attempt]:
        """Every attempt with its op, or none if that would be slow."""
        if self._hung or not 0 < len(self.plan.patterns) * len(self.lines) <= WHOLE_LOG_LIMIT:
            return []
        logged = self._logged()
        return logged if [attempt.pattern for attempt in logged] == self.plan.patterns else []

    @cached_property
    def _likely_cuts(self) -> list[int]:
        """Only the last attempt on an op can have succeeded, so bisection tries those cuts first."""
        ops = [attempt.op for attempt in self._attempts]
        return [
            index
            for index, cut in enumerate(self.plan.cuts)
            if not 0 < cut.attempt < len(ops) or ops[cut.attempt] != ops[cut.attempt - 1]
        ]

    def _logged(self, *extra: str) -> list[Attempt]:
        flags = self._observing("--mlir-print-debuginfo", *extra)
        run = self.runner.run(flags, self._source, "--log-actions-to", unbuffered=self._died)
        return attempts.read_attempts(run.output)

    def _observing(self, *flags: str) -> list[str]:
        return [*self.flags, "--mlir-disable-threading", *flags, "-o", os.devnull]

    def _started(self, cut: int) -> Future[State]:
        with self._submitting:
            known = self._states.get(cut)
            if known is None or (known.done() and known.exception()):
                self._states[cut] = _POOL.submit(self._state_at, cut)
            return self._states[cut]

    def _state_at(self, cut: int) -> State:
        run = self.run_to(cut, *PRINTING)
        if run.returncode == 0 and not run.output.strip():
            raise UserError(f"{self.runner.name} wrote no IR to the file that -o names")
        return State.of(run)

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
            end = self.state(stretch.last)
            needs_its_patterns = (
                middle == stretch.first and not self.state(middle - 1).broken and not end.broken
            )
            # Half of a conversion is seldom valid IR, and is no pattern's fault.
            is_half_converted = stretch.may_convert and state.invalid and middle < stretch.last
            if not (needs_its_patterns or is_half_converted) and (end.failure or not state.failure):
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
