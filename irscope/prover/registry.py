"""Which ops are modelled, and the one place that refuses whatever is not."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any, NamedTuple

from irscope.ir.attributes import entries
from irscope.ir.ops import Op
from irscope.ir.program import defined_by
from irscope.ir.types import shaped
from irscope.prover import dialects
from irscope.prover.outcome import NotModelled
from irscope.prover.scalars import sort_of
from irscope.prover.values import Symbolic

if TYPE_CHECKING:
    from irscope.prover.encoder import Encoder

Encode = Callable[["Encoder", Op, Sequence[Any]], Symbolic | list[Symbolic]]
"""From the operands' values to the result, or to a list of the results."""


class _Encoding(NamedTuple):
    encode: Encode
    reads: frozenset[str]


_MEMORY_SPACES = ("#gpu.address_space<", "#hal.descriptor_type<")
"""Those that say only where a buffer lies."""
_ENCODINGS: dict[str, _Encoding] = {}


def encodes(*names: str, reads: Sequence[str] = ()) -> Callable[[Encode], Encode]:
    """`reads` lists the inherent attributes that the encoding models, or that cannot alter a value."""

    def register(encode: Encode) -> Encode:
        _ENCODINGS.update(dict.fromkeys(names, _Encoding(encode, frozenset(reads))))
        return encode

    return register


@lru_cache(maxsize=1)
def encodings() -> dict[str, _Encoding]:
    for module in iter_modules(dialects.__path__):
        import_module(f"{dialects.__name__}.{module.name}")
    return _ENCODINGS


def require_modelled(op: Op) -> None:
    if op.opaque or op.name not in encodings():
        raise NotModelled("op", op.name)
    if op.has_error:
        raise NotModelled("invalid", op.name)
    if op.successors or any(len(region) > 1 for region in op.regions):
        raise NotModelled("control flow", op.name)
    reads = encodings()[op.name].reads
    # An accessor would take a discardable attribute for the inherent one of that name.
    unread = entries(op.properties).keys() - reads - {"operandSegmentSizes"}
    if unread := unread | (entries(op.attributes).keys() & reads):
        raise NotModelled("attribute", min(unread))
    for text in (*op.operand_types, *(value.type for value in defined_by(op))):
        require_modelled_type(text)


@lru_cache(maxsize=4096)
def require_modelled_type(text: str) -> None:
    shape = shaped(text)
    if shape:
        space = shape.annotation.partition(" : ")[0]
        has_plain_space = shape.kind == "memref" and (space.isdigit() or space.startswith(_MEMORY_SPACES))
        if shape.kind == "vector" or (shape.annotation and not has_plain_space):
            raise NotModelled("type", text)
        if shape.strides_and_offset() is None:
            raise NotModelled("type", text)
    sort_of(shape.element if shape else text)
