"""Which ops can be removed, moved or run out of turn, by the effects that MLIR gave them."""

import re
from collections.abc import Iterable, Sequence

from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.ir.traits import Trait
from irscope.ir.types import element_type, is_float, is_memref, shaped

_ANY_EFFECT = Trait.READS | Trait.WRITES | Trait.ALLOCATES | Trait.FREES
_INDEXING = ("tensor.extract", "tensor.insert", "tensor.gather", "tensor.scatter")
_DIVISION = re.compile(r"div|rem|mod|ipowi|delinearize", re.IGNORECASE)
_AFFINE_DIVISION = re.compile(r"(?:div|mod) (?![1-9])")

_VALUE_DIALECTS = ("arith.", "math.", "complex.", "index.", "tensor.", "linalg.")
MEMREF_VIEWS = tuple(
    f"memref.{name}"
    for name in ("dim", "cast", "subview", "collapse_shape", "expand_shape", "reinterpret_cast", "transpose")
)
"""They take a memref and touch none of its elements."""
_RANDOM = re.compile(r"\.rng$|rand|bernoulli|dropout|uniform$|normal(_|$)|multinomial|poisson|exponential_?$")
_OF_THE_BITS = (".bitcast", ".copysign", "memref.view")
_CONSTANTS = (".constant", ".const", ".vtensor.literal")


def has_no_effect(op: Op) -> bool:
    """Of its own: the ops that it holds answer for themselves."""
    return op.traits & (Trait.KNOWN_EFFECTS | _ANY_EFFECT) == Trait.KNOWN_EFFECTS and not may_be_random(op)


def may_be_random(op: Op) -> bool:
    """Two such ops give different results, though torch may declare no effect for them."""
    is_of_a_frontend = op.name.startswith(("stablehlo.", "torch.")) and op.name != "stablehlo.exponential"
    return is_of_a_frontend and bool(_RANDOM.search(op.name))


def is_pure(ops: Iterable[Op]) -> bool:
    """Whether an op does nothing but yield its results. `ops` is its walk: it and all that it holds."""
    return all(has_no_effect(op) and not _may_not_return(op) for op in ops)


def _may_not_return(op: Op) -> bool:
    """MLIR counts an endless loop as no effect. Of a name that nothing has verified, nothing is known."""
    is_unknown = op.objection is not None and not op.has(Trait.REGISTERED)
    return is_unknown or bool(op.successors) or op.name.endswith(".while")


def may_stop(op: Op) -> bool:
    """Whether the ops after it may never run, because of the op itself and not of those that it holds."""
    return op.name.endswith(("cf.assert", ".call", ".call_indirect", ".while"))


def tell_nans_apart(program: Program) -> bool:
    """Whether one of its ops may turn the sign or the payload of a NaN into a number."""
    return any(count and name.endswith(_OF_THE_BITS) for name, count in program.op_counts.items())


def is_speculatable(op: Op) -> bool:
    """Whether it does no worse than yield poison, if it is run on values not meant for it.

    MLIR says so even of many ops that index a tensor or divide integers, which can be undefined.
    """
    if not (has_no_effect(op) and op.has(Trait.SPECULATABLE)) or op.name in _INDEXING:
        return False
    on_floats = any(is_float(element_type(value.type)) for value in op.results)
    divides = _DIVISION.search(op.name) and not on_floats
    return not divides and not _AFFINE_DIVISION.search(op.attribute("map") or "")


def first_unspeculatable(body: Sequence[Op]) -> Op | None:
    """The first op above a body's terminator that is not a speculatable computation on scalars."""
    for op in body[:-1]:
        if op.regions or not is_speculatable(op) or any(map(shaped, op.operand_types)):
            return op
    return None


def is_constant(op: Op) -> bool:
    """By its name, since MLIR's bindings cannot be asked for ConstantLike."""
    return op.name.endswith(_CONSTANTS) or op.name.startswith("torch.constant.")


def assumed_effects(op: Op) -> int:
    """For an op whose effects MLIR cannot be asked: it is opaque, broken, or of another version."""
    on_values = op.name.startswith(_VALUE_DIALECTS) and not any(map(is_memref, op.operand_types))
    return Trait.KNOWN_EFFECTS if not op.opaque and (on_values or op.name in MEMREF_VIEWS) else 0
