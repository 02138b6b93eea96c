"""Reads an op's operands and attributes, for running it and for reasoning about its sizes."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from irscope.interpreter.faults import Unsupported
from irscope.interpreter.unsupported_attributes import require_supported_attributes
from irscope.ir.attributes import DYNAMIC, elements, unquoted
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.ir.types import Shaped, shaped

T = TypeVar("T")
CALLS = ("func.call", "util.call")


def grouped(op: Op, operands: Sequence[T], attribute: str = "operandSegmentSizes") -> list[Sequence[T]]:
    groups, start = [], 0
    for size in op.integers(attribute):
        groups.append(operands[start : start + size])
        start += size
    return groups


def mixed(op: Op, names: Sequence[str], dynamic: Iterable[T]) -> list[tuple[T | int, ...]]:
    """Static arrays, with each dynamic entry taken from `dynamic` in turn."""
    supply = list(dynamic)[::-1]
    return [tuple([supply.pop() if n == DYNAMIC else n for n in op.integers(name)]) for name in names]


def filled(shape: Shaped, dynamic: Iterable[T]) -> tuple[T | int, ...]:
    """A type's sizes, with each `?` taken from `dynamic` in turn."""
    supply = list(dynamic)[::-1]
    return tuple([supply.pop() if size is None else size for size in shape.shape])


def numbers(operands: Iterable[Any]) -> list[int]:
    return [operand.integer() for operand in operands]


def ranked(type_text: str) -> Shaped:
    if shape := shaped(type_text):
        return shape
    raise Unsupported(f"the type {type_text} is not supported")


def attribute(op: Op, name: str) -> str:
    if found := op.attribute(name):
        return found
    raise Unsupported(f"it has no attribute {name}")


def is_set(op: Op, name: str) -> bool:
    """A unit attribute is absent when it is not set, but a unit property is printed as `false`."""
    return op.attribute(name) not in (None, "false")


def symbol(program: Program, user: Op, name: str) -> Op:
    """The op that one of the user's attributes refers to."""
    declaration = _named(program, user, attribute(user, name))
    require_supported_attributes(declaration)
    return declaration


def _named(program: Program, user: Op, reference: str) -> Op:
    wanted = unquoted(reference.removeprefix("@"))
    for scope in program.ancestors(user):
        if not scope.operands and not scope.attribute("function_type"):
            for candidate in program.children(scope):
                if candidate.symbol == wanted:
                    return candidate
    raise Unsupported(f"{reference} is not defined")


def callee_of(program: Program, op: Op) -> Op | None:
    """None for an op that is no call, or whose callee is not defined."""
    with suppress(Unsupported):
        if op.name in CALLS:
            return symbol(program, op, "callee")
        if op.name == "flow.dispatch" and len(targets := elements(attribute(op, "entry_points"))) == 1:
            outer, _, inner = targets[0].partition("::")
            held = list(program.walk(_named(program, op, outer)))
            names = [item.attribute("function_ref") for item in held if item.label == inner]
            return next(
                (item for item in held if item.attribute("function_type") and item.label in names), None
            )
    return None


SLICE = ("static_offsets", "static_sizes", "static_strides")


def kept_dims(op: Op, small: Shaped) -> list[int]:
    """The dims of a slice that remain in its rank-reduced type."""
    sizes = op.integers("static_sizes")
    kept: list[int] = []
    for dim, size in enumerate(sizes):
        may_drop = size == 1 and len(sizes) - dim > small.rank - len(kept)
        if not may_drop or (len(kept) < small.rank and small.shape[len(kept)] == 1):
            kept.append(dim)
    return kept


def tile_operands(op: Op, operands: Sequence[T]) -> Sequence[T]:
    """The dynamic tiles of a pack or unpack."""
    return operands[len(operands) - op.integers("static_inner_tiles").count(DYNAMIC) :]


def has_padding_value(op: Op) -> bool:
    return len(op.operands) - len(tile_operands(op, op.operands)) == 3
