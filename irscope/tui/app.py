"""The application: one session, one selection, and the plumbing between actions and panes."""

import asyncio
import signal
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, ClassVar

from textual.app import App
from textual.binding import Binding, BindingType
from textual.events import Event, Key, Paste

from irscope.history.tree import Step
from irscope.ir.offers import Offer
from irscope.ir.ops import ROOT, Op
from irscope.ir.verdict import Verdict
from irscope.session.origin import Options
from irscope.session.session import Session
from irscope.session.status import Status
from irscope.support.errors import ENDING_SIGNALS, Cancelled, UserError
from irscope.support.theme import Theme
from irscope.tui.actions.table import ACTIONS
from irscope.tui.keyboard import Keyboard
from irscope.tui.messages import OpChosen
from irscope.tui.printed import Printed
from irscope.tui.runner import GO_TO, Runner
from irscope.tui.screens.main import Panes
from irscope.tui.selection import Annotations, Selection, first_value, surviving_op
from irscope.tui.text import printable
from irscope.tui.theming import textual_theme

if TYPE_CHECKING:
    from textual.command import Provider

    from irscope.history.autosave import Autosave
    from irscope.tracing.traces import Traces

_WITHOUT_A_FILE = ("pick", "leave", "cancel", "show_help", "choose_theme")
_HINTS = ("apply_chosen", "undo", "next_match", "definition", "find", "export", "show_elements", "preview")
_MORE_HINTS = ("redo", "next_finding", "zoom", "leave", "show_help")


def _commands() -> "type[Provider]":
    from irscope.tui.screens.help import ActionCommands

    return ActionCommands


