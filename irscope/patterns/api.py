"""All that a pattern needs, built-in or the user's. docs/writing-patterns.md explains it."""

from irscope.ir.affine import AffineMap
from irscope.rewrite.apply import Rewrite
from irscope.rewrite.builder import Builder
from irscope.rewrite.emitter import ATTRIBUTES
from irscope.rewrite.matched_ops import (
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
)
from irscope.rewrite.matching import maybe_producer, producer, users
from irscope.rewrite.pattern import pattern
from irscope.rewrite.refusal import Refused, present, refuse, require
from irscope.rewrite.values import Val, same
from irscope.shapes.polynomial import Size, Sizes, product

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
