"""Writing a step's exercise, one part at a time."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from msgspec.structs import replace

from irscope.exercises import progress
from irscope.history.exercise import GOALS, PHRASES, Exercise
from irscope.history.tree import Step
from irscope.ir.addressing import address
from irscope.support.errors import UserError
from irscope.tui.controller import PaneController
from irscope.tui.screens.dialogs import NoteEditor
from irscope.tui.ui import Choice, nothing

if TYPE_CHECKING:
    from irscope.tui.widgets.elements import ElementsView


class Authoring(PaneController):
    def write_exercise(self) -> None:
        step = self.document.session.step
        if step.is_open and step.exercise:
            edit = partial(self._menu, step, step.exercise)
            choices: list[Choice] = [("Leave it", "", nothing), ("Edit it", "which shows its answer", edit)]
            self.ui.choose("This exercise is still open", choices)
        elif step.exercise:
            self._menu(step, step.exercise)
        else:
            self._edit(step, "What the student is asked", "", lambda text: Exercise(text))

    def _menu(self, step: Step, draft: Exercise) -> None:
        def text(heading: str, old: str, revised: Callable[[str], Exercise]) -> Choice:
            return heading, " ".join(old.split()), partial(self._edit, step, heading, old, revised)

        def with_hint(place: int, hint: str) -> Exercise:
            hints = *draft.hints[:place], hint, *draft.hints[place + 1 :]
            return replace(draft, hints=tuple(filter(str.strip, hints)))

        def goal(line: str) -> None:
            phrases = (" ".join(phrase.split()) for phrase in line.split(","))
            self._go_on(step, replace(draft, pick="", goal=tuple(filter(None, phrases))))

        def pick(what: str, **shown: Any) -> None:
            vars(step).update(shown)
            self._go_on(step, replace(draft, pick=what, goal=()))

        here, goals = self.document.here, ", ".join(draft.goal)
        op, view = address(here.program, here.op), cast("ElementsView", self.panes.views.view)
        choices: list[Choice] = [
            ("Done", f"not kept, since {draft.fault}" if draft.fault else "", nothing),
            text("Question", draft.ask, lambda ask: replace(draft, ask=ask)),
            text("Answer", draft.answer, lambda answer: replace(draft, answer=answer)),
            *(text(f"Hint {n + 1}", hint, partial(with_hint, n)) for n, hint in enumerate(draft.hints)),
            text("Add a hint", "", partial(with_hint, len(draft.hints))),
            (
                "Goal",
                goals,
                partial(self.ui.ask, "Goal", goal, goals, f"With commas between: {GOALS}", PHRASES),
            ),
            ("Have the selected op picked", op, partial(pick, op)),
        ]
        if self.panes.views.active == "elements" and view.chain:
            element, sizes = view.element, dict(view.chain.free_sizes)
            keep = partial(pick, element, focus=op, view="elements", sizes=sizes)
            choices.append(("Have this element picked", element, keep))
        if draft.kind != "question":
            choices.append(("Only ask", f"and drop {draft.pick or 'the goal'}", partial(pick, "")))
        choices.append(("Remove the exercise", "", partial(self._keep, step, None)))
        self.ui.choose(f"Exercise of step {step.number}", choices)

    def _edit(self, step: Step, heading: str, old: str, revised: Callable[[str], Exercise]) -> None:
        def autosave(text: str) -> None:
            if not revised(text).fault and revised(text) != step.exercise:
                self._keep(step, revised(text))

        self.ui.open(NoteEditor(heading, old, autosave), lambda text: self._go_on(step, revised(text)))

    def _go_on(self, step: Step, draft: Exercise) -> None:
        """A draft that a file could not hold stays in the menu, and the step keeps what it had."""
        from irscope.exercises.goals import check_goal

        if not draft.fault:
            self._keep(step, draft)
        self._menu(step, draft)
        if draft.goal and draft.fault:
            raise UserError(draft.fault)
        if draft.goal:
            self.jobs.submit("Checking the goal", partial(check_goal, self.document.session, step))
        elif draft.pick and draft.pick in (step.focus, step.element):
            self.ui.tell("The step opens on the answer. Select another, and write its note again with m.")

    def _keep(self, step: Step, exercise: Exercise | None) -> None:
        progress.rewrite(self.document.session.history, step, exercise)
        self.panes.details.open("note")
        self.document.refresh()
        self.document.save_change(step)
