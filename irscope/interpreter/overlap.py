"""Which elements memrefs share: between the operands of one op, and between the iterations of a loop."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from irscope.interpreter.faults import UndefinedBehaviour
from irscope.interpreter.values import Buffer, MemRef, Runtime


def overlap(first: Runtime, second: Runtime) -> bool:
    if not (isinstance(first, MemRef) and isinstance(second, MemRef) and first.buffer is second.buffer):
        return False
    return bool(np.isin(first.addresses(), second.addresses()).any())


def require_apart(source: Runtime, dest: Runtime) -> None:
    if overlap(source, dest):
        raise UndefinedBehaviour("its source and destination overlap")


class RaceDetector:
    """Notes whether an iteration touches an element that another one writes."""

    def __init__(self) -> None:
        self.iteration = 0
        """Counts from 1."""
        self.found = False
        self._first: dict[Buffer, Any] = {}
        """For each element, the first iteration that read it and the first that wrote it."""

    @contextmanager
    def watching(self, values: Iterable[Runtime]) -> Iterator[None]:
        buffers = {value.buffer for value in values if isinstance(value, MemRef)}
        for buffer in buffers:
            buffer.watchers += (self._note,)
        try:
            yield
        finally:
            for buffer in buffers:
                buffer.watchers = buffer.watchers[:-1]

    def _note(self, buffer: Buffer, addresses: Any, writes: bool) -> None:
        if self.found:
            return
        if buffer not in self._first:
            self._first[buffer] = [np.zeros(buffer.values.size, np.int32) for _ in range(2)]
        elif grown := buffer.values.size - self._first[buffer][0].size:
            self._first[buffer] = [np.pad(first, (0, grown)) for first in self._first[buffer]]
        readers, writers = self._first[buffer]
        for rivals in (readers, writers) if writes else (writers,):
            earlier = rivals[addresses]
            if np.count_nonzero(earlier):
                self.found |= bool(((earlier != 0) & (earlier != self.iteration)).any())
        own = writers if writes else readers
        # With no race so far, whatever has been written here is this iteration's own work.
        own[addresses] = (
            self.iteration if writes else np.where(own[addresses], own[addresses], self.iteration)
        )
