"""The order of a program's effects. Once IR is bufferized, no def-use edge shows it."""

from collections.abc import Iterable, Iterator

from irscope.graph.scene.regions import FoldedProgram, is_container
from irscope.ir.ops import ROOT, Op
from irscope.ir.program import Program
from irscope.ir.traits import Trait
from irscope.ir.types import is_tensor

_MEMORY = ("memref<", "!llvm.ptr")


def effect_order(folding: FoldedProgram, ops: Iterable[Op]) -> Iterator[tuple[Op, Op]]:
    """Each effect with the next, or with its block's terminator. `ops` are in a scene's order."""
    program = folding.program
    latest: dict[int, Op] = {}
    for op in ops:
        holds_effects = bool(op.regions) and any(block.id in latest for block in op.blocks)
        if not (_shares_memory(op) if holds_effects else _has_effect(op)):
            continue
        if is_container(op) and folding.is_open(op):
            continue
        if op is program.ops_in(op.block)[-1] and not op.regions:
            if op.block in latest:
                yield latest[op.block], op
            continue
        # An op that holds effects is reached through them.
        if not holds_effects and (previous := _previous(program, latest, op)):
            yield previous, op
        latest[op.block], owner = op, program.ops[op.parent]
        while is_container(owner) and _shares_memory(owner):
            latest[owner.block], owner = op, program.ops[owner.parent]


def _has_effect(op: Op) -> bool:
    """An op with no results is there for nothing else. One whose effects are unknown may use its memory."""
    if op.results:
        may_access = op.has(Trait.READS | Trait.WRITES) or not op.has(Trait.KNOWN_EFFECTS)
        return may_access and not op.regions and any(kind.startswith(_MEMORY) for kind in op.operand_types)
    return _shares_memory(op)


def _shares_memory(op: Op) -> bool:
    """Not so a function or a global, nor an op whose body only works out its tensors."""
    if op.id == ROOT or op.symbol or op.is_function:
        return False
    return not any(is_tensor(value.type) for value in op.results)


def _previous(program: Program, latest: dict[int, Op], op: Op) -> Op | None:
    """Branches show what comes before a block, so only an entry block looks outside itself."""
    while op.block not in latest:
        owner = program.ops[op.parent]
        if not _shares_memory(owner) or all(region[0].id != op.block for region in owner.regions if region):
            return None
        op = owner
    return latest[op.block]
