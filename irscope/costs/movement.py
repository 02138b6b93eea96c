"""Which ops only move data, and how many bytes one run of each writes."""

import re
from functools import lru_cache
from math import prod
from typing import Literal, NamedTuple

from irscope.costs.element_size import element_bits
from irscope.dialects import bufferization, linalg, memref, tensor
from irscope.dialects.effects import is_constant
from irscope.dialects.frontends.common import any_shaped
from irscope.dialects.frontends.layout import AnyPad, AnyReshape, AnyTranspose
from irscope.dialects.registry import names_of
from irscope.ir.affine import dims_in
from irscope.ir.cost import Bytes
from irscope.ir.ops import Op, Value
from irscope.ir.program import Program
from irscope.ir.types import Shaped, is_memref, shaped
from irscope.shapes.expr import ValueRef
from irscope.shapes.polynomial import Size, product
from irscope.shapes.producers import ProducerSizes

Kind = Literal["pad", "pack", "unpack", "transpose", "copy", "reshape", "fill", "other"]
"""A reshape moves nothing, and a fill only writes. `other` may move data, and cannot be counted."""

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("tensor.pad", *names_of(AnyPad)), "pad"),
    "linalg.pack": "pack",
    "linalg.unpack": "unpack",
    **dict.fromkeys(("linalg.transpose", *names_of(AnyTranspose)), "transpose"),
    **dict.fromkeys(("linalg.copy", *memref.Copy.names, *tensor.InsertSlice.names), "copy"),
    **dict.fromkeys((*names_of(tensor.Concat), "bufferization.clone"), "copy"),
    "bufferization.materialize_in_destination": "copy",
    **dict.fromkeys(
        (*tensor.CollapseShape.names, *tensor.ExpandShape.names, *names_of(AnyReshape)), "reshape"
    ),
}
_WITH_ANY_BODY = ("linalg.generic", "linalg.map")
_SOUNDS_LIKE_ONE = re.compile(
    r"[._](?:pad|pack|unpack|transpose|permute|copy|clone|concat|cat)(?:enate|\b|_)"
)


class Movement(NamedTuple):
    """It holds until a change touches the op, its body or the producer of its dest."""

    kind: Kind
    moved: int = 0
    padding: int = 0
    is_dynamic: bool = False
    """Then the numbers are 0, and `formulas` gives its bytes."""
    uncounted: str = ""
    """Why its bytes cannot be told."""


def movement_of(program: Program, op: Op) -> Movement | None:
    """None for an op that computes, or that touches no data."""
    kind = _kind(program, op)
    return None if kind is None else _counted(program, op, kind)


def fill_of(program: Program, op: Op) -> Movement | None:
    """What an op writes that has nothing to read. It is no part of the bytes moved."""
    return _counted(program, op, "fill") if is_fill(op) else None


def is_fill(op: Op) -> bool:
    if op.name in _WITH_ANY_BODY:
        return len(op.operands) == 1
    return op.name in (*linalg.Fill.names, *tensor.Splat.names, "tensor.generate")


