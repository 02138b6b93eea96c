"""Asks MLIR for the traits that come with an op's name, and for the effects of an op that it has built."""

from contextlib import suppress
from functools import cache
from typing import Any

from irscope.bindings.context import context, ir
from irscope.bindings.parse import is_registered
from irscope.ir.traits import Trait

_EFFECTS = (
    (ir.MemoryEffect.Read, Trait.READS),
    (ir.MemoryEffect.Write, Trait.WRITES),
    (ir.MemoryEffect.Allocate, Trait.ALLOCATES),
    (ir.MemoryEffect.Free, Trait.FREES),
)


@cache
def traits_by_name(name: str, regions: int) -> int:
    if not is_registered(name):
        return 0
    with ir.Location.unknown(context()):
        probe = ir.Operation.create(name, regions=regions, ip=False)
        answers = {
            Trait.REGISTERED: True,
            Trait.TERMINATOR: probe.has_trait(ir.IsTerminatorTrait),
            Trait.ISOLATED_FROM_ABOVE: probe.has_trait(ir.IsIsolatedFromAboveTrait),
            Trait.SYMBOL_TABLE: regions and _is_symbol_table(name),
            Trait.GRAPH_REGIONS: regions and _has_graph_region(probe),
            Trait.COMMUTATIVE: _is_commutative(name),
            Trait.KNOWN_EFFECTS: probe.has_trait(ir.RecursiveMemoryEffectsTrait),
        }
    return sum(trait for trait, answer in answers.items() if answer)


@cache
def declares_effects(name: str) -> bool:
    with suppress(ValueError), ir.Location.unknown(context()):
        ir.MemoryEffectsOpInterface(ir.Operation.create(name, ip=False), context())
        return True
    return False


def effects_of(built: Any) -> int:
    """For an op that declares them. It must verify, or MLIR may crash."""
    declared = [each.effect for each in ir.MemoryEffectsOpInterface(built, context()).get_effects()]
    found = Trait.KNOWN_EFFECTS + sum(trait for effect, trait in _EFFECTS if effect in declared)
    with suppress(ValueError):
        answer = ir.ConditionallySpeculatable(built, context()).getSpeculatability()
        found |= Trait.SPECULATABLE * (answer == ir.Speculatability.Speculatable)
    return found


def _is_symbol_table(name: str) -> bool:
    probe = ir.Operation.create(name, regions=1, ip=False)
    probe.regions[0].blocks.append()
    with suppress(TypeError):
        ir.SymbolTable(probe)
        return True
    return False


def _has_graph_region(owner: Any) -> bool:
    """The bindings do not tell, so MLIR is shown a use above its definition.

    Only an op around the use is verified: that asks the region's kind, and nothing else, of the owner.
    """
    with ir.InsertionPoint(owner.regions[0].blocks.append()):
        holder = ir.Operation.create("irscope.holder", regions=1)
        definition = ir.Operation.create("irscope.definition", [ir.NoneType.get()])
    with ir.InsertionPoint(holder.regions[0].blocks.append()):
        ir.Operation.create("irscope.use", operands=[definition.result])
    try:
        return bool(holder.verify())
    except ir.MLIRError:
        return False


def _is_commutative(name: str) -> bool:
    """MLIR's OperationEquivalence ignores the order of such an op's operands."""
    holder = ir.Operation.create("irscope.holder", regions=1, ip=False)
    block = holder.regions[0].blocks.append(*[ir.NoneType.get()] * 2)
    values = list(block.arguments)
    first, second = (ir.Operation.create(name, operands=order, ip=False) for order in (values, values[::-1]))
    # The block frees them before its arguments.
    block.append(first)
    block.append(second)
    return bool(first.is_structurally_equivalent(second))
