"""Why a run stopped."""

from irscope.ir.ops import Op


class Stopped(Exception):
    """The message gives the cause; the interpreter fills in the op."""

    def __init__(self, cause: str, op: Op | None = None) -> None:
        super().__init__(cause)
        self.op = op

    def describe(self) -> str:
        if self.op is None:
            return str(self)
        label = self.op.name if self.op.label == self.op.name else f"{self.op.label} = {self.op.name}"
        return f"{label}: {self}"


class UndefinedBehaviour(Stopped):
    """The IR gives these inputs no meaning."""


class OutOfBounds(UndefinedBehaviour):
    """An index is outside its dim."""


class AssertionFailed(Stopped):
    """The program aborts."""


class Unsupported(Stopped):
    """The interpreter cannot tell what the IR means."""


class TooLarge(Stopped):
    """The run would exceed its time or memory."""
