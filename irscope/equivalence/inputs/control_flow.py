"""Carries sizes into branches, loops, calls and the bodies of ops, and notes what takes a run there."""

from collections.abc import Sequence
from functools import partial, reduce
from itertools import product

from irscope.dialects import affine, arith, cf, func, linalg, scf, tensor
from irscope.equivalence.inputs.collector import Collector, Ways, rule
from irscope.equivalence.inputs.constraint import constraint, variables_in
from irscope.interpreter.dialects.affine import integer_set, parallel_bounds
from irscope.interpreter.symbols import CALLS
from irscope.ir import symbol_table
from irscope.ir.affine import AffineMap, Dim
from irscope.ir.ops import Block, Op
from irscope.ir.types import bit_width, shaped
from irscope.shapes.expr import Expr, apply_map, binary

_MOST_WAYS = 4
_PREDICATES = ("==", "!=", *("<", "<=", ">", ">=") * 2)
_OPPOSITES = {"==": "!=", "<": ">=", ">": "<="}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
_WIDEST_OVERFLOWED = 24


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
    if op.name == "arith.ori" and sizes.is_in_kernel and sizes.number(op.operands[1]) == 0:
        sizes.alias(op.result.id, op.operands[0])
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
    tests = list(zip(apply_map(mapping, sizes.each(op.operands)), relations))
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


@rule("arith.index_cast", "arith.index_castui", "arith.extsi", "arith.trunci")
def _integer_cast(sizes: Collector, op: Op) -> None:
    """The value is taken to fit, and runs aim at one that does not."""
    sizes.alias(op.result.id, op.operands[0])
    bits, before = bit_width(op.result.type), bit_width(op.operand_types[0])
    if bits and before and bits < before and bits <= _WIDEST_OVERFLOWED:
        # Too large as a signed number, and as an unsigned one.
        for limit in (1 << (bits - 1), 1 << bits):
            sizes.edge(sizes.number(op.result.id), (">",), limit)


@rule("tensor.pad")
def _pad(sizes: Collector, op: Op) -> None:
    pad = tensor.Pad(op, sizes.each(op.operands))
    amounts = [amount for amount in (*pad.low.dynamic, *pad.high.dynamic) if not isinstance(amount, int)]
    sizes.routes[op.blocks[0].id] += [sizes.route(constraint(amount, ">", 0)) for amount in amounts]


@rule("linalg.*")
def _structured(sizes: Collector, op: Op) -> None:
    maps, shapes = linalg.Structured(op, op.operands).indexing_maps, list(map(sizes.shape, op.operands))
    if maps is None:
        return
    loops: dict[int, Expr] = {}
    for mapping, shape in zip(maps, shapes):
        for result, size in zip(mapping.results, shape):
            if isinstance(result, Dim):
                earlier = loops.setdefault(result.position, size)
                sizes.require(earlier, "==", size)
                if isinstance(size, int) or not (isinstance(earlier, int) or variables_in(earlier)):
                    loops[result.position] = size
    last = [binary("-", loops[loop], 1) for loop in range(maps[0].dims)]
    with sizes.usually():
        for mapping, shape in zip(maps, shapes):
            for result, index, size in zip(mapping.results, apply_map(mapping, last), shape):
                if not isinstance(result, Dim):
                    sizes.within([index], [size])
        for inner in sizes.program.children(op):
            if inner.name == "linalg.index":
                sizes.define(inner.result.id, last[linalg.Index(inner, ()).dim])
        sizes.follow(op.blocks[0])


def _loop(sizes: Collector, op: Op, bounds: Sequence[Sequence[Expr]], inits: Sequence[int]) -> None:
    body, guards = op.blocks[0], []
    sizes.has_loops = True
    with sizes.usually():
        for counter, lower, upper, step in zip(body.arguments, *bounds):
            length = binary("-", upper, lower)
            sizes.at_least(1, length)
            guards += constraint(length, ">=", 1)
            sizes.edge(length, ("<=",), 0)
            last = binary("*", binary("-", sizes.tiled("ceildiv", length, step), 1), step)
            sizes.define(counter.id, binary("+", lower, last) if sizes.last_iteration else lower)
        for argument, result, init in zip(body.arguments[len(bounds[0]) :], op.results, inits):
            if shaped(result.type):
                sizes.alias(argument.id, init)
                sizes.alias(result.id, init)
        sizes.follow(body, guards)


@rule("scf.for")
def _for(sizes: Collector, op: Op) -> None:
    loop = scf.For(op, op.operands)
    _loop(sizes, op, [[bound] for bound in sizes.each((loop.lower, loop.upper, loop.step))], loop.inits)


@rule("affine.for")
def _affine_for(sizes: Collector, op: Op) -> None:
    def bound(pick: str, mapping: AffineMap, operands: Sequence[int]) -> list[Expr]:
        return [reduce(partial(binary, pick), apply_map(mapping, sizes.each(operands)))]

    loop = affine.For(op, op.operands)
    lower = bound("max", loop.lower_map, loop.lower_operands)
    _loop(sizes, op, [lower, bound("min", loop.upper_map, loop.upper_operands), [loop.step]], loop.inits)


@rule("affine.parallel")
def _affine_parallel(sizes: Collector, op: Op) -> None:
    loop = affine.Parallel(op, sizes.each(op.operands))
    bounds = [
        [reduce(partial(binary, pick), apply_map(*bound)) for bound in side]
        for pick, side in zip(("max", "min"), parallel_bounds(loop))
    ]
    _loop(sizes, op, [*bounds, loop.steps], ())


@rule("scf.forall")
def _forall(sizes: Collector, op: Op) -> None:
    loop = scf.Forall(op, op.operands)
    _loop(sizes, op, [part.merged(sizes.number) for part in (loop.lower, loop.upper, loop.step)], loop.inits)


@rule("scf.parallel")
def _parallel(sizes: Collector, op: Op) -> None:
    loop = scf.Parallel(op, sizes.each(op.operands))
    _loop(sizes, op, [loop.lower, loop.upper, loop.step], ())


@rule("scf.forall.in_parallel", "scf.execute_region", "memref.alloca_scope")
def _region(sizes: Collector, op: Op) -> None:
    sizes.follow(op.blocks[0])


@rule(*CALLS)
def _call(sizes: Collector, op: Op) -> None:
    if callee := symbol_table.lookup(sizes.program, op, func.Call(op, ()).callee):
        for argument, operand in zip(callee.blocks[0].arguments, op.operands):
            sizes.alias(argument.id, operand)
        _returned_from(sizes, op, callee.blocks[0])


@rule("flow.dispatch.region")
def _dispatch_region(sizes: Collector, op: Op) -> None:
    _returned_from(sizes, op, op.blocks[0])


def _returned_from(sizes: Collector, op: Op, body: Block) -> None:
    sizes.follow(body)
    for result, returned in zip(op.results, sizes.program.ops_in(body.id)[-1].operands):
        sizes.alias(result.id, returned)
