"""Steps that repair broken IR where the repair is mechanical."""

from irscope.diagnostics.explain.passed_values import passing
from irscope.diagnostics.explain.rules import misspelled_operands
from irscope.diagnostics.fixits import plans
from irscope.dialects import tensor
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.ir.types import shaped
from irscope.patterns.api import (
    AnyOp,
    Builder,
    Expand,
    Pad,
    Reshape,
    Rewrite,
    pattern,
    present,
    refuse,
    require,
)


class Derived(AnyOp):
    """An op whose result type follows from its operands and attributes. It may be broken."""

    names = (*Pad.names, *Reshape.names, *tensor.ExtractSlice.names)


class Expansion(AnyOp):
    """An expand_shape, which may be broken."""

    names = Expand.names


def _may_use_too_early(program: Program, op: Op) -> bool:
    for value in program.operands(op):
        definition = program.ops[value.op]
        if value.kind == "result" and (definition.block != op.block or definition.order >= op.order):
            return True
    return False


def _has_stale_type(program: Program, op: Op) -> bool:
    return op.operand_types != tuple(program.values[operand].type for operand in op.operands)


def _may_need_a_cast(program: Program, op: Op) -> object:
    is_castable = any(map(shaped, op.operand_types))
    return is_castable and (_has_stale_type(program, op) or passing(program, op).operand_types)


@pattern(plans.MOVE_DEFINITION_UP, only_if=_may_use_too_early)
def move_definition_up(user: AnyOp) -> Rewrite:
    """use(x); x = ... -> x = ...; use(x), with all that x needs."""
    program, operands = user.program, range(len(user.operands))
    moves = {index: move for index in operands if (move := plans.move_up(program, user.op, index))}
    require(moves, "no operand is defined later in its block by an op that can move up")
    movable = [index for index, move in moves.items() if not move.crossed]
    if not movable and (crossed := next(iter(moves.values())).crossed):
        refuse(f"it would lift {' over '.join(op.name for op in crossed)}, and their order matters")

    def rewrite(b: Builder) -> None:
        for index in movable:
            # An earlier move may have taken this definition along.
            if move := plans.move_up(program, program.ops[user.op.id], index):
                for op in move.ops:
                    b.before(AnyOp(program, move.above)).move(AnyOp(program, op))

    return rewrite


@pattern(plans.CORRECT_OUTPUT_SHAPE)
def correct_output_shape(expand: Expansion) -> Rewrite:
    """expand_shape(x) output_shape [wrong] -> the output_shape that the result type fixes."""
    corrected = plans.with_fixed_output_shape(expand.program, expand.op)
    record = present(corrected, f"{expand} has no error that the sizes of its result type would mend")
    return lambda b: b.rewriter.update(record)


@pattern(plans.CORRECT_RESULT_TYPE)
def correct_result_type(derived: Derived) -> Rewrite:
    """op(x) : wrong -> op(x) : inferred. The users go on spelling the type that they did."""
    corrected = plans.with_inferred_result_type(derived.program, derived.op)
    record = present(corrected, f"{derived} has no error that another result type would mend")
    return lambda b: b.rewriter.update(record)


@pattern(plans.CORRECT_USE_TYPE, only_if=_has_stale_type)
def correct_use_type(user: AnyOp) -> Rewrite:
    """use(x : stale) -> use(x : the type that x has)."""
    require(misspelled_operands(user.program, user.op), "every operand is spelled with its own type")
    corrected = plans.with_real_operand_types(user.program, user.op)
    record = present(corrected, f"{user} cannot be respelled as a valid op on its operands' real types")
    return lambda b: b.rewriter.update(record)


@pattern(plans.INSERT_CAST, only_if=_may_need_a_cast)
def insert_cast(user: AnyOp) -> Rewrite:
    """use(x) -> use(cast(x)), where the use expects another type that a cast can give."""
    needed = plans.needed_casts(user.program, user.op)
    casts = present(needed, "no operand differs from the type expected of it only by '?'")

    def rewrite(b: Builder) -> None:
        b.rewriter.update(casts.op)
        for index in casts.operands:
            b.set_operand(user, index, b.cast(user.operands[index], casts.op.operand_types[index]))

    return rewrite
