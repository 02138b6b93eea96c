"""Every fault of a program, each once, in the order of the text."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import islice

from msgspec.structs import replace

from irscope.analysis.errors import all_errors, errors_of
from irscope.analysis.reach import affected, reworded
from irscope.analysis.repairs import mends_for
from irscope.analysis.suspects import SUSPECTS, warnings
from irscope.model.change import Change
from irscope.model.finding import Finding
from irscope.model.ir import Op
from irscope.model.program import Position, Program

MENDS_TRIED = 25
"""Each mend is tried on MLIR before it is named, so only the first errors name theirs."""


def all_findings(program: Program, verified: bool) -> tuple[Finding, ...]:
    """`verified` says that MLIR has accepted the program, which leaves only warnings to find."""
    errors = [] if verified else all_errors(program)
    return _merged(program, [], _with_warnings(program, errors, program.ops.values()), set())


def updated_findings(program: Program, change: Change, previous: Sequence[Finding]) -> tuple[Finding, ...]:
    """What `all_findings` would give, from the findings before a change that is already applied."""
    ops = affected(program, change)
    remaining = [finding for finding in previous if finding.op in program.ops]
    stale = reworded(program, change, ops.keys(), remaining)
    ops.update((op, program.ops[op]) for op in stale)
    fresh = _with_warnings(program, errors_of(program, list(ops.values())), ops.values())
    kept = [finding for finding in remaining if finding.op not in ops]
    return _merged(program, kept, fresh, {previous[index] for index in _first_errors(previous)})


def _with_warnings(program: Program, errors: list[Finding], ops: Iterable[Op]) -> list[Finding]:
    """Adds the warnings of those ops that have no error."""
    broken = {error.op for error in errors}
    suspects = (op for op in ops if (op.name in SUSPECTS or op.opaque) and op.id not in broken)
    return [*errors, *(doubt for op in suspects for doubt in warnings(program, op))]


def _merged(
    program: Program, kept: list[Finding], fresh: list[Finding], tried: set[Finding]
) -> tuple[Finding, ...]:
    """In order, with the first errors' mends. `kept` is in order, and those in `tried` name theirs."""

    def position(finding: Finding) -> Position:
        return program.position(program.ops[finding.op])

    findings = list(kept)
    for finding in sorted(fresh, key=position)[::-1]:
        findings.insert(bisect_left(kept, position(finding), key=position), finding)
    first, tried = _first_errors(findings), tried.difference(fresh)
    for index, finding in enumerate(findings):
        if index in first and finding not in tried:
            findings[index] = replace(finding, mends=mends_for(program, finding))
        elif finding.mends and index not in first:
            findings[index] = replace(finding, mends=())
    return tuple(findings)


def _first_errors(findings: Sequence[Finding]) -> set[int]:
    return set(islice((index for index, finding in enumerate(findings) if finding.is_error), MENDS_TRIED))
