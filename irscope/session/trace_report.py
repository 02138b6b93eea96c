"""What a search found, in words and as JSON."""

from irscope.model.change import Change, Mark
from irscope.model.ir import ROOT
from irscope.model.program import Program
from irscope.session.trace_search import Checked, Search
from irscope.session.tracing import Trace

_LISTED_STEPS = 40
_SHOWN_LINES = 30
_SHOWN_FINDINGS = 5
_CONTEXT = 2
"""Untouched ops between two changes are shown if there are no more than this."""


def input_file(trace: Trace) -> str | None:
    """The file that a tool can be given, if it holds just what was traced."""
    origin = trace.session.origin
    same = origin.path and (origin.given_text or "").split() == trace.tracer.text.split()
    return origin.name if same else None


def as_json(search: Search, file: str | None) -> dict[str, object]:
    steps = [checked for checked in search.steps if _did_something(checked)]
    fault = search.fault
    return {
        "steps": [_step_json(checked) for checked in steps],
        "first_fault": steps.index(fault) if fault else None,
        "checked": "bisected" if search.was_bisected else "every step",
        "reproducer": search.trace.command(fault.span.end, file or "input.mlir") if fault else None,
        "attempts": len(search.tracer.plan.patterns),
        "runs": search.tracer.runner.runs,
    }


def _step_json(checked: Checked) -> dict[str, object]:
    step = checked.step
    return {
        "pattern": checked.pattern,
        "pass": step.group,
        "step": step.line,
        "detail": step.detail,
        "findings": [found.as_json() for found in checked.findings],
        "values": step.verdict.verdict if step.verdict else "unknown",
        "unread": checked.unread or None,
    }


def listing(search: Search) -> list[str]:
    """The steps under their passes. In a long run, only those that have findings."""
    lines, group = [], None
    shown = [(number, checked) for number, checked in enumerate(search.steps, 1)]
    if len(shown) > _LISTED_STEPS:
        shown = [(number, checked) for number, checked in shown if checked.findings][:_LISTED_STEPS]
        lines.append(f"{len(search.steps)} steps, of which these have findings:" if shown else "")
    for number, checked in shown:
        if checked.step.group != group:
            lines.append(group := checked.step.group)
        lines.append(f"{number:>4} {_glyph(checked)} {checked.step.line}{_remark(checked)}")
    return [line for line in lines if line]


def conclusion(search: Search, file: str | None) -> list[str]:
    if not (fault := search.fault):
        unread = any(checked.unread for checked in search.steps)
        verdict = "No fault found in what could be read." if unread else "Clean: no fault found."
        warnings = [found.text for checked in search.steps for found in checked.findings][:_SHOWN_FINDINGS]
        return [*warnings, verdict, *_coverage(search)]
    step, tracer = fault.step, search.tracer
    within = f", in {step.group}" if step.kind == "rewrite" else ""
    lines = [f"First fault: {step.line}{within}", *_indented(step.detail.splitlines()), ""]
    for found in fault.errors[:_SHOWN_FINDINGS]:
        lines += found.text.splitlines()
    if len(fault.errors) > _SHOWN_FINDINGS:
        lines.append(f"and {len(fault.errors) - _SHOWN_FINDINGS} more errors")
    lines += _ops(search, fault)
    if tracer.state(fault.span.end).invalid and not tracer.state(tracer.plan.last).broken:
        lines += ["", "A later rewrite hides this fault: the pipeline's own output passes the verifier."]
    how = "To reproduce it:" if file else "To reproduce it, with the traced IR saved as input.mlir:"
    lines += ["", how, f"  {search.trace.command(fault.span.end, file or 'input.mlir')}"]
    return [*lines, "", *_coverage(search)]


def _coverage(search: Search) -> list[str]:
    fault, tracer = search.fault, search.tracer
    before = search.steps[: search.steps.index(fault)] if fault else search.steps
    cost = f"{len(tracer.plan.patterns)} pattern attempts, {tracer.runner.runs} runs of {tracer.runner.name}"
    if search.was_bisected:
        lines = [
            f"The run was bisected ({cost}).",
            "Bisection can miss a fault that a later rewrite hides; `trace --check every` checks each step.",
        ]
    else:
        lines = [f"Every step{' up to it' if fault else ''} was checked ({cost})."]
    if unread := [checked for checked in before if checked.unread]:
        lines[0] = lines[0].replace("was checked", "went through the tool's verifier")
        lines.append(f"irscope could not read {len(unread)} of the steps: {unread[0].unread}")
    unknown = [c.step.verdict for c in before if c.step.verdict and c.step.verdict.verdict == "unknown"]
    if unknown:
        reason = unknown[0].explanation.partition("\n")[0]
        lines.append(f"Values are unchecked in {len(unknown)} of the steps: {reason}")
    return lines


def _ops(search: Search, fault: Checked) -> list[str]:
    if fault.unread:
        return ["", f"Its IR could not be read: {fault.unread}"]
    if not fault.step.source:
        visit = search.trace.identify_op(fault.step)
        return ["", "The op:", f"  {visit.attempt.op.rpartition(' loc(')[0]}"] if visit else []
    assert fault.step.parent
    session, sides = search.session, []
    marks = (session.change_at(fault.step) or Change()).marks()
    for step, sign in ((fault.step.parent, "-"), (fault.step, "+")):
        session.go_to(step)
        sides.append(_capped(_touched(session.program, marks, sign)))
    return ["", "Before:", *sides[0], "After:", *sides[1]]


def _touched(program: Program, marks: dict[int, Mark], sign: str) -> list[str]:
    """The text of the marked ops, with a few that stand between them."""
    lines: list[str] = []
    shown: set[int] = set()
    previous = None
    marked = (program.written(program.ops[op]) for op in marks if op in program.ops and op != ROOT)
    for op in sorted(marked, key=program.position):
        if op.id in shown:
            continue
        if previous:
            start, end = program.index_in_block(previous) + 1, program.index_in_block(op)
            is_near = previous.block == op.block and end - start <= _CONTEXT
            between = "".join(map(program.text, program.ops_in(op.block)[start:end])) if is_near else "..."
            lines += [f"  {line}" for line in between.splitlines()]
        lines += [f"{sign} {line}" for line in program.text(op).splitlines()]
        shown.update(inner.id for inner in program.walk(op))
        previous = op
    return lines


def _capped(lines: list[str]) -> list[str]:
    more = [f"  and {len(lines) - _SHOWN_LINES} more lines"] if len(lines) > _SHOWN_LINES else []
    return [*(line if len(line) <= 400 else line[:400] + "…" for line in lines[:_SHOWN_LINES]), *more]


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _did_something(checked: Checked) -> bool:
    return bool(checked.step.source or checked.findings)


def _glyph(checked: Checked) -> str:
    verdict = checked.step.verdict
    if checked.findings:
        return "✗" if checked.errors else "!"
    return "·" if not _did_something(checked) else "✓" if verdict and verdict.verdict == "same" else "?"


def _remark(checked: Checked) -> str:
    if checked.findings:
        return f": {', '.join(dict.fromkeys(found.kind for found in checked.findings))}"
    if not _did_something(checked):
        return ": no change"
    if checked.unread:
        return ": not read"
    return ": values unchecked" if _glyph(checked) == "?" else ""
