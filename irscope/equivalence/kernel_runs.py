"""Keeps a kernel's runs from one step of a pipeline to the next, in which it is the earlier IR."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from irscope.dialects.hal import launchers_of
from irscope.equivalence.entries import Entry
from irscope.equivalence.inputs.trials import Trial
from irscope.equivalence.observation import Observation, observe
from irscope.interpreter.interpreter import Interpreter, Settings
from irscope.interpreter.values import Data
from irscope.ir.operation_equivalence import operation_key
from irscope.ir.symbol_table import symbols_named

_MOST_ELEMENTS = 1 << 16
_MOST_RUNS = 32
_runs: dict[Hashable, Observation] = {}
"""The oldest first."""


def kernel_key(entry: Entry) -> Hashable | None:
    """Equal for kernels that run alike, down to the ids of their blocks. None for one that is not kept."""
    program, interface = entry.program, entry.interface
    if not interface or sum(binding.size for binding in interface.bindings) > _MOST_ELEMENTS:
        return None
    ops = [*entry.ops, *(op for top in launchers_of(program, entry.owner) for op in program.walk(top))]
    ops += [found for op in ops for name in symbols_named(op) for found in program.definitions_of(name)]
    if any(op.opaque or "dense_resource<" in op.properties for op in ops):
        return None
    records = ((operation_key(op), op.operands, op.results, op.regions, op.successors) for op in ops)
    bindings = ((each.id, each.is_written, each.padding.tobytes()) for each in interface.bindings)
    return frozenset([(entry.region, *records, *bindings)])  # A frozenset keeps its hash.


def observe_as_earlier(
    entry: Entry, key: Hashable, settings: Settings, inputs: Sequence[Data | None], trial: Trial
) -> Observation:
    """A run that leaves undefined all that MLIR leaves open."""
    given = (data and (data.shape, data.values.dtype, data.values.tobytes()) for data in inputs)
    run = key, settings.vscale, settings.small_integers, settings.seed, *given
    if run not in _runs:
        interp = Interpreter(entry.program, replace(settings, is_reference=True))
        found = observe(entry, interp, inputs, trial)
        if sum(buffer.values.size for buffer in interp.bindings.values()) > _MOST_ELEMENTS:
            return found
        _runs[run] = found
        if len(_runs) > _MOST_RUNS:
            del _runs[next(iter(_runs))]
    return _runs[run]
