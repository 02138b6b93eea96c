"""Of the vector dialect, only what scalable tiles need."""

from collections.abc import Sequence
from typing import Any

from irscope.ir.ops import Op
from irscope.prover.encoder import Encoder
from irscope.prover.registry import encodes
from irscope.prover.values import Element


@encodes("vector.vscale")
def vscale(e: Encoder, op: Op, operands: Sequence[Any]) -> Element:
    return Element(e.vscale())
