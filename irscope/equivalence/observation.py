"""Runs an entry and records all that the outside can see of it."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from irscope.equivalence.entries import Entry
from irscope.equivalence.inputs.data import GAP_FILLER
from irscope.equivalence.inputs.trials import Trial
from irscope.interpreter.dialects.memref import global_view
from irscope.interpreter.faults import Unsupported
from irscope.interpreter.interpreter import Machine, fits
from irscope.interpreter.iree_abi import held_type
from irscope.interpreter.layouts import allocated
from irscope.interpreter.numbers import element_of
from irscope.interpreter.operands import attribute
from irscope.interpreter.values import Buffer, Data, View, contents
from irscope.ir.types import shaped


class Seen(NamedTuple):
    label: str
    type: str
    value: Data | str


class Observation(NamedTuple):
    results: list[Seen]
    printed: list[Seen]
    memory: dict[int | str, Seen]
    """By the place of an argument or the name of a global."""
    machine: Machine


def observe(entry: Entry, machine: Machine, inputs: Sequence[Data | None], trial: Trial) -> Observation:
    program = entry.program
    views: dict[int, View] = {}
    for place, (value, data) in enumerate(zip(entry.inputs, inputs)):
        if data is None:
            continue
        shape = shaped(value.type)
        if shape and not shape.scalable and not fits(data.shape, shape):
            raise Unsupported(f"{value.label} has become {value.type}, which does not take the same inputs")
        machine.values[value.id] = data = Data(machine.widened(data.values, element_of(value.type)))
        if shape and shape.kind == "memref":
            machine.values[value.id] = views[place] = view = allocated(data, shape, trial.layout)
            view.buffer.values[view.buffer.undefined] = GAP_FILLER
            view.buffer.undefined[:] = False
    if trial.overlap:
        _share(views[trial.overlap.first], views[trial.overlap.second], trial.overlap.shift)
    returned = machine.run_region(entry.region)
    if any(isinstance(value, View) and value.buffer.on_stack for value in returned):
        machine.assumed.add("that a memref.alloca outlives its function")
    ends = (ops[-1] for block in entry.region if (ops := program.ops_in(block.id)))
    ending = next((program.operands(op) for op in ends if not op.successors), [])
    types = [held_type(program, value) for value in ending]
    results = [
        Seen("the result" if len(returned) == 1 else f"result {place}", text, contents(value))
        for place, (text, value) in enumerate(zip(types, returned))
    ]
    for output in map(program.values.__getitem__, entry.outputs):
        results.append(Seen(output.label, output.type, contents(machine.read(output.id))))
    printed = [Seen(f"print {place + 1}", *item) for place, item in enumerate(machine.printed)]
    memory: dict[int | str, Seen] = {}
    for place, view in views.items():
        if view.buffer.freed:
            machine.assumed.add(f"that it may deallocate argument {place}")
        else:
            value, buffer = entry.inputs[place], view.buffer
            memory[place] = Seen(f"the memory of {value.label}", value.type, view.read())
            if buffer.values.size > prod(view.shape):
                whole = View(buffer, 0, buffer.values.shape, (1,)).read()
                memory[f"{place} {value.type}"] = Seen(f"the buffer around {value.label}", value.type, whole)
    return Observation(results, printed, memory, machine)


def _share(first: View, second: View, shift: int) -> None:
    """Each keeps its own offset, as a type may demand. Where they overlap, the first one's data stays."""
    own, other = first.buffer.values, second.buffer.values
    values = np.zeros(max(own.size, shift + other.size), own.dtype)
    values[shift : shift + other.size] = other
    values[: own.size] = own
    first.buffer = second.buffer = Buffer(values, np.zeros(values.size, bool))
    second.base = shift


def add_globals(first: Observation, second: Observation) -> None:
    """Records each mutable global that either run reached."""
    reached = first.machine.globals.keys() | second.machine.globals.keys()
    for side in (first, second) if reached else ():
        for op in side.machine.program.ops.values():
            if op.name == "memref.global" and op.label in reached and not op.attribute("constant"):
                data = global_view(side.machine, op).read()
                side.memory[op.label] = Seen(f"the memory of {op.label}", attribute(op, "type"), data)
