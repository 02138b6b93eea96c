"""A step's findings and its verdict, as an export words them."""

from dataclasses import dataclass, replace

from irscope.history.tree import Step
from irscope.ir.finding import SIGNS, Finding
from irscope.ir.ops import ROOT, Op
from irscope.ir.program import Program

MOST_FINDINGS = 20
_VERDICTS = {
    "proved": "∀ Same values, proved",
    "same": "= Same values on some runs",
    "different": "≠ Different values",
    "unknown": "? Values unknown",
}


@dataclass(frozen=True)
class Remark:
    tone: str
    """A finding's severity, or a verdict."""
    headline: str
    explanation: str = ""
    places: tuple[tuple[str, int], ...] = ()
    """Where it was found, in words, each with the id of its op."""


def _place(program: Program, op: Op) -> tuple[str, int]:
    """`@f %flat, line 4`."""
    op = program.written(op)
    function = program.function_of(op)
    inside = f"{function.label} " if function and function.id != op.id else ""
    return f"{inside}{op.label}" + f", line {op.line}" * bool(op.text and op.text[0].line), op.id


def remarks_on(step: Step, findings: tuple[Finding, ...], program: Program | None = None) -> list[Remark]:
    """With the `program`, each finding says where it is. Those that read alike are one remark."""
    ranked = sorted(findings, key=lambda found: (found not in step.findings, not found.is_error))
    places: dict[Remark, list[tuple[str, int]]] = {}
    for found in ranked[:MOST_FINDINGS]:
        headline = f"{SIGNS[found.severity]} {found.heading}: {found.message}"
        alike = places.setdefault(Remark(found.severity, headline, found.explanation), [])
        if program and found.op != ROOT and found.op in program.ops:
            alike.append(_place(program, program.ops[found.op]))
    remarks = [replace(remark, places=tuple(alike)) for remark, alike in places.items()]
    if len(findings) > MOST_FINDINGS:
        remarks.append(Remark("unknown", f"{len(findings) - MOST_FINDINGS} more findings are not shown"))
    if step.verdict and not any(found.kind == "value" for found in step.findings):
        headline = _VERDICTS[step.verdict.kind] + (", as recorded" if step.is_recorded else "")
        remarks.append(Remark(step.verdict.kind, headline, step.verdict.explanation))
    elif step.parent and not step.verdict and not step.unchanged:
        remarks.append(Remark("unknown", "? Values not checked"))
    if step.detail:
        remarks.append(Remark("unknown", "How it was made", step.detail))
    return remarks
