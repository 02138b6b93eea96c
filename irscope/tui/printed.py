"""Shows what the user's patterns print."""

from collections import deque
from typing import TYPE_CHECKING

from irscope.tui.text import printable

if TYPE_CHECKING:
    from irscope.tui.app import IrscopeApp

_LINES = 12
_WIDTH = 200


class Printed:
    def __init__(self, app: "IrscopeApp") -> None:
        self._app = app
        self._lines: deque[str] = deque(maxlen=_LINES)
        self.is_the_last_message = False

    def add(self, text: str) -> None:
        """From any thread."""
        self._lines.extend(line[:_WIDTH] for line in text.split("\n"))

    @property
    def is_waiting(self) -> bool:
        return bool(self._lines)

    def show(self) -> None:
        """Waits for the work to end, since a step clears the messages. A refusal stays on screen."""
        app = self._app
        if self._lines and app.runner.idle:
            text = "\n".join(self._lines.popleft() for _ in range(len(self._lines)))
            if self.is_the_last_message:
                app.clear_notifications()
            self.is_the_last_message = True
            app.notify(printable(text), title="Your patterns printed", timeout=12, markup=False)
