"""One open document: where it came from, the steps taken on it, and the workers that serve it."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING

from irscope.history.tree import History, Step
from irscope.ir.finding import Finding
from irscope.ir.offers import Hint, Offer, OrderReport, PatternInfo
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.ir.verdict import Verdict
from irscope.parser.loaded import Loaded
from irscope.session.cursor import Cursor
from irscope.session.on_disk import OnDisk
from irscope.session.origin import Options, Origin
from irscope.session.remote import Remote
from irscope.session.rereading import relation_to
from irscope.session.values import needs_a_check, prepare_check
from irscope.support.closing import Closing
from irscope.support.gc_pause import paused_collector
from irscope.worker.client import Worker
from irscope.worker.outcomes import Outcome, Reported

if TYPE_CHECKING:
    from irscope.lineage.narrowing import Narrowing

PATTERN_SECONDS = 10
"""How long the patterns may take at one op before one is taken to hang."""


class Session(Cursor, Closing):
    def __init__(
        self, origin: Origin, options: Options, history: History | None = None, worker: Worker | None = None
    ) -> None:
        """A `worker` that is lent is left open."""
        self.origin, self.options = origin, options
        self.worker, self._owns_worker = worker or Worker(), worker is None
        self.closed = threading.Event()
        self.on_value_check: Callable[[Step, Callable[[], Verdict]], object] | None = None
        """If set, is handed the slow part of each step's value check, when the step is first reached."""
        self.narrowing: Narrowing | None = None
        """The steps that answer the user's last question across steps."""
        self._handed_over: set[Step] = set()
        try:
            remote = Remote(self.worker, options)
            self.loaded = loaded = _opened(remote, origin, history)
            history = history or History(Step(origin.short_name, "input", source=_text_of(loaded.program)))
            super().__init__(remote, loaded, history, bool(origin.data))
        except BaseException:
            self.close()
            raise
        origin.chunks = origin.chunks or loaded.chunks
        self.chunk = options.chunk or loaded.chunk
        self.on_disk = (
            origin.on_disk.setdefault(self.chunk, OnDisk(origin.path, origin.data, self.chunk))
            if origin.path and origin.data and origin.path.is_file()
            else None
        )

    def close(self) -> None:
        self.closed.set()
        if self.origin.log:
            self.origin.log.stop()
        if self._owns_worker:
            self.worker.close()

    def reported(self, finding: Finding) -> Reported:
        """A finding of the current step, placed in the file as given."""
        return Reported.of(self.program, finding, self.origin.name, self.origin.given_text)

    # Questions for the patterns.

    def pattern_infos(self, reload: bool = False) -> list[PatternInfo]:
        return self.remote.workspace(PATTERN_SECONDS).pattern_infos(reload)

    def pattern_code(self, name: str) -> str:
        return self.remote.workspace(PATTERN_SECONDS).pattern_code(name)

    def offers_at(self, op: int) -> list[Offer]:
        return self.remote.workspace(PATTERN_SECONDS).offers_at(op)

    def ops_with_a_match(self, ops: Sequence[int]) -> dict[int, bool]:
        return self.remote.workspace(PATTERN_SECONDS).ops_with_a_match(ops)

    def all_matches(self, costs: bool = False) -> list[Offer]:
        return self.remote.workspace(self._search_seconds * (10 if costs else 1)).all_matches(costs)

    def match_counts(self, within: Op) -> Counter[str]:
        """By pattern."""
        inside = {op.id for op in self.program.walk(within)}
        return Counter(match.pattern for match in self.all_matches() if match.op in inside)

    def hint(self, op: int) -> Hint:
        return self.remote.workspace().hint(op)

    def next_match(self, after: int | None, backwards: bool = False) -> Offer | None:
        return self.remote.workspace(self._search_seconds).next_match(after, backwards)

    def order_report(self, op: int) -> OrderReport:
        return self.remote.workspace().order_report(op)

    def preview(self, line: str) -> Outcome:
        """Work out a pattern step without taking it."""
        return self.remote.workspace(self._search_seconds).pattern_step(line)

    @property
    def _search_seconds(self) -> float:
        return PATTERN_SECONDS + len(self.program.ops) / 1000

    # Taking steps.

    def apply(self, line: str) -> Step:
        """Take one pattern step. Raises StepRefused."""
        self._take([(Step(line), self.preview(line))])
        return self.step

    def apply_run(self, title: str, lines: Sequence[str]) -> None:
        """Take pattern steps as one move. If one is refused, those before it are kept."""
        with self.one_move(title):
            for line in lines:
                self.apply(line)

    def apply_to_fixed_point(
        self,
        names: Sequence[str],
        within: int | None = None,
        progress: Callable[[int], object] = lambda _: None,
    ) -> tuple[int, str | None]:
        """The number of steps taken, and why they were stopped short, if they were."""
        count, stopped = 0, None
        patterns = ", ".join(names) if len(names) <= 3 else f"{len(names)} patterns"
        with self.one_move(f"repeat {patterns}"):
            for outcomes, stopped in self.remote.workspace().fixed_point(names, within):
                self._take([(Step(outcome.line), outcome) for outcome in outcomes])
                count += len(outcomes)
                progress(count)
                if stopped:
                    break
                self.remote.workspace()  # Sends the steps.
        return count, stopped

    def add_branches(self, branches: Iterable[Sequence[str]]) -> None:
        """Take each series of pattern steps, starting from the current step every time."""
        start = self.step
        for lines in branches:
            self.go_to(start)
            for line in lines:
                self.apply(line)

    def add_text_step(self, step: Step, data: bytes | None = None) -> Outcome:
        """Go on to the text that `step.source` gives, or to `data`, read as a user's file is."""
        source = step.source() if data is None and step.source else data
        assert source is not None
        relation = relation_to(self.listing, source, self.step)
        outcome = self.remote.workspace().text_step(source, step.line, relation, is_dump=False)
        if data is None or outcome.change.before or outcome.change.after:
            step.source = None
            self._take([(step, outcome)])
        return outcome

    def reformatted(self) -> str:
        return self.remote.workspace().custom_form()

    def reformat(self) -> None:
        """Go on to the IR as MLIR prints it."""
        self.add_text_step(Step("reformat", "edit"), self.reformatted().encode())

    # Values.

    def _arrive(self, step: Step) -> None:
        super()._arrive(step)
        self.request_value_check()

    def request_value_check(self) -> None:
        if (
            self.on_value_check
            and self.step not in self._handed_over
            and (check := self.prepare_value_check())
        ):
            self._handed_over.add(self.step)
            self.on_value_check(self.step, check)

    def prepare_value_check(self) -> Callable[[], Verdict] | None:
        """Cut out what the current step touched. The returned call is slow, and safe on any thread."""
        step = self.step
        if step.parent is None or not needs_a_check(step) or step not in self._shown:
            return None
        return prepare_check(step, self.program, self._states, self.change, self.history.weights, self.worker)

    def compare_with(self, earlier: Step) -> Verdict:
        """Whether the current step has the values of a visited one, whatever came between."""
        leap = Step(self.step.line, "edit", parent=earlier)
        states, change = {earlier: self._states[earlier], leap: self._state}, self.change_since(earlier)
        return prepare_check(leap, self.program, states, change, self.history.weights, self.worker)()

    def value_check(self, step: Step) -> Verdict | None:
        """Check a step now. None for the input, which has nothing to be compared with."""
        if step is not self.step:
            self.go_to(step)
        if check := self.prepare_value_check():
            check()
        return step.verdict


def _opened(remote: Remote, origin: Origin, history: History | None) -> Loaded:
    """A history opens on the file that it started from, if that is at hand, to keep its line numbers."""
    if history is None:
        return remote.open(origin.data, origin.name)
    start = history.text_of(history.root)
    if origin.data and (loaded := remote.open(origin.data, origin.name)).program.text() == start:
        return loaded
    origin.data = b""
    return remote.open(start, origin.name, history.root.kind == "dump")


def _text_of(program: Program) -> Callable[[], str]:
    """Joins the text only when it is wanted: opening a large file should not pay for that."""
    records = list(program.ops.values())

    @cache
    def text() -> str:
        with paused_collector():
            return Program(records).text()

    return text
