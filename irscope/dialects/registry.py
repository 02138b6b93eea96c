"""Finds the view that declares an op."""

from typing import Any

from irscope.dialects import (
    affine,
    arith,
    bufferization,
    cf,
    flow,
    func,
    hal,
    linalg,
    memref,
    scf,
    tensor,
    vector,
)
from irscope.dialects.frontends import stablehlo, torch, tosa
from irscope.dialects.view import OpView
from irscope.ir.ops import Op

_CORE = (affine, arith, bufferization, cf, flow, func, hal, linalg, memref, scf, tensor, vector)
DECLARED: dict[str, type[OpView[Any]]] = {
    name: view
    for dialect in (*_CORE, stablehlo, torch, tosa)
    for view in vars(dialect).values()
    if isinstance(view, type) and issubclass(view, OpView)
    for name in view.names
}


def declaration_of(op: Op) -> type[OpView[Any]]:
    """The bare OpView, which names no operand, for an op that is opaque or not declared."""
    if op.opaque:
        return OpView
    dialect, last = op.name.partition(".")[0], op.name.rpartition(".")[2]
    if dialect == "iree_linalg_ext" and len(op.integers("operandSegmentSizes")) == 2:
        return linalg.Structured
    return DECLARED.get(op.name) or DECLARED.get(f"*.{last}") or DECLARED.get(f"{dialect}.*", OpView)


def names_of(kind: type[OpView[Any]]) -> tuple[str, ...]:
    return tuple(name for name, view in DECLARED.items() if issubclass(view, kind))
