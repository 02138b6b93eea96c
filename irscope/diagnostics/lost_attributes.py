"""Warns of the discardable attributes that a step drops."""

from irscope.ir.attributes import entries
from irscope.ir.change import Change
from irscope.ir.finding import Finding
from irscope.ir.ops import NONE, Op
from irscope.ir.program import Program
from irscope.ir.traits import Trait

BOOKKEEPING = frozenset({"linalg.memoized_indexing_maps", "operandSegmentSizes", "resultSegmentSizes"})
"""MLIR keeps these among the discardable attributes, but they describe the op that they are on."""
_LONGEST_VALUE = 60


def lost_attributes(program: Program, change: Change, by_tool: bool = False) -> tuple[Finding, ...]:
    """Those that no op of the change carries afterwards. An op erased as dead code loses nothing.

    A compiler's passes consume attributes on purpose, so `by_tool` only an op that lives on can lose one.
    """
    marks = change.marks()
    after = [op for op in change.after if op.id in marks]
    carried = {(name, value) for op in after for name, value in entries(op.attributes).items()}
    earlier = {op.id: op.name for op in change.before}
    made = {op.name: op for op in after if earlier.get(op.id) != op.name}
    findings = []
    for old in change.before:
        kept = program.ops.get(old.id)
        lost = [
            name if value == "unit" else f"{name} = {_brief(value)}"
            for name, value in entries(old.attributes).items()
            if name not in BOOKKEEPING
            and (name, value) not in carried
            and not (kept and kept.attribute(name))
            and not (by_tool and _is_for_a_pass(old, name, value))
        ]
        heir = (kept or _heir(program, change, old)) if lost else None
        if by_tool and heir and heir.name != old.name:
            heir = made.get(old.name)
        if heir:
            explanation = (
                f"{old.label} had {{{', '.join(lost)}}}, and no op that this step made or altered has it.\n"
                "A later pass that looks for it will not find it: copy it to the op that takes over."
            )
            kind = f" ({old.name})" * (old.label != old.name)
            message = f"the step lost {', '.join(lost)} from {old.label}{kind}"
            findings.append(Finding("attribute", "warning", heir.id, message, explanation))
    return tuple(findings)


def _is_for_a_pass(op: Op, name: str, value: str) -> bool:
    """Modules and functions outlive every lowering, so a pass takes its settings off them when it is done.

    A name such as `__vector_to_scf_lowering__` is how MLIR's passes mark their own work in hand.
    """
    is_a_marker = name.startswith("__") and name.endswith("__")
    return is_a_marker or op.has(Trait.SYMBOL_TABLE) or (op.is_function and value.startswith("#"))


def _heir(program: Program, change: Change, removed: Op) -> Op | None:
    """The op that now does a removed op's work, found through the ops that used it. None if it was dead."""
    users: dict[int, list[tuple[Op, int]]] = {}
    for op in change.before:
        for index, operand in enumerate(op.operands):
            users.setdefault(operand, []).append((op, index))
    before = {op.id: op for op in change.before}
    pending, seen = [removed], {removed.id}
    while pending:
        current = pending.pop()
        onward = [use for value in current.results for use in users.get(value.id, ())]
        for value in current.results:
            if value.id in program.values:
                return program.ops[program.values[value.id].op]
        for user, index in onward:
            if kept := program.ops.get(user.id):
                return (index < len(kept.operands) and program.producer(kept.operands[index])) or kept
        following = [user for user, _ in onward]
        if not current.results and current.parent in before and current.parent not in program.ops:
            following.append(before[current.parent])
        elif not current.results and current.parent != NONE:
            added = (op for op in change.after if op.block == current.block and op.id not in before)
            return next(added, None)
        pending += (op for op in following if op.id not in seen)
        seen.update(op.id for op in following)
    return None


def _brief(value: str) -> str:
    return value if len(value) <= _LONGEST_VALUE else value[: _LONGEST_VALUE - 3] + "..."
