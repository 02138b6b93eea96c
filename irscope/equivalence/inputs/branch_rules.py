"""What sizes and indices must satisfy for each branch to be taken."""

import operator
from collections.abc import Sequence
from itertools import product

from irscope.dialects import arith, cf, scf
from irscope.equivalence.inputs.collector import Collector, Ways, rule
from irscope.equivalence.inputs.constraint import constraint
from irscope.interpreter.dialects.affine import integer_set
from irscope.ir.ops import Block, Op
from irscope.shapes.expr import Expr, apply_map

_MOST_WAYS = 4
_PREDICATES = ("==", "!=", *("<", "<=", ">", ">=") * 2)
_OPPOSITES = {"==": "!=", "<": ">=", ">": "<="}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}


def _ways(sizes: Collector, condition: int) -> tuple[Ways, Ways]:
    """To make it false, and to make it true."""
    if condition in sizes.flags:
        return sizes.flags[condition]
    flag = sizes.number(condition)
    if isinstance(flag, int):
        return ([], [[]]) if flag else ([[]], [])
    return [constraint(flag, "==", 0)], [constraint(flag, "!=", 0)]


def _both(first: Ways, second: Ways) -> Ways:
    return [one + other for one, other in product(first, second)]


@rule("arith.cmpi")
def _comparison(sizes: Collector, op: Op) -> None:
    compare = arith.Compare(op, sizes.each(op.operands))
    left, relation, right = compare.lhs, _PREDICATES[compare.predicate], compare.rhs
    no, yes = (constraint(left, item, right) for item in (_OPPOSITES[relation], relation))
    sizes.flags[op.result.id] = [no], [yes]
    sizes.edge(left, ("==", ">", "<"), right)


@rule("arith.andi", "arith.ori", "arith.xori")
def _logic(sizes: Collector, op: Op) -> None:
    if op.result.type != "i1":
        return
    (no, yes), (other_no, other_yes) = (_ways(sizes, operand) for operand in op.operands)
    if op.name == "arith.andi":
        false, true = no + other_no, _both(yes, other_yes)
    elif op.name == "arith.ori":
        false, true = _both(no, other_no), yes + other_yes
    else:
        false, true = _both(no, other_no) + _both(yes, other_yes), _both(no, other_yes) + _both(yes, other_no)
    sizes.flags[op.result.id] = false[:_MOST_WAYS], true[:_MOST_WAYS]


def _cases(flag: Expr, cases: Sequence[int]) -> list[Ways]:
    """The default, then each case."""
    default = [item for case in cases for item in constraint(flag, "!=", case)]
    return [[default], *([constraint(flag, "==", case)] for case in cases)]


def _regions(sizes: Collector, op: Op, ways: Sequence[Ways]) -> None:
    for region, own in zip(op.regions, ways):
        if region:
            sizes.branch(region[0], own)


@rule("scf.if")
def _if(sizes: Collector, op: Op) -> None:
    _regions(sizes, op, _ways(sizes, op.operands[0])[::-1])


@rule("scf.index_switch")
def _index_switch(sizes: Collector, op: Op) -> None:
    switch = scf.IndexSwitch(op, sizes.each(op.operands))
    _regions(sizes, op, _cases(switch.flag, switch.cases))


@rule("affine.if")
def _affine_if(sizes: Collector, op: Op) -> None:
    relations, mapping = integer_set(op)
    results = apply_map(mapping, sizes.each(op.operands))
    tests = [(side, "==" if relation is operator.eq else ">=") for side, relation in zip(results, relations)]
    holds = [item for side, relation in tests for item in constraint(side, relation, 0)]
    _regions(sizes, op, [[holds], [constraint(side, _OPPOSITES[relation], 0) for side, relation in tests]])
    for side, _ in tests:
        sizes.edge(side, ("==",), 0)
        sizes.edge(side, ("==",), -1)


def _jump(sizes: Collector, block: Block, arguments: Sequence[int], ways: Ways) -> None:
    """Each block is followed once, with the values that first come to it."""
    if block.id not in sizes.jumped_to:
        sizes.jumped_to.add(block.id)
        for argument, value in zip(block.arguments, arguments):
            sizes.alias(argument.id, value)
        sizes.branch(block, ways)


@rule("scf.while")
def _while(sizes: Collector, op: Op) -> None:
    test, body = op.blocks
    _jump(sizes, test, op.operands, [[]])
    condition, *carried = sizes.program.ops_in(test.id)[-1].operands
    _jump(sizes, body, carried, _ways(sizes, condition)[1])


@rule("cf.br", "cf.cond_br", "cf.switch")
def _branch(sizes: Collector, op: Op) -> None:
    branch: cf.BranchLike[int] = cf.Branch(op, op.operands)
    ways: Sequence[Ways] = [[[]]]
    if op.name == "cf.cond_br":
        branch = cf.CondBranch(op, op.operands)
        ways = _ways(sizes, branch.condition)[::-1]
    elif op.name == "cf.switch":
        branch = cf.Switch(op, op.operands)
        ways = _cases(sizes.number(branch.flag), branch.case_values)
    for successor, values, own in zip(op.successors, branch.successor_operands, ways):
        _jump(sizes, sizes.program.blocks[successor], values, own)
