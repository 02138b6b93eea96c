"""Watches the memory accesses of loops whose iterations run at once, for a sign that their order matters."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from irscope.interpreter.numbers import Array
from irscope.interpreter.values import Buffer, Data, MemRef

Loop = tuple[int, int]
"""An op, and one of its induction variables."""
_SEVERAL = -1


class Dependent(Exception):
    """The iterations of a loop cannot run at once; or else not those on either side of `cut`."""

    def __init__(self, loop: Loop, cut: int | None = None) -> None:
        self.loop, self.cut = loop, cut


@dataclass(eq=False)
class Sweep:
    """Iterations of one loop that run at once, as the lanes along one axis of every scalar."""

    loop: Loop
    axis: int
    """Counted from the last."""
    is_parallel: bool
    numbers: Array
    """Of the iterations, from 1, along the axis."""
    read_first: set[Hashable] = field(default_factory=set)
    stored: set[Hashable] = field(default_factory=set)
    """The single elements that every iteration has read before it stored there, and has stored to."""
    owners: dict[Buffer, tuple[Array, Array]] = field(default_factory=dict)
    """For each element, the iteration that touched it, and whether it was written."""
    seen: set[Hashable] = field(default_factory=set)
    history: int | None = 0
    """Stands for the accesses so far, if all were strided."""
    deferred: list[tuple[MemRef, bool]] = field(default_factory=list)

    def note(self, buffer: Buffer, addresses: Any, writes: bool) -> None:
        if buffer not in self.owners:
            self.owners[buffer] = np.zeros(buffer.values.size, np.int32), np.zeros(buffer.values.size, bool)
        (owners, written), addresses = self.owners[buffer], np.asarray(addresses)
        if self.numbers.size > 1 and (addresses.ndim < -self.axis or addresses.shape[self.axis] == 1):
            if writes or written[addresses].any():
                raise Dependent(self.loop)
            owners[addresses] = _SEVERAL
            return
        addresses, numbers = np.broadcast_arrays(addresses, self.numbers)
        earlier = owners[addresses]
        owners[addresses] = numbers
        shared = addresses[(owners[addresses] != numbers) | ((earlier != 0) & (earlier != numbers))]
        owners[shared] = _SEVERAL
        if shared.size and (writes or written[shared].any()):
            raise Dependent(self.loop)
        if writes:
            written[addresses] = True


class Accesses:
    """Does the loads and stores of a loop nest. Raises Dependent before a wrong value can outlast it."""

    def __init__(self, written: set[Buffer], rank: int) -> None:
        self.sweeps: list[Sweep] = []
        """The outermost first."""
        self._written, self._rank = written, rank
        self._private: dict[tuple[Buffer, int], Data] = {}
        """What each iteration has stored in one element that all of them use, as fusion leaves it."""
        self._has_private: dict[Buffer, bool] = {}
        self._histories: dict[Hashable, int] = {}
        """The sequences of accesses that were found independent, which a later sweep may repeat."""

    def leave(self) -> None:
        """Ends the innermost sweep."""
        axis = self.sweeps.pop().axis
        last: Any = (..., slice(-1, None), *[slice(None)] * (-axis - 1))
        for key, data in self._private.items():
            self._private[key] = data if data.values.ndim < -axis else data.moved(lambda array: array[last])
        if not self.sweeps:
            self._private.clear()
            self._has_private.clear()

    def load(self, source: MemRef, indices: Sequence[Array]) -> Data:
        view, buffer = self._strided(source, indices), source.buffer
        if buffer in self._written:
            if key := _single(view):
                for sweep in self.sweeps:
                    if key not in sweep.stored:
                        sweep.read_first.add(key)
                if key in self._private:
                    return self._private[key]
            else:
                self._use(buffer, as_private=False)
            self._note(source, indices, view, writes=False)
        return view.read() if view else source.read(indices)

    def store(self, dest: MemRef, indices: Sequence[Array], value: Data) -> None:
        view = self._strided(dest, indices)
        if (key := _single(view)) and not any(sweep.is_parallel for sweep in self.sweeps):
            self._use(dest.buffer, as_private=True)
            for sweep in self.sweeps:
                if key in sweep.read_first:
                    raise Dependent(sweep.loop)
                sweep.stored.add(key)
            self._private[key] = value
            value = value.moved(lambda array: array.flat[-1])
        else:
            self._use(dest.buffer, as_private=False)
            self._note(dest, indices, view, writes=True)
        if view:
            view.write(value)
        else:
            dest.write(value, np.broadcast_arrays(*indices, value.values)[:-1])

    def _use(self, buffer: Buffer, as_private: bool) -> None:
        if self._has_private.setdefault(buffer, as_private) != as_private:
            raise Dependent(self.sweeps[0].loop)

    def _strided(self, whole: MemRef, indices: Sequence[Array]) -> MemRef | None:
        """The element of each lane, if they are evenly spaced: far cheaper than a gather."""
        offset, shape, strides = whole.offset, [1] * self._rank, [0] * self._rank
        for index, stride in zip(indices, whole.strides):
            offset += index.item(0) * stride
            for axis, size in enumerate(index.shape, -index.ndim):
                if size > 1:
                    along = index.swapaxes(axis, 0)
                    steps = along[1:] - along[:-1]
                    if (steps != steps.item(0)).any():
                        return None
                    shape[axis] = size
                    strides[axis] += steps.item(0) * stride
        return whole.viewed(offset, tuple(shape), tuple(strides))

    def _note(self, whole: MemRef, indices: Sequence[Array], view: MemRef | None, writes: bool) -> None:
        for sweep in self.sweeps:
            history = None
            if view:
                lanes = sweep.axis, sweep.numbers.item(0), sweep.numbers.size
                access = view.buffer, view.base + view.offset, view.shape, view.strides, writes, lanes
                if access in sweep.seen:
                    continue
                sweep.seen.add(access)
                if (known := self._histories.get((sweep.history, access))) is not None:
                    sweep.history = known
                    sweep.deferred.append((view, writes))
                    continue
                history = None if sweep.history is None else (sweep.history, access)
            while sweep.deferred:
                earlier, wrote = sweep.deferred.pop()
                sweep.note(earlier.buffer, earlier.addresses(), wrote)
            sweep.note(whole.buffer, whole.addresses(indices), writes)
            sweep.history = self._histories.setdefault(history, len(self._histories) + 1) if history else None


def _single(view: MemRef | None) -> tuple[Buffer, int] | None:
    """The element, if all lanes have the same."""
    return (view.buffer, view.base + view.offset) if view and max(view.shape) == 1 else None
