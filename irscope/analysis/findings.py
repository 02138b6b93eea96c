"""Every fault of a program, each once, in the order of the text."""

from collections.abc import Iterable

from msgspec.structs import replace

from irscope.analysis.errors import errors_of
from irscope.analysis.reach import affected
from irscope.analysis.repairs import mends_for
from irscope.analysis.suspects import SUSPECTS, warnings
from irscope.model.change import Change
from irscope.model.finding import Finding
from irscope.model.ir import Op
from irscope.model.program import Program

MENDS_TRIED = 25
"""Each mend is tried on MLIR before it is named, so only the first errors name theirs."""


def all_findings(program: Program, verified: bool) -> tuple[Finding, ...]:
    """`verified` says that MLIR has accepted the program, which leaves only warnings to find."""
    errors = [] if verified else errors_of(program, list(program.walk()))
    return _completed(program, errors, program.ops.values())


def updated_findings(program: Program, change: Change, previous: Iterable[Finding]) -> tuple[Finding, ...]:
    """What `all_findings` would give, from the findings before a change that is already applied."""
    ops = affected(program, change)
    remaining = [finding for finding in previous if finding.op in program.ops]
    # An explanation quotes lines, names and paths, any of which the change may have altered.
    ops.update((finding.op, program.ops[finding.op]) for finding in remaining if finding.is_error)
    errors = errors_of(program, list(ops.values()))
    ops.update((finding.op, program.ops[finding.op]) for finding in remaining)
    return _completed(program, errors, ops.values())


def _completed(program: Program, errors: list[Finding], ops: Iterable[Op]) -> tuple[Finding, ...]:
    """The errors with their mends, and the warnings of those ops that have no error."""

    def in_order(findings: Iterable[Finding]) -> list[Finding]:
        return sorted(findings, key=lambda finding: program.position(program.ops[finding.op]))

    errors = in_order(errors)
    for index, error in enumerate(errors[:MENDS_TRIED]):
        errors[index] = replace(error, mends=mends_for(program, error))
    broken = {error.op for error in errors}
    suspects = (op for op in ops if op.name in SUSPECTS and op.id not in broken)
    return tuple(in_order([*errors, *(doubt for op in suspects for doubt in warnings(program, op))]))
