"""What sizes and indices must satisfy for each branch to be taken."""

import operator
from collections.abc import Sequence
from itertools import product

from irscope.equivalence.inputs.constraints import Facts, Ways, rule
from irscope.equivalence.inputs.terms import SYMBOLIC, Size, constraint
from irscope.interpreter.affine import results_of
from irscope.interpreter.dialects.affine import integer_set
from irscope.interpreter.dialects.arith import INTEGER_PREDICATES
from irscope.interpreter.operands import grouped
from irscope.ir.ops import Block, Op

_MOST_WAYS = 4
_OPPOSITES = {operator.eq: operator.ne, operator.lt: operator.ge, operator.gt: operator.le}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}


def _ways(facts: Facts, condition: int) -> tuple[Ways, Ways]:
    """To make it false, and to make it true."""
    if condition in facts.conditions:
        return facts.conditions[condition]
    flag = facts.numbers.get(condition)
    if isinstance(flag, int):
        return ([], [[]]) if flag else ([[]], [])
    return [constraint(flag, operator.eq, 0)], [constraint(flag, operator.ne, 0)]


def _both(first: Ways, second: Ways) -> Ways:
    return [one + other for one, other in product(first, second)]


def note_comparison(facts: Facts, op: Op) -> None:
    (left, right), relation = facts.each(op.operands), INTEGER_PREDICATES[op.integers("predicate")[0]]
    no, yes = (constraint(left, item, right) for item in (_OPPOSITES[relation], relation))
    facts.conditions[op.result.id] = [no], [yes]
    facts.edge(left, (operator.eq, operator.gt, operator.lt), right)


def note_logic(facts: Facts, op: Op) -> None:
    (no, yes), (other_no, other_yes) = (_ways(facts, operand) for operand in op.operands)
    if op.name == "arith.andi":
        false, true = no + other_no, _both(yes, other_yes)
    elif op.name == "arith.ori":
        false, true = _both(no, other_no), yes + other_yes
    else:
        false, true = _both(no, other_no) + _both(yes, other_yes), _both(no, other_yes) + _both(yes, other_no)
    facts.conditions[op.result.id] = false[:_MOST_WAYS], true[:_MOST_WAYS]


def _cases(flag: Size, cases: Sequence[int]) -> list[Ways]:
    """The default, then each case."""
    default = [item for case in cases for item in constraint(flag, operator.ne, case)]
    return [[default], *([constraint(flag, operator.eq, case)] for case in cases)]


def _regions(facts: Facts, op: Op, ways: Sequence[Ways]) -> None:
    for region, own in zip(op.regions, ways):
        if region:
            facts.branch(region[0], own)


@rule("scf.if")
def _if(facts: Facts, op: Op) -> None:
    _regions(facts, op, _ways(facts, op.operands[0])[::-1])


@rule("scf.index_switch")
def _index_switch(facts: Facts, op: Op) -> None:
    _regions(facts, op, _cases(facts.numbers.get(op.operands[0]), op.integers("cases")))


@rule("scf.execute_region", "memref.alloca_scope")
def _execute_region(facts: Facts, op: Op) -> None:
    facts.follow(op.blocks[0])


@rule("affine.if")
def _affine_if(facts: Facts, op: Op) -> None:
    relations, mapping = integer_set(op)
    tests = list(zip(results_of(mapping, facts.each(op.operands), SYMBOLIC), relations))
    holds = [item for side, relation in tests for item in constraint(side, relation, 0)]
    _regions(facts, op, [[holds], [constraint(side, _OPPOSITES[relation], 0) for side, relation in tests]])
    for side, _ in tests:
        facts.edge(side, (operator.eq,), 0)
        facts.edge(side, (operator.eq,), -1)


def _jump(facts: Facts, block: Block, arguments: Sequence[int], ways: Ways) -> None:
    """Each block is followed once, with the values that first come to it."""
    if block.id not in facts.jumped_to:
        facts.jumped_to.add(block.id)
        for argument, value in zip(block.arguments, arguments):
            facts.alias(argument.id, value)
        facts.branch(block, ways)


@rule("scf.while")
def _while(facts: Facts, op: Op) -> None:
    test, body = op.blocks
    _jump(facts, test, op.operands, [[]])
    condition, *carried = facts.program.ops_in(test.id)[-1].operands
    _jump(facts, body, carried, _ways(facts, condition)[1])


@rule("cf.br", "cf.cond_br", "cf.switch")
def _branch(facts: Facts, op: Op) -> None:
    arguments: Sequence[Sequence[int]] = [op.operands]
    ways: Sequence[Ways] = [[[]]]
    if op.name == "cf.cond_br":
        arguments, ways = grouped(op, op.operands)[1:], _ways(facts, op.operands[0])[::-1]
    elif op.name == "cf.switch":
        _, default, rest = grouped(op, op.operands)
        arguments = [default, *grouped(op, rest, "case_operand_segments")]
        ways = _cases(facts.numbers.get(op.operands[0]), op.integers("case_values"))
    for successor, values, own in zip(op.successors, arguments, ways):
        _jump(facts, facts.program.blocks[successor], values, own)
