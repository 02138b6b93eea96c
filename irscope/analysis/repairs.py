"""Plans the mechanical mends. Each plan is None unless it removes the error that it is for."""

from typing import NamedTuple

from msgspec.structs import replace

from irscope.analysis.control_flow import digraph
from irscope.analysis.dominance import Dominance, Fault
from irscope.analysis.errors import would_verify
from irscope.analysis.retyping import retyped
from irscope.analysis.scope_findings import needed_first
from irscope.analysis.type_rules import explain, misspelled_operands
from irscope.analysis.view_rules import cast_obstacles
from irscope.mlir.rebuilding import traits
from irscope.model.finding import Finding
from irscope.model.ir import Op
from irscope.model.program import Program
from irscope.model.types import shaped

MOVE_DEFINITION_UP = "move-definition-up"
CORRECT_RESULT_TYPE = "correct-result-type"
CORRECT_USE_TYPE = "correct-use-type"
INSERT_CAST = "insert-cast"


class Move(NamedTuple):
    ops: list[Op]
    """In the order that they must have."""
    above: Op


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
        plans[MOVE_DEFINITION_UP] = move_up(program, op, error.operand)
    elif error.operand in misspelled_operands(program, op):
        plans[CORRECT_USE_TYPE] = with_real_operand_types(program, op)
        casts = needed_casts(program, op)
        plans[INSERT_CAST] = casts and error.operand in casts.operands
    else:
        plans[CORRECT_RESULT_TYPE] = with_inferred_result_type(program, op)
        plans[INSERT_CAST] = not misspelled_operands(program, op) and needed_casts(program, op)
    return tuple(name for name, plan in plans.items() if plan)


def move_up(program: Program, op: Op, operand: int) -> Move | None:
    """Lifts a definition from later in the block, with all that it needs."""
    dominance, value = Dominance(program, traits), program.values[op.operands[operand]]
    anchor = dominance.anchor(value, op) if dominance.fault(value, op) is Fault.LATER else None
    if anchor is None:
        return None
    import networkx

    reads = digraph(needed_first(dominance, program.ops[value.op], anchor))
    stays = {anchor.id, program.ops_in(anchor.block)[-1].id}
    if any(op_id in stays or program.ops[op_id].block != anchor.block for op_id in reads):
        return None
    if not networkx.is_directed_acyclic_graph(reads):
        return None
    order = networkx.lexicographical_topological_sort(
        reads.reverse(), key=lambda op_id: program.ops[op_id].order
    )
    return Move([program.ops[op_id] for op_id in order], anchor)


def with_inferred_result_type(program: Program, op: Op) -> Op | None:
    inferred = explain(program, op).result_type
    if inferred is None or len(op.results) != 1 or would_verify(program, op):
        return None
    return _verified(program, retyped(op, op.operand_types, [str(inferred)]))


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
    return next(filter(None, (_verified(program, retyped(op, real, choice)) for choice in choices)), None)


def needed_casts(program: Program, op: Op) -> Casts | None:
    """To the type that a use spells, or else to the one that a return, yield, call or branch expects."""
    values = program.operands(op)
    trial: Op | None = op
    if not misspelled_operands(program, op):
        wanted = explain(program, op).operand_types
        if not wanted or not all(_castable(values[index].type, kind) for index, kind in wanted.items()):
            return None
        spelled = [wanted.get(index, kind) for index, kind in enumerate(op.operand_types)]
        trial = _verified(program, retyped(op, spelled, [value.type for value in op.results]))
    if trial is None:
        return None
    dominance = Dominance(program, traits)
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
