"""Compares the `cf.assert`s of two sides. One that fails aborts the program, which can be observed."""

from collections.abc import Iterator

from irscope.equivalence.entries import Entry
from irscope.interpreter.faults import AssertionFailed, Stopped
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.ir.traits import Trait


def assertions_of(side: Entry) -> list[Op]:
    return [op for op in side.ops if op.name == "cf.assert"]


def aborts_too(later: Entry, stop: Stopped | None, abort: AssertionFailed) -> bool:
    """Or would have, but for an op that MLIR allows a pass to move above the assertion."""
    if isinstance(stop, AssertionFailed):
        return True
    if not (stop and stop.op and stop.op.has(Trait.SPECULATABLE) and abort.op):
        return False
    position = later.program.position
    kept = (op for op in assertions_of(later) if op.properties == abort.op.properties)
    return any(position(op) > position(stop.op) for op in kept)


def removed_assertions_on_data(before: Entry, after: Entry) -> Iterator[Op]:
    """Sizes and flags are solved for, but only chance makes data fail an assertion."""
    old, new = assertions_of(before), assertions_of(after)
    messages = {op.properties for op in new}
    for op in old if len(new) < len(old) else ():
        if op.properties not in messages and _reads_data(before.program, op):
            yield op


def _reads_data(program: Program, assertion: Op) -> bool:
    pending = program.operands(assertion)
    for value in pending:
        if value.type == "index" or (value.type == "i1" and value.kind != "result"):
            continue
        producer = program.producer(value.id)
        if not (producer and producer.name.startswith("arith.")):
            return True
        pending += [operand for operand in program.operands(producer) if operand not in pending]
    return False
