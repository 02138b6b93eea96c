"""What panes tell the app."""

from textual.message import Message


class OpChosen(Message):
    """Move the shared selection to an op, and perhaps to one value that it defines or uses."""

    def __init__(self, op: int, value: int | None = None) -> None:
        super().__init__()
        self.op = op
        self.value = value
