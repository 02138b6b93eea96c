"""Whether ops can be moved above others without changing what the program does. MLIR gives the effects."""

from collections.abc import Collection, Iterable
from enum import Flag, auto
from typing import Any
from weakref import WeakKeyDictionary

from irscope.analysis.dominance import Dominance
from irscope.bindings.context import context, ir
from irscope.bindings.rebuilding import leaves_region
from irscope.diagnostics.verifier.replica import Replica
from irscope.diagnostics.verifier.skeleton import skeleton
from irscope.diagnostics.verifier.verify import Verification
from irscope.ir.ops import Op
from irscope.ir.program import Program


class Effects(Flag):
    READS = auto()
    WRITES = auto()
    NEEDS_A_GUARD = auto()
    """It is undefined for some operands, as a division is."""
    GUARDS = auto()
    """Control may not get past it."""


_UNKNOWN = Effects.READS | Effects.WRITES | Effects.GUARDS
_CONFLICTS = {
    Effects.READS: Effects.WRITES,
    Effects.WRITES: Effects.READS | Effects.WRITES,
    Effects.NEEDS_A_GUARD: Effects.GUARDS,
}
"""What an op with each effect may not be lifted over."""
_CLAIM_TO_BE_SPECULATABLE = ("tensor.extract", "tensor.insert", "arith.remsi", "arith.remui")
_KNOWN: WeakKeyDictionary[Dominance, dict[object, Effects]] = WeakKeyDictionary()
"""What MLIR has said of each sort of op, for as long as the program stays as it is."""


def have_effects(dominance: Dominance, ops: Iterable[Op]) -> bool:
    return any(_effects(dominance, op) for op in ops)


def span(program: Program, moved: Collection[Op], anchor: Op) -> list[Op]:
    """The ops below `anchor`, down to the last of `moved`."""
    end = program.index_in_block(max(moved, key=lambda op: op.order))
    return program.ops_in(anchor.block)[program.index_in_block(anchor) + 1 : end + 1]


def crossing(dominance: Dominance, moved: Collection[Op], anchor: Op) -> tuple[Op, Op] | None:
    """One of `moved`, and an op that it may not pass on its way above `anchor`, which has to follow it."""
    moving = {op.id for op in moved}
    nearest: dict[Effects, Op] = {}
    for op in span(dominance.program, moved, anchor):
        effects = _effects(dominance, op)
        if op.id not in moving:
            nearest.update(dict.fromkeys(effects, op))
            continue
        for conflict in (other for effect in effects for other in _CONFLICTS.get(effect, ())):
            if conflict in nearest:
                return op, nearest[conflict]
    return None


def _effects(dominance: Dominance, op: Op) -> Effects:
    """With those of all that it holds."""
    known = _KNOWN.setdefault(dominance, {})
    key = (op.name, op.opaque, op.properties, op.attributes, op.operand_types, *(v.type for v in op.results))
    if (effects := known.get(key)) is None and (effects := _own_effects(dominance, op)) is not None:
        known[key] = effects
    if effects is None:
        return _UNKNOWN
    for child in dominance.program.children(op) if op.regions else ():
        effects |= _effects(dominance, child)
    return effects


def _own_effects(dominance: Dominance, op: Op) -> Effects | None:
    """None for a broken op: only one that verifies can be asked without a crash."""
    if op.opaque or op.name == "cf.assert":
        return _UNKNOWN
    if leaves_region(op) or op.successors:
        return Effects(0)
    chosen = skeleton(dominance.program, [op])
    replica = Replica(dominance.program, chosen, dominance.stand_ins(chosen.values()))
    Verification(replica).run()
    return None if op.id in replica.inert else _declared(replica.built[op.id])


def _declared(built: Any) -> Effects:
    try:
        declared = [each.effect for each in ir.MemoryEffectsOpInterface(built, context()).get_effects()]
    except ValueError:
        return Effects(0) if built.has_trait(ir.RecursiveMemoryEffectsTrait) else _UNKNOWN
    effects = Effects.READS if ir.MemoryEffect.Read in declared else Effects(0)
    if ir.MemoryEffect.Write in declared or ir.MemoryEffect.Free in declared:
        effects |= Effects.WRITES
    if not declared and not built.regions and not _is_speculatable(built):
        effects |= Effects.NEEDS_A_GUARD
    return effects


def _is_speculatable(built: Any) -> bool:
    try:
        answer = ir.ConditionallySpeculatable(built, context()).getSpeculatability()
    except ValueError:
        return False
    return answer == ir.Speculatability.Speculatable and built.name not in _CLAIM_TO_BE_SPECULATABLE
