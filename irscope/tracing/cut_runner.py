"""Runs a pipeline up to any cut, and keeps what the tool made of each."""

import os
import re
import threading
import zlib
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from irscope.bindings.opt_tool import Run
from irscope.diff.printout import has_locations, with_given_locations
from irscope.dumps.dump import ir_in
from irscope.support.errors import UserError
from irscope.tracing.attempts import nameless
from irscope.tracing.pipeline import name_of, pass_flags, plugin_flags
from irscope.tracing.plan import Cut, Plan, Stretch
from irscope.tracing.printed import GENERIC, GenericOp, generic_ops, without_locations
from irscope.tracing.runner import Runner
from irscope.tracing.schedule import MARK, STOP, Schedule, TransformOp, entry_points, find_schedule

PRINTING = ("--verify-each=0", "--mlir-print-local-scope")
_RUNAWAY_BYTES = 64_000_000
"""How much is read of an endless profile, whose start tells why it is so."""
_PLACE = re.compile(r"<stdin>:(\d+)")
WORKERS = min(8, os.cpu_count() or 1)
End = tuple[TransformOp, int, int]
"""A transform op, and the passes and attempts up to its end."""
POOL = ThreadPoolExecutor(WORKERS, thread_name_prefix="tracing")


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
        """Empty if the run failed."""
        return zlib.decompress(self.packed).decode() if self.packed else ""

    @property
    def broken(self) -> bool:
        return self.invalid or self.failure is not None


class CutRunner:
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
        runner.begin("running the pipeline")
        whole = runner.run(self._observing(), self._source, "--profile-actions-to", _RUNAWAY_BYTES)
        self.plan = Plan(whole.output)
        # Profiling on one thread may slow or crash the tool: only a run with the user's flags counts.
        if whole.died:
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
            self.plan.split_schedule(interpreter, self._ends_in(schedule, interpreter) if schedule else [])

    def _ends_in(self, schedule: Schedule, interpreter: int) -> list[End]:
        """With its loops unrolled, unless it then does not run as it did."""
        may_fail, loops = self.plan.stretches[-1].interpreter == interpreter, []
        end = self.plan.cuts[
            max(each.last for each in self.plan.stretches if each.interpreter == interpreter)
        ]

        def payload_size(loop: TransformOp) -> int:
            loops.append(loop)
            flags = [*self.flags, *end.flags(), *GENERIC]
            return self._run_schedule(loop, flags, self.text, loop.op.operands, runs=False).output.count(MARK)

        ends = self._ends_of(schedule.ops(payload_size), may_fail)
        return self._ends_of(schedule.ops(lambda _: 0), may_fail) if loops and not ends else ends

    def _ends_of(self, ops: Iterable[TransformOp], may_fail: bool) -> list[End]:
        """Up to an op that fails. Empty if they cannot be told."""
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
        place = f"{Path(file).name}:{line}" if file else f"line {self.file_line(line)}"
        return place + "".join(
            f", iteration {number + 1} of {total}" for number, total in transform.iterations
        )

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

    def printed(self, cut: int, marked: Sequence[str] = (), *, runs: bool = True) -> list[GenericOp]:
        """The ops at a cut, each with its place in the input. For the others, see `TransformOp.as_last`."""
        if marked and (transform := self.plan.stretch_of(cut).transform):
            flags = [*self.flags, *self.plan.cuts[cut].flags(), *GENERIC]
            return generic_ops(self._run_schedule(transform, flags, self._placed, marked, runs).output)
        return generic_ops(self.run_to(cut, *GENERIC, text=self._placed).output)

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

    def _observing(self, *flags: str) -> list[str]:
        return [*self.flags, "--mlir-disable-threading", *flags, "-o", os.devnull]

    def _started(self, cut: int) -> Future[State]:
        with self._submitting:
            known = self._states.get(cut)
            if known is None or (known.done() and known.exception()):
                self._states[cut] = POOL.submit(self._state_at, cut)
            return self._states[cut]

    def _state_at(self, cut: int) -> State:
        run = self.run_to(cut, *PRINTING)
        if run.died and cut == self.plan.last:
            # The whole run did not die, so the counter or a printing flag is the cause.
            run = self.runner.run(self.flags, self._source)
        if run.returncode == 0 and not run.output.strip():
            raise UserError(f"{self.runner.name} wrote no IR to the file that -o names")
        return State.of(run)
