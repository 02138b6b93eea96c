"""Remembers the results of small integer ops: indices and masks repeat in every iteration, run and step."""

from collections.abc import Hashable, Sequence
from functools import lru_cache
from math import prod

from irscope.interpreter.values import Data
from irscope.ir.ops import Op
from irscope.ir.types import element_type, is_integer, shaped

Table = dict[Hashable, Data]
MOST_ENTRIES = 256
_MOST_ELEMENTS = 64
_LONGEST_PROPERTIES = 512
_PURE = (
    *("arith.", "index.", "affine.apply", "affine.min", "affine.max", "ub.poison"),
    *("vector.create_mask", "vector.constant_mask", "vector.broadcast", "vector.extract"),
)


def table_for(op: Op, mode: Hashable) -> Table | None:
    """Shared by all ops like it. `mode` is every setting that bears on a result."""
    if op.opaque or len(op.results) != 1 or len(op.properties) > _LONGEST_PROPERTIES:
        return None
    return (
        _table(op.name, op.properties, op.operand_types, op.result.type, mode)
        if op.name.startswith(_PURE)
        else None
    )


@lru_cache(maxsize=512)
def _table(
    name: str, properties: str, operands: tuple[str, ...], result: str, mode: Hashable
) -> Table | None:
    shapes = filter(None, map(shaped, (*operands, result)))
    is_small = all(each.is_static and prod(filter(None, each.shape)) <= _MOST_ELEMENTS for each in shapes)
    on_integers = all(is_integer(element_type(text)) for text in operands)
    return (
        {}
        if is_small and on_integers and "dense_resource<" not in properties and "memref<" not in result
        else None
    )


def key_of(operands: Sequence[Data]) -> Hashable | None:
    """None where an operand is more than its few numbers."""
    key = []
    for operand in operands:
        values = operand.values
        if operand.undefined is not None or operand.rounding or operand.marks or values.size > _MOST_ELEMENTS:
            return None
        key.append((values.shape, values.dtype, values.tobytes()))
    return tuple(key)
