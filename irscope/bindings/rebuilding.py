"""Turns the text of types and attributes back into MLIR's objects."""

from functools import cache, lru_cache
from typing import Any, NamedTuple

from irscope.bindings.context import context, ir
from irscope.bindings.parse import is_registered
from irscope.ir.attributes import entries


class Attributes(NamedTuple):
    values: dict[str, Any]
    complete: bool
    """False if the bindings cannot set one of the properties, which only MLIR's parser then can."""


@cache
def unreadable_type() -> Any:
    return ir.Type.parse("!irscope.unreadable", context())


@lru_cache(maxsize=8192)
def type_of(text: str) -> Any:
    """The user's own tool may print a type that these bindings cannot read."""
    try:
        return ir.Type.parse(text, context())
    except ir.MLIRError:
        return unreadable_type()


@lru_cache(maxsize=8192)
def attributes_of(name: str, properties: str, discardable: str) -> Attributes | None:
    """None if these bindings cannot read one of them."""
    values = {}
    for key, text in {**entries(discardable), **entries(properties)}.items():
        try:
            values[key] = ir.Attribute.parse(text, context())
        except ir.MLIRError:
            return None
        except TypeError:
            # Valid, but with no Python class: dense complex numbers, for one.
            continue
    return Attributes(values, all(key in values and not _is_native(name, key) for key in entries(properties)))


def is_inherent(name: str, key: str) -> bool:
    """Whether the op defines an attribute of this name."""
    return is_registered(name) and not _is_native(name, key)


@cache
def _is_native(name: str, key: str) -> bool:
    """A property that is not stored as an attribute: set as one, it lands among the discardable ones."""
    if not is_registered(name):
        return False
    with ir.Location.unknown(context()):
        probe = ir.Operation.create(name, attributes={key: ir.UnitAttr.get()}, ip=False)
    printed = probe.get_asm(print_generic_op_form=True, assume_verified=True)
    # The printer puts a name in quotes unless it is an identifier.
    return f" {{{key}}} :" in printed or f' {{"{key}"}} :' in printed
