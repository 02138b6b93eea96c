"""What must be run to check one step. Its size follows the ops that the step touched."""

from collections import defaultdict
from collections.abc import Mapping
from math import prod

from msgspec import Struct
from msgspec.structs import replace

from irscope.dialects.hal import LAUNCHERS, is_kernel, launchers_of
from irscope.equivalence.slicing.parts import Part, Slicer
from irscope.equivalence.slicing.selection import has_at_most, near_and_around
from irscope.equivalence.slicing.version import Version
from irscope.equivalence.static_differences import is_never_run
from irscope.ir.aliases import aliases_above
from irscope.ir.change import Change
from irscope.ir.ops import NONE, Op
from irscope.ir.program import Program
from irscope.ir.traits import Trait
from irscope.ir.types import shaped

SMALL_FUNCTION = 400
"""Up to this many ops, and more for a larger step, a difference is confirmed on the whole function."""
_TINY_FUNCTION = 64
"""Up to this many ops on small tensors, a step runs just what `compare` does."""
_TINY_TENSOR = 1 << 12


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
    functions: tuple[FunctionExcerpt, ...] = ()
    programs: tuple[Program, Program] | None = None
    """Both versions in full, for a step that changes a signature or a global."""
    touched: frozenset[int] = frozenset()
    """The ops of `programs` that differ."""

    def holds_any(self, ops: set[int]) -> bool:
        """Whether one of these ops would be run."""
        if self.programs:
            return bool(ops)
        near = (part for function in self.functions for part in function.near)
        return bool(ops) and any(op.id in ops for part in near for op in part.after.ops)

    def literals(self, weights: Mapping[str, str]) -> dict[str, str]:
        """The entries of `weights` that checking it may read."""
        if self.programs or not weights:
            return dict(weights)
        parts = [part for function in self.functions for part in function.parts]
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
            if any(op.name in LAUNCHERS for op in chain):
                return _in_full(program, change)
            depth = next(depth for depth, op in enumerate(chain) if _is_scope(op))
            scope = chain[depth]
            if depth == 0 and _reaches_callers(scope, slicer.versions):
                return _in_full(program, change)
            if slicer.versions[1 - side].has(scope.id) and (depth or scope.is_function):
                chains[scope.id].append(chain[:depth])
    scopes = [(program.ops[scope], found) for scope, found in chains.items()]
    if any(_renames_output(slicer, found) for scope, found in scopes if not scope.is_function):
        return _in_full(program, change)
    return Excerpt(tuple(_function_excerpt(slicer, scope, found, at_any_cost) for scope, found in scopes))


def _changes_what_is_not_run(program: Program, change: Change) -> bool:
    if program.opaque_count and aliases_above(change.before) != aliases_above(change.after):
        return True
    marks = change.marks()
    return any(op.id in marks and is_never_run(program, op) for op in (*change.before, *change.after))


def _is_scope(op: Op) -> bool:
    return op.parent == NONE or op.has(Trait.SYMBOL_TABLE) or op.symbol is not None


def _reaches_callers(scope: Op, versions: tuple[Version, Version]) -> bool:
    """Whether something that other ops may rely on was altered or taken away."""
    old, new = versions
    if not old.has(scope.id) or scope.name.startswith("transform."):
        return False
    if not new.has(scope.id):
        # A private symbol may go, unless another of its name takes its place.
        return not scope.is_private or any(op.symbol == scope.symbol for op in new.ops_in(scope.block))
    first, second = old.op(scope.id), new.op(scope.id)
    if scope.is_function and not (first.blocks and second.blocks):
        return True
    if not scope.is_function:
        return (first.properties, first.attributes) != (second.properties, second.attributes)
    names = ("function_type", "sym_name", "arg_attrs", "res_attrs")
    return any(first.attribute(name) != second.attribute(name) for name in names)


def _renames_output(slicer: Slicer, chains: list[list[Op]]) -> bool:
    """In a fragment, what nothing uses is an output. Here one has no counterpart to be compared with."""
    old, new = slicer.versions
    results = (value.id for chain in chains for value in chain[-1].results)
    return any(not new.has_value(value) and not old.is_used(value) for value in results)


def _in_full(program: Program, change: Change) -> Excerpt:
    before = program.copy()
    before.apply(change.inverse())
    return Excerpt(programs=(before, program.copy()), touched=frozenset(change.marks()))


def _function_excerpt(
    slicer: Slicer, scope: Op, chains: list[list[Op]], at_any_cost: bool
) -> FunctionExcerpt:
    program = slicer.program
    label = scope.label if scope.is_function else ""
    affordable = len(program.ops) if at_any_cost else SMALL_FUNCTION + len(chains) * SMALL_FUNCTION // 100
    if is_kernel(program, scope):
        return FunctionExcerpt(label, (slicer.whole(scope.id, launchers_of(program, scope)),))
    is_small = scope.is_function and has_at_most(program, scope, affordable)
    near, around = near_and_around(slicer, scope, chains, affordable, is_small, at_any_cost)
    entries = [scope] if is_small else []
    if scope.is_private and label:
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
        if function.id in reached[op.id] and old.has(op.id) and (op.id not in called or not op.is_private)
    ]


def _are_tiny(parts: tuple[Part, ...]) -> bool:
    ops = [op for part in parts for op in part.after.ops]
    shapes = (shaped(text) for op in ops for text in op.operand_types)
    is_small = (prod(filter(None, shape.shape)) <= _TINY_TENSOR for shape in shapes if shape)
    return len(ops) <= _TINY_FUNCTION and all(is_small)
