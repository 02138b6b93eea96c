"""Operands and results of ops in destination-passing style, which take tensors or memrefs."""

from collections.abc import Sequence

from irscope.prover import memory
from irscope.prover.encoder import Encoder
from irscope.prover.values import Element, MemRef, Symbolic, Tensor


def contents(e: Encoder, value: Symbolic) -> Tensor:
    if isinstance(value, Element):
        return Tensor((), lambda _: value)
    return memory.read(e, value) if isinstance(value, MemRef) else value


def require_apart(e: Encoder, source: Symbolic, dest: Symbolic, *, may_be_in_place: bool = False) -> None:
    if isinstance(source, MemRef) and isinstance(dest, MemRef):
        memory.require_apart(e, source, dest, may_be_in_place)


def delivered(e: Encoder, dests: Sequence[Symbolic], results: Sequence[Tensor]) -> list[Symbolic]:
    """Writes those that go to memrefs, and gives the others."""
    for dest, result in zip(dests, results, strict=True):
        if isinstance(dest, MemRef):
            memory.write(e, dest, result)
    return [result for dest, result in zip(dests, results) if not isinstance(dest, MemRef)]
