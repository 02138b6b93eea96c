"""What must be run to check one step. Its size follows the ops that the step touched."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Mapping
from itertools import islice, takewhile
from math import prod

from msgspec import Struct
from msgspec.structs import replace

from irscope.equivalence.slicing.before_and_after import Version
from irscope.equivalence.slicing.context import is_foreign, is_pure
from irscope.equivalence.slicing.parts import CONTROL_FLOW, Part, Slicer
from irscope.equivalence.static_differences import aliases_in, is_never_run
from irscope.ir.change import Change
from irscope.ir.ops import NONE, Op
from irscope.ir.program import Program
from irscope.ir.types import shaped

SMALL_FUNCTION = 400
"""Up to this many ops, and more for a larger step, a difference is confirmed on the whole function."""
_TINY_FUNCTION = 64
"""Up to this many ops on small tensors, a step runs just what `compare` does."""
_TINY_TENSOR = 1 << 12
_NEIGHBOURS = 8
_PRODUCER_DEPTH = 4
_RUN_ONCE = ("scf.if", "scf.index_switch", "scf.execute_region", "affine.if")


class FunctionExcerpt(Struct, frozen=True):
    """Whether the step kept the values in one function."""

    label: str
    near: tuple[Part, ...]
    """The touched ops; if they are in a loop, first with the loop and then as one iteration."""
    around: tuple[Part, ...] = ()
    """More context, the most first, to confirm a difference."""
    wholes: tuple[Part, ...] = ()
    """What `compare` runs: the function, or a private one's callers. Its verdict, if it has one, stands."""
    wholes_first: bool = False

    @property
    def parts(self) -> tuple[Part, ...]:
        return *self.near, *self.around, *self.wholes


class Excerpt(Struct, frozen=True):
    questions: tuple[FunctionExcerpt, ...] = ()
    programs: tuple[Program, Program] | None = None
    """Both versions in full, for a step that changes a signature or a global."""

    def holds_any(self, ops: set[int]) -> bool:
        """Whether one of these ops would be run."""
        if self.programs:
            return bool(ops)
        near = (part for question in self.questions for part in question.near)
        return bool(ops) and any(op.id in ops for part in near for op in part.after.ops)

    def literals(self, weights: Mapping[str, str]) -> dict[str, str]:
        """The entries of `weights` that checking it may read."""
        if self.programs or not weights:
            return dict(weights)
        parts = [part for question in self.questions for part in question.parts]
        held = {op.properties for part in parts for side in (part.before, part.after) for op in side.ops}
        text = " ".join(properties for properties in held if "dense_resource<" in properties)
        return {key: literal for key, literal in weights.items() if key in text}


def excerpt(program: Program, change: Change, *, at_any_cost: bool = False) -> Excerpt:
    """`change` has been applied to `program`. `at_any_cost` takes all the context that there is."""
    if _changes_what_is_not_run(program, change):
        return _in_full(program, change)
    slicer = Slicer(program, change)
    # For each function, each touched op with the ops around it, up to the function's own block.
    chains: defaultdict[int, list[list[Op]]] = defaultdict(list)
    for key in change.marks():
        for side, version in enumerate(slicer.versions):
            if not version.has(key):
                continue
            chain = version.chain(version.op(key))
            depth = next(depth for depth, op in enumerate(chain) if _is_scope(op))
            scope = chain[depth]
            if depth == 0 and _reaches_callers(scope, slicer.versions):
                return _in_full(program, change)
            if slicer.versions[1 - side].has(scope.id) and (depth or scope.attribute("function_type")):
                chains[scope.id].append(chain[:depth])
    if any(
        _renames_output(slicer, found)
        for scope, found in chains.items()
        if not _is_function(program.ops[scope])
    ):
        return _in_full(program, change)
    return Excerpt(
        tuple(
            _function_excerpt(slicer, program.ops[scope], found, at_any_cost)
            for scope, found in chains.items()
        )
    )


def _changes_what_is_not_run(program: Program, change: Change) -> bool:
    if program.opaque_count and aliases_in(change.before) != aliases_in(change.after):
        return True
    marks = change.marks()
    return any(op.id in marks and is_never_run(program, op) for op in (*change.before, *change.after))


def _is_function(op: Op) -> bool:
    return op.attribute("function_type") is not None


def _is_scope(op: Op) -> bool:
    return op.parent == NONE or op.name == "builtin.module" or op.symbol is not None


def _reaches_callers(scope: Op, versions: tuple[Version, Version]) -> bool:
    """Whether something that other ops may rely on was altered or taken away."""
    old, new = versions
    if not old.has(scope.id) or scope.name.startswith("transform."):
        return False
    if not new.has(scope.id):
        # A private symbol may go, unless another of its name takes its place.
        return scope.attribute("sym_visibility") != '"private"' or any(
            op.symbol == scope.symbol for op in new.ops_in(scope.block)
        )
    first, second = old.op(scope.id), new.op(scope.id)
    names = ("function_type", "initial_value", "type", "sym_name")
    return any(first.attribute(name) != second.attribute(name) for name in names)


def _renames_output(slicer: Slicer, chains: list[list[Op]]) -> bool:
    """In a fragment, what nothing uses is an output. Here one has no twin to be compared with."""
    old, new = slicer.versions
    results = (value.id for chain in chains for value in chain[-1].results)
    return any(not new.has_value(value) and not old.is_used(value) for value in results)


def _in_full(program: Program, change: Change) -> Excerpt:
    before = program.copy()
    before.apply(change.inverse())
    return Excerpt(programs=(before, program.copy()))


