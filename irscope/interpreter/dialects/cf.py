"""The cf dialect."""

from irscope.dialects import cf
from irscope.interpreter.faults import AssertionFailed
from irscope.interpreter.interpreter import Exit, Interpreter
from irscope.interpreter.operands import attribute
from irscope.interpreter.registry import Operands, impl
from irscope.interpreter.values import Data
from irscope.ir.ops import Op


@impl("cf.br")
def branch(interp: Interpreter, op: Op, operands: Operands) -> Exit:
    return Exit(operands, op.successors[0])


@impl("cf.cond_br", ignores="branch_weights")
def conditional_branch(interp: Interpreter, view: cf.CondBranch[Data]) -> Exit:
    taken = 0 if view.condition.integer() else 1
    return Exit(view.if_false if taken else view.if_true, view.op.successors[taken])


@impl("cf.switch", reads="case_values case_operand_segments")
def switch(interp: Interpreter, view: cf.Switch[Data]) -> Exit:
    listed, flag = view.op.attribute("case_values"), view.flag.integer()
    cases = interp.constant(listed, listed.rpartition(" : ")[2]).values.tolist() if listed else []
    taken = 1 + cases.index(flag) if flag in cases else 0
    return Exit(view.successor_operands[taken], view.op.successors[taken])


@impl("cf.assert", reads="msg")
def check(interp: Interpreter, op: Op, operands: Operands) -> None:
    if not operands[0].defined().all():
        raise AssertionFailed(f"the assertion {attribute(op, 'msg')} fails")
