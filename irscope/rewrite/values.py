"""SSA values as a pattern sees them, and what their producers prove about sizes."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from irscope.ir import affine
from irscope.ir.attributes import integers
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.ir.types import Extent, Shaped, shaped
from irscope.rewrite.refusal import refuse
from irscope.rewrite.sizes import Atom, Size, Sizes, of_atom, product
from irscope.shapes import static

# How many producers to look through. The bound keeps a match cheap, and ends cycles in broken IR.
_DEPTH = 8

_ARITHMETIC: dict[str, Callable[[Size, Size], Size]] = {
    **dict.fromkeys(("+", "arith.addi"), operator.add),
    **dict.fromkeys(("-", "arith.subi"), operator.sub),
    **dict.fromkeys(("*", "arith.muli"), operator.mul),
    **dict.fromkeys(("floordiv", "arith.floordivsi", "arith.divui"), operator.floordiv),
    **dict.fromkeys(("ceildiv", "arith.ceildivsi", "arith.ceildivui"), Size.ceildiv),
    "mod": operator.mod,
    "arith.minsi": Size.min,
    "arith.maxsi": Size.max,
}


class Val:
    """An SSA value. It prints as its name."""

    def __init__(self, program: Program, value: int) -> None:
        self.program, self.id = program, value
        self.record = program.values[value]
        self.name, self.type = self.record.name, self.record.type

    @property
    def shaped(self) -> Shaped:
        """Its type, taken apart. Refuses for a scalar or an unranked type."""
        return shaped(self.type) or refuse(f"{self} is {self.type}, which has no ranked shape")

    @property
    def shape(self) -> tuple[Extent, ...]:
        """As its type spells it, with None for `?`."""
        return self.shaped.shape

    @property
    def rank(self) -> int:
        return self.shaped.rank

    @property
    def element(self) -> str:
        return self.shaped.element

    @cached_property
    def sizes(self) -> Sizes:
        """Its size in each dim, in terms of what it was made from."""
        return Sizes(_dim(self, dim, _DEPTH) if size is None else size for dim, size in enumerate(self.shape))

    @property
    def op(self) -> Op | None:
        """The record of the op that yields it; None for an argument."""
        return self.program.producer(self.id)

    @property
    def use_count(self) -> int:
        return self.program.use_count(self.id)

    @property
    def constant(self) -> str | None:
        """The attribute of the arith.constant that yields it, such as `0.000000e+00 : f32`."""
        op = self.op
        return op.attribute("value") if op and op.name == "arith.constant" else None

    def as_size(self) -> Size:
        return _index(self, _DEPTH)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Val) and self.id == other.id

    def __hash__(self) -> int:
        return self.id

    def __repr__(self) -> str:
        return self.record.label


def same(first: Val | None, second: Val | None) -> bool:
    """Whether both are one SSA value, or equal constants."""
    if first is None or second is None:
        return first is second
    return first == second or (first.constant is not None and first.constant == second.constant)


def with_its_number(value: Val | None) -> str:
    """For a reason: `%z (-0.0)`, since two constants' names do not show how they differ."""
    number = ((value and value.constant) or "").partition(" : ")[0]
    if "e" in number and number.lstrip("-")[0].isdigit() and "x" not in number:
        number = repr(float(number))
    return f"{value} ({number})" if number else str(value)


def mixed(program: Program, op: Op, attribute: str, operands: Sequence[int], depth: int = _DEPTH) -> Sizes:
    """A list that is part literal and part operands, such as a pad's `static_low`."""
    dynamic = (_index(Val(program, operand), depth) for operand in operands)
    return Sizes([next(dynamic) if entry is None else entry for entry in static.extents(op, attribute)])


def evaluated(expr: affine.Expr, dims: Sequence[Size], symbols: Sequence[Size] = ()) -> Size:
    """An affine expression applied to sizes."""
    if isinstance(expr, int):
        return Size.of(expr)
    if isinstance(expr, affine.Binary):
        left, right = (evaluated(side, dims, symbols) for side in (expr.left, expr.right))
        return _ARITHMETIC[expr.operator](left, right)
    return (dims if isinstance(expr, affine.Dim) else symbols)[expr.position]


