"""Gives numbers to dynamic sizes: computed where the IR says how, otherwise a knob for the user."""

import operator
from collections.abc import Callable, Mapping, Sequence
from math import prod

from irscope.elements.index_maps import Shape
from irscope.ir.affine import Binary, Dim, Expr, Symbol, affine_map
from irscope.ir.attributes import DYNAMIC
from irscope.ir.ops import Op, Value
from irscope.ir.program import Program
from irscope.ir.types import Shaped, shaped

DEFAULT_SIZE = 5
"""Odd and prime, so that the usual tiles leave a partial one."""
_DEEPEST = 40
"""How far to follow producers. What lies beyond becomes a knob."""


def _ceildiv(left: int, right: int) -> int:
    return -(-left // right)


def _truncdiv(left: int, right: int) -> int:
    return left // right if (left < 0) == (right < 0) else _ceildiv(left, right)


_SPELLINGS: dict[Callable[[int, int], int], str] = {
    operator.add: "+ arith.addi index.add",
    operator.sub: "- arith.subi index.sub",
    operator.mul: "* arith.muli index.mul",
    operator.floordiv: "floordiv arith.floordivsi arith.divui index.divu",
    operator.mod: "mod arith.remui index.remu",
    _truncdiv: "arith.divsi index.divs",
    lambda left, right: left - right * _truncdiv(left, right): "arith.remsi index.rems",
    _ceildiv: "ceildiv arith.ceildivsi arith.ceildivui index.ceildivs index.ceildivu",
    min: "arith.minsi arith.minui index.mins index.minu",
    max: "arith.maxsi arith.maxui index.maxs index.maxu",
}
_BINARY = {name: function for function, names in _SPELLINGS.items() for name in names.split()}


class NoElements(Exception):
    """There is nothing true to draw. The message says why."""

    def __init__(self, reason: str, numbers: Sequence[int] = ()) -> None:
        super().__init__(reason)
        self.numbers = numbers
        """Values worth trying for a knob."""


class Sizes:
    """One consistent choice of numbers."""

    def __init__(
        self, program: Program, chosen: Mapping[str, int], moved_shape: Callable[["Sizes", Op], Shape | None]
    ) -> None:
        self.program = program
        self.knobs: dict[str, int] = {}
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

    def knob(self, name: str, default: int) -> int:
        return self.knobs.setdefault(name, self._chosen.get(name, default))

    def type_of(self, value: int) -> Shaped:
        record = self.program.values[value]
        if (found := shaped(record.type)) is None:
            raise NoElements(f"{record.label} is {record.type}, not a ranked tensor or memref")
        return found

    def mixed(
        self, static: Sequence[int], operands: Sequence[int], defaults: Sequence[int], implied: bool = False
    ) -> Shape:
        """A static array with its dynamic entries filled in."""
        wanted = static.count(DYNAMIC)
        self.require(wanted == len(operands), f"it has {len(operands)} operands for {wanted} dynamic entries")
        self.require(len(static) == len(defaults), f"it lists {len(static)} entries for {len(defaults)} dims")
        remaining = iter(operands)
        return tuple(
            self.index(next(remaining), default, implied) if entry == DYNAMIC else entry
            for entry, default in zip(static, defaults)
        )

    def index(self, value: int, default: int = 2, implied: bool = False) -> int:
        """If `implied`, the op allows only `default`, so an unknown takes it and is no knob."""
        if value not in self._indexes:
            op = self._producer(value)
            self._depth += 1
            try:
                number = self._computed(op) if op else None
            except ZeroDivisionError:
                raise NoElements(f"{self.program.values[value].label} divides by zero") from None
            self._depth -= 1
            if number is None:
                number = default if implied else self.knob(self.program.values[value].label, default)
            self._indexes[value] = number
        return self._indexes[value]

    def _producer(self, value: int) -> Op | None:
        op = self.program.producer(value)
        return op if op and not op.opaque and self._depth < _DEEPEST else None

    def _computed(self, op: Op) -> int | None:
        if op.name in ("arith.constant", "index.constant"):
            return next(iter(op.integers("value")), None)
        if op.name == "vector.vscale":
            return self.knob("vscale", 1)
        if op.name in _BINARY and len(op.operands) == 2:
            return _BINARY[op.name](*map(self.index, op.operands))
        if op.name in ("tensor.dim", "memref.dim") and len(op.operands) == 2 and shaped(op.operand_types[0]):
            shape, dim = self.shape(op.operands[0]), self.index(op.operands[1], 0)
            self.require(0 <= dim < len(shape), f"{op.label} asks for dim {dim} of {len(shape)}")
            return shape[dim]
        if op.name in ("affine.apply", "affine.min", "affine.max") and (text := op.attribute("map")):
            mapping = affine_map(text)
            inputs = [self.index(operand) for operand in op.operands]
            self.require(len(inputs) == mapping.dims + mapping.symbols, f"{op.label} does not fit its map")
            results = [_evaluated(expr, inputs, mapping.dims) for expr in mapping.results]
            return max(results) if op.name == "affine.max" else min(results)
        return None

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
                found = tuple(
                    default
                    if implied or size is not None
                    else self.knob(f"{record.label} dim {dim}", default)
                    for dim, (size, default) in enumerate(zip(declared, defaults))
                )
            self._shapes[value] = tuple(ours if size is None else size for size, ours in zip(declared, found))
        return self._shapes[value]

    def _produced_shape(self, value: Value, defaults: Shape, implied: bool) -> Shape | None:
        op = self._producer(value.id)
        if op is None:
            return None
        if op.name in ("tensor.empty", "memref.alloc", "memref.alloca"):
            static = [DYNAMIC if size is None else size for size in self.type_of(value.id).shape]
            return self.mixed(static, op.operands[: static.count(DYNAMIC)], defaults, implied)
        moved = self._moved_shape(self, op)
        if moved is None and op.name.startswith("linalg.") and len(op.operands) >= len(op.results):
            return self.shape(op.operands[value.index - len(op.results)], defaults, implied)
        return moved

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
                stride = self.knob(f"{label} stride {dim}", dense) if declared.layout else dense
            strides.insert(0, stride)
        return tuple(strides), self.knob(f"{label} offset", 0) if stated[1] is None else stated[1]


def spelled(shape: Sequence[int | None]) -> str:
    return "x".join("?" if size is None else str(size) for size in shape) or "rank 0"


def _evaluated(expr: Expr, inputs: list[int], dims: int) -> int:
    if isinstance(expr, Binary):
        left, right = (_evaluated(side, inputs, dims) for side in (expr.left, expr.right))
        return _BINARY[expr.operator](left, right)
    if isinstance(expr, Dim | Symbol):
        return inputs[expr.position + (dims if isinstance(expr, Symbol) else 0)]
    return expr
