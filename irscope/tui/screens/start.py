"""The list of lessons and files, which also takes a paste of IR."""

from collections.abc import Callable, Sequence

from textual.events import Paste
from textual.widgets import Input

from irscope.parser.pastes.lines import CERTAINLY_IR
from irscope.support.theme import Theme
from irscope.tui.screens.dialogs import Chooser


class _Field(Input):
    def on_paste(self, event: Paste) -> None:
        """A word or a file's name narrows the list. Anything longer goes on to the screen."""
        if len(event.text.strip().splitlines()) > 1 or CERTAINLY_IR.search(event.text):
            event.prevent_default()


class StartScreen(Chooser):
    FIELD = _Field

    def __init__(
        self, choices: Sequence[tuple[str, str]], theme: Theme, start: int, paste: Callable[[str], None]
    ) -> None:
        super().__init__("irscope: open a lesson or a file, or paste IR", choices, theme, start)
        self._paste = paste

    def on_paste(self, event: Paste) -> None:
        event.stop()
        self.dismiss([])
        self._paste(event.text)
