"""Values at run time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import prod
from operator import mul
from typing import Any

import numpy as np

from irscope.interpreter.faults import TooLarge, UndefinedBehaviour
from irscope.interpreter.numbers import Array, spell_shape

MOST_ELEMENTS = 1 << 26
Shape = tuple[int, ...]

# The bits of `Data.marks`.
ANY_NAN = 1
"""A float op fed it, so its NaNs may have any sign and payload."""
ANY_ZERO = 2
"""Its zeros may have either sign, as after `nsz` or a `maxnumf` of both zeros."""
DIRECTED = 4
"""An op with a rounding mode fed it. Unless other arithmetic did too, its last digit is meant."""
CAST_NAN = 8
"""A NaN that was converted to an integer fed it, which is poison."""


def reserve(shape: Sequence[int]) -> Shape:
    """Checks a shape before anything of that size is made."""
    shape = tuple(shape)
    if shape and min(shape) < 0:
        raise UndefinedBehaviour(f"a size is negative in {spell_shape(shape)}")
    # NumPy refuses huge sizes even beside a 0.
    if (prod(shape) or prod(filter(None, shape))) > MOST_ELEMENTS:
        raise TooLarge(f"{spell_shape(shape)} is over the limit of {MOST_ELEMENTS:,} elements")
    return shape


@dataclass(slots=True, eq=False)
class Data:
    """A scalar, vector or tensor; never altered. In a linalg body a scalar holds all iterations at once."""

    values: Array
    undefined: Array | None = None
    """True for poison and for what `tensor.empty` holds. None when all is defined."""
    rounding: float = 0.0
    """The epsilon of the coarsest float arithmetic that went into it; 0 if it was only moved."""
    marks: int = 0

    @staticmethod
    def index(number: Any) -> "Data":
        return Data(np.asarray(number, np.int64))

    @staticmethod
    def empty(shape: Sequence[int], dtype: np.dtype[Any]) -> "Data":
        return Data(np.zeros((), dtype), np.ones((), bool)).broadcast(reserve(shape))

    @property
    def shape(self) -> Shape:
        shape: Shape = self.values.shape
        return shape

    def mask(self) -> Array:
        return np.zeros(self.shape, bool) if self.undefined is None else self.undefined

    def defined(self) -> Array:
        """The values, where the program's behaviour depends on them."""
        if self.undefined is not None and self.undefined.any():
            raise UndefinedBehaviour("it depends on an undefined value")
        return self.values

    def integer(self) -> int:
        return int((self.values if self.undefined is None else self.defined()).item())

    def moved(self, move: Callable[[Array], Any]) -> "Data":
        undefined = None if self.undefined is None else np.asarray(move(self.undefined))
        return Data(np.asarray(move(self.values)), undefined, self.rounding, self.marks)

    def reshaped(self, shape: Shape) -> "Data":
        if shape == self.values.shape:
            return self
        if prod(shape) != self.values.size or min(shape, default=0) < 0:
            raise UndefinedBehaviour(f"{spell_shape(self.shape)} cannot become {spell_shape(shape)}")
        return self.moved(lambda array: array.reshape(shape))

    def broadcast(self, shape: Shape) -> "Data":
        return self if self.shape == shape else self.moved(lambda array: np.broadcast_to(array, shape))

    def with_part(self, where: Any, part: "Data") -> "Data":
        def insert(whole: Array, piece: Array) -> Array:
            whole = whole.copy()
            whole[where] = piece
            return whole

        return merged(insert, self, part)

    def padded(self, padding: "Data", low: Shape, shape: Shape) -> "Data":
        """Placed at `low` in a larger shape, with one scalar all around it."""
        inside = tuple(slice(start, start + size) for start, size in zip(low, self.shape))
        return padding.reshaped(()).broadcast(shape).with_part(inside, self)


def merged(move: Callable[..., Any], *sources: Data) -> Data:
    """Moves elements of several sources into one result."""
    undefined, has_undefined, rounding, marks = None, False, 0.0, 0
    for source in sources:
        has_undefined |= source.undefined is not None
        rounding, marks = max(rounding, source.rounding), marks | source.marks
    if has_undefined:
        mask = np.asarray(move(*(source.mask() for source in sources)))
        undefined = mask if mask.any() else None
    return Data(np.asarray(move(*[source.values for source in sources])), undefined, rounding, marks)


def either(first: Any, second: Any) -> Any:
    """The union of two masks, where None is an empty one."""
    return first if second is None else second if first is None else first | second


def computed(
    values: Any, sources: Sequence[Data], rounding: float = 0.0, poison: Any = None, marks: int = 0
) -> Data:
    """The result of elementwise arithmetic: undefined wherever a source is."""
    values = np.asarray(values)
    if poison is not None and not poison.any():
        poison = None
    for source in sources:
        marks |= source.marks
        rounding = max(rounding, source.rounding)
        if source.undefined is not None:
            poison = either(poison, source.undefined)
    return Data(values, None if poison is None else np.broadcast_to(poison, values.shape), rounding, marks)


