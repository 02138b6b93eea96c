"""Actions for a student: check an answer, ask for a hint, give up."""

from typing import TYPE_CHECKING, Literal, cast

from irscope.exercises import progress
from irscope.history.tree import Step
from irscope.support.errors import UserError
from irscope.tui.controller import PaneController
from irscope.tui.widgets.note import Note

if TYPE_CHECKING:
    from irscope.tui.widgets.elements import ElementsView

_HELP = "i gives a hint, and U the answer."


class Exercises(PaneController):
    def check_answer(self) -> None:
        from irscope.exercises import picks

        here = self.document.here
        # So an author can try a goal, and a student one that they gave up.
        asked = (
            progress.asked_at(here.session.step) or progress.last_goal(here.session.history) or self._asked()
        )
        assert asked.exercise
        if asked.exercise.pick and asked is not here.session.step:
            raise UserError(f"The exercise is about step {asked.number}: undo to go back to it.")
        if asked.exercise.kind == "goal":
            self._check_goal(asked, is_quiet=False)
        elif asked.exercise.kind == "question":
            self._settle(asked, "shown")
        else:
            picks.check_pick(here.program, asked)
            is_op = asked.exercise.kind == "op"
            picked, is_right = (
                (here.op.label, here.op.id == picks.wanted_op(here.program, asked).id)
                if is_op
                else self._picked_element(asked)
            )
            if is_right:
                self._settle(asked, "solved")
            else:
                self.ui.tell(f"It is not {picked}. Move to another {asked.exercise.kind}; {_HELP}")

    def _picked_element(self, asked: Step) -> tuple[str, bool]:
        from irscope.exercises.picks import is_wanted_element

        view = cast("ElementsView", self.panes.views.view)
        if self.panes.views.active != "elements" or not view.chain:
            raise UserError(f"Select {asked.focus} and press e, then move to the element with the arrows.")
        trail = view.chain.trail(view.stage, view.index)
        return view.element, is_wanted_element(self.document.here.program, asked, view.chain, trail)

    def notice_goal(self) -> None:
        """After each step, so that a student hears of success without asking."""
        step = self.document.session.step
        if step.is_attempt and (asked := progress.asked_at(step)) and asked.is_open and asked.goal:
            self._check_goal(asked, is_quiet=True)

    def _check_goal(self, asked: Step, is_quiet: bool) -> None:
        from irscope.exercises.goals import shortfall

        session = self.document.session

        def work() -> str | None:
            is_wanted = self.document.holds(session) and progress.last_goal(session.history) is asked
            return shortfall(session, asked) if is_wanted and (asked.is_open or not is_quiet) else None

        def judged(lack: str | None) -> None:
            if lack == "":
                self._settle(asked, "solved")
                self.ui.tell("The goal is reached." + " Space goes on." * bool(self.document.presented))
            elif lack and not is_quiet:
                self.ui.tell(f"Not yet: {lack}. {_HELP}", seconds=8)

        self.jobs.submit("Checking the goal", work, judged, "goal" if is_quiet else "asked goal")

    def give_hint(self) -> None:
        asked = self._asked()
        assert asked.exercise
        if not (hints := asked.exercise.hints):
            raise UserError("This exercise has no hint. U shows the answer.")
        given = len(hints)
        if asked.progress:
            given = asked.progress.hints = min(asked.progress.hints + 1, given)
        shown, more = [Note(hint, self.ui.theme) for hint in hints[:given]], given < len(hints)
        self.ui.show(f"Hint {given} of {len(hints)}", shown, "gives the next" * more, self.give_hint)

    def give_up(self) -> None:
        asked = self._asked()
        self._settle(asked, "shown")
        if asked is self.document.session.step and asked.exercise and asked.exercise.kind == "op":
            from irscope.exercises.picks import wanted_op

            self.document.select(wanted_op(self.document.here.program, asked), remember=True)

    def show_all_steps(self) -> None:
        progress.show_all(self.document.session.history)
        self.document.refresh()

    def _asked(self) -> Step:
        if not (asked := progress.asked_at(self.document.session.step)):
            raise UserError("This step has no exercise. Z writes one.")
        return asked

    def _settle(self, asked: Step, outcome: Literal["solved", "shown"]) -> None:
        progress.settle(self.document.session.history, asked, outcome)
        self.ui.clear()
        self.panes.remove_class("zoomed")
        self.panes.details.open("note")
        self.document.refresh()
