"""Warnings: IR that MLIR accepts, but that is likely not to do what its author meant."""

from collections.abc import Callable, Iterator
from functools import partial

from msgspec.structs import replace

from irscope.dialects import tensor
from irscope.dialects.arith import index_constant
from irscope.dialects.registry import declaration_of
from irscope.dialects.roles import operand_role
from irscope.ir.finding import Finding
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.ir.types import Shaped, shaped, spell
from irscope.shapes import static_types

Warnings = Iterator[tuple[str, str]]
"""Messages with their explanations."""


def warnings(program: Program, op: Op) -> list[Finding]:
    """For an op that is opaque or has an objection, or one that verifies and whose name is in `LINTS`."""
    if said := op.objection:
        return [replace(said, op=op.id)]
    if op.opaque:
        return [Finding("verifier", "unchecked", op.id, f"MLIR cannot parse this {op.name}")]
    if op.name not in LINTS:
        return []
    source = shaped(op.operand_types[0]) if declaration_of(op)(op, op.operands).is_well_formed else None
    found = LINTS[op.name](program, op, source) if source else ()
    return [Finding("type", "warning", op.id, message, explanation) for message, explanation in found]


def _pad(program: Program, op: Op, source: Shaped) -> Warnings:
    pad = tensor.Pad(op, op.operands)
    low, high = (side.merged(partial(index_constant, program)) for side in (pad.low, pad.high))
    for side, amounts in (("low", low), ("high", high)):
        for dim, amount in enumerate(amounts):
            if amount is not None and amount < 0:
                yield (
                    f"the {side} pad of dim {dim} is negative: {amount}",
                    "A pad is lowered to an insert_slice, which would then write out of bounds.\n"
                    "Use tensor.extract_slice to shrink a dim.",
                )
    result = shaped(op.result.type)
    sizes = zip(static_types.padded_shape(source.shape, low, high), result.shape if result else ())
    for dim, (needed, found) in enumerate(sizes):
        if static_types.conflict(needed, found):
            yield (
                f"the constant amounts give dim {dim} size {needed}, but the result type says {found}",
                f"Low {low[dim]} + size {source.shape[dim]} + high {high[dim]} = {needed}.\n"
                "The verifier does not look at an amount that is an operand.",
            )


def _collapse(program: Program, op: Op, source: Shaped) -> Warnings:
    layout = source.strides_and_offset()
    groups = tensor.CollapseShape(op, op.operands).reassociation
    trusted = [pair for pair in static_types.stride_conditions(source, groups) if None in pair[1:]]
    if trusted and layout:
        lines = [
            f"Dim {pair.dim} has stride {spell(pair.found)}, and needs size x stride of dim {pair.dim + 1}: "
            f"{spell(source.shape[pair.dim + 1])} x {spell(layout[0][pair.dim + 1])}."
            for pair in trusted
        ]
        lines.append("If they differ at run time, the collapsed view reads the wrong elements.")
        yield (
            "the collapsed dims are trusted to be contiguous: their strides cannot be checked",
            "\n".join(lines),
        )


def _expand(program: Program, op: Op, source: Shaped) -> Warnings:
    if len(op.operands) == 1:
        return
    sizes = tensor.ExpandShape(op, op.operands).output_shape.merged(partial(index_constant, program))
    for index in range(1, len(op.operands)):
        if (size := index_constant(program, op.operands[index])) is not None and size < 0:
            yield f"{operand_role(program, op, index)} is negative: {size}", "No dim can have such a size."
    result = shaped(op.result.type)
    for dim, (size, found) in enumerate(zip(sizes, result.shape if result else ())):
        if static_types.conflict(size, found):
            yield (
                f"output_shape gives dim {dim} size {size}, but the result type says {found}",
                "Folding the constant into the op will make it invalid.",
            )


LINTS: dict[str, Callable[[Program, Op, Shaped], Warnings]] = {
    "memref.collapse_shape": _collapse,
    "memref.expand_shape": _expand,
    "tensor.expand_shape": _expand,
    "tensor.pad": _pad,
}
