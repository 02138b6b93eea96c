"""Chooses the part of a program that MLIR must see to verify some of its ops."""

import re
from collections.abc import Iterable
from itertools import islice

from irscope.model.attributes import unquoted
from irscope.model.ir import NONE, Op, Value
from irscope.model.program import Program
from irscope.model.syntax import STRING

WHOLE_OPS = 200
"""An op that holds no more than this is shown whole: some verifiers read all of a body."""

_SYMBOL_USE = re.compile(rf"@({STRING}|[\w$.-]+)")


def skeleton(program: Program, targets: Iterable[Op]) -> dict[int, Op]:
    """The targets with their ancestors, terminators, producers and the symbols that they name."""
    chosen: dict[int, Op] = {}
    small: dict[int, bool] = {}
    symbols: set[str] = set()

    def is_small(op: Op) -> bool:
        if op.id not in small:
            small[op.id] = next(islice(program.walk(op), WHOLE_OPS, None), None) is None
        return small[op.id]

    def add(pending: list[Op]) -> list[Op]:
        added = []
        while pending:
            op = pending.pop()
            if op.id in chosen:
                continue
            chosen[op.id] = op
            added.append(op)
            if op.parent != NONE:
                pending += (program.ops[op.parent], program.ops_in(op.block)[-1])
            if op.regions and is_small(op):
                pending += program.children(op)
            elif op.regions:
                pending += (
                    last for region in op.regions if region for last in program.ops_in(region[0].id)[-1:]
                )
        return added

    fresh = add(list(targets))
    for op in fresh:
        symbols |= symbols_named(op)
        if op.symbol:
            symbols.add(op.symbol)
    if symbols:
        fresh += add(_definitions(program, symbols))
    wanted = [value for op in fresh for value in op.operands]
    while wanted:
        producers = (program.producer(value) for value in wanted)
        fresh = add([op for op in producers if op and op.id not in chosen and not op.regions])
        wanted = [value.id for op in fresh for value in program.operands(op) if is_traced(program, value)]
    return chosen


def is_traced(program: Program, value: Value) -> bool:
    """Affine ops follow an index back through its producers, as far as the top level of a function."""
    if value.type != "index" or value.kind != "result":
        return False
    producer = program.ops[value.op]
    return not producer.operands or program.ops[producer.parent].symbol is None


def symbols_named(op: Op) -> set[str]:
    if "@" not in op.properties and "@" not in op.attributes:
        return set()
    return {unquoted(name) for name in _SYMBOL_USE.findall(f"{op.properties} {op.attributes}")}


def _definitions(program: Program, symbols: set[str]) -> list[Op]:
    defined = (op for symbol in sorted(symbols) for op in program.definitions_of(symbol))
    return [
        op for op in defined if not any(outer.attribute("function_type") for outer in program.ancestors(op))
    ]
