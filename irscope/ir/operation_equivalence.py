"""Keys that are equal for equivalent ops, as MLIR's OperationEquivalence hashes them."""

from collections.abc import Callable, Hashable

from irscope.ir.ops import Op
from irscope.ir.program import Program, defined_by

ValueKey = Callable[[int], Hashable]


def operation_key(
    op: Op, *, blocks: bool = False, bodies: Program | None = None, values: ValueKey | None = None
) -> Hashable:
    """An op's name, attributes and types. Names, places and comments never count.

    `blocks` adds its successors and the types of its blocks' arguments. `bodies` adds those and the ops
    that it holds in that program. `values` adds a key for each value that it uses or defines.
    """
    key = op.name, op.properties, op.attributes, op.operand_types, tuple([each.type for each in op.results])
    if not (blocks or bodies or values):
        return key
    parts: list[Hashable] = [key, op.opaque]
    if values:
        parts += (*map(values, op.operands), *[values(value.id) for value in defined_by(op)])
    if bodies and op.successors:
        parts.append(tuple(map([block.id for block in bodies.ops[op.parent].blocks].index, op.successors)))
    elif blocks:
        parts.append(op.successors)
    for region in op.regions if blocks or bodies else ():
        parts.append(len(region))
        for block in region:
            parts.append(tuple([value.type for value in block.arguments]))
            if bodies:
                inner = [
                    operation_key(each, bodies=bodies, values=values) for each in bodies.ops_in(block.id)
                ]
                parts.append(tuple(inner))
    return tuple(parts)


def numbering(program: Program, numbers: dict[int, int] | None = None) -> ValueKey:
    """Keys a value by its type and the order of first mention, so ids do not count. Fills `numbers`."""
    seen = {} if numbers is None else numbers
    return lambda value: (seen.setdefault(value, len(seen)), program.values[value].type)
