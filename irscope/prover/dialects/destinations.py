"""Operands and results of ops in destination-passing style, which take tensors or memrefs."""

from collections.abc import Sequence

from irscope.ir.ops import Op
from irscope.prover import memory
from irscope.prover.encoder import Encoder
from irscope.prover.outcome import NotModelled
from irscope.prover.values import Element, MemRef, Symbolic, Tensor


def contents(e: Encoder, value: Symbolic) -> Tensor:
    if isinstance(value, Element):
        return Tensor((), lambda _: value)
    return memory.read(e, value) if isinstance(value, MemRef) else value


def require_own_buffer(op: Op, dest: Symbolic, others: Sequence[Symbolic]) -> None:
    """An op that writes what it reads depends on the order of its iterations, which is not modelled."""
    buffers = [other.buffer for other in others if isinstance(other, MemRef)]
    if isinstance(dest, MemRef) and dest.buffer in buffers:
        raise NotModelled("op", op.name)


def delivered(e: Encoder, dests: Sequence[Symbolic], results: Sequence[Tensor]) -> list[Symbolic]:
    """Writes those that go to memrefs, and gives the others."""
    for dest, result in zip(dests, results, strict=True):
        if isinstance(dest, MemRef):
            memory.write(e, dest, result)
    return [result for dest, result in zip(dests, results) if not isinstance(dest, MemRef)]
