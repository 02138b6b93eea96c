"""The scf dialect. Parallel loops run in order."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod
from typing import Any

from irscope.evaluation.data import Data, reserve
from irscope.evaluation.dialects.tensor import insert_slice
from irscope.evaluation.faults import UndefinedBehaviour, Unsupported
from irscope.evaluation.machine import Machine
from irscope.evaluation.numbers import element_of
from irscope.evaluation.operands import grouped, mixed, numbers
from irscope.evaluation.registry import Operands, runs
from irscope.model.ir import Op


def steps(lower: int, upper: int, step: int) -> range:
    if step <= 0:
        raise UndefinedBehaviour(f"its step is {step}")
    return range(lower, upper, step)


def looped(machine: Machine, op: Op, counter: range, carried: Sequence[Any]) -> list[Any]:
    element = element_of(op.blocks[0].arguments[0].type)
    for count in machine.paced(counter, len(counter)):
        carried = machine.run_region(op.regions[0], [Data(element.cast(count)), *carried])
    return list(carried)


def branched(machine: Machine, op: Op, region: int) -> list[Any]:
    return list(machine.run_region(op.regions[region])) if op.regions[region] else []


@runs("scf.for")
def for_loop(machine: Machine, op: Op, operands: Operands) -> list[Any]:
    bounds = numbers(operands[:3])
    if op.attribute("unsignedCmp"):
        bounds = [bound % (1 << element_of(op.operand_types[0]).bits) for bound in bounds]
    return looped(machine, op, steps(*bounds), operands[3:])


@runs("scf.if")
def if_else(machine: Machine, op: Op, operands: Operands) -> list[Any]:
    return branched(machine, op, 0 if operands[0].integer() else 1)


@runs("scf.index_switch")
def index_switch(machine: Machine, op: Op, operands: Operands) -> list[Any]:
    cases, flag = op.integers("cases"), operands[0].integer()
    return branched(machine, op, 1 + cases.index(flag) if flag in cases else 0)


@runs("scf.execute_region", "memref.alloca_scope")
def execute_region(machine: Machine, op: Op, operands: Operands) -> list[Any]:
    return branched(machine, op, 0)


@runs("scf.while")
def while_loop(machine: Machine, op: Op, operands: Operands) -> list[Any]:
    while True:
        condition, *carried = machine.run_region(op.regions[0], operands)
        if not condition.integer():
            return carried
        operands = machine.run_region(op.regions[1], carried)


def _iterations(machine: Machine, op: Op, bounds: Sequence[Sequence[int]], shared: Operands) -> Iterator[Op]:
    """Runs the body up to its terminator for each point, and yields the terminator."""
    *body, terminator = machine.program.ops_in(op.blocks[0].id)
    counters = list(map(steps, *bounds))
    count = prod(reserve([len(counter) for counter in counters]))
    for point in machine.paced(product(*counters), count):
        machine.bind(op.blocks[0], [*map(Data.index, point), *shared])
        for inner in body:
            machine.run(inner)
        yield terminator


@runs("scf.forall")
def forall(machine: Machine, op: Op, operands: Operands) -> list[Any]:
    first = len(operands) - len(op.results)
    bounds = mixed(op, ["staticLowerBound", "staticUpperBound", "staticStep"], numbers(operands[:first]))
    shared = op.blocks[0].arguments[len(bounds[0]) :]
    results = {argument.id: value for argument, value in zip(shared, operands[first:])}
    for terminator in _iterations(machine, op, bounds, operands[first:]):
        machine.bind(terminator.blocks[0], ())
        for insert in machine.program.children(terminator):
            if insert.name != "tensor.parallel_insert_slice":
                raise Unsupported(f"{insert.name} is not supported")
            source, _, *rest = map(machine.read, insert.operands)
            dest = insert.operands[1]
            results[dest] = insert_slice(machine, insert, [source, results[dest], *rest])
    return list(results.values())


@runs("scf.parallel")
def parallel(machine: Machine, op: Op, operands: Operands) -> list[Any]:
    *bounds, initial = grouped(op, operands)
    results = list(initial)
    for reduce in _iterations(machine, op, [numbers(bound) for bound in bounds], ()):
        for place, (region, operand) in enumerate(zip(reduce.regions, reduce.operands)):
            (results[place],) = machine.run_region(region, [results[place], machine.read(operand)])
    return results
