"""A copy of a program for a background thread, which can be made to wait or to give up."""

from collections.abc import Callable, Iterable, Iterator

from irscope.ir.ops import Op
from irscope.ir.program import Program


class Snapshot(Program):
    """Later steps do not reach it. Any long reading calls `checkpoint` often, which may sleep or raise."""

    def __init__(self, ops: Iterable[Op], checkpoint: Callable[[], None]) -> None:
        self.checkpoint = checkpoint
        super().__init__(self._checked(ops))

    def _checked(self, ops: Iterable[Op]) -> Iterator[Op]:
        for op in ops:
            self.checkpoint()
            yield op

    def ops_in(self, block: int) -> list[Op]:
        self.checkpoint()
        return self._members.get(block, [])
