"""Finds the function that runs an op."""

from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from irscope.interpreter.faults import Unsupported
from irscope.ir.ops import Op

if TYPE_CHECKING:
    from irscope.interpreter.interpreter import Interpreter

Operands = Sequence[Any]
"""Each a Data or a MemRef, as the op's definition says."""
Handler = Callable[["Interpreter", Op, Operands], Any]
"""Returns the one result, a list of results, or None. A terminator returns an Exit."""

_DIALECTS = (
    *("affine", "arith", "arith_casts", "arith_floats", "arith_integers", "bufferization"),
    *("cf", "flow", "func", "iree", "linalg"),
    *("math", "memref", "packing", "scf", "tensor", "tm_tensor", "vector", "vector_reductions"),
)
_handlers: dict[str, tuple[Handler, frozenset[str]]] = {}


def impl(*names: str, reads: str = "", ignores: str = "") -> Callable[[Handler], Handler]:
    """Registers a handler. `dialect.*` takes the dialect's ops that have no handler of their own.

    `reads` lists the inherent attributes that it reads, and `ignores` those that bear on no value.
    An op that has any other is not run.
    """
    known = frozenset(f"operandSegmentSizes {reads} {ignores}".split())

    def register(handler: Handler) -> Handler:
        _handlers.update(dict.fromkeys(names, (handler, known)))
        return handler

    return register


@cache
def handler_of(name: str) -> Handler:
    if found := _registered(name):
        return found[0]
    raise Unsupported("this op is not supported")


def attributes_read_by(name: str) -> frozenset[str] | None:
    """None for an op that has no handler."""
    return found[1] if (found := _registered(name)) else None


@cache
def _registered(name: str) -> tuple[Handler, frozenset[str]] | None:
    for dialect in _DIALECTS:
        import_module(f"irscope.interpreter.dialects.{dialect}")
    return _handlers.get(name) or _handlers.get(f"{name.partition('.')[0]}.*")
