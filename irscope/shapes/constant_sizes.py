"""The sizes that are operands in form but constants in fact."""

from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.ir.types import Extent
from irscope.shapes import static


def constant(program: Program, value: int) -> int | None:
    producer = program.producer(value)
    if producer and producer.name in ("arith.constant", "index.constant") and producer.result.type == "index":
        return next(iter(producer.integers("value")), None)
    return None


def resolved(program: Program, op: Op, first_operand: int, *attributes: str) -> list[list[Extent]]:
    """Static arrays, with the operands that are constants filled in."""
    supplied = (constant(program, value) for value in op.operands[first_operand:])
    return [
        [next(supplied, None) if entry is None else entry for entry in static.extents(op, attribute)]
        for attribute in attributes
    ]
