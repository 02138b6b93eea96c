"""Runs a dispatch: its body once for each workgroup."""

from collections.abc import Sequence
from itertools import product, zip_longest
from math import prod

from irscope.dialects.hal import launchers_of
from irscope.dialects.view import MixedList
from irscope.interpreter.assumptions import RACE_FREE
from irscope.interpreter.faults import Unsupported
from irscope.interpreter.interpreter import Interpreter, Workgroup
from irscope.interpreter.operands import numbers
from irscope.interpreter.overlap import RaceDetector
from irscope.interpreter.values import Data, Runtime, reserve
from irscope.ir.attributes import DYNAMIC
from irscope.ir.ops import Block, Op

HINT = "iree_codegen.workgroup_count_hint"
QUERIES = tuple(
    f"{prefix}.workgroup.{name}"
    for prefix in ("hal.interface", "stream.dispatch", "flow.dispatch")
    for name in ("id", "count")
)


def run_workgroups(
    interp: Interpreter,
    body: Sequence[Block],
    arguments: Sequence[Runtime],
    count: Sequence[int],
    shared: Sequence[Runtime],
) -> None:
    """They run in order, and it is noted if another order could leave something else in `shared`."""
    count, races = reserve([*count, 1, 1, 1][:3]), RaceDetector()
    with races.watching(shared if prod(count) > 1 else ()):
        for point in interp.paced(product(*map(range, reversed(count))), prod(count)):
            races.iteration += 1
            interp.workgroup = Workgroup(point[::-1], count)
            interp.call(body, arguments)
    interp.workgroup = None
    if races.found:
        interp.assumed.add(RACE_FREE)


def asks_for_workgroup(interp: Interpreter, owner: Op) -> bool:
    return any(op.name in QUERIES for op in interp.program.walk(owner))


def workgroup_count(interp: Interpreter, kernel: Op) -> Sequence[int]:
    """From the hints in it or else from its launcher. One, while its work has not been distributed."""
    program, ops = interp.program, list(interp.program.walk(kernel))
    if hints := [_hinted(interp, op) for op in ops if op.name == HINT]:
        return [max(sizes) for sizes in zip_longest(*hints, fillvalue=1)]
    region = next((op.regions[0] for op in launchers_of(program, kernel) if op.regions[0]), ())
    if not region or any("workgroup_count_from" in op.name for op in program.ops_in(region[0].id)):
        if asks_for_workgroup(interp, kernel):
            raise Unsupported("it asks for its workgroup, and the IR does not say how many there are")
        return ()
    ordinals = {op.integers("ordinal")[0]: op for op in ops if op.name.endswith(".workload.ordinal")}
    workload = [value for value in region[0].arguments if value.type == "index"]
    for place, value in enumerate(workload):
        if place in ordinals:
            interp.values[value.id] = _computed(interp, ordinals[place].operands[0])
        elif program.use_count(value.id):
            if asks_for_workgroup(interp, kernel):
                raise Unsupported(
                    "the number of its workgroups depends on a workload that only the host knows"
                )
            return ()
    return numbers(interp.run_region(region))


def _hinted(interp: Interpreter, hint: Op) -> Sequence[int]:
    static = tuple(None if size == DYNAMIC else size for size in hint.integers("static_sizes"))
    return MixedList(static, hint.operands).merged(lambda value: _computed(interp, value).integer())


def _computed(interp: Interpreter, value: int) -> Data:
    """Before any workgroup has run, from the kernel's operands alone."""
    if value not in interp.values:
        producer = interp.program.producer(value)
        if producer is None or producer.regions or any("<" in text for text in producer.operand_types):
            raise Unsupported("the number of its workgroups is not known before it runs")
        for operand in producer.operands:
            _computed(interp, operand)
        interp.run(producer)
    found: Data = interp.values[value]
    return found
