"""The cf dialect."""

from irscope.interpreter.faults import AssertionFailed
from irscope.interpreter.interpreter import Exit, Interpreter
from irscope.interpreter.operands import attribute, grouped
from irscope.interpreter.registry import Operands, impl
from irscope.interpreter.values import Data
from irscope.ir.ops import Op


@impl("cf.br")
def branch(interp: Interpreter, op: Op, operands: Operands) -> Exit:
    return Exit(operands, op.successors[0])


@impl("cf.cond_br", ignores="branch_weights")
def conditional_branch(interp: Interpreter, op: Op, operands: Operands) -> Exit:
    taken = 0 if operands[0].integer() else 1
    return Exit(grouped(op, operands)[1 + taken], op.successors[taken])


@impl("cf.switch", reads="case_values case_operand_segments")
def switch(interp: Interpreter, op: Op, operands: Operands) -> Exit:
    _, default, rest = grouped(op, operands)
    listed = op.attribute("case_values")
    values = interp.constant(listed, listed.rpartition(" : ")[2]) if listed else Data.index(())
    cases = zip(values.values.tolist(), grouped(op, rest, "case_operand_segments"), op.successors[1:])
    flag = operands[0].integer()
    exits = (Exit(arguments, block) for value, arguments, block in cases if value == flag)
    return next(exits, Exit(default, op.successors[0]))


@impl("cf.assert", reads="msg")
def check(interp: Interpreter, op: Op, operands: Operands) -> None:
    if not operands[0].defined().all():
        raise AssertionFailed(f"the assertion {attribute(op, 'msg')} fails")
