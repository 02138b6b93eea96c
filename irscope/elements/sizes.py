"""Gives numbers to dynamic sizes: computed where the IR says how, otherwise left for the user to choose."""

from collections.abc import Callable, Mapping, Sequence
from math import prod

from irscope.dialects.frontends.common import any_shaped
from irscope.dialects.view import MixedList
from irscope.ir.affine import Symbol
from irscope.ir.ops import Op, Value
from irscope.ir.program import Program
from irscope.ir.types import Shaped
from irscope.shapes.expr import Expr, ValueRef, evaluate
from irscope.shapes.inference import SizeInference
from irscope.shapes.transfer import infer

Shape = tuple[int, ...]
_MovedShape = Callable[["ChosenSizes", Op], Shape | None]
DEFAULT_SIZE = 5
"""Odd and prime, so that the usual tiles leave a partial one."""
_DEEPEST = 40
"""How far to follow producers. What lies beyond is a free size."""


class NoElements(Exception):
    """There is nothing true to draw. The message says why."""

    def __init__(self, reason: str, numbers: Sequence[int] = ()) -> None:
        super().__init__(reason)
        self.numbers = numbers
        """Values worth trying for a free size."""


class ChosenSizes:
    """One consistent choice of numbers. A free size is a named number that the IR leaves open."""

    def __init__(self, program: Program, chosen: Mapping[str, int], moved_shape: _MovedShape) -> None:
        self.program = program
        self.free_sizes: dict[str, int] = {}
        self.checks_passed = 0
        self._chosen = chosen
        self._moved_shape = moved_shape
        self._indexes: dict[int, int] = {}
        self._shapes: dict[int, Shape] = {}
        self._depth = 0

    def require(self, holds: bool, reason: str, *numbers: int) -> None:
        if not holds:
            raise NoElements(reason, numbers)
        self.checks_passed += 1

    def free_size(self, name: str, default: int) -> int:
        return self.free_sizes.setdefault(name, self._chosen.get(name, default))

    def type_of(self, value: int) -> Shaped:
        record = self.program.values[value]
        if (found := any_shaped(record.type)) is None:
            raise NoElements(f"{record.label} is {record.type}, not a ranked tensor or memref")
        return found

    def mixed(self, listed: MixedList[int], defaults: Sequence[int], implied: bool = False) -> Shape:
        """A list with its dynamic entries filled in."""
        static, given, wanted = listed.static, len(listed.dynamic), listed.static.count(None)
        self.require(wanted == given, f"it has {given} operands for {wanted} dynamic entries")
        self.require(len(static) == len(defaults), f"it lists {len(static)} entries for {len(defaults)} dims")
        fallbacks = (default for entry, default in zip(static, defaults) if entry is None)
        return listed.merged(lambda operand: self.index(operand, next(fallbacks), implied))

    def index(self, value: int, default: int = 2, implied: bool = False) -> int:
        """If `implied`, the op allows only `default`, so an unknown takes it and is no free size."""
        if value not in self._indexes:
            record = self.program.values[value]
            self._depth += 1
            found = self._inferred(value).number(value)
            try:
                if found != ValueRef(record):
                    self._indexes[value] = self.evaluated(found)
                else:
                    self._indexes[value] = default if implied else self.free_size(record.label, default)
            except ZeroDivisionError:
                raise NoElements(f"{record.label} divides by zero") from None
            self._depth -= 1
        return self._indexes[value]

    def evaluated(self, expr: Expr) -> int:
        def number(leaf: ValueRef | Symbol) -> int:
            if isinstance(leaf, Symbol):
                return self.free_size("vscale", 1)
            return self.index(leaf.value.id) if leaf.dim is None else self._dim(leaf.value, leaf.dim)

        return evaluate(expr, number)

    def _dim(self, value: Value, dim: int) -> int:
        """An argument's other dims stay open, since an op may yet imply them."""
        if value.id in self._shapes or self._producer(value.id):
            return self.shape(value.id)[dim]
        stated = self.type_of(value.id).shape[dim]
        return self.free_size(f"{value.label} dim {dim}", DEFAULT_SIZE) if stated is None else stated

    def _producer(self, value: int) -> Op | None:
        return self.program.producer(value) if self._depth <= _DEEPEST else None

    def _inferred(self, value: int) -> SizeInference:
        """The value in terms of its producer's operands."""
        sizes = SizeInference(self.program, lambda index: self.index(index.id, 0))
        if op := self._producer(value):
            try:
                infer(sizes, op)
            except ValueError as fault:
                raise NoElements(f"{op.label} {fault}") from None
            self.checks_passed += 1
        return sizes

    def shape(self, value: int, defaults: Shape | None = None, implied: bool = False) -> Shape:
        if value not in self._shapes:
            declared = self.type_of(value).shape
            if defaults is None or len(defaults) != len(declared):
                defaults = (DEFAULT_SIZE,) * len(declared)
            record = self.program.values[value]
            self._depth += 1
            found = self._produced_shape(record, defaults, implied) if None in declared else None
            self._depth -= 1
            if found is None or len(found) != len(declared):
                read = (self.free_sizes.get(f"{record.label} dim {dim}", n) for dim, n in enumerate(defaults))
                found = tuple(read) if implied else self.with_free_sizes(record.label, declared, defaults)
            self._shapes[value] = tuple(ours if size is None else size for size, ours in zip(declared, found))
        return self._shapes[value]

    def with_free_sizes(self, label: str, stated: Sequence[int | None], defaults: Shape) -> Shape:
        """A shape with a free size for each `?`."""
        return tuple(
            self.free_size(f"{label} dim {dim}", defaults[dim]) if size is None else size
            for dim, size in enumerate(stated)
        )

    def _produced_shape(self, value: Value, defaults: Shape, implied: bool) -> Shape | None:
        def number(size: Expr, default: int) -> int:
            """A size that is passed on unchanged takes the default with it."""
            if not isinstance(size, ValueRef):
                return self.evaluated(size)
            if size.dim is None:
                return self.index(size.value.id, default, implied)
            return self.shape(size.value.id, defaults, implied)[size.dim]

        if (op := self._producer(value.id)) and (moved := self._moved_shape(self, op)) is not None:
            return moved
        found = self._inferred(value.id).shapes.get(value.id)
        return None if found is None else tuple(map(number, found, defaults))

    def agree(self, label: str, stated: Sequence[int | None], needed: Shape) -> None:
        """Requires that a shape the IR states is the one that the op's arithmetic gives."""
        reason = f"{label} is {spelled(stated)}, but the op gives {spelled(needed)}"
        self.require(len(stated) == len(needed), reason)
        for size, wanted in zip(stated, needed):
            self.require(size in (None, wanted), reason, size or 0, wanted)

    def layout(self, value: int) -> tuple[Shape, int] | None:
        """A memref's strides and offset. Unknown strides start out row-major."""
        declared, shape = self.type_of(value), self.shape(value)
        if declared.kind != "memref" or (stated := declared.strides_and_offset()) is None:
            return None
        label = self.program.values[value].label
        strides: list[int] = []
        for dim in reversed(range(len(shape))):
            stride = stated[0][dim]
            if stride is None:
                dense = prod(shape[dim + 1 : dim + 2]) * (strides[0] if strides else 1)
                stride = self.free_size(f"{label} stride {dim}", dense) if declared.layout else dense
            strides.insert(0, stride)
        return tuple(strides), self.free_size(f"{label} offset", 0) if stated[1] is None else stated[1]


def spelled(shape: Sequence[int | None]) -> str:
    return "x".join("?" if size is None else str(size) for size in shape) or "rank 0"


def flattened(index: Sequence[int], shape: Sequence[int]) -> int:
    """The position in row-major order."""
    position = 0
    for coordinate, size in zip(index, shape):
        position = position * size + coordinate
    return position


def unflattened(position: int, shape: Sequence[int]) -> tuple[int, ...]:
    index = []
    for size in reversed(shape):
        position, coordinate = divmod(position, size)
        index.append(coordinate)
    return tuple(reversed(index))
