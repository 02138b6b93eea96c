"""Stops a pipeline at any cut, and bisects for the cuts at which the IR changes or breaks."""

import os
import re
import threading
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from irscope.bindings.opt_tool import Run
from irscope.diff.printout import has_locations, with_given_locations
from irscope.dumps.dump import ir_in
from irscope.support.errors import UserError
from irscope.tracing import attempts
from irscope.tracing.attempts import Attempt, Visit, nameless
from irscope.tracing.pipeline import name_of, pass_flags, plugin_flags
from irscope.tracing.plan import Cut, Plan, Stretch
from irscope.tracing.printed import GENERIC, Place, PrintedOp, printed_ops, without_locations
from irscope.tracing.runner import Runner
from irscope.tracing.schedule import STOP, TransformOp, entry_points, find_schedule

CUT_SHORT = "It does not work with its patterns cut short, so it is one step."
WHOLE_LOG_LIMIT = 3_000_000
"""Attempts times lines. The action log numbers a whole function for each attempt that it prints."""
PRINTING = ("--verify-each=0", "--mlir-print-local-scope")
_UNDONE_PROBES = 8
_RUNAWAY_BYTES = 64_000_000
"""How much is read of an endless profile, whose start tells why it is so."""
_BUSY_BYTES = 1_000_000
"""A shorter profile has cost the tool no time to speak of."""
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
        # Profiling slows the tool and may crash it: only a run with just the user's flags can be blamed.
        if whole.died and (not whole.stopped or len(whole.output) > _BUSY_BYTES):
            runner.begin("running the pipeline without irscope's flags")
            whole = runner.run(self.flags, self._source)
            if not whole.died:
                self.plan.as_one_step(name_of(self.flags))
        self._whole = replace(whole, output="")
        self._hung, self._died = bool(whole.stopped), whole.died
        if not self.plan.last:
            cause = self.in_file(whole.ending()) if whole.returncode != 0 else "ran no pass"
            raise UserError(f"{runner.name} {cause}")
        if self._hung:
            self.plan.shorten_runaway()
        self._split_schedules()
        is_known = whole.died or self.plan.cuts[-1].passes < 0
        if is_known or (whole.returncode and not self.state(self.plan.last).broken):
            self._states[self.plan.last] = Future()
            self._states[self.plan.last].set_result(State.of(whole))

    def _split_schedules(self) -> None:
        interpreters = sorted({each.interpreter for each in self.plan.stretches} - {0})
        entries = entry_points(self.flags)
        for index, interpreter in enumerate(interpreters):
            # A sequence that runs twice would be cut short both times.
            is_clear = len(entries) == len(interpreters) and entries.count(entries[index]) == 1
            schedule = (
                find_schedule(entries[index], self.flags, self.text, self.generic) if is_clear else None
            )
            ends_the_run = self.plan.stretches[-1].interpreter == interpreter
            self.plan.split_schedule(
                interpreter, self._ends_of(schedule.ops() if schedule else [], ends_the_run)
            )

    def _ends_of(self, ops: list[TransformOp], may_fail: bool) -> list[tuple[TransformOp, int, int]]:
        """The passes and attempts after each op, up to one that fails. Empty if that cannot be told."""
        ends = []
        for transform in ops:
            self.runner.begin(f"running the schedule up to {transform.op.name}")
            with transform.as_last(self._observing(), self.text, stops=True) as (flags, text):
                run = self.runner.run(flags, text.encode(), "--profile-actions-to")
            profile = Plan(run.output)
            ends.append((transform, profile.passes, len(profile.patterns)))
            if f"{STOP}:1:1: error" not in run.messages:
                return ends if may_fail and self._is_the_failure(run) else []
        return ends

    def _is_the_failure(self, run: Run) -> bool:
        """Whether a run that was cut short failed as the whole run does."""
        if run.died or self._whole.died:
            return (run.died, bool(run.stopped)) == (self._whole.died, self._hung)
        own, whole = (each.complaint().rpartition("error: ")[2][:40] for each in (run, self._whole))
        return bool(self._whole.returncode) and nameless(own) == nameless(whole)

    def where(self, transform: TransformOp) -> str:
        line, file = (transform.op.place or (0, 0))[0], transform.schedule.file
        return f"{Path(file).name}:{line}" if file else f"line {self.file_line(line)}"

    def in_file(self, message: str) -> str:
        """A message of the tool's, with the places of the user's file."""
        return _PLACE.sub(lambda place: f"{self.name}:{self.file_line(int(place[1]))}", message)

    def line_blamed(self, failure: Run) -> str:
        """The line of the user's file that a run's error is at; empty if it gives none."""
        place = _PLACE.match(failure.complaint())
        return str(self.file_line(int(place[1]))) if place else ""

    def file_line(self, line: int) -> int:
        return self._file_lines[line - 1] if 0 < line <= len(self._file_lines) else line

    def state(self, cut: int) -> State:
        return self._started(cut).result()

    def run_to(self, cut: int, *extra: str, stop: Cut | None = None, text: str = "") -> Run:
        """`stop` is a place just before the cut, and `text` another spelling of the input."""
        flags, stretch = (
            [*self.flags, *(stop or self.plan.cuts[cut]).flags(), *extra],
            self.plan.stretch_of(cut),
        )
        if stretch.transform and cut != self._end_of_pass(stretch):
            return self._run_schedule(stretch.transform, flags, text or self.text)
        return self.runner.run(flags, text.encode() or self._source)

    def _run_schedule(
        self, last: TransformOp, flags: list[str], text: str, marked: Sequence[str] = (), runs: bool = True
    ) -> Run:
        with last.as_last(flags, text, marked, runs=runs) as (flags, text):
            run = self.runner.run(flags, text.encode())
        return replace(run, output=last.schedule.restored(run.output))

    def _end_of_pass(self, stretch: Stretch) -> int:
        return max(each.last for each in self.plan.stretches if each.interpreter == stretch.interpreter)

    def stop_flags(self, cut: int) -> list[str]:
        """For a user's own run. They cannot stop a schedule, and must not stop a hang."""
        stretch, failure = self.plan.stretch_of(cut), self.state(cut).failure
        if failure and (failure.stopped or not failure.died):
            return []
        return self.plan.cuts[self._end_of_pass(stretch) if stretch.transform else cut].flags()

    def printed(self, cut: int, marked: Sequence[str] = (), *, runs: bool = True) -> list[PrintedOp]:
        """The ops at a cut, each with its place in the input. For the others, see `TransformOp.as_last`."""
        if marked and (transform := self.plan.stretch_of(cut).transform):
            flags = [*self.flags, *self.plan.cuts[cut].flags(), *GENERIC]
            return printed_ops(self._run_schedule(transform, flags, self._placed, marked, runs).output)
        return printed_ops(self.run_to(cut, *GENERIC, text=self._placed).output)

    def generic(self, text: str, *flags: str) -> str:
        """Other IR than the input, after some other passes or none."""
        return self.runner.run([*plugin_flags(self.flags), *GENERIC, *flags], text.encode()).output

    def failure_with_places(self, cut: int) -> Run:
        """A failed run whose messages have places of the input, whatever locations that gives its ops."""
        failure = self.state(cut).failure
        return failure if failure and self._placed == self.text else self.run_to(cut, text=self._placed)

    @cached_property
    def _placed(self) -> str:
        return without_locations(self.text)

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
        before, after = _POOL.map(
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
        logged = self._logged(most_bytes=self._hung * (_BUSY_BYTES + 2000 * len(patterns)))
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
        if run.died and cut == self.plan.last:
            # The whole run did not die, so the counter or a printing flag is the cause.
            run = self.runner.run(self.flags, self._source)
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
