"""All that a pattern needs, built-in or the user's. docs/writing-patterns.md explains it."""

from irscope.model.affine import AffineMap
from irscope.patterns.builder import Builder
from irscope.patterns.definition import pattern
from irscope.patterns.emitter import ATTRIBUTES
from irscope.patterns.refusal import Refused, present, refuse, require
from irscope.patterns.rewriting import Rewrite
from irscope.patterns.sizes import Size, Sizes, product
from irscope.patterns.values import Val, same
from irscope.patterns.views import (
    AnyOp,
    Cast,
    Collapse,
    Constant,
    Dim,
    Empty,
    Expand,
    ExtractSlice,
    Fill,
    Generic,
    InsertSlice,
    Pack,
    Pad,
    Reshape,
    Structured,
    Transpose,
    Unpack,
    Valid,
    maybe_producer,
    producer,
    users,
)

__all__ = [
    "ATTRIBUTES",
    "AffineMap",
    "AnyOp",
    "Builder",
    "Cast",
    "Collapse",
    "Constant",
    "Dim",
    "Empty",
    "Expand",
    "ExtractSlice",
    "Fill",
    "Generic",
    "InsertSlice",
    "Pack",
    "Pad",
    "Refused",
    "Reshape",
    "Rewrite",
    "Size",
    "Sizes",
    "Structured",
    "Transpose",
    "Unpack",
    "Val",
    "Valid",
    "maybe_producer",
    "pattern",
    "present",
    "producer",
    "product",
    "refuse",
    "require",
    "same",
    "users",
]