class IrscopeApp(App[str]):
    """It exits with a message if the file it was started on cannot be opened."""

    PROGRESS_AFTER = 0.25
    """Seconds of work before the key bar gives way to a progress line."""
    CSS_PATH = "app.tcss"
    COMMANDS: ClassVar = {_commands}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "present(1)", show=False, priority=True),
        Binding("backspace", "present(-1)", show=False, priority=True),
        *(
            Binding(action.keys, f"perform({name!r})", show=False)
            for name, action in ACTIONS.items()
            if action.keys
        ),
    ]

    def __init__(self, start: "Callable[[IrscopeApp], None]", theme: Theme, options: Options) -> None:
        """`start` opens the first document, once the screen is there."""
        super().__init__()
        self.options = options
        self.selection: Selection | None = None
        self.trail: list[tuple[int, int | None]] = []
        """Where the selection was before each jump."""
        self.presented: Step | None = None
        """While presenting, the last step shown that is on the presented path."""
        self.presented_path: list[Step] = []
        self.autosave: Autosave | None = None
        self.unread_edit: tuple[Step, Path] | None = None
        """An edit that could not be read, and the step that it started from."""
        self.answers: dict[str, list[str]] = {}
        """What was typed or ticked in each dialog, oldest first."""
        self._traces: Traces | None = None
        self.runner = Runner(self.call_from_thread, self.failed)
        self.checker = Runner(self.call_from_thread, self.failed)
        self._keyboard = Keyboard(self, super().on_event)
        self._printed = Printed(self)
        self._start = start
        self._progress_frame = 0
        self._told_at: Step | None = None
        self.use_theme(theme)
        self.panes = Panes(self)

    def get_default_screen(self) -> Panes:
        return self.panes

    def on_mount(self) -> None:
        self.set_interval(0.1, self._show_progress)
        self.set_interval(0.1, self._printed.show)
        self.set_interval(1, self._watch_file)
        self.show_keys()
        self.run_worker(self._keyboard.serve(), group="keyboard")
        self.panes.call_later(self._start, self)
        for number in ENDING_SIGNALS if not self.is_headless else ():
            if signal.getsignal(number) != signal.SIG_IGN:
                # Leaving in the ordinary way gives the terminal back, and flushes the autosave.
                asyncio.get_running_loop().add_signal_handler(number, self.exit, None, 128 + number)

    async def on_event(self, event: Event) -> None:
        if isinstance(event, Key) and not event.is_forwarded:
            self._keyboard.press(event)
        else:
            await super().on_event(event)

    def on_unmount(self) -> None:
        self.runner.close()
        self.checker.close()
        self.detach()

    @property
    def here(self) -> Selection:
        assert self.selection
        return self.selection

    @property
    def session(self) -> Session:
        return self.here.session

    @property
    def traces(self) -> "Traces":
        from irscope.tracing.traces import Traces

        self._traces = self._traces or Traces(self.session)
        return self._traces

    @property
    def trace_status(self) -> int:
        return self._traces.status if self._traces else Status.UNCHECKED

    @property
    def is_working(self) -> bool:
        """Whether background work is still to reach the screen."""
        is_drawing = any(not worker.is_finished and worker.group != "keyboard" for worker in self.workers)
        is_idle = self.runner.idle and self.checker.idle and self._keyboard.is_idle
        return is_drawing or self._progress_frame > 0 or self._printed.is_waiting or not is_idle

    def use_theme(self, theme: Theme) -> None:
        self.palette = theme
        self.register_theme(textual_theme(theme))
        self.theme = theme.name
        if self.selection:
            self.annotations_changed()

    def attach(self, session: Session, op: Op, autosave: "Autosave") -> None:
        self.detach()
        self.autosave = autosave
        session.on_main, session.on_step = self.call_from_thread, self.stepped
        session.on_value_check, session.worker.on_print = self._check_values, self._printed.add
        self.selection = Selection(session, Annotations(session), self.palette, op, None)
        self.trail, self.presented, self._traces = [], None, None
        self.stepped()
        session.request_value_check()

    def detach(self) -> None:
        if self.selection and self.autosave:
            self.checker.cancel()
            self.autosave.close(saved=False)
            self.session.close()
            # The first document's worker is lent by the launcher, which has no other use for it.
            self.session.worker.close()
            self.selection = None

    # Selection.

    def select(self, op: Op, value: int | None = None, *, remember: bool = False) -> None:
        earlier = self.here
        if remember:
            self.trail.append((earlier.op.id, earlier.value_id))
        self._show(earlier.annotations, op, value)

    def on_op_chosen(self, message: OpChosen) -> None:
        if self.selection and (op := self.here.program.ops.get(message.op)) and op.id != ROOT:
            self.select(op, message.value)

    def stepped(self) -> None:
        """The program has changed under the selection."""
        from irscope.tui.actions import presenting

        earlier, session = self.here, self.session
        self.panes.source.painter.dominated = None
        if self._told_at is not session.step:
            self.clear_notifications()
        op = presenting.follow_step(self) or surviving_op(earlier)
        if session.step.kind != "input" and not self.presented and self.panes.details.active != "note":
            fresh = set(session.findings) - set(earlier.annotations.findings)
            broke = any(finding.is_error for finding in fresh)
            if broke or (self.panes.details.active == "findings" and not session.findings):
                self.panes.details.open("findings" if broke else "patterns")
        self._show(Annotations(session), op, earlier.value_id if op.id == earlier.op.id else None)
        self.panes.history.show(session, self.palette)
        self.note_change()

    def annotations_changed(self) -> None:
        """A verdict, a note or the theme has changed; the program has not."""
        here = self.here
        same = here.annotations.findings == here.session.findings
        self._show(here.annotations if same else Annotations(here.session), here.op, here.value_id)
        self.panes.history.show(here.session, self.palette, follow=False)
        if not self._progress_frame:
            self.show_keys()

    def note_change(self, step: Step | None = None) -> None:
        if self.autosave and (failure := self.autosave.note_change(step)):
            self.tell(failure, error=True)

    def _show(self, annotations: Annotations, op: Op, value_id: int | None) -> None:
        session = self.session
        value = session.program.values.get(value_id) if value_id is not None else None
        value = value or first_value(session.program, op)
        self.selection = Selection(session, annotations, self.palette, op, value)
        self.panes.show(self.selection)
        self.panes.status.show(self.selection, self.presented_path if self.presented else None)
        if self.panes.patterns.about != (session.step, op.id):
            self.ask_for_offers()

    # Work on the session's thread.

    def ask_for_offers(self) -> None:
        def work() -> tuple[object, list[Offer], str]:
            session, op = self.session, self.here.op
            patterns = self.panes.patterns
            try:
                patterns.infos = patterns.infos or {info.name: info for info in session.pattern_infos()}
                offers, remark = (
                    session.offers_at(op.id),
                    f"No pattern starts at {op.name}. n finds one that does.",
                )
            except UserError as error:
                offers, remark = [], f"The patterns were not tried: {error}"
            return (session.step, op.id), offers, remark

        self.runner.submit(
            "Trying the patterns", work, lambda found: self.panes.patterns.show(*found), "offers"
        )

    def ask_for_matches(self) -> None:
        """Find which of the ops on screen have a pattern that applies."""
        source = self.panes.source

        def work() -> dict[int, bool]:
            ops = self.call_from_thread(source.unmatched_ops) if self.selection else []
            try:
                return self.session.ops_with_a_match(ops) if ops else {}
            except UserError:
                # The patterns pane reports the failure, for the op where it happens.
                return dict.fromkeys(ops, False)

        def mark(matches: dict[int, bool]) -> None:
            source.painter.matches.update(matches)
            if any(matches.values()):
                source.redraw()

        self.runner.submit("Trying the patterns", work, mark, "marks")

    def go_to(self, step: Step) -> None:
        self.runner.submit(f"Reading step {step.depth}", lambda: self.session.go_to(step), replaces=GO_TO)

    def _check_values(self, step: Step, check: Callable[[], Verdict]) -> None:
        session = self.session

        def arrived(verdict: Verdict) -> None:
            if self.selection and self.session is session:
                if step is not session.step:
                    self.panes.history.redraw_step(step)
                else:
                    if verdict.verdict == "different" and not self.presented:
                        self.panes.details.open("findings")
                    self.annotations_changed()
                self.note_change(step)

        # The newest step is the one on screen.
        self.checker.submit("Checking values", check, arrived, first=True)

    # Actions and messages.

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "present":
            return bool(self.presented) and self.screen is self.panes and not self.panes.find.has_focus
        return action != "perform" or bool(self.selection) or parameters[0] in _WITHOUT_A_FILE

    def action_perform(self, name: str) -> None:
        if ACTIONS[name].waits and self.runner.will_move:
            self._keyboard.hold()
            self.runner.submit("Waiting", lambda: None, lambda _: self._perform(name))
        else:
            self._perform(name)

    def _perform(self, name: str) -> None:
        try:
            resolve_name(f"irscope.tui.{ACTIONS[name].function}")(self)
        except UserError as error:
            self.failed(error)
        finally:
            self._keyboard.release()

    def action_present(self, direction: int) -> None:
        from irscope.tui.actions import presenting

        presenting.advance(self, direction)

    def action_open_tab(self, name: str) -> None:
        (self.panes.views if name in self.panes.views.views else self.panes.details).open(name)
        if self.selection:
            self.panes.show(self.selection)

    def tell(self, message: str, *, error: bool = False, seconds: int = 4) -> None:
        self.clear_notifications()
        self._printed.is_the_last_message = False
        self._told_at = self.session.step if self.selection else None
        severity = "error" if error else "information"
        self.notify(printable(message), severity=severity, timeout=12 if error else seconds, markup=False)  # type: ignore[arg-type]

    def failed(self, error: Exception) -> None:
        if not isinstance(error, UserError):
            self.tell(f"A fault in irscope itself: {error!r}", error=True)
        elif error.details:
            from irscope.tui.screens.dialogs import Reader
            from irscope.tui.text import plain

            self.push_screen(Reader("Nothing was changed", [plain(str(error))], self.palette))
        elif self.selection or not isinstance(error, Cancelled):
            self.tell(str(error), error=not isinstance(error, Cancelled))

    def show_keys(self) -> None:
        names: tuple[str, ...] = (*_HINTS, *_MORE_HINTS) if self.selection else _MORE_HINTS[-2:]
        if self.selection and self.session.history.steps[-1].kind in ("pass", "rewrite", "dump"):
            leading = ("redo", "undo", "go_to_origin" if self.session.origin.log else "first_fault")
            names = tuple(dict.fromkeys((*leading, *names)))
        keys = [(ACTIONS[name].shown_keys[0], ACTIONS[name].hint, name) for name in names]
        if self.presented:
            own = [("space", "next", ""), ("backspace", "back", ""), ("P", "stop", "toggle_presenting")]
            keys = [*own, ("L", "lessons", "pick"), ("q", "quit", "leave"), *keys[:1], *keys[6:7], keys[-1]]
        self.panes.keys.show_keys(keys, self.palette)

    def _show_progress(self) -> None:
        if self.runner.busy_for > self.PROGRESS_AFTER:
            self._progress_frame += 1
            self.panes.keys.show_progress(self.runner.label, self._progress_frame, self.palette)
        elif self._progress_frame:
            self._progress_frame = 0
            self.show_keys()

    def _watch_file(self) -> None:
        if self.selection and self.runner.idle and (on_disk := self.session.on_disk) and on_disk.has_news():
            self.tell(f"{on_disk.path.name} has changed. I reads it again, as a step.", seconds=12)

    def on_paste(self, event: Paste) -> None:
        """A dialog's field takes a paste before it gets here."""
        if self.selection and self.screen is self.panes and event.text.strip():
            from irscope.tui.actions.reload import offer_paste

            offer_paste(self, event.text)

    def on_resize(self) -> None:
        self.call_after_refresh(self.show_keys)
