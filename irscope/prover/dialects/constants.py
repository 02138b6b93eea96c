"""`arith.constant`, of scalars and of tensors."""

import re
from collections.abc import Sequence
from math import prod
from typing import Any

import z3

from irscope.dialects import arith
from irscope.ir.ops import Op
from irscope.ir.types import bit_width, shaped
from irscope.prover.dialects.tensor import listed
from irscope.prover.encoder import Encoder, is_elided_constant
from irscope.prover.outcome import NotModelled
from irscope.prover.registry import encodes
from irscope.prover.scalars import from_bits, from_literal, sort_of
from irscope.prover.terms import Term, number
from irscope.prover.values import Element, Tensor

_MOST_LISTED = 1024
"""A longer constant, or a sparse one, is some unknown tensor, the same wherever its text is."""
_KINDS = ("dense", "dense_resource", "sparse")
_LITERAL = re.compile(r"(\w+)<([^>]*)> : .*", re.DOTALL)
_TOKEN = re.compile(r"[^\s,\[\]]+")


@encodes("arith.constant", reads=("value",))
def constant(e: Encoder, op: Op, operands: Sequence[Any]) -> Element | Tensor:
    text, shape = arith.Constant(op, operands).value, shaped(op.result.type)
    if not shape:
        return Element(from_literal(op.result.type, text.partition(" : ")[0]))
    match = _LITERAL.fullmatch(text)
    is_elided = is_elided_constant(op)
    if not match or match[1] not in _KINDS or (is_elided and not e.problem.shares_ids):
        raise NotModelled("attribute", "value")
    counts = [size for size in shape.shape if size is not None]
    sizes = [*map(number, counts)]
    terms = _terms(match[2].strip(), shape.element, prod(counts)) if match[1] == "dense" else None
    if terms:
        items = [*map(Element, terms)]
        return Tensor(sizes, lambda index: listed(e, e.math.linearized(index, sizes), items))
    # Dense data is in row-major order whatever the shape, but a sparse index depends on it.
    identity = text if match[1] == "sparse" else (match[2], shape.element, op.id if is_elided else None)
    name = e.problem.constants.setdefault(identity, e.math.name("constant"))
    data = z3.Function(name, z3.IntSort(), sort_of(shape.element))
    return Tensor(sizes, lambda index: Element(data(e.math.linearized(index, sizes))))


def _terms(body: str, element: str, count: int) -> list[Term] | None:
    """One for a splat, or one for each element. None if there are too many."""
    if not body.startswith('"'):
        tokens = _TOKEN.findall(body)
        return [from_literal(element, token) for token in tokens] if len(tokens) <= _MOST_LISTED else None
    bits = bit_width(element) or 0
    if bits % 8:
        raise NotModelled("attribute", "value")
    width = bits // 8
    if len(body) > 2 * width * _MOST_LISTED + len('"0x"'):
        return None
    raw = bytes.fromhex(body[3:-1])
    if len(raw) not in (width, width * count):
        raise NotModelled("attribute", "value")
    return [
        from_bits(element, int.from_bytes(raw[at : at + width], "little")) for at in range(0, len(raw), width)
    ]
