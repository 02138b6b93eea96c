"""Which ops can be removed or moved without changing what a program does."""

import re

from irscope.ir.ops import Op
from irscope.ir.program import Program

_PURE_DIALECTS = ("arith.", "math.", "complex.", "index.", "tensor.", "linalg.")
_PURE_OPS = frozenset(
    (
        *("affine.apply", "affine.min", "affine.max", "affine.linearize_index", "affine.delinearize_index"),
        *("memref.cast", "memref.dim", "memref.subview", "memref.expand_shape", "memref.collapse_shape"),
        *("memref.reinterpret_cast", "memref.extract_strided_metadata"),
        *("scf.if", "scf.yield", "ub.poison", "vector.vscale"),
    )
)
_SCALAR_OPS = (
    "arith.",
    "math.",
    "complex.",
    "index.",
    "linalg.index",
    "affine.apply",
    "affine.min",
    "affine.max",
)
_DIVISION = re.compile(
    r"arith\.(?:ceil|floor)?(?:div|rem)[su]i|index\.(?:ceil|floor)?(?:div|rem)[su]|math\.ipowi"
)
_AFFINE_DIVISION = re.compile(r"(?:div|mod) (?![1-9])")


def first_unspeculatable(program: Program, holder: Op) -> Op | None:
    """The first op in a body that may do worse than yield poison, if it is run on values not meant for it."""
    for top in program.children(holder)[:-1]:
        for op in program.walk(top):
            divides = _DIVISION.fullmatch(op.name) or _AFFINE_DIVISION.search(op.attribute("map") or "")
            if op.opaque or divides or not op.name.startswith(_SCALAR_OPS):
                return op
    return None


def is_pure(program: Program, op: Op) -> bool:
    """Whether an op does nothing but yield its results. An op that is not known here is not pure."""
    return bool(op.results) and all(map(_has_no_effect, program.walk(op)))


def _has_no_effect(op: Op) -> bool:
    on_buffers = any(spelled.startswith("memref<") for spelled in op.operand_types)
    return not op.opaque and (op.name in _PURE_OPS or (op.name.startswith(_PURE_DIALECTS) and not on_buffers))