@dataclass(slots=True, eq=False)
class Buffer:
    values: Array
    undefined: Array
    rounding: float = 0.0
    freed: bool = False
    marks: int = 0
    constant: bool = False
    on_stack: bool = False
    alignment: int = 1
    """In bytes, as far as it is known."""
    watchers: tuple[Callable[["Buffer", Any, bool], None], ...] = ()
    """Each is told the addresses of every access, and whether it writes."""
    beyond: Array | None = None
    """For memory whose end the IR does not give: what it holds, over and over."""

    def grow(self, size: int) -> None:
        if self.beyond is not None and size > self.values.size:
            added = np.resize(self.beyond, reserve([size]))[self.values.size :]
            self.values = np.concatenate([self.values, added])
            self.undefined = np.concatenate([self.undefined, np.zeros(added.size, bool)])


@dataclass(slots=True, eq=False)
class MemRef:
    """A memref: the element at `indices` is `buffer[base + offset + indices · strides]`."""

    buffer: Buffer
    offset: int
    shape: Shape
    strides: Shape
    base: int = 0
    """Where its base pointer lies in a buffer that it shares with another argument."""

    @staticmethod
    def holding(data: Data, strides: Shape | None = None, offset: int = 0) -> "MemRef":
        """A new buffer. Gaps between the elements are undefined."""
        strides = row_major(data.shape) if strides is None else strides
        low, high = reach(offset, data.shape, strides)
        (size,) = reserve((high + 1 - min(low, 0),))
        buffer = Buffer(np.zeros(size, data.values.dtype), np.ones(size, bool))
        view = MemRef(buffer, offset - min(low, 0), data.shape, strides)
        view.write(data)
        return view

    def viewed(self, offset: int, shape: Shape, strides: Shape) -> "MemRef":
        return MemRef(self.buffer, offset, shape, strides, self.base)

    def flat(self) -> "MemRef":
        """Its whole buffer, indexed by address."""
        return MemRef(self.buffer, 0, self.buffer.values.shape, (1,))

    def read(self, indices: Sequence[Array] | None = None) -> Data:
        """All of it, or the elements at indices that are in bounds."""
        arrays, where = self._access(indices, writes=False)
        values, undefined = np.array(arrays[0][where]), np.array(arrays[1][where])
        return Data(values, undefined if undefined.any() else None, self.buffer.rounding, self.buffer.marks)

    def write(self, data: Data, indices: Sequence[Array] | None = None) -> None:
        (values, undefined), where = self._access(indices, writes=True)
        values[where] = data.values
        undefined[where] = False if data.undefined is None else data.undefined
        self.buffer.rounding = max(self.buffer.rounding, data.rounding)
        self.buffer.marks |= data.marks

    def addresses(self, indices: Sequence[Array] | None = None) -> Any:
        """Of all its elements, or of those at the indices."""
        if indices is None:
            indices = np.indices(reserve(self.shape), sparse=True)
        steps = [index if index.ndim else index.item() for index in indices]
        return self.base + self.offset + sum(map(mul, steps, self.strides))

    def _access(self, indices: Sequence[Array] | None, writes: bool) -> tuple[Sequence[Array], Any]:
        if self.buffer.freed:
            raise UndefinedBehaviour("the buffer was deallocated")
        arrays = self.buffer.values, self.buffer.undefined
        if indices is None and 0 in reserve(self.shape):
            return [np.empty(self.shape, array.dtype) for array in arrays], ...
        where = ... if indices is None else self.addresses(indices)
        if isinstance(where, np.ndarray) and not where.size:
            return arrays, where
        start, size = self.base + self.offset, self.buffer.values.size
        low, high = reach(start, self.shape, self.strides) if where is ... else extremes(where)
        if low < 0 or high >= size:
            raise UndefinedBehaviour(f"it reaches address {low if low < 0 else high} of a buffer of {size}")
        if writes and self.buffer.constant:
            raise UndefinedBehaviour("it writes to a buffer that is read-only")
        for watcher in self.buffer.watchers:
            watcher(self.buffer, self.addresses(indices), writes)
        if indices is not None:
            return arrays, where
        return [strided(array[start:], self.shape, self.strides) for array in arrays], ...


def extremes(indices: Any) -> tuple[int, int]:
    """The lowest and highest of one index or of an array of them."""
    if isinstance(indices, int) or indices.ndim == 0:
        return int(indices), int(indices)
    return int(indices.min(initial=0)), int(indices.max(initial=0))


def strided(start: Array, shape: Shape, steps: Sequence[int]) -> Array:
    """A view from the first element of `start`, with steps in elements. The caller checks the bounds."""
    size = start.itemsize
    # as_strided cannot describe ml_dtypes' types, so it gets integers of the same width.
    raw = np.lib.stride_tricks.as_strided(start.view(f"i{size}"), shape, [step * size for step in steps])
    return raw.view(start.dtype)


def reach(offset: int, shape: Shape, strides: Shape) -> tuple[int, int]:
    """The lowest and highest address."""
    spans = [max(size - 1, 0) * stride for size, stride in zip(shape, strides)]
    return offset + sum(min(span, 0) for span in spans), offset + sum(max(span, 0) for span in spans)


def row_major(shape: Shape) -> Shape:
    return tuple(prod(shape[dim + 1 :]) for dim in range(len(shape)))


Runtime = Data | MemRef


def contents(value: Runtime) -> Data:
    return value.read() if isinstance(value, MemRef) else value
