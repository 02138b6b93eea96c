"""Runs one op or one function on given arrays. Both raise `faults.Stopped`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from irscope.interpreter.faults import Unsupported
from irscope.interpreter.interpreter import Interpreter, Settings
from irscope.interpreter.values import Data, MemRef, Runtime
from irscope.ir.ops import Op
from irscope.ir.program import Program


class _OnDemand(Interpreter):
    def missing(self, value: int) -> Any:
        producer = self.program.producer(value)
        if producer is None:
            raise Unsupported(f"no value was given for {self.program.values[value].label}")
        self.run(producer)
        return self.values[value]


def run_op(program: Program, op: Op, given: Mapping[int, Any], vscale: int = 1) -> list[Runtime]:
    """The op's results. `given` maps value ids to arrays or numbers; others come from their producers.

    Ops that only move data accept any dtype, so an array of positions shows where each element goes.
    """
    interpreter = _OnDemand(program, Settings(vscale=vscale))
    interpreter.values = {key: _runtime(value, program.values[key].type) for key, value in given.items()}
    with np.errstate(all="ignore"):
        interpreter.run(op)
    return [interpreter.values[result.id] for result in op.results]


def run_function(
    program: Program, function: Op, arguments: Sequence[Any], vscale: int = 1, is_reference: bool = False
) -> list[Runtime]:
    body = function.regions[0]
    values = [_runtime(given, value.type) for given, value in zip(arguments, body[0].arguments, strict=True)]
    with np.errstate(all="ignore"):
        return list(
            Interpreter(program, Settings(vscale=vscale, is_reference=is_reference)).run_region(body, values)
        )


def _runtime(given: Any, type_text: str) -> Runtime:
    if isinstance(given, Data | MemRef):
        return given
    data = Data(np.asarray(given))
    return MemRef.holding(data) if type_text.startswith("memref<") else data
