"""Refuses an op whose meaning may rest on an attribute that the interpreter does not read."""

from functools import lru_cache

from irscope.interpreter.faults import Unsupported
from irscope.interpreter.registry import attributes_read_by
from irscope.ir.attributes import entries
from irscope.ir.ops import Op
from irscope.ir.types import shaped

_PLACEMENTS = (
    *("#gpu.address_space<", "#hal.descriptor_type<", "#spirv.storage_class<", "#ptr.generic_space"),
    *("#iree_encoding.", "#test.tensor_encoding<"),
)
"""The encodings and memory spaces of dialects that say only where elements lie."""


def require_supported_attributes(op: Op) -> None:
    if (read := attributes_read_by(op.name)) is None:
        return  # It is refused when it is reached, with that reason.
    unread = entries(op.properties).keys() - read
    reason = f"its attribute {min(unread)} is not supported" if unread else None
    for text in (*op.operand_types, *(result.type for result in op.results)):
        if "#" in text:
            reason = reason or _unread_in_type(text)
    if reason:
        refusal = Unsupported(reason)
        refusal.op = op
        raise refusal


@lru_cache(maxsize=1024)
def _unread_in_type(text: str) -> str | None:
    """Builtin attributes, such as the memory space 3, have no meaning to read."""
    annotation = shape.annotation if (shape := shaped(text)) else ""
    if annotation.startswith("#") and not annotation.startswith(_PLACEMENTS):
        return f"the attribute {annotation.partition('<')[0]} of its type is not supported"
    return None