def _counted(program: Program, op: Op, kind: Kind) -> Movement:
    if kind == "reshape":
        return Movement(kind)
    if op.opaque:
        return Movement(kind, uncounted="it could not be read")
    if kind == "other":
        return Movement(kind, uncounted="its cost is known only once it is lowered to linalg and tensor")
    try:
        types = [_measurable(value) for value in _measured(program, op, kind)]
    except ValueError as reason:
        return Movement(kind, uncounted=str(reason))
    if not all(each.is_static for each in types):
        return Movement(kind, is_dynamic=True)
    written, source = (-(-prod(n or 0 for n in each.shape) * _bits(each) // 8) for each in types)
    if written < source:
        return Movement(kind, uncounted="its result is smaller than its source")
    return Movement(kind, written, written - source)


def formulas(program: Program, op: Op, movement: Movement) -> tuple[Size, Size]:
    """The bytes moved, and the bytes of padding."""
    if not movement.is_dynamic:
        return Size.of(movement.moved), Size.of(movement.padding)
    sizes = ProducerSizes(program)

    def size_of(value: Value) -> Size:
        found = _measurable(value)
        dims = (sizes.size(ValueRef(value, dim) if n is None else n) for dim, n in enumerate(found.shape))
        count, bits = product(dims), _bits(found)
        return count * (bits // 8) if bits % 8 == 0 else count.ceildiv(8 // bits)

    written, source = map(size_of, _measured(program, op, movement.kind))
    return written, written - source


def amounts(program: Program, op: Op, movement: Movement, runs: Size | int = 1) -> tuple[Bytes, Bytes]:
    """The same, as plain data."""
    if not movement.is_dynamic and (count := Size.of(runs).number) is not None:
        return Bytes(movement.moved * count), Bytes(movement.padding * count)
    function = found.label if (found := program.function_of(op)) else ""
    moved, padding = (
        Bytes(0, tuple(((function, " * ".join(map(str, atoms))), n) for atoms, n in (size * runs).terms))
        for size in formulas(program, op, movement)
    )
    return moved, padding


def _kind(program: Program, op: Op) -> Kind | None:
    if op.name in _KINDS:
        return _KINDS[op.name]
    if op.opaque:
        return "other" if op.name == "linalg.generic" or _sounds_like_one(op.name) else None
    if op.name in _WITH_ANY_BODY:
        return _kind_of_generic(program, op)
    if op.name in bufferization.AllocTensor.names:
        return None if bufferization.AllocTensor(op, op.operands).copy is None else "copy"
    if _sounds_like_one(op.name) and op.name not in memref.Transpose.names:
        return "other" if any("tensor<" in t or is_memref(t) for t in op.operand_types) else None
    return None


@lru_cache(maxsize=1024)
def _sounds_like_one(name: str) -> bool:
    return bool(_SOUNDS_LIKE_ONE.search(name))


def _kind_of_generic(program: Program, op: Op) -> Kind | None:
    """One that only yields an input, and reads another element of it for each that it writes."""
    if len(op.blocks) != 1 or len(body := program.ops_in(op.blocks[0].id)) != 1:
        return None
    inputs = [[argument.id] for argument in op.blocks[0].arguments[: len(op.operands) - 1]]
    try:
        place = inputs.index([*body[0].operands])
        maps = linalg.Structured(op, op.operands).indexing_maps or ()
        read, written, result = maps[place], maps[len(op.operands) - 1], shaped(op.operand_types[-1])
    except (LookupError, ValueError):
        return None
    if not result or not shaped(op.operand_types[place]):
        return None
    sizes = {loop: size for index, size in zip(written.results, result.shape) for loop in dims_in(index)}
    orders = [[loop for index in each.results for loop in dims_in(index)] for each in (read, written)]
    is_broadcast = any(size != 1 and loop not in orders[0] for loop, size in sizes.items())
    if is_broadcast or len(sizes) != written.dims:
        return None
    source, dest = (list(dict.fromkeys(loop for loop in order if loop in orders[0])) for order in orders)
    return "copy" if source == dest else "transpose"


def _measured(program: Program, op: Op, kind: Kind) -> tuple[Value, Value]:
    """A value as large as what the op writes, and one as large as that without the padding."""
    operands = program.operands(op)
    try:
        if op.name in tensor.InsertSlice.names:
            # Into a fill or a constant, it is a pad in other words.
            dest = program.producer(operands[1].id)
            written = operands[bool(dest and (is_fill(dest) or is_constant(dest)))]
        elif op.name in _WITH_ANY_BODY:
            written = operands[-1]
        else:
            written = op.result if op.results else operands[1]
        return written, operands[0] if kind in ("pad", "pack") else written
    except IndexError:
        raise ValueError("it lacks an operand") from None


def _measurable(value: Value) -> Shaped:
    found = any_shaped(value.type)
    if not found:
        raise ValueError(f"{value.type} has no ranked shape")
    if "sparse" in found.annotation:
        raise ValueError("it is on a sparse tensor")
    if element_bits(found.element) is None:
        raise ValueError(f"the size of {found.element} is not known")
    return found


def _bits(found: Shaped) -> int:
    return element_bits(found.element) or 0