def _function_excerpt(
    slicer: Slicer, scope: Op, chains: list[list[Op]], at_any_cost: bool
) -> FunctionExcerpt:
    program = slicer.program
    label = scope.label if _is_function(scope) else ""
    affordable = len(program.ops) if at_any_cost else SMALL_FUNCTION + len(chains) * SMALL_FUNCTION // 100
    is_small = _is_function(scope) and _has_at_most(program, scope, affordable)
    near, around = _parts(slicer, scope, chains, affordable, is_small, at_any_cost)
    entries = [scope] if is_small else []
    if scope.attribute("sym_visibility") == '"private"' and label:
        entries = _entries_to(slicer, scope) if len(program.ops) <= affordable else []
        if entries != [scope]:
            near, around = (
                tuple(replace(part, cut=part.cut or ("its arguments",)) for part in parts)
                for parts in (near, around)
            )
    if near[0].function != NONE and not near[0].cut:
        return FunctionExcerpt(label, near)
    wholes = tuple(slicer.whole(entry.id) for entry in entries)
    return FunctionExcerpt(label, near, around, wholes, at_any_cost or _are_tiny(wholes))


def _entries_to(slicer: Slicer, function: Op) -> list[Op]:
    """The functions that reach a private one, and that are public or have no caller."""
    program, (old, new) = slicer.program, slicer.versions
    reached = {op.id: {each.id for each in new.with_symbols([op])} for op in program.functions()}
    called = {key for caller, found in reached.items() for key in found - {caller}}
    return [
        op
        for op in map(program.ops.__getitem__, reached)
        if function.id in reached[op.id]
        and old.has(op.id)
        and (op.id not in called or op.attribute("sym_visibility") != '"private"')
    ]


def _are_tiny(parts: tuple[Part, ...]) -> bool:
    ops = [op for part in parts for op in part.after.ops]
    shapes = (shaped(text) for op in ops for text in op.operand_types)
    is_small = (prod(filter(None, shape.shape)) <= _TINY_TENSOR for shape in shapes if shape)
    return len(ops) <= _TINY_FUNCTION and all(is_small)


def _parts(
    slicer: Slicer, scope: Op, chains: list[list[Op]], affordable: int, is_small: bool, at_any_cost: bool
) -> tuple[tuple[Part, ...], tuple[Part, ...]]:
    """A question's `near` and `around`."""
    old, new = slicer.versions
    # A constant that one side lacks is brought in by its users, wherever it stands.
    chains = [
        chain for chain in chains if not chain or not _is_passing_constant(chain[0], old, new)
    ] or chains
    blocks = {chain[-1].block if chain else NONE for chain in chains}
    host = blocks.pop()
    if blocks or host not in slicer.program.blocks:
        return (slicer.whole(scope.id),), ()
    if _is_function(scope) and (depth := _levels_to_enter(slicer, chains, affordable)):
        chains = [chain[:-depth] for chain in chains]
        host = chains[0][-1].block
    chosen, rewired = _chosen_and_rewired(slicer, [(chain[-1], len(chain) > 1) for chain in chains])
    units = [(version, version.op(key)) for version in slicer.versions for key in chosen if version.has(key)]
    is_isolated = all(is_pure(version, op) for version, op in units)
    if _is_function(scope) and (any(_ends_block(op) for _, op in units) or (is_small and not is_isolated)):
        return (slicer.whole(scope.id),), ()
    if not is_isolated:
        orders = [op.order for _, op in units if op.block == host]
        ops = new.ops_in(host)
        low, high = (bisect_left(ops, order, key=lambda op: op.order) for order in (min(orders), max(orders)))
        chosen |= {op.id for op in ops[low:high] if not is_pure(new, op)}
    near = (slicer.part(host, chosen, rewired), *_one_iteration(slicer, chains))
    reaches = [(_NEIGHBOURS, _PRODUCER_DEPTH)]
    if at_any_cost:
        reaches.insert(0, (affordable, affordable))
    around = (
        slicer.part(host, chosen, rewired, _users(slicer, host, chosen, rewired, count), depth)
        for count, depth in reaches
    )
    return near, tuple(around)


def _has_at_most(program: Program, op: Op, count: int) -> bool:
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
    if not holders or _has_at_most(program, holders[0], affordable):
        return 0
    loops = (depth for depth in reversed(range(len(holders))) if holders[depth].name not in _RUN_ONCE)
    kept = takewhile(lambda depth: _has_at_most(program, holders[depth], affordable), loops)
    return min(kept, default=len(holders))


def _is_passing_constant(op: Op, old: Version, new: Version) -> bool:
    return op.name == "arith.constant" and old.has_value(op.result.id) != new.has_value(op.result.id)


def _ends_block(op: Op) -> bool:
    return bool(op.successors) or op.name.endswith((".return", ".yield", ".in_parallel", ".condition"))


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
            or (not is_pure(new, second) and not _is_rewritten(new, second, replaced))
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
        ops = [
            (version, version.op(key)) for version in slicer.versions for key in chosen if version.has(key)
        ]
        in_loop = slicer.program.ops[outer.parent].name.startswith(CONTROL_FLOW)
        if in_loop and all(is_pure(version, op) and not _ends_block(op) for version, op in ops):
            return [slicer.part(outer.block, chosen, rewired)]
    return []


def _users(slicer: Slicer, host: int, chosen: set[int], rewired: set[int], count: int) -> set[int]:
    """The nearest users, which may hide a difference: a slice that drops the padding, for one."""
    program, new = slicer.program, slicer.versions[1]

    def can_join(op: Op) -> bool:
        return not _ends_block(op) and is_pure(new, op)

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