def _looked_into(value: Val, depth: int, read: Callable[[Op], Size | None]) -> Size | None:
    op = value.op
    if op is None or op.opaque or depth <= 0:
        return None
    try:
        return read(op)
    except (IndexError, ValueError, StopIteration):
        # The producer is broken: its lists do not fit its operands, so it proves nothing.
        return None


def _index(value: Val, depth: int) -> Size:
    if value.type == "index" and (constant := value.constant):
        return Size(Size.of(integers(constant)[0]).terms, value)
    found = _looked_into(value, depth, lambda op: _computed_index(value.program, op, depth - 1))
    if found is None:
        found = of_atom(Atom(f"{value.name}@{value.id}", "value", value))
    return Size(found.terms, value)


def _computed_index(program: Program, op: Op, depth: int) -> Size | None:
    def operands(start: int = 0) -> Iterator[Size]:
        return (_index(Val(program, operand), depth) for operand in op.operands[start:])

    if op.name in _ARITHMETIC:
        left, right = operands()
        if op.name.endswith("ui") and not (_is_count(left) and _is_count(right)):
            return None
        return _ARITHMETIC[op.name](left, right)
    if op.name == "affine.apply":
        applied, inputs = affine.affine_map(op.attribute("map") or ""), list(operands())
        return evaluated(applied.results[0], inputs[: applied.dims], inputs[applied.dims :])
    if op.name in ("tensor.dim", "memref.dim"):
        source, dim = Val(program, op.operands[0]), next(operands(1)).number
        if dim is not None and dim >= 0 and shaped(source.type):
            return _dim(source, dim, depth)
    return None


def _is_count(size: Size) -> bool:
    """Whether it is never negative, so that an unsigned op reads it as the same number."""
    op = size.value.op if size.value else None
    return size.at_least(0) or (op is not None and op.name in ("tensor.dim", "memref.dim"))


def _dim(value: Val, dim: int, depth: int) -> Size:
    own = shaped(value.type)
    if own is None:
        raise ValueError("no ranked shape")
    if (extent := own.shape[dim]) is not None:
        return Size.of(extent)
    found = _looked_into(value, depth, lambda op: _computed_dim(value, op, dim, depth - 1))
    return of_atom(Atom(f"{value.name}@{value.id}.{dim}", "dim", value, dim)) if found is None else found


def _computed_dim(value: Val, op: Op, dim: int, depth: int) -> Size | None:
    program = value.program

    def size_of(operand: int, at: int = dim) -> Size:
        return _dim(Val(program, operand), at, depth)

    def entry(attribute: str, operands: Sequence[int], at: int = dim) -> Size:
        entries = static.extents(op, attribute)
        if (literal := entries[at]) is not None:
            return Size.of(literal)
        return _index(Val(program, operands[entries[:at].count(None)]), depth)

    match op.name:
        case "tensor.cast" | "memref.cast":
            return size_of(op.operands[0])
        case "tensor.empty" | "tensor.generate" | "tensor.splat":
            # The dynamic sizes are the last operands.
            return _index(Val(program, op.operands[-value.shape[dim:].count(None)]), depth)
        case "tensor.pad":
            _, low, high = op.operand_groups()
            return size_of(op.operands[0]) + entry("static_low", low) + entry("static_high", high)
        case "tensor.expand_shape" | "memref.expand_shape":
            source_dim, group = next(pair for pair in enumerate(static.reassociation(op)) if dim in pair[1])
            if len(group) == 1:
                return size_of(op.operands[0], source_dim)
            return entry("static_output_shape", op.operands[1:])
        case "tensor.collapse_shape" | "memref.collapse_shape":
            return product(size_of(op.operands[0], at) for at in static.reassociation(op)[dim])
        case "tensor.extract_slice" | "memref.subview":
            # A dropped dim is a literal 1, so the dynamic dims pair up in order.
            return _index(Val(program, op.operand_groups()[2][value.shape[:dim].count(None)]), depth)
        case "tensor.insert_slice" | "linalg.pack" | "linalg.unpack":
            return size_of(op.operands[1])
    if op.name.startswith("linalg.") and op.regions:
        return size_of(op.operands[value.record.index - len(op.results)])
    return None
