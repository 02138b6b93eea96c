"""The application: builds the parts, connects them, and gives each key to its action."""

import asyncio
import signal
from collections.abc import Callable
from functools import partial
from typing import ClassVar

from textual.app import App
from textual.binding import Binding, BindingType
from textual.command import CommandPalette
from textual.events import Event, Key, Paste

from irscope.session.origin import Options
from irscope.support.errors import ENDING_SIGNALS, Cancelled, UserError
from irscope.support.theme import Theme
from irscope.tui.actions.authoring import Authoring
from irscope.tui.actions.copying import Copying
from irscope.tui.actions.costs import Costs
from irscope.tui.actions.edit import Editing
from irscope.tui.actions.exercises import Exercises
from irscope.tui.actions.footer import key_hints
from irscope.tui.actions.history import HistoryActions
from irscope.tui.actions.lineage import AcrossSteps
from irscope.tui.actions.navigation import Navigation
from irscope.tui.actions.opening import Opening
from irscope.tui.actions.outline import Outlining
from irscope.tui.actions.presenting import Presenting
from irscope.tui.actions.review import Reviewing
from irscope.tui.actions.rewrite import Rewriting
from irscope.tui.actions.save import Saving
from irscope.tui.actions.strategies import Strategies
from irscope.tui.actions.table import ACTIONS, GLYPHS, WITHOUT_A_FILE, Action, key_tables
from irscope.tui.actions.trace import Tracing
from irscope.tui.actions.view import Viewing
from irscope.tui.document import OpenDocument
from irscope.tui.job_queue import JobQueue
from irscope.tui.keyboard import Keyboard
from irscope.tui.screens.main import Panes
from irscope.tui.ui import Ui
from irscope.tui.updater import PaneUpdater
from irscope.tui.watcher import FileWatcher


