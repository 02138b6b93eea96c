"""Refuses an op whose meaning may rest on an attribute that the evaluator does not read."""

from functools import lru_cache

from irscope.evaluation.faults import Unsupported
from irscope.evaluation.registry import attributes_read_by
from irscope.model.attributes import entries
from irscope.model.ir import Op
from irscope.model.types import shaped

_PLACEMENTS = (
    *("#gpu.address_space<", "#hal.descriptor_type<", "#spirv.storage_class<", "#ptr.generic_space"),
    "#iree_encoding.",
)
"""The encodings and memory spaces of dialects that say only where elements lie."""


def require_understood(op: Op) -> None:
    # A constant's properties hold its data, and would crowd the cache.
    reason = None if op.name == "arith.constant" else _unread(op.name, op.properties)
    for text in (*op.operand_types, *(result.type for result in op.results)):
        reason = reason or ("#" in text and _unread_in_type(text)) or None
    if reason:
        refusal = Unsupported(reason)
        refusal.op = op
        raise refusal


@lru_cache(maxsize=8192)
def _unread(name: str, properties: str) -> str | None:
    """An op with no handler is refused when it is reached, with that reason."""
    read = attributes_read_by(name)
    unread = () if read is None else entries(properties).keys() - read
    return f"its attribute {min(unread)} is not supported" if unread else None


@lru_cache(maxsize=1024)
def _unread_in_type(text: str) -> str | None:
    """Builtin attributes, such as the memory space 3, have no meaning to read."""
    annotation = shape.annotation if (shape := shaped(text)) else ""
    if annotation.startswith("#") and not annotation.startswith(_PLACEMENTS):
        return f"the attribute {annotation.partition('<')[0]} of its type is not supported"
    return None
