"""Why a run stopped."""

from irscope.ir.ops import Op
from irscope.ir.verdict import Verdict

LOWERED_FROM = "irscope.lowered_from"


def name_as_written(op: Op) -> str:
    """An op of a bundled lowering goes by the op that it stands for."""
    return (op.attribute(LOWERED_FROM) or op.name).strip('"')


class Stopped(Exception):
    """The message gives the cause; the interpreter fills in the op."""

    def __init__(self, cause: str, op: Op | None = None) -> None:
        super().__init__(cause)
        self.op = op

    def describe(self) -> str:
        if self.op is None:
            return str(self)
        name = name_as_written(self.op)
        label = name if self.op.label == self.op.name else f"{self.op.label} = {name}"
        return f"{label}: {self}"

    def as_unknown(self) -> Verdict:
        return Verdict(
            "unknown", self.describe(), "too large" if isinstance(self, TooLarge) else "unsupported"
        )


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


_HOST = "IREE's host side (stream, hal, vm) is not run"
_NOT_RUN = {"llvm": "the LLVM dialect is not run", "stream": _HOST, "hal": _HOST, "vm": _HOST}


def why_not_run(name: str) -> str:
    """Of an op or a type whose whole dialect is left out. Empty for any other."""
    return _HOST if name == "util.initializer" else _NOT_RUN.get(name.lstrip("!").partition(".")[0], "")
