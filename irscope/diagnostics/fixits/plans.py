"""Plans the mechanical mends. Each plan is None unless it removes the error that it is for."""

from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush
from typing import NamedTuple

from msgspec.structs import replace

from irscope.analysis.dominance import Fault
from irscope.diagnostics.errors import dominance_in, would_verify
from irscope.diagnostics.explain.dominance import Reads, needed_first
from irscope.diagnostics.explain.reshape_and_slice import cast_obstacles
from irscope.diagnostics.explain.rules import explain, misspelled_operands
from irscope.diagnostics.fixits.retyping import retyped, with_output_shape
from irscope.diagnostics.fixits.side_effects import crossing, have_effects
from irscope.dialects.tensor import ExpandShape
from irscope.ir.finding import Finding
from irscope.ir.ops import Op, Order
from irscope.ir.program import Program
from irscope.ir.types import shaped

MOVE_DEFINITION_UP = "move-definition-up"
CORRECT_RESULT_TYPE = "correct-result-type"
CORRECT_USE_TYPE = "correct-use-type"
CORRECT_OUTPUT_SHAPE = "correct-output-shape"
INSERT_CAST = "insert-cast"
MENDS = (MOVE_DEFINITION_UP, CORRECT_RESULT_TYPE, CORRECT_USE_TYPE, CORRECT_OUTPUT_SHAPE, INSERT_CAST)
"""Each edits its root in place, where other patterns replace it."""


class Move(NamedTuple):
    ops: list[Op]
    """In the order that they must have."""
    above: Op
    crossed: tuple[Op, Op] | None
    """One of them, and an op whose order with it matters. The move is then unsound."""


class Casts(NamedTuple):
    op: Op
    """As it is to be spelled."""
    operands: list[int]
    """Those to cast to the type that `op` spells."""


def mends_for(program: Program, error: Finding) -> tuple[str, ...]:
    op = program.ops[error.op]
    plans: dict[str, object] = {}
    if not op.text or error.kind == "verifier":
        return ()
    if error.kind == "dominance" and error.operand is not None:
        move = move_up(program, op, error.operand)
        plans[MOVE_DEFINITION_UP] = move and not move.crossed
    elif error.operand in misspelled_operands(program, op):
        plans[CORRECT_USE_TYPE] = with_real_operand_types(program, op)
        casts = needed_casts(program, op)
        plans[INSERT_CAST] = casts and error.operand in casts.operands
    else:
        plans[CORRECT_OUTPUT_SHAPE] = with_fixed_output_shape(program, op)
        plans[CORRECT_RESULT_TYPE] = with_inferred_result_type(program, op)
        plans[INSERT_CAST] = not misspelled_operands(program, op) and needed_casts(program, op)
    return tuple(name for name, plan in plans.items() if plan)


def move_up(program: Program, op: Op, operand: int) -> Move | None:
    """Lifts a definition from later in the block, with all that it needs."""
    dominance, value = dominance_in(program), program.values[op.operands[operand]]
    anchor = dominance.anchor(value, op) if dominance.fault(value, op) is Fault.LATER else None
    if anchor is None:
        return None
    reads, _ = needed_first(dominance, program.ops[value.op], anchor, None)
    stays = {anchor.id, program.ops_in(anchor.block)[-1].id}
    if any(op_id in stays or program.ops[op_id].block != anchor.block for op_id in reads):
        return None
    ops = _in_dependence_order(program, reads)
    crossed = crossing(program, ops, anchor) if have_effects(program, ops) else None
    return Move(ops, anchor, crossed) if ops else None


def _in_dependence_order(program: Program, reads: Reads) -> list[Op]:
    """As near to their present order as can be. Empty if they form a cycle."""
    sorter, ready, ops = TopologicalSorter(reads), list[tuple[Order, int]](), []
    try:
        sorter.prepare()
    except CycleError:
        return []
    while sorter.is_active():
        for op_id in sorter.get_ready():
            heappush(ready, (program.ops[op_id].order, op_id))
        ops.append(program.ops[heappop(ready)[1]])
        sorter.done(ops[-1].id)
    return ops


def with_fixed_output_shape(program: Program, op: Op) -> Op | None:
    """The result type fixes each static size, and the operands stay for the others if they are as many."""
    result = shaped(op.result.type) if op.name in ExpandShape.names and op.results and op.operands else None
    if result is None or not op.text or would_verify(program, op):
        return None
    return _verified(program, with_output_shape(program, op, result.shape))


def with_inferred_result_type(program: Program, op: Op) -> Op | None:
    inferred = explain(program, op).result_type
    if inferred is None or len(op.results) != 1 or would_verify(program, op):
        return None
    return _verified(program, retyped(program, op, op.operand_types, [str(inferred)]))


def with_real_operand_types(program: Program, op: Op) -> Op | None:
    """A result whose type is tied to an operand's, or is inferred from it, changes with it."""
    if not misspelled_operands(program, op):
        return None
    real = [value.type for value in program.operands(op)]
    results = [value.type for value in op.results]
    corrections = dict(zip(op.operand_types, real))
    tied = [corrections.get(kind, kind) for kind in results]
    inferred = explain(program, replace(op, operand_types=tuple(real))).result_type
    choices = [results, tied, *([[str(inferred)]] if inferred else [])]
    return next(
        filter(None, (_verified(program, retyped(program, op, real, choice)) for choice in choices)), None
    )


def needed_casts(program: Program, op: Op) -> Casts | None:
    """To the type that a use spells, or else to the one that a return, yield, call or branch expects."""
    values = program.operands(op)
    trial: Op | None = op
    if not misspelled_operands(program, op):
        wanted = explain(program, op).operand_types
        if not wanted or not all(_castable(values[index].type, kind) for index, kind in wanted.items()):
            return None
        spelled = [wanted.get(index, kind) for index, kind in enumerate(op.operand_types)]
        trial = _verified(program, retyped(program, op, spelled, [value.type for value in op.results]))
    if trial is None:
        return None
    dominance = dominance_in(program)
    operands = [
        index
        for index, (value, kind) in enumerate(zip(values, trial.operand_types))
        if value.type != kind and _castable(value.type, kind) and not dominance.fault(value, op)
    ]
    return Casts(trial, operands) if operands else None


def _castable(source_text: str, result_text: str) -> bool:
    source, result = shaped(source_text), shaped(result_text)
    if not source or not result or (source.kind, source.annotation) != (result.kind, result.annotation):
        return False
    is_strided = source.strides_and_offset() and result.strides_and_offset()
    return source.kind != "vector" and bool(is_strided) and not cast_obstacles(source, result)


def _verified(program: Program, trial: Op | None) -> Op | None:
    return trial if trial and would_verify(program, trial) else None
