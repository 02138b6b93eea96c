"""The list of lessons and files, which also takes a paste of IR."""

from textual.app import ComposeResult
from textual.containers import Container
from textual.events import Paste
from textual.widgets import Input

from irscope.reading.lines import CERTAINLY_IR
from irscope.tui.dialogs import Chooser


class _Field(Input):
    def _on_paste(self, event: Paste) -> None:
        """A word or a file's name narrows the list. Anything longer goes on to the screen."""
        if len(event.text.strip().splitlines()) > 1 or CERTAINLY_IR.search(event.text):
            event.prevent_default()


class StartScreen(Chooser):
    pasted = ""

    def compose(self) -> ComposeResult:
        frame = Container(_Field(placeholder="type to narrow", compact=True), self.menu, classes="dialog")
        frame.border_title, frame.border_subtitle = self.frame.border_title, self.frame.border_subtitle
        frame.styles.height = self.frame.styles.height
        self.frame = frame
        yield frame

    def on_paste(self, event: Paste) -> None:
        event.stop()
        self.pasted = event.text
        self.dismiss(None)
