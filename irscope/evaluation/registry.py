"""Finds the function that runs an op."""

from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from irscope.evaluation.faults import Unsupported
from irscope.model.ir import Op

if TYPE_CHECKING:
    from irscope.evaluation.machine import Machine

Operands = Sequence[Any]
"""Each a Data or a View, as the op's definition says."""
Handler = Callable[["Machine", Op, Operands], Any]
"""Returns the one result, a list of results, or None. A terminator returns an Exit."""

_DIALECTS = (
    *("affine", "arith", "arith_casts", "arith_floats", "arith_integers", "bufferization"),
    *("cf", "flow", "func", "iree", "linalg"),
    *("math", "memref", "packing", "scf", "tensor", "tm_tensor", "vector"),
)
_handlers: dict[str, Handler] = {}


def runs(*names: str) -> Callable[[Handler], Handler]:
    """Registers a handler. `dialect.*` takes the dialect's ops that have no handler of their own."""

    def register(handler: Handler) -> Handler:
        _handlers.update(dict.fromkeys(names, handler))
        return handler

    return register


@cache
def handler_of(name: str) -> Handler:
    for dialect in _DIALECTS:
        import_module(f"irscope.evaluation.dialects.{dialect}")
    if handler := _handlers.get(name) or _handlers.get(f"{name.partition('.')[0]}.*"):
        return handler
    raise Unsupported("this op is not supported")
