"""Whether ops can be moved above others without changing what the program does."""

from collections.abc import Collection, Iterable
from enum import Flag, auto
from functools import reduce
from operator import or_

from irscope.dialects.effects import has_no_effect, is_speculatable
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.ir.traits import Trait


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


def have_effects(program: Program, ops: Iterable[Op]) -> bool:
    return any(_effects(program, op) for op in ops)


def span(program: Program, moved: Collection[Op], anchor: Op) -> list[Op]:
    """The ops below `anchor`, down to the last of `moved`."""
    end = program.index_in_block(max(moved, key=lambda op: op.order))
    return program.ops_in(anchor.block)[program.index_in_block(anchor) + 1 : end + 1]


def crossing(program: Program, moved: Collection[Op], anchor: Op) -> tuple[Op, Op] | None:
    """One of `moved`, and an op that it may not pass on its way above `anchor`, which has to follow it."""
    moving = {op.id for op in moved}
    nearest: dict[Effects, Op] = {}
    for op in span(program, moved, anchor):
        effects = _effects(program, op)
        if op.id not in moving:
            nearest.update(dict.fromkeys(effects, op))
            continue
        for conflict in (other for effect in effects for other in _CONFLICTS.get(effect, ())):
            if conflict in nearest:
                return op, nearest[conflict]
    return None


def _effects(program: Program, op: Op) -> Effects:
    """With those of all that it holds."""
    return reduce(or_, map(_own_effects, program.walk(op)))


def _own_effects(op: Op) -> Effects:
    if op.has(Trait.TERMINATOR) and not op.opaque:
        return Effects(0)
    if not op.has(Trait.KNOWN_EFFECTS) or op.name == "cf.assert":
        return _UNKNOWN
    if has_no_effect(op):
        return Effects(0) if op.regions or is_speculatable(op) else Effects.NEEDS_A_GUARD
    reads = Effects.READS if op.has(Trait.READS) else Effects(0)
    return reads | Effects.WRITES if op.has(Trait.WRITES | Trait.FREES) else reads
