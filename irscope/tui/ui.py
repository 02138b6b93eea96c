"""Telling the user things and asking for things, in the theme that they chose."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from rich.console import RenderableType
from textual.app import App
from textual.screen import Screen

from irscope.support.errors import Cancelled, UserError
from irscope.support.theme import Theme
from irscope.tui.screens.dialogs import Answer, Chooser, Dialog, Prompt, Reader
from irscope.tui.text import plain, printable
from irscope.tui.theming import textual_theme

Choice = tuple[str, str, Callable[[], object]]
"""A name, a remark, and what choosing it does."""

_PRINTED_LINES, _PRINTED_WIDTH = 12, 200


def nothing() -> None:
    """What a choice such as "Keep it" does."""


class Ui:
    def __init__(self, app: App[Any], theme: Theme) -> None:
        self._app = app
        self._answers: defaultdict[str, list[str]] = defaultdict(list)
        """What was typed under each heading, oldest first."""
        self.printed: deque[str] = deque(maxlen=_PRINTED_LINES)
        """What the user's patterns have printed, and is yet to be shown."""
        self._shows_printed = False
        self.use_theme(theme)

    def use_theme(self, theme: Theme) -> None:
        self.theme = theme
        self._app.register_theme(textual_theme(theme))
        self._app.theme = theme.name

    def tell(self, message: str, *, error: bool = False, seconds: int = 4) -> None:
        self.clear()
        self._shows_printed = False
        if error:
            self._app.notify(printable(message), severity="error", timeout=12, markup=False)
        else:
            self._app.notify(printable(message), timeout=seconds, markup=False)

    def clear(self) -> None:
        self._app.clear_notifications()

    def failed(self, error: Exception) -> None:
        if not isinstance(error, UserError):
            self.tell(f"A fault in irscope itself: {error!r}", error=True)
        elif "\n" in str(error):  # A notification has no room for a traceback or for MLIR's notes.
            self.show("Nothing was changed", [plain(str(error))])
        else:
            self.tell(str(error), error=not isinstance(error, Cancelled))

    def add_printed(self, text: str) -> None:
        """From any thread."""
        self.printed.extend(line[:_PRINTED_WIDTH] for line in text.split("\n"))

    def show_printed(self) -> None:
        """It replaces what was printed before, but a refusal stays on screen."""
        text = "\n".join(self.printed.popleft() for _ in range(len(self.printed)))
        if self._shows_printed:
            self.clear()
        self._shows_printed = True
        self._app.notify(printable(text), title="Your patterns printed", timeout=12, markup=False)

    def open(
        self,
        dialog: Dialog[Answer],
        then: Callable[[Answer], object],
        escaped: Callable[[], object] = nothing,
    ) -> None:
        def answered(answer: Answer | None) -> None:
            try:
                escaped() if answer is None else then(answer)
            except UserError as error:
                self.failed(error)

        self._app.push_screen(dialog, answered)

    def cover(self, screen: Screen[None]) -> None:
        """Shows a screen in place of the panes, until it is dismissed."""
        self._app.push_screen(screen)

    def show(
        self,
        heading: str,
        text: Sequence[RenderableType],
        action: str = "",
        then: Callable[[], object] = nothing,
    ) -> None:
        """`action` says what Enter does, which is to call `then`."""
        self.open(Reader(heading, text, self.theme, action), lambda _: action and then())

    def choose(self, heading: str, choices: Sequence[Choice], start: int = 0) -> None:
        chooser = Chooser(heading, [choice[:2] for choice in choices], self.theme, start)
        self.open(chooser, lambda chosen: choices[chosen[0]][2]())

    def ask(
        self,
        heading: str,
        then: Callable[[str], object],
        initial: str = "",
        explanation: str = "",
        completions: Sequence[str] = (),
    ) -> None:
        """`then` is not called with an empty line."""
        self.open(Prompt(heading, self._answers[heading], initial, explanation, completions), then)

    def copy(self, text: str) -> None:
        self._app.copy_to_clipboard(text)

    def suspended(self) -> AbstractContextManager[None]:
        """Lends the terminal to another program."""
        return nullcontext() if self._app.is_headless else self._app.suspend()

    def exit(self, failure: str | None = None) -> None:
        self._app.exit(failure)
