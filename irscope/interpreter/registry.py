"""Finds the function that runs an op, and refuses an op with an attribute that it does not read."""

from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any, TypeVar, get_origin

from irscope.dialects.view import Mixed
from irscope.interpreter import dialects, iree
from irscope.interpreter.faults import Unsupported, why_not_run
from irscope.ir.attributes import entries
from irscope.ir.ops import Op
from irscope.ir.types import shaped

if TYPE_CHECKING:
    from irscope.interpreter.interpreter import Interpreter

Operands = Sequence[Any]
"""Each a Data or a MemRef, as the op's definition says."""
Handler = Callable[["Interpreter", Op, Operands], Any]
"""Returns the one result, a list of results, or None. A terminator returns an Exit."""
F = TypeVar("F", bound=Callable[..., Any])

_handlers: dict[str, tuple[Handler, frozenset[str]]] = {}
_PLACEMENTS = (
    *("#gpu.address_space<", "#hal.descriptor_type<", "#spirv.storage_class<", "#ptr.generic_space"),
    *("#iree_encoding.", "#test.tensor_encoding<"),
)
"""The encodings and memory spaces of dialects that say only where elements lie."""
_ON_MEMREFS_OF_VECTORS = (
    *("memref.alloc", "memref.alloca", "memref.dealloc", "memref.load", "memref.store", "vector.type_cast"),
)


def impl(*names: str, reads: str = "", ignores: str = "") -> Callable[[F], F]:
    """Registers a handler: `(interp, pad: tensor.Pad[Data])`, or `(interp, op, operands)` with no view.

    `names` are the view's by default; `dialect.*` takes the ops that have no handler of their own.
    `reads` lists the inherent attributes that it reads besides mixed lists, and `ignores` those that
    bear on no value. An op that has any other is not run.
    """

    def register(function: F) -> F:
        known = {"operandSegmentSizes", *reads.split(), *ignores.split()}
        handler: Handler = function
        view: Any = get_origin(list(function.__annotations__.values())[1])
        if view:
            known |= {group.attribute for group in view.groups if isinstance(group, Mixed)}
            handler = lambda interp, op, operands: function(interp, view(op, operands))  # noqa: E731
        _handlers.update(dict.fromkeys(names or view.names, (handler, frozenset(known))))
        return function

    return register


@cache
def handler_of(name: str) -> Handler:
    if found := _registered(name):
        return found[0]
    raise Unsupported(why_not_run(name) or "this op is not supported")


def attributes_read_by(name: str) -> frozenset[str] | None:
    """None for an op that has no handler."""
    return found[1] if (found := _registered(name)) else None


@cache
def _registered(name: str) -> tuple[Handler, frozenset[str]] | None:
    _import_dialects()
    return _handlers.get(name) or _handlers.get(f"{name.partition('.')[0]}.*")


@cache
def _import_dialects() -> None:
    for package in (dialects, iree):
        for module in iter_modules(package.__path__, f"{package.__name__}."):
            import_module(module.name)


def require_supported_attributes(op: Op) -> None:
    if (read := attributes_read_by(op.name)) is None:
        return  # It is refused when it is reached, with that reason.
    if unread := entries(op.properties).keys() - read:
        raise Unsupported(f"its attribute {min(unread)} is not supported", op)
    for text in (*op.operand_types, *(result.type for result in op.results)):
        if "vector<" in text[1:] and op.name not in _ON_MEMREFS_OF_VECTORS and shaped(text):
            raise Unsupported(f"the type {text} is not supported", op)
        # Builtin attributes, such as the memory space 3, have no meaning to read.
        annotation = shape.annotation if "#" in text and (shape := shaped(text)) else ""
        if annotation.startswith("#") and not annotation.startswith(_PLACEMENTS):
            name = annotation.partition("<")[0]
            raise Unsupported(f"the attribute {name} of its type is not supported", op)
