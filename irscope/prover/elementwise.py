"""Registers the encoding of a scalar op, which then applies to tensors too."""

from collections.abc import Callable, Sequence
from typing import Any

from irscope.ir.ops import Op
from irscope.prover.encoder import Encoder
from irscope.prover.registry import encodes
from irscope.prover.terms import TRUE, Bool, Term, all_of
from irscope.prover.values import Element, Index, Symbolic, Tensor

Scalar = Callable[[Encoder, Op, Sequence[Element]], Element | list[Element]]


def computed(term: Term, operands: Sequence[Element], unless_poison: Bool = TRUE) -> Element:
    """Poison passes from any operand to the result."""
    return Element(term, all_of((*(operand.defined for operand in operands), unless_poison)))


def lifted(e: Encoder, op: Op, operands: Sequence[Any], scalar: Scalar) -> list[Symbolic]:
    def results(inner: Encoder, index: Index) -> list[Element]:
        made = scalar(inner, op, [x.at(index) if isinstance(x, Tensor) else x for x in operands])
        return made if isinstance(made, list) else [made]

    tensors = [operand for operand in operands if isinstance(operand, Tensor)]
    if not tensors:
        return [*results(e, ())]
    for other in tensors[1:]:
        e.require_same_sizes(other.sizes, tensors[0].sizes)
    sizes = [e.math.normal(size) for size in tensors[0].sizes]
    at = e.at_every(sizes, results)

    def result(position: int) -> Tensor:
        return Tensor(sizes, lambda index: at(index)[position])

    return [result(position) for position in range(len(op.results))]


def elementwise(*names: str, reads: Sequence[str] = ()) -> Callable[[Scalar], Scalar]:
    def register(scalar: Scalar) -> Scalar:
        encodes(*names, reads=reads)(lambda e, op, operands: lifted(e, op, operands, scalar))
        return scalar

    return register
