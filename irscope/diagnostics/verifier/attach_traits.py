"""Gives each op of a program that was just read its traits and effects.

Effects depend on the op itself (linalg on memrefs, a volatile load), and only an op that verifies
can be asked. So one op of each kind is rebuilt and asked, and its answer is kept for the others.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import lru_cache

from msgspec.structs import force_setattr

from irscope.analysis.dominance import Dominance
from irscope.bindings.traits import declares_effects, effects_of, traits_by_name
from irscope.diagnostics.verifier.replica import Replica
from irscope.diagnostics.verifier.skeleton import skeleton
from irscope.diagnostics.verifier.verify import Verification
from irscope.dialects.effects import assumed_effects
from irscope.ir.attributes import entries
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.ir.traits import Trait

_DATA = ("array<", "[", "dense", "affine_", '"', "@")
"""How the properties start that give sizes, maps and names. They bear on no effect."""
_effects_by_kind: dict[Hashable, int] = {}
"""MLIR's answers, which hold for any program. To ask again would double the time to read a step's ops."""


def attach_traits(program: Program, *, is_valid: bool) -> None:
    """`is_valid` says that the bundled MLIR has verified it. The records are set in place, for speed."""
    alike: defaultdict[Hashable, list[Op]] = defaultdict(list)
    for op in program.ops.values():
        alike[op.name, op.opaque, len(op.regions), op.properties, op.operand_types].append(op)
    unasked: defaultdict[Hashable, list[Op]] = defaultdict(list)
    for ops in alike.values():
        op = ops[0]
        traits = traits_by_name(op.name, len(op.regions))
        if op.opaque or not traits:
            traits = traits & ~Trait.KNOWN_EFFECTS | assumed_effects(op)
        elif declares_effects(op.name):
            kind = _kind(op.name, op.properties, op.operand_types)
            traits = traits & ~Trait.KNOWN_EFFECTS | _effects_by_kind.get(kind, 0)
            if kind not in _effects_by_kind:
                unasked[kind] += ops
        _add(ops, traits)
    # The first of a kind may be broken, so the last is asked too.
    for end in (0, -1):
        if asked := {kind: ops[end] for kind, ops in unasked.items() if kind not in _effects_by_kind}:
            _ask(program, asked, is_valid)
    for kind, ops in unasked.items():
        _add(ops, _effects_by_kind.get(kind) or assumed_effects(ops[0]))


@lru_cache(maxsize=4096)
def _kind(name: str, properties: str, operand_types: tuple[str, ...]) -> Hashable:
    settings = (item for item in entries(properties).items() if item[0] != "value")
    kept = tuple(item for item in settings if not item[1].startswith(_DATA))
    return name, kept, tuple(spelled.partition("<")[0] for spelled in operand_types)


def _add(ops: Iterable[Op], traits: int) -> None:
    for op in ops:
        force_setattr(op, "traits", op.traits | traits)


def _ask(program: Program, asked: dict[Hashable, Op], is_valid: bool) -> None:
    chosen = skeleton(program, asked.values())
    replica = Replica(program, chosen, {} if is_valid else Dominance(program).stand_ins(chosen.values()))
    if not is_valid:
        Verification(replica).run()
    # Outer ops first, since linalg looks at which arguments its body uses.
    for kind, op in sorted(asked.items(), key=lambda item: item[1].id):
        if op.id not in replica.inert:
            # The answer must hold for other operands too: a divisor may be a constant only here.
            _effects_by_kind[kind] = effects_of(replica.with_fresh_operands(op))
