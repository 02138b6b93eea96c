"""Chooses the ops of a function that are run with those that a step touched."""

from bisect import bisect_left
from collections import deque
from itertools import islice, takewhile

from irscope.equivalence.slicing.context import can_run_alone, is_foreign
from irscope.equivalence.slicing.parts import CONTROL_FLOW, Part, Slicer
from irscope.equivalence.slicing.version import Version
from irscope.ir.ops import NONE, Op
from irscope.ir.program import Program
from irscope.ir.traits import Trait

_NEIGHBOURS = 8
_PRODUCER_DEPTH = 4
_RUN_ONCE = ("scf.if", "scf.index_switch", "scf.execute_region", "affine.if")


def near_and_around(
    slicer: Slicer, scope: Op, chains: list[list[Op]], affordable: int, is_small: bool, at_any_cost: bool
) -> tuple[tuple[Part, ...], tuple[Part, ...]]:
    """The parts that hold the touched ops, and those that add their neighbours."""
    old, new = slicer.versions
    # A constant that one side lacks is brought in by its users, wherever it stands.
    chains = [chain for chain in chains if not (chain and _is_lone_constant(chain[0], old, new))] or chains
    blocks = {chain[-1].block if chain else NONE for chain in chains}
    host = blocks.pop()
    if blocks or host not in slicer.program.blocks:
        return (slicer.whole(scope.id),), ()
    if scope.is_function and (depth := _levels_to_enter(slicer, chains, affordable)):
        chains = [chain[:-depth] for chain in chains]
        host = chains[0][-1].block
    chosen, rewired = _chosen_and_rewired(slicer, [(chain[-1], len(chain) > 1) for chain in chains])
    units = [(version, op) for version in slicer.versions for op in version.ops(chosen)]
    is_isolated = all(can_run_alone(version, op) for version, op in units)
    if scope.is_function and (any(_ends_block(op) for _, op in units) or (is_small and not is_isolated)):
        return (slicer.whole(scope.id),), ()
    if not is_isolated:
        orders = [op.order for _, op in units if op.block == host]
        ops = new.ops_in(host)
        low, high = (bisect_left(ops, order, key=lambda op: op.order) for order in (min(orders), max(orders)))
        chosen |= {op.id for op in ops[low:high] if not can_run_alone(new, op)}
    near = (slicer.part(host, chosen, rewired), *_one_iteration(slicer, chains))
    reaches = [(_NEIGHBOURS, _PRODUCER_DEPTH)]
    if at_any_cost:
        reaches.insert(0, (affordable, affordable))
    around = (
        slicer.part(host, chosen, rewired, _users(slicer, host, chosen, rewired, count), depth)
        for count, depth in reaches
    )
    return near, tuple(around)


def has_at_most(program: Program, op: Op, count: int) -> bool:
    return not any(islice(program.walk(op), count, None))


def _levels_to_enter(slicer: Slicer, chains: list[list[Op]], affordable: int) -> int:
    """How many of the ops around the step to leave out, from the outside, if the outermost is too large.

    The largest affordable loop stays, since it gives its indices their values.
    """
    program = slicer.program
    holders: list[Op] = []
    for level in zip(*map(reversed, chains)):
        blocks = {op.block for op in level}
        if len(blocks) > 1 or (block := blocks.pop()) not in program.blocks:
            break
        holder = program.ops[program.block_owner[block]]
        if holders and not (holder.name.startswith(CONTROL_FLOW) and slicer.versions[0].has(holder.id)):
            break
        holders.append(holder)
    # The first is the function.
    del holders[0]
    if not holders or has_at_most(program, holders[0], affordable):
        return 0
    loops = (depth for depth in reversed(range(len(holders))) if holders[depth].name not in _RUN_ONCE)
    kept = takewhile(lambda depth: has_at_most(program, holders[depth], affordable), loops)
    return min(kept, default=len(holders))


def _is_lone_constant(op: Op, old: Version, new: Version) -> bool:
    return op.name == "arith.constant" and old.has_value(op.result.id) != new.has_value(op.result.id)


def _ends_block(op: Op) -> bool:
    return bool(op.successors) or op.has(Trait.TERMINATOR)


def _chosen_and_rewired(slicer: Slicer, units: list[tuple[Op, bool]]) -> tuple[set[int], set[int]]:
    """The ops to run, and those that only take new operands. The flag marks a change in a region."""
    old, new = slicer.versions
    touched = {op.id for op, _ in units}
    chosen = {op.id for op, is_within in units if is_within or not (old.has(op.id) and new.has(op.id))}
    for key in touched - chosen:
        first, second = old.op(key), new.op(key)
        replaced = [one for one, other in zip(first.operands, second.operands) if one != other]
        is_replacement = (
            _ends_block(first)
            or (not can_run_alone(new, second) and not _is_rewritten(new, second, replaced))
            or all(not new.has_value(value) for value in replaced)
        )
        if not (replaced and is_replacement and _but_for_operands(first) == _but_for_operands(second)):
            chosen.add(key)
    return chosen, touched - chosen


def _is_rewritten(new: Version, op: Op, replaced: list[int]) -> bool:
    """Whether the op itself changed. Its own meaning, such as a symmetry, may justify new operands."""
    if set(replaced) & set(op.operands):
        return True
    kept = (new.value(value) for value in replaced if new.has_value(value))
    may_ignore_some = is_foreign(op) or op.name.startswith("vector.")
    return may_ignore_some and any(value.kind != "result" or new.is_used(value.id) for value in kept)


def _but_for_operands(op: Op) -> object:
    results = [(value.id, value.type) for value in op.results]
    blocks = [[value.id for value in block.arguments] for block in op.blocks]
    return op.name, op.operand_types, op.properties, results, blocks, op.successors, op.block, op.order


def _one_iteration(slicer: Slicer, chains: list[list[Op]]) -> list[Part]:
    """The part in the innermost loop body that holds all the touched ops, for a loop too long to run."""
    for outer in chains[0][:-1]:
        units = [
            next(((op, op is not chain[0]) for op in chain if op.block == outer.block), None)
            for chain in chains
        ]
        if None in units or outer.block not in slicer.program.blocks:
            continue
        chosen, rewired = _chosen_and_rewired(slicer, [unit for unit in units if unit])
        ops = [(version, op) for version in slicer.versions for op in version.ops(chosen)]
        in_loop = slicer.program.ops[outer.parent].name.startswith(CONTROL_FLOW)
        if in_loop and all(can_run_alone(version, op) and not _ends_block(op) for version, op in ops):
            return [slicer.part(outer.block, chosen, rewired)]
    return []


def _users(slicer: Slicer, host: int, chosen: set[int], rewired: set[int], count: int) -> set[int]:
    """The nearest users, which may hide a difference: a slice that drops the padding, for one."""
    program, new = slicer.program, slicer.versions[1]

    def can_join(op: Op) -> bool:
        return not _ends_block(op) and can_run_alone(new, op)

    grown = chosen | {key for key in rewired if can_join(program.ops[key])}
    limit = len(grown) + max(count, len(chosen))
    pending = deque(program.ops[key] for key in sorted(grown) if key in program.ops)
    while pending:
        for result in pending.popleft().results:
            for user in program.users(result.id):
                if len(grown) >= limit:
                    return grown - chosen
                if (unit := slicer.unit(user, host)) and unit.id not in grown and can_join(unit):
                    grown.add(unit.id)
                    pending.append(unit)
    return grown - chosen