class IrscopeApp(App[str]):
    """It exits with a message if the file it was started on cannot be opened."""

    CSS_PATH = "app.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "present(1)", show=False, priority=True),
        Binding("backspace", "present(-1)", show=False, priority=True),
        *(Binding(each.keys, each.command, show=False) for each in ACTIONS.values() if each.keys),
    ]

    def __init__(self, start: Callable[[Opening], None], theme: Theme, options: Options) -> None:
        """`start` opens the first document, once the screen is there."""
        super().__init__()
        self._start, self._progress_frame = start, 0
        self._keyboard = Keyboard(self, super().on_event)
        self.ui = ui = Ui(self, theme)
        self.document = document = OpenDocument(ui)
        self.jobs = jobs = JobQueue(self.call_from_thread, self._failed)
        self._value_checks = JobQueue(self.call_from_thread, self._failed)
        self.panes = panes = Panes(document, jobs, ui, lambda: self.action_perform("apply_chosen"))
        self._updater = PaneUpdater(document, panes, self._value_checks, ui)
        self._watcher = FileWatcher(document, jobs, ui, panes)
        document.on_attach, document.on_refresh = self._attached, self._refreshed
        document.on_select = panes.show

        exercises = Exercises(document, jobs, ui, panes)
        self._exercises, document.on_step = exercises, self._stepped
        check_answer = partial(self._perform, ACTIONS["check_answer"])
        self.presenting = Presenting(document, jobs, ui, panes, check_answer)
        self.editing = Editing(document, jobs, ui)
        self.opening = Opening(document, jobs, ui, options, self.presenting.toggle_presenting)
        saving = Saving(document, jobs, ui, panes.views, lambda: self.action_perform("save_test"))
        self.tracing = Tracing(document, jobs, ui, saving.ask_and_write)
        history = HistoryActions(document, jobs, ui, panes.history, self.presenting.toggle_presenting)
        self.across_steps = AcrossSteps(document, jobs, ui, panes)
        self.reviewing = Reviewing(document, jobs, ui, self.opening, self.tracing)
        self.action_groups = (
            self.reviewing,
            *(self.presenting, self.editing, self.opening, saving, self.tracing, history),
            Navigation(document, jobs, ui, panes, history.pick_step),
            *(self.across_steps, exercises, Authoring(document, jobs, ui, panes)),
            Copying(document, jobs, ui, panes),
            Costs(document, jobs, ui, panes),
            Outlining(document, jobs, ui, panes),
            Rewriting(document, jobs, ui, panes),
            Strategies(document, jobs, ui, panes),
            Viewing(document, jobs, ui, panes, key_tables() | {"Signs": GLYPHS}),
        )

    def get_default_screen(self) -> Panes:
        return self.panes

    def on_mount(self) -> None:
        self.set_interval(0.1, self._show_progress)
        self.set_interval(1, self._watcher.poll_input)
        self._show_keys()
        self.run_worker(self._keyboard.serve(), group="keyboard")
        self.panes.call_later(self._start, self.opening)
        for number in ENDING_SIGNALS if not self.is_headless else ():
            if signal.getsignal(number) != signal.SIG_IGN:
                # Leaving in the ordinary way gives the terminal back, and flushes the autosave.
                asyncio.get_running_loop().add_signal_handler(number, self.exit, None, 128 + number)

    def on_unmount(self) -> None:
        self.reviewing.close()
        self.jobs.close()
        self._value_checks.close()
        self.document.detach()

    async def on_event(self, event: Event) -> None:
        if isinstance(event, Key) and not event.is_forwarded:
            self.panes.outline.builder.give_way()
            self._keyboard.press(event)
        else:
            await super().on_event(event)

    def on_paste(self, event: Paste) -> None:
        """A dialog's field takes a paste before it gets here."""
        if self.document.selection and self.screen is self.panes and event.text.strip():
            self.editing.offer_paste(event.text, self.opening.open_paste)

    def on_descendant_focus(self) -> None:
        if not self._progress_frame:
            self._show_keys()

    def on_resize(self) -> None:
        self.call_after_refresh(self._show_keys)

    @property
    def is_working(self) -> bool:
        """Whether background work is still to reach the screen."""
        is_drawing = any(not worker.is_finished and worker.group != "keyboard" for worker in self.workers)
        is_idle = self.jobs.idle and self._value_checks.idle and self._keyboard.is_idle
        return is_drawing or self._progress_frame > 0 or bool(self.ui.printed) or not is_idle

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "present":
            is_typing = self.screen is not self.panes or self.panes.find.has_focus
            return bool(self.document.presented) and not is_typing
        if action == "perform" and not self.document.selection:
            return ACTIONS[str(parameters[0])].method in WITHOUT_A_FILE
        return True

    def action_perform(self, name: str) -> None:
        action = ACTIONS[name]
        if action.waits and self.jobs.will_move:
            self._keyboard.hold()
            self.jobs.submit("Waiting", lambda: action, self._perform)
        else:
            self._perform(action)

    def _perform(self, action: Action) -> None:
        try:
            action.method(action.owner(self.action_groups))
        except UserError as error:
            self._failed(error)
        finally:
            self._keyboard.release()

    def action_present(self, direction: int) -> None:
        self.presenting.advance(direction)

    def action_command_palette(self) -> None:
        commands = [
            (each.title, partial(self.run_action, each.command), " or ".join(each.shown_keys))
            for each in ACTIONS.values()
        ]
        if not isinstance(self.screen, CommandPalette):
            self.search_commands(commands)

    def _failed(self, error: Exception) -> None:
        if self.document.selection or not isinstance(error, Cancelled):
            self.ui.failed(error)

    def _attached(self) -> None:
        self._updater.attached()
        self._watcher.attached()
        self._show_keys()

    def _stepped(self) -> None:
        self._exercises.notice_goal()
        if not self._progress_frame:
            self._show_keys()

    def _refreshed(self) -> None:
        self.panes.history.show(self.document.session, self.ui.theme, follow=False)
        if not self._progress_frame:
            self._show_keys()

    def _show_keys(self) -> None:
        hints = key_hints(self.document, self.panes.focused_pane, self.panes.has_class("outlined"))
        if self.reviewing.running:
            hints.insert(0, ("Q", "review", "show_review"))
        self.panes.keys.show_keys(hints, self.ui.theme)

    def _show_progress(self) -> None:
        if self.jobs.is_slow:
            self._progress_frame += 1
            self.panes.keys.show_progress(self.jobs.label, self._progress_frame, self.ui.theme)
        elif self._progress_frame:
            self._progress_frame = 0
            self._show_keys()
        # It waits for the work to end, since a step clears the messages.
        if self.ui.printed and self.jobs.idle:
            self.ui.show_printed()
