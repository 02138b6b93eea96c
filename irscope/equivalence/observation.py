"""Runs an entry and records all that the outside can see of it."""

from collections.abc import Sequence
from itertools import count
from math import prod
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from irscope.equivalence.entries import Entry, held_type
from irscope.equivalence.inputs.data import GAP_FILLER
from irscope.equivalence.inputs.trials import Trial
from irscope.equivalence.kernels import run_kernel
from irscope.interpreter.assumptions import Assumption
from irscope.interpreter.dialects.memref import global_view
from irscope.interpreter.faults import Unsupported
from irscope.interpreter.interpreter import Interpreter, fits
from irscope.interpreter.layouts import allocated
from irscope.interpreter.numbers import element_of
from irscope.interpreter.operands import attribute
from irscope.interpreter.values import Buffer, Data, MemRef, contents
from irscope.ir.types import shaped


class Observed(NamedTuple):
    label: str
    type: str
    value: Data | str
    name: str = ""
    """Of the SSA value, if it is one."""


class Observation(NamedTuple):
    results: list[Observed]
    events: list[Observed]
    memory: dict[int | str, Observed]
    """By the place of an argument or the name of a global."""
    interp: Interpreter
    aliases: dict[int, dict[int | str, str]]
    """For each memref result, the arguments, globals and earlier results that share its buffer."""
    alignments: dict[int, int]
    """For each memref result, that of its buffer in bytes."""


def observe(entry: Entry, interp: Interpreter, inputs: Sequence[Data | None], trial: Trial) -> Observation:
    program = entry.program
    views: dict[int, MemRef] = {}
    for place, (value, data) in enumerate(zip(entry.inputs, inputs)):
        if data is None:
            continue
        shape = shaped(value.type)
        if shape and not shape.scalable and not fits(data.shape, shape):
            raise Unsupported(f"{value.label} has become {value.type}, which does not take the same inputs")
        interp.values[value.id] = data = Data(interp.widened(data.values, element_of(value.type)))
        if shape and shape.kind == "memref":
            interp.values[value.id] = views[place] = view = allocated(data, shape, trial.layout)
            view.buffer.values[view.buffer.undefined] = GAP_FILLER
            view.buffer.undefined[:] = False
    if trial.overlap:
        _share(views[trial.overlap.first], views[trial.overlap.second], trial.overlap.shift)
    returned = (
        run_kernel(entry, entry.interface, interp) if entry.interface else interp.run_region(entry.region)
    )
    if any(isinstance(value, MemRef) and value.buffer.on_stack for value in returned):
        interp.assumed.add(Assumption("that a memref.alloca outlives its function"))
    passed_on = [interp.read(output) for output in entry.outputs]
    if any(isinstance(value, MemRef) and value.buffer.on_stack for value in passed_on):
        interp.assumed.add(Assumption("that no later op frees or returns a memref.alloca"))
    ends = (ops[-1] for block in entry.region if (ops := program.ops_in(block.id)))
    ending = next((program.operands(op) for op in ends if not op.successors), [])
    if entry.result_types:
        ending = [replace(value, type=text) for value, text in zip(ending, entry.result_types)]
    labels = ["the result"] if len(returned) == 1 else [f"result {place}" for place in range(len(returned))]
    results = [
        # Of several blocks that return, another may have run.
        Observed(label, held_type(program, value), contents(held), "" if entry.region[1:] else value.label)
        for label, value, held in zip(labels, ending, returned)
    ]
    for output in map(program.values.__getitem__, entry.outputs):
        results.append(Observed(output.label, output.type, contents(interp.read(output.id)), output.label))
    prints = count(1)
    events = [Observed(item.label or f"print {next(prints)}", *item[:2]) for item in interp.events]
    memory: dict[int | str, Observed] = {}
    for place, view in views.items():
        if view.buffer.freed:
            interp.assumed.add(Assumption(f"that it may deallocate argument {place}"))
        else:
            value, buffer = entry.inputs[place], view.buffer
            memory[place] = Observed(f"the memory of {value.label}", value.type, view.read(), value.label)
            if buffer.values.size > prod(view.shape):
                whole = view.flat().read()
                label = f"the buffer around {value.label}"
                memory[f"{place} {value.type}"] = Observed(label, value.type, whole)
    holders: dict[int | str, tuple[str, MemRef]] = {
        place: (entry.inputs[place].label, view) for place, view in views.items()
    }
    holders |= {name: (name, view) for name, view in interp.globals.items() if not view.buffer.constant}
    aliases, alignments = {}, {}
    for place, result in enumerate((*returned, *passed_on)):
        if isinstance(result, MemRef) and 0 not in result.shape:
            alignments[place] = result.buffer.alignment
            aliases[place] = {
                key: name for key, (name, view) in holders.items() if view.buffer is result.buffer
            }
            holders[f"result {place}"] = f"result {place}", result
    return Observation(results, events, memory, interp, aliases, alignments)


def changed_aliases(first: Observation, second: Observation) -> set[Assumption]:
    """A caller can tell a memref from a copy of it, by a write. A tensor has no address to compare."""
    return {
        Assumption(f"that no caller can tell whether {first.results[place].label} aliases {(new | old)[key]}")
        for place, old in first.aliases.items()
        if (new := second.aliases.get(place)) is not None
        for key in old.keys() ^ new.keys()
    }


def lost_alignments(first: Observation, second: Observation) -> set[Assumption]:
    """A caller may rely on the alignment of a buffer that it is given."""
    return {
        Assumption(f"that no caller needs {first.results[place].label} aligned to {old} bytes")
        for place, old in first.alignments.items()
        if second.alignments.get(place, old) < old
    }


def _share(first: MemRef, second: MemRef, shift: int) -> None:
    """Each keeps its own offset, as a type may demand. Where they overlap, the first one's data stays."""
    own, other = first.buffer.values, second.buffer.values
    values = np.zeros(max(own.size, shift + other.size), own.dtype)
    values[shift : shift + other.size] = other
    values[: own.size] = own
    first.buffer = second.buffer = Buffer(values, np.zeros(values.size, bool))
    second.base = shift


def add_globals(first: Observation, second: Observation) -> None:
    """Records each mutable global that either run reached."""
    reached = first.interp.globals.keys() | second.interp.globals.keys()
    for side in (first, second) if reached else ():
        for op in side.interp.program.ops.values():
            if op.name == "memref.global" and op.label in reached and not op.attribute("constant"):
                data = global_view(side.interp, op).read()
                side.memory[op.label] = Observed(f"the memory of {op.label}", attribute(op, "type"), data)


def add_bindings(first: Observation, second: Observation, entry: Entry) -> None:
    """Records each of a kernel's bindings, as far as either run reached."""
    for binding in entry.interface.bindings if entry.interface else ():
        buffers = [side.interp.bindings[binding.number, binding.element] for side in (first, second)]
        size = max(buffer.values.size for buffer in buffers)
        for side, buffer in zip((first, second), buffers):
            buffer.grow(size)
            data = MemRef(buffer, 0, (size,), (1,)).read()
            side.memory[binding.label] = Observed(f"the memory of {binding.label}", binding.element, data)
