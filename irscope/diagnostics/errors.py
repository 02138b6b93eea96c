"""The errors of some ops: bad operands by MLIR's rules, and all else by MLIR's verifier."""

from collections.abc import Iterator
from functools import lru_cache

from msgspec.structs import replace

from irscope.analysis.dominance import Dominance
from irscope.diagnostics.explain import rules
from irscope.diagnostics.explain.dominance import scope_finding
from irscope.diagnostics.verifier.cache import equivalent_ops
from irscope.diagnostics.verifier.neighbours import Unchecked
from irscope.diagnostics.verifier.other_versions import version_difference
from irscope.diagnostics.verifier.skeleton import skeleton
from irscope.diagnostics.verifier.verify import VerifierError, verifier_errors
from irscope.ir.finding import Finding, Kind
from irscope.ir.ops import NONE, Op
from irscope.ir.program import Program
from irscope.parser.recovery.patches import NULL_TYPE
from irscope.support.lazy_regex import regex

BATCH_OPS = 400
"""An error costs MLIR time in proportion to the function around it, so it is shown a part at a time."""
_LARGE_SKELETON = 4
"""In batches."""
_NOT_AFFINE = regex("cannot be used as a (dimension id|symbol)|valid dimension or symbol")


def all_errors(program: Program) -> list[Finding]:
    """One op stands for those equivalent to it, unless it is broken."""
    dominance = dominance_in(program)
    single, sets = equivalent_ops(program, lambda op: any(dominance.bad_operands(op)))
    shown = {op.id for op in single} | {op.id for first, *_ in sets for op in program.walk(first)}
    errors = errors_of(program, [op for op in program.walk() if op.id in shown])
    faulty = {error.op for error in errors}
    suspects = (rest for first, *rest in sets if any(op.id in faulty for op in program.walk(first)))
    unshown = [op for others in suspects for other in others for op in program.walk(other)]
    return errors + errors_of(program, unshown)


def errors_of(program: Program, ops: list[Op]) -> list[Finding]:
    """With a finding for each op that has no error and could not be verified."""
    dominance = dominance_in(program)
    errors: list[Finding] = []
    for batch, chosen in _batches(program, ops):
        stand_ins = dominance.stand_ins(chosen.values())
        found = verifier_errors(program, chosen, stand_ins)
        rejected, unchecked = found.rejected, found.unchecked
        with_bad_operands = {op_id for op_id, _ in stand_ins}
        for op in batch:
            own = list(_operand_errors(dominance, op)) if op.id in with_bad_operands else []
            if op.id in rejected and not _only_misspelled(program, op) and not _has_null_operand(program, op):
                own.append(verifier_finding(program, op, rejected[op.id]))
            # An op with no text of its own is part of the one that implies it, which has the finding.
            elif op.id in unchecked and not own and op.text and not (op.opaque or op.objection):
                own.append(_unchecked(op, unchecked[op.id]))
            errors += own
    return errors


def dominance_in(program: Program) -> Dominance:
    """Shared until the program changes, since each finding would otherwise rebuild a dominator tree."""
    return _dominance_at(program, program.revision)


@lru_cache(maxsize=1)
def _dominance_at(program: Program, revision: int) -> Dominance:
    return Dominance(program)


def _batches(program: Program, ops: list[Op]) -> Iterator[tuple[list[Op], dict[int, Op]]]:
    """Each with its skeleton. A batch that needs a large body around it grows, so that few show that body."""
    start = 0
    while start < len(ops):
        batch = ops[start : start + BATCH_OPS]
        chosen = skeleton(program, batch)
        if len(chosen) > _LARGE_SKELETON * BATCH_OPS and start + len(batch) < len(ops):
            batch = ops[start : start + len(chosen)]
            chosen = skeleton(program, batch)
        yield batch, chosen
        start += len(batch)


def _unchecked(op: Op, why: Unchecked) -> Finding:
    message = f"{op.name} is not verified: {why.reason}"
    return Finding("verifier", "unchecked", op.id, message, basis=frozenset({why.cause} - {NONE}))


def would_verify(program: Program, trial: Op) -> bool:
    """Whether MLIR would accept this record in place of the op with its id, given sound operands."""
    chosen = skeleton(program, [program.ops[trial.id]]) | {trial.id: trial}
    rejected = verifier_errors(program, chosen, dominance_in(program).stand_ins(chosen.values())).rejected
    # MLIR blames some terminators' faults on the op around them.
    ends_block = program.ops_in(trial.block)[-1].id == trial.id
    return trial.id not in rejected and not (ends_block and trial.parent in rejected)


def _operand_errors(dominance: Dominance, op: Op) -> Iterator[Finding]:
    """A value that an op uses twice is one fault."""
    program = dominance.program
    for index, value in enumerate(program.operands(op)):
        first_use = op.operands.index(value.id) == index
        if first_use and dominance.fault(value, op):
            yield scope_finding(dominance, op, index, in_full=False)
    for index in rules.misspelled_operands(program, op):
        message, lines = rules.misspelled_use(program, op, index)
        lines += _after_respelling(program, op)
        yield Finding("type", "error", op.id, message, "\n".join(lines), index)


def _with_real_types(program: Program, op: Op) -> Op:
    return replace(op, operand_types=tuple(value.type for value in program.operands(op)))


def _after_respelling(program: Program, op: Op) -> list[str]:
    trial = _with_real_types(program, op)
    lines = rules.explain(program, trial).lines
    return ["Respelling alone is not enough:", *lines] if lines and not would_verify(program, trial) else []


def _only_misspelled(program: Program, op: Op) -> bool:
    """Whether MLIR's complaint goes away once the operands are given their real types."""
    if not rules.misspelled_operands(program, op):
        return False
    return would_verify(program, _with_real_types(program, op))


def _has_null_operand(program: Program, op: Op) -> bool:
    """A null value has no type either, which is no second fault."""
    return any(value.kind == "dangling" and value.type == NULL_TYPE for value in program.operands(op))


def _non_affine_operand(program: Program, op: Op) -> int | None:
    """The first index that MLIR still refuses when the others are replaced by valid symbols."""
    chosen = skeleton(program, [op])
    stand_ins = dominance_in(program).stand_ins(chosen.values())
    indices = [index for index, kind in enumerate(op.operand_types) if kind == "index"]
    for index in indices:
        others = {(op.id, other): "index" for other in indices if other != index}
        if op.id in verifier_errors(program, chosen, stand_ins | others).rejected:
            return index
    return None


def verifier_finding(program: Program, op: Op, complaint: VerifierError) -> Finding:
    message = complaint.message
    if difference := version_difference(op, message):
        advice = "To check it, name the tool that printed it: --opt TOOL."
        return replace(_unchecked(op, Unchecked(difference)), explanation=advice)
    if _NOT_AFFINE.search(message) and (index := _non_affine_operand(program, op)) is not None:
        explanation = rules.not_affine(program, op, index)
        return Finding("verifier", "error", op.id, message, explanation, index)
    if not rules.is_malformed(message) and (why := rules.explain(program, op, complaint.implied_maps)).lines:
        return Finding("type", "error", op.id, message, "\n".join(why.lines), why.operand)
    kind: Kind = "type" if rules.is_about_types(message) else "verifier"
    lines = [*complaint.notes, *([rules.signature(program, op)] if kind == "type" else [])]
    return Finding(kind, "error", op.id, message, "\n".join(lines), rules.operand_named(op, message))
