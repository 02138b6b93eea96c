"""Which ops can be removed or moved without changing what a program does."""

from irscope.model.ir import Op
from irscope.model.program import Program

_PURE_DIALECTS = ("arith.", "math.", "complex.", "index.", "tensor.", "linalg.")
_PURE_OPS = frozenset(
    (
        *("affine.apply", "affine.min", "affine.max", "affine.linearize_index", "affine.delinearize_index"),
        *("memref.cast", "memref.dim", "memref.subview", "memref.expand_shape", "memref.collapse_shape"),
        *("memref.reinterpret_cast", "memref.extract_strided_metadata"),
        *("scf.if", "scf.yield", "ub.poison", "vector.vscale"),
    )
)


def is_pure(program: Program, op: Op) -> bool:
    """Whether an op does nothing but yield its results. An op that is not known here is not pure."""
    return bool(op.results) and all(map(_has_no_effect, program.walk(op)))


def _has_no_effect(op: Op) -> bool:
    on_buffers = any(spelled.startswith("memref<") for spelled in op.operand_types)
    return not op.opaque and (op.name in _PURE_OPS or (op.name.startswith(_PURE_DIALECTS) and not on_buffers))
