"""Every fault of a program, each once, in the order of the text."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import islice

from msgspec.structs import replace

from irscope.bindings.parse import is_missing_from_its_dialect
from irscope.diagnostics.errors import all_errors, dominance_in, errors_of
from irscope.diagnostics.explain.dominance import scope_finding
from irscope.diagnostics.fixits.plans import mends_for
from irscope.diagnostics.invalidation import affected, reworded
from irscope.diagnostics.lints import LINTS, warnings
from irscope.diagnostics.verifier.whole_text import rejection
from irscope.ir.change import Change
from irscope.ir.finding import Finding
from irscope.ir.ops import ROOT, Op
from irscope.ir.program import Position, Program

MENDS_TRIED = 25
"""To try a mend on MLIR, or to follow a long chain, takes time, so only the first errors get either."""


def all_findings(program: Program, verified: bool) -> tuple[Finding, ...]:
    """`verified` says that MLIR has accepted the program, which leaves no verifier error to find."""
    found = _with_warnings(program, [] if verified else all_errors(program), program.ops.values())
    return _merged(program, [], found, set(), is_in_doubt=not verified)


def updated_findings(program: Program, change: Change, previous: Sequence[Finding]) -> tuple[Finding, ...]:
    """What `all_findings` would give, from the findings before a change that is already applied."""
    ops = affected(program, change)
    remaining = [finding for finding in previous if finding.op in program.ops]
    stale = reworded(program, change, ops.keys(), remaining)
    ops.update((op, program.ops[op]) for op in stale)
    errors = errors_of(program, list(ops.values()))
    # What an op holds may be verifiable no longer, now that the op itself is not sound.
    failed = {error.op for error in errors if error.kind != "dominance" and program.ops[error.op].regions}
    failed.difference_update(finding.op for finding in (remaining if failed else ()))
    held = {op.id: op for outer in failed for op in program.walk(program.ops[outer]) if op.id not in ops}
    ops.update(held)
    fresh = _with_warnings(program, errors + errors_of(program, list(held.values())), ops.values())
    kept = [finding for finding in remaining if finding.op not in ops]
    tried = {previous[index] for index in _first_errors(previous)}
    return _merged(program, kept, fresh, tried, is_in_doubt=any(ROOT in error.basis for error in tried))


def _with_warnings(program: Program, errors: list[Finding], ops: Iterable[Op]) -> list[Finding]:
    """Adds what reading objected to, and the warnings of those ops that have no error."""
    broken = {error.op for error in errors}
    rejected = {error.op for error in errors if error.is_error and error.kind == "verifier"}
    suspects = (
        op
        for op in ops
        if (op.objection or op.opaque or (op.name in LINTS and op.id not in broken))
        # The verifier has said already that there is no such op.
        and not (op.id in rejected and not op.opaque and is_missing_from_its_dialect(op.name))
    )
    errors = [error for error in errors if not _is_excused(program, error)]
    return [*errors, *(doubt for op in suspects for doubt in warnings(program, op))]


def _is_excused(program: Program, error: Finding) -> bool:
    """Reading may know that a complaint is due to missing text."""
    said = program.ops[error.op].objection
    return bool(said and (said.severity, said.message) == ("unchecked", error.message))


def _merged(
    program: Program, kept: list[Finding], fresh: list[Finding], tried: set[Finding], *, is_in_doubt: bool
) -> tuple[Finding, ...]:
    """In order, with the first errors in full. `kept` is in order, and those in `tried` are in full.

    IR that `is_in_doubt` is not left without an error while MLIR's verifier rejects its text.
    """

    def position(finding: Finding) -> Position:
        return program.position(program.ops[finding.op])

    is_clean = is_in_doubt and not any(finding.is_error for finding in (*fresh, *kept))
    if is_clean and (last_word := rejection(program, {f.op for f in (*fresh, *kept) if f.is_unchecked})):
        fresh = [*(f for f in fresh if f.op != last_word.op or not f.is_unchecked), last_word]
    findings: list[Finding] = []
    done = 0
    for finding in sorted(fresh, key=position):
        at = bisect_left(kept, position(finding), done, key=position) if kept else 0
        findings += (*kept[done:at], finding)
        done = at
    findings += kept[done:]
    tried = tried.difference(fresh)
    first = _first_errors(findings)
    for index in first:
        if findings[index] not in tried:
            findings[index] = _explained(program, findings[index], in_full=True)
    # Each fresh error can push one out of the first.
    for index in _first_errors(findings, len(fresh))[len(first) :] if tried else ():
        if findings[index] in tried:
            findings[index] = _explained(program, findings[index], in_full=False)
    return tuple(findings)


def _explained(program: Program, error: Finding, *, in_full: bool) -> Finding:
    if error.kind == "dominance" and error.operand is not None:
        error = scope_finding(dominance_in(program), program.ops[error.op], error.operand, in_full=in_full)
    return replace(error, mends=mends_for(program, error) if in_full else ())


def _first_errors(findings: Sequence[Finding], more: int = 0) -> list[int]:
    errors = (index for index, finding in enumerate(findings) if finding.is_error)
    return list(islice(errors, MENDS_TRIED + more))
