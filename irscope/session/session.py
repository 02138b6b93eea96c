"""One open document: its history, the program at the current step, and the workers that serve it.

Methods block, and one thread at a time may call them. An interface that draws on another thread
sets `on_main`, through which every change to the program and the history is made.
"""

import threading
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial

from msgspec.structs import replace

from irscope.history.tree import History, Step
from irscope.ir.addressing import address
from irscope.ir.change import Change
from irscope.ir.finding import Finding
from irscope.ir.hunks import Hunk
from irscope.ir.listing import Listing
from irscope.ir.offers import Offer, OrderReport, PatternInfo
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.ir.verdict import Verdict
from irscope.parser.loaded import Loaded
from irscope.session.on_disk import OnDisk
from irscope.session.origin import Options, Origin
from irscope.session.remote import Remote
from irscope.session.rereading import pin_text, place_lost_attributes, relation_to
from irscope.session.states import State, route
from irscope.session.values import ValueChecker, last_touched
from irscope.support.collector import paused_collector
from irscope.support.errors import UserError
from irscope.worker.client import Engine, blaming_the_file, start_engine
from irscope.worker.outcomes import Outcome

PATTERN_SECONDS = 10
"""How long the patterns may take at one op before one is taken to hang."""
_STEPS_AT_ONCE = 50


