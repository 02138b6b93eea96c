"""The program at the current step of a history, and the moves from step to step.

Methods block, and one thread at a time may call them. An interface that draws on another thread
sets `on_main`, through which every change to the program and the history is made.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import TYPE_CHECKING

from irscope.history.tree import History, Run, Step
from irscope.ir.addressing import address
from irscope.ir.change import Change
from irscope.ir.cost import CostDelta
from irscope.ir.finding import Finding
from irscope.ir.hunks import Hunk
from irscope.ir.listing import Listing
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.ir.removed_rows import diff_lines
from irscope.parser.loaded import Loaded
from irscope.session.remote import Remote
from irscope.session.rereading import pin_text, place_findings, place_lost_attributes, relation_to
from irscope.session.states import State, new_findings, route
from irscope.support.gc_pause import paused_collector
from irscope.worker.outcomes import Outcome

if TYPE_CHECKING:
    from irscope.costs.ledger import Ledger

_STEPS_AT_ONCE = 50
_NO_CHANGE = Change()


class Cursor:
    def __init__(self, remote: Remote, loaded: Loaded, history: History, is_as_given: bool) -> None:
        """`loaded` is the history's root, and `is_as_given` if it was read from the user's own file."""
        self.remote, self.program, self.history = remote, loaded.program, history
        self.on_main: Callable[[Callable[[], None]], object] = lambda action: action()
        self.on_step: Callable[[], None] = lambda: None
        """Called, through `on_main`, whenever the program or the current step has changed."""
        self.focus: int | None = None
        """The op that the last pattern step left in its root's place."""
        self._is_as_given, self._first_new_id = is_as_given, self.program.next_id
        self._ledger: Ledger | None = None
        self._state = State(loaded.findings)
        self._states = {history.root: self._state}
        self._shown: dict[Step, Change] = {history.root: Change()}
        self._open_run: Run | None = None
        self._run_changes: dict[Step, Change] = {}
        history.weights.update(loaded.weights)
        wanted, history.current = history.current, history.root
        self.go_to(wanted)

    @cached_property
    def listing(self) -> Listing:
        with paused_collector():
            return Listing(self.program)

    @property
    def ledger(self) -> "Ledger":
        from irscope.costs.ledger import Ledger

        self._ledger = self._ledger or Ledger(self.program)
        return self._ledger

    @property
    def step(self) -> Step:
        return self.history.current

    @property
    def change(self) -> Change:
        """What the current step did."""
        return self._shown.get(self.step, _NO_CHANGE)

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Those of the IR, then those of the step that made it."""
        return (*self._state.findings, *self.step.findings)

    def findings_at(self, step: Step) -> tuple[Finding, ...] | None:
        """None for a step that has not been visited, and so not checked."""
        state = self._states.get(step)
        return None if state is None else (*state.findings, *step.findings)

    def new_findings(self, step: Step) -> list[Finding]:
        """Those of a visited step that the IR before it did not have."""
        own = step.parent.findings if step.parent else ()
        earlier = (step.parent and self.findings_at(step.parent)) or ()
        # A tool's verifier speaks of the IR, which the next step inherits, and not of the step.
        inherited = [found for found in earlier if found not in own or found.kind == "verifier"]
        return new_findings(inherited, self.findings_at(step) or ())

    def program_at(self, step: Step) -> Program:
        """A copy of a visited step's."""
        program = self.program.copy()
        program.apply(route(self._state, self._states[step]))
        return program

    def change_since(self, step: Step) -> Change:
        """From a visited step to the current one, however far apart they are."""
        return route(self._states[step], self._state)

    def change_at(self, step: Step) -> Change | None:
        return self._shown.get(step)

    def diff_of(self, change: Change) -> list[str]:
        """The lines that a step would change, if it were taken from here."""
        self.listing.apply(change)
        try:
            return diff_lines(self.listing, change)
        finally:
            self.listing.apply(change.inverse())

    def change_of_run(self, run: Run) -> Change | None:
        """What its steps did together. None while it is under way, and until both its ends are visited."""
        start, end = run.steps[0].parent, run.steps[-1]
        if run is self._open_run or start not in self._states or end not in self._states:
            return None
        if end not in self._run_changes:
            self._run_changes[end] = route(self._states[start], self._states[end])
        return self._run_changes[end]

    @property
    def shown_change(self) -> Change:
        """What the current step did, or all of the folded run that it stands for."""
        whole = self.change_of_run(run) if (run := self.step.folded_run) else None
        return self.change if whole is None else whole

    def cost_of(self, change: Change) -> CostDelta:
        """What a step would do to the totals, if it were taken from here."""
        from irscope.costs.delta import cost_of_step

        return cost_of_step(self.program, change)

    def maker_of(self, op: Op) -> tuple[Step, bool]:
        """The step that added an op, and whether that is sure: else it was this step or an earlier one."""
        for step in reversed(self.history.path(self.step)):
            change = self._shown.get(step)
            if change is None or change.marks().get(op.id) == "added":
                return step, change is not None
        # Steps that were read apart need not give one op the same id.
        return (self.history.root, True) if op.id < self._first_new_id else (self.step, False)

    @contextmanager
    def one_move(self, title: str) -> Iterator[None]:
        """The steps that the block takes, one after another, are one run. If it raises, they are kept."""
        outer = self._open_run
        self._open_run = run = outer or Run(title)
        try:
            yield
        finally:
            self._open_run = outer
            if not outer and self.step.ended_run is run:
                self.on_main(self.on_step)

    def _take(self, steps: Sequence[tuple[Step, Outcome]]) -> None:
        def commit(batch: Sequence[tuple[Step, Outcome]]) -> None:
            for step, outcome in batch:
                step.line, step.run = outcome.line or step.line, self._open_run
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

    def undo(self) -> None:
        if step := self.history.undone():
            self.go_to(step)

    def redo(self) -> None:
        if step := self.history.redone():
            self.go_to(step)

    def go_to(self, step: Step) -> None:
        """A step known only by its text is read now, and so is its parent, to show what it changed."""
        parent = step.parent
        if (run := step.ended_run) and (start := run.steps[0].parent) and start not in self._states:
            self._read(start)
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
            by_tool = (self.step if relation.backwards else there).is_traced
            workspace = self.remote.workspace()
            outcome = workspace.text_step(text, there.line, relation, there.kind == "dump", by_tool)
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
        if self._ledger:
            self._ledger.update(change)
        self._state = state
        self.remote.moved(change, state.findings)
        return hunks

    def _arrive(self, step: Step) -> None:
        self.history.move_to(step)
        self.focus = None
        if step not in self._shown and step.parent in self._states:
            self._shown[step] = route(self._states[step.parent], self._state)
            if step.unchanged is None and not (step.source or step.children or self._is_as_given):
                pin_text(self.history, step, self.listing)
        if step.parent and step in self._shown:
            step.unchanged = not self._shown[step].marks()
            if step.cost is None:
                from irscope.costs.delta import cost_of_change

                step.cost = cost_of_change(self.program, self._shown[step])
            place_findings(step, self.program, self._shown[step])
