"""Every fault of a program, each once, in the order of the text."""

from collections.abc import Iterable, Iterator

from irscope.analysis import type_rules
from irscope.analysis.dominance import Dominance
from irscope.analysis.reach import affected
from irscope.analysis.scope_findings import scope_finding
from irscope.analysis.skeleton import skeleton
from irscope.analysis.suspects import SUSPECTS, warnings
from irscope.mlir.replica import traits
from irscope.mlir.verify import Complaint, complaints
from irscope.model.change import Change
from irscope.model.finding import Finding, Kind
from irscope.model.ir import Op
from irscope.model.program import Program

BATCH_OPS = 500
"""MLIR spends time on each error in proportion to the function around it, so it is shown a part at a time."""


def all_findings(program: Program, verified: bool) -> tuple[Finding, ...]:
    """`verified` says that MLIR has accepted the program, which leaves only warnings to find."""
    errors = [] if verified else _errors(program, list(program.walk()))
    return _with_warnings(program, errors, program.ops.values())


def updated_findings(program: Program, change: Change, previous: Iterable[Finding]) -> tuple[Finding, ...]:
    """What `all_findings` would give, from the findings before a change that is already applied."""
    ops = affected(program, change)
    remaining = [finding for finding in previous if finding.op in program.ops]
    # An explanation quotes lines, names and paths, any of which the change may have altered.
    ops.update((finding.op, program.ops[finding.op]) for finding in remaining if finding.is_error)
    errors = _errors(program, list(ops.values()))
    ops.update((finding.op, program.ops[finding.op]) for finding in remaining)
    return _with_warnings(program, errors, ops.values())


def _with_warnings(program: Program, errors: list[Finding], ops: Iterable[Op]) -> tuple[Finding, ...]:
    broken = {finding.op for finding in errors}
    doubts = [
        finding
        for op in ops
        if op.name in SUSPECTS and op.id not in broken
        for finding in warnings(program, op)
    ]
    return tuple(sorted(errors + doubts, key=lambda finding: program.position(program.ops[finding.op])))


def _errors(program: Program, ops: list[Op]) -> list[Finding]:
    dominance = Dominance(program, traits)
    errors: list[Finding] = []
    for start in range(0, len(ops), BATCH_OPS):
        batch = ops[start : start + BATCH_OPS]
        chosen = skeleton(program, batch)
        stand_ins = _stand_ins(dominance, chosen.values())
        rejected = complaints(program, chosen, stand_ins)
        with_bad_operands = {op_id for op_id, _ in stand_ins}
        for op in batch:
            if op.id in with_bad_operands:
                errors += _operand_errors(dominance, op)
            if op.id in rejected and not _only_misspelled(dominance, op):
                errors.append(_verifier_error(program, op, rejected[op.id]))
    return errors


def _stand_ins(dominance: Dominance, ops: Iterable[Op]) -> dict[tuple[int, int], str]:
    """A sound value of the spelled type for each bad operand, so that the rest of its op is still verified."""
    values = dominance.program.values
    return {
        (op.id, index): spelled
        for op in ops
        for index, (operand, spelled) in enumerate(zip(op.operands, op.operand_types))
        if values[operand].type != spelled or dominance.fault(values[operand], op)
    }


def _operand_errors(dominance: Dominance, op: Op) -> Iterator[Finding]:
    """A value that an op uses twice is one fault."""
    program = dominance.program
    for index, value in enumerate(program.operands(op)):
        first_use = op.operands.index(value.id) == index
        if first_use and (fault := dominance.fault(value, op)):
            yield scope_finding(dominance, op, index, fault)
    for index in type_rules.misspelled_operands(program, op):
        message, lines = type_rules.misspelled_use(program, op, index)
        yield Finding("type", "error", op.id, message, "\n".join(lines), index)


def _only_misspelled(dominance: Dominance, op: Op) -> bool:
    """Whether MLIR's complaint goes away once the op's operands are given their real types."""
    program = dominance.program
    if not type_rules.misspelled_operands(program, op):
        return False
    chosen = skeleton(program, [op])
    stand_ins = _stand_ins(dominance, chosen.values())
    stand_ins.update(((op.id, index), value.type) for index, value in enumerate(program.operands(op)))
    return op.id not in complaints(program, chosen, stand_ins)


def _verifier_error(program: Program, op: Op, complaint: Complaint) -> Finding:
    message = complaint.message
    why = type_rules.explain(program, op)
    explained = bool(why.lines) and not type_rules.is_malformed(message)
    kind: Kind = "type" if explained or type_rules.is_about_types(message) else "verifier"
    if explained:
        return Finding(kind, "error", op.id, message, "\n".join(why.lines), why.operand)
    lines = [*complaint.notes, *([type_rules.signature(program, op)] if kind == "type" else [])]
    return Finding(kind, "error", op.id, message, "\n".join(lines), type_rules.operand_named(op, message))