class Session:
    def __init__(
        self, origin: Origin, options: Options, history: History | None, engine: Engine | None
    ) -> None:
        self.origin, self.options = origin, options
        self.engine = engine or start_engine()
        self.remote = Remote(self.engine, options.patterns, options.opt)
        self.values = ValueChecker()
        self.closed = threading.Event()
        self.on_main: Callable[[Callable[[], None]], object] = lambda action: action()
        self.on_step: Callable[[], None] = lambda: None
        """Called, through `on_main`, whenever the program or the current step has changed."""
        self.on_value_check: Callable[[Step, Callable[[], Verdict]], object] | None = None
        """If set, is handed the slow part of each step's value check, when the step is first reached."""
        self._handed_over: set[Step] = set()
        try:
            with blaming_the_file(origin.name):
                self.loaded = self._opened(history)
        except UserError:
            self.close()
            raise
        self.program = self.loaded.program
        self._first_new_id = self.program.next_id
        origin.chunks = origin.chunks or self.loaded.chunks
        self.chunk = options.chunk or self.loaded.chunk
        self.on_disk = (
            origin.on_disk.setdefault(self.chunk, OnDisk(origin.path, origin.data, self.chunk))
            if origin.path and origin.data and origin.path.is_file()
            else None
        )
        self.history = history or History(Step(origin.short_name, "input", source=self._input_text()))
        self.history.weights.update(self.loaded.weights)
        self._state = State(self.loaded.findings)
        self._states = {self.history.root: self._state}
        self._shown: dict[Step, Change] = {self.history.root: Change()}
        self.focus: int | None = None
        """The op that the last pattern step left in its root's place."""
        wanted, self.history.current = self.history.current, self.history.root
        try:
            self.go_to(wanted)
        except UserError:
            self.close()
            raise

    def _opened(self, history: History | None) -> Loaded:
        """A history opens on the file that it started from, if that is at hand, to keep its line numbers."""
        origin, options = self.origin, self.options
        start = history.text_of(history.root) if history else None
        if origin.data or start is None:
            loaded = self.remote.open(origin.data, origin.name, options.chunk, options.opt)
            if start is None or loaded.program.text() == start:
                return loaded
            origin.data = b""
        is_dump = history is not None and history.root.kind == "dump"
        return self.remote.open(start, origin.name, options.chunk, options.opt, is_dump)

    @staticmethod
    def open_text(text: str, name: str = "<input>", options: Options | None = None) -> "Session":
        return Session(Origin(name, data=text.encode()), options or Options(), None, None)

    @staticmethod
    def open_history(history: History, name: str, options: Options | None = None) -> "Session":
        return Session(Origin(name), options or Options(), history, None)

    def _input_text(self) -> Callable[[], str]:
        """Joins the text only when it is wanted: opening a large file should not pay for that."""
        records = list(self.program.ops.values())

        @cache
        def text() -> str:
            with paused_collector():
                return Program(records).text()

        return text

    def close(self) -> None:
        self.closed.set()
        if self.origin.log:
            self.origin.log.stop()
        self.engine.close()
        self.values.close()

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def listing(self) -> Listing:
        with paused_collector():
            return Listing(self.program)

    @property
    def step(self) -> Step:
        return self.history.current

    @property
    def change(self) -> Change:
        """What the current step did."""
        return self._shown.get(self.step, Change())

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Those of the IR, then those of the step that made it."""
        return (*self._state.findings, *self.step.findings)

    def findings_at(self, step: Step) -> tuple[Finding, ...] | None:
        """None for a step that has not been visited, and so not checked."""
        state = self._states.get(step)
        return None if state is None else (*state.findings, *step.findings)

    def change_at(self, step: Step) -> Change | None:
        return self._shown.get(step)

    def maker_of(self, op: Op) -> tuple[Step, bool]:
        """The step that added an op, and whether that is sure: else it was this step or an earlier one."""
        for step in reversed(self.history.path(self.step)):
            change = self._shown.get(step)
            if change is None or change.marks().get(op.id) == "added":
                return step, change is not None
        # Steps that were read apart need not give one op the same id.
        return (self.history.root, True) if op.id < self._first_new_id else (self.step, False)

    # Questions for the patterns.

    def pattern_infos(self, reload: bool = False) -> list[PatternInfo]:
        infos: list[PatternInfo] = self.remote.ask("pattern_infos", reload, seconds=PATTERN_SECONDS)
        return infos

    def pattern_code(self, name: str) -> str:
        code: str = self.remote.ask("pattern_code", name, seconds=PATTERN_SECONDS)
        return code

    def offers_at(self, op: int) -> list[Offer]:
        offers: list[Offer] = self.remote.ask("offers_at", op, seconds=PATTERN_SECONDS)
        return offers

    def ops_with_a_match(self, ops: Sequence[int]) -> dict[int, bool]:
        found: dict[int, bool] = self.remote.ask("ops_with_a_match", ops, seconds=PATTERN_SECONDS)
        return found

    def all_matches(self) -> list[Offer]:
        offers: list[Offer] = self.remote.ask("all_matches", seconds=self._search_seconds)
        return offers

    def next_match(self, after: int | None, backwards: bool = False) -> Offer | None:
        offer: Offer | None = self.remote.ask("next_match", after, backwards, seconds=self._search_seconds)
        return offer

    def order_report(self, op: int) -> OrderReport:
        report: OrderReport = self.remote.ask("order_report", op)
        return report

    def preview(self, line: str) -> Outcome:
        """Work out a pattern step without taking it."""
        outcome: Outcome = self.remote.ask("pattern_step", line, seconds=self._search_seconds)
        return outcome

    @property
    def _search_seconds(self) -> float:
        return PATTERN_SECONDS + len(self.program.ops) / 1000

    # Taking steps.

    def apply(self, line: str) -> Step:
        """Take one pattern step. Raises StepRefused."""
        self._take([(Step(line), self.preview(line))])
        return self.step

    def apply_to_fixed_point(
        self,
        names: Sequence[str],
        within: int | None = None,
        progress: Callable[[int], object] = lambda _: None,
    ) -> tuple[int, str | None]:
        """The number of steps taken, and why they were stopped short, if they were."""
        self.remote.ask("begin_fixed_point", names, within)
        count, stopped = 0, None
        while not stopped and (batch := self.remote.ask("next_batch")):
            outcomes, stopped = batch
            self._take([(Step(outcome.line), outcome) for outcome in outcomes])
            count += len(outcomes)
            progress(count)
        return count, stopped

    def add_text_step(self, step: Step, data: bytes | None = None) -> Outcome:
        """Go on to the text that `step.source` gives, or to `data`, read as a user's file is."""
        source = step.source() if data is None and step.source else data
        assert source is not None
        relation = relation_to(self.listing, source, self.step)
        outcome: Outcome = self.remote.ask("text_step", source, step.line, self.options.opt, relation)
        if data is None or outcome.change.before or outcome.change.after:
            step.source = None
            self._take([(step, outcome)])
        return outcome

    def _take(self, steps: Sequence[tuple[Step, Outcome]]) -> None:
        def commit(batch: Sequence[tuple[Step, Outcome]]) -> None:
            for step, outcome in batch:
                step.line = outcome.line or step.line
                step.findings += outcome.step_findings
                step.hunks = self._move(self._state.derived(outcome.change, outcome.findings))
                self.history.weights.update(outcome.weights)
                self.history.add(self.step, step)
                self._states[step] = self._state
                self._arrive(step)
                if outcome.focus in self.program.ops:
                    self.focus = outcome.focus
                    step.focus = address(self.program, self.program.ops[outcome.focus])
            self.on_step()

        # A run of thousands of steps must leave the interface time to draw.
        for start in range(0, len(steps), _STEPS_AT_ONCE):
            self.on_main(partial(commit, steps[start : start + _STEPS_AT_ONCE]))

    # Moving through the history.

    def undo(self) -> None:
        if step := self.step.parent:
            while step.is_idle and step.parent:
                step = step.parent
            self.go_to(step)

    def redo(self) -> None:
        if step := self.step.followed:
            while step.is_idle and step.followed:
                step = step.followed
            self.go_to(step)

    def go_to(self, step: Step) -> None:
        """A step known only by its text is read now, and so is its parent, to show what it changed."""
        parent = step.parent
        if parent and parent not in self._states:
            self._read(parent)
        if step not in self._states:
            if parent:
                self._visit(parent)
            self._read(step)
        self._visit(step)

    def _read(self, step: Step) -> None:
        """From a neighbour that has been read, if any: a step's change must not depend on the way to it."""

        def read(there: Step) -> Outcome:
            text = self.history.text_of(there)
            relation = relation_to(self.listing, text, self.step, there)
            outcome: Outcome = self.remote.ask(
                "text_step", text, there.line, self.options.opt, relation, there.kind == "dump"
            )
            self._states.setdefault(there, self._state.derived(outcome.change, outcome.findings))
            self.history.weights.update(outcome.weights)
            return outcome

        has_parent = step.parent in self._states
        if later := [child for child in step.children if child in self._states]:
            for known in (*later, step) if has_parent else later:
                assert known.parent
                self._visit(known)
                outcome = read(known.parent)
                self._shown[known] = outcome.change.inverse()
                place_lost_attributes(known, outcome.step_findings)
        elif step.parent and has_parent:
            if step.parent is not self.step:
                self._visit(step.parent)
            place_lost_attributes(step, read(step).step_findings)
        else:
            read(step)

    def _visit(self, step: Step) -> None:
        def commit() -> None:
            target = self._states[step]
            if target is not self._state:
                self._move(target)
            self._arrive(step)
            self.on_step()

        self.on_main(commit)

    def _move(self, state: State) -> tuple[Hunk, ...]:
        change = route(self._state, state)
        hunks = self.listing.apply(change)
        self._state = state
        self.remote.moved(change, state.findings)
        return hunks

    def _arrive(self, step: Step) -> None:
        self.history.move_to(step)
        self.focus = None
        if step not in self._shown and step.parent in self._states:
            self._shown[step] = route(self._states[step.parent], self._state)
            if step.unchanged is None and not (step.source or step.children or self.origin.data):
                pin_text(self.history, step, self.listing)
        if step.parent and step in self._shown:
            step.unchanged = not self._shown[step].marks()
            if not all(found.has_op for found in step.findings):
                blamed = last_touched(self.program, self._shown[step])
                step.findings = tuple(
                    found if found.has_op else replace(found, op=blamed) for found in step.findings
                )
        self.request_value_check()

    # Values.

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
        if step.parent is None or step.verdict or step not in self._shown:
            return None
        return self.values.prepare(step, self.program, self._states, self.change, self.history.weights)

    def value_check(self, step: Step) -> Verdict | None:
        """Check a step now. None for the input, which has nothing to be compared with."""
        if step is not self.step:
            self.go_to(step)
        if check := self.prepare_value_check():
            check()
        return step.verdict
