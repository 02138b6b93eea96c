"""What a search found, in words and as JSON."""

from irscope.model.change import Change, Mark
from irscope.model.ir import ROOT
from irscope.model.program import Program
from irscope.model.wording import counted
from irscope.session.trace_log import LogSearch
from irscope.session.trace_search import Checked, Checks, Search

_LISTED_STEPS = 40
_SHOWN_LINES = 30
_SHOWN_FINDINGS = 5
_CONTEXT = 2
"""Untouched ops between two changes are shown if there are no more than this."""


def input_file(search: Checks) -> str | None:
    """The file that a tool can be given, if it holds just what was traced."""
    origin = search.session.origin
    traced = search.tracer.text.split() if isinstance(search, Search) else None
    return origin.name if origin.path and (origin.given_text or "").split() == traced else None


def as_json(search: Checks, file: str | None) -> dict[str, object]:
    steps = [checked for checked in search.steps if _did_something(checked)]
    fault = search.fault
    result: dict[str, object] = {
        "steps": [_step_json(checked) for checked in steps],
        "first_fault": steps.index(fault) if fault else None,
    }
    if not isinstance(search, Search):
        return result | {"checked": "every step", "reproducer": None, "attempts": 0, "runs": 0}
    return result | {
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


def listing(search: Checks) -> list[str]:
    """The steps under their passes. A long run leaves out the idle ones, and if need be the sound ones."""
    lines, group = [], ""
    shown = _numbered(search)
    if len(shown) > _LISTED_STEPS:
        shown = [(number, checked) for number, checked in shown if _did_something(checked)]
        lines = [f"{len(search.steps)} steps, of which {len(shown)} changed the IR:"]
    if len(shown) > _LISTED_STEPS:
        shown = [(number, checked) for number, checked in shown if checked.findings][:_LISTED_STEPS]
        lines[0] = lines[0][:-1] + (". These have findings:" if shown else ". --json lists them.")
    for number, checked in shown:
        if checked.step.group != group:
            lines.append(group := checked.step.group)
        lines.append(f"{number:>4} {_glyph(checked)} {checked.step.line}{_remark(checked)}")
    return lines


def conclusion(search: Checks, file: str | None) -> list[str]:
    if not (fault := search.fault):
        warnings = [
            f"{'Dump' if isinstance(search, LogSearch) else 'Step'} {number}, {checked.step.line}: "
            f"{found.severity}: {found.message}"
            for number, checked in _numbered(search)
            for found in checked.findings
        ]
        more = [f"and {len(rest)} more warnings"] if (rest := warnings[_SHOWN_FINDINGS:]) else []
        return [_all_clear(search.steps), *_coverage(search), *warnings[:_SHOWN_FINDINGS], *more]
    step = fault.step
    within = {"rewrite": f", in {step.group}", "dump": f", dump {step.depth}"}.get(step.kind, "")
    lines = [f"First fault: {step.line}{within}", *_indented(step.detail.splitlines()), ""]
    for found in fault.errors[:_SHOWN_FINDINGS]:
        lines += found.text.splitlines()
    if len(fault.errors) > _SHOWN_FINDINGS:
        lines.append(f"and {len(fault.errors) - _SHOWN_FINDINGS} more errors")
    lines += _ops(search, fault)
    if isinstance(search, Search):
        lines += _reproducing(search, fault, file)
    return [*lines, "", *_coverage(search)]


def _numbered(search: Checks) -> list[tuple[int, Checked]]:
    return list(enumerate(search.steps, 0 if isinstance(search, LogSearch) else 1))


def _all_clear(steps: list[Checked]) -> str:
    if any(checked.unread for checked in steps):
        return "No fault found in what could be read."
    if any(checked.is_unchecked and not checked.bridged for checked in steps):
        return "No fault found, but not all values could be compared."
    return "Clean: no fault found."


def _reproducing(search: Search, fault: Checked, file: str | None) -> list[str]:
    lines, tracer = [], search.tracer
    if tracer.state(fault.span.end).invalid and not tracer.state(tracer.plan.last).broken:
        lines += ["", "A later rewrite hides this fault: the pipeline's own output passes the verifier."]
    how = "To reproduce it:" if file else "To reproduce it, with the traced IR saved as input.mlir:"
    return [*lines, "", how, f"  {search.trace.command(fault.span.end, file or 'input.mlir')}"]


def _coverage(search: Checks) -> list[str]:
    fault = search.fault
    before = search.steps[: search.steps.index(fault)] if fault else search.steps
    unread = [checked for checked in before if checked.unread]
    lines = _method(search, " up to it" if fault else "", is_all_read=not unread)
    if unread:
        lines.append(f"irscope could not read {len(unread)} of the steps: {unread[0].unread}")
    if bridged := sum(checked.bridged for checked in before):
        lines.append(
            f"{counted(bridged, 'step')} could not be run alone; taken together they keep the values."
        )
    if unknown := [c.step.verdict for c in before if c.is_unchecked and c.step.verdict and not c.bridged]:
        reason = unknown[0].explanation.partition("\n")[0]
        lines.append(f"Values are unchecked in {len(unknown)} of the steps: {reason}")
    return lines


def _method(search: Checks, how_far: str, *, is_all_read: bool) -> list[str]:
    if not isinstance(search, Search):
        return [f"Every dump{how_far}{'' if is_all_read else ' that could be read'} was verified."]
    runner = search.tracer.runner
    cost = f"{len(search.tracer.plan.patterns)} pattern attempts, {runner.runs} runs of {runner.name}"
    if search.was_bisected:
        return [
            f"The run was bisected ({cost}).",
            "Bisection can miss a fault that a later rewrite hides; `trace --check every` checks each step.",
        ]
    how = "was verified" if is_all_read else "went through the tool's verifier"
    return [f"Every step{how_far} {how} ({cost})."]


def _ops(search: Checks, fault: Checked) -> list[str]:
    if fault.unread:
        return ["", f"Its IR could not be read: {fault.unread}"]
    if isinstance(search, Search) and not fault.step.source:
        visit = search.trace.identify_op(fault.step)
        return ["", "The op:", f"  {visit.attempt.op.rpartition(' loc(')[0]}"] if visit else []
    session, sides = search.session, []
    marks = (session.change_at(fault.step) or Change()).marks()
    if not (marks and fault.step.parent):
        return []
    session.go_to(fault.step)
    for change, sign in ((session.change.inverse(), "-"), (Change(), "+")):
        program = session.program.copy()
        program.apply(change)
        sides.append(_capped(_touched(program, marks, sign)))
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
    step = checked.step
    return bool(
        checked.findings or (step.source and step.parent and not (step.kind == "dump" and step.unchanged))
    )


def _glyph(checked: Checked) -> str:
    verdict = checked.step.verdict
    if checked.findings:
        return "✗" if checked.errors else "!"
    return "·" if not _did_something(checked) else "✓" if verdict and verdict.verdict == "same" else "?"


def _remark(checked: Checked) -> str:
    if checked.findings:
        return f": {', '.join(dict.fromkeys(found.kind for found in checked.findings))}"
    if not _did_something(checked):
        return ": no change" if checked.step.parent else ""
    if checked.unread:
        return ": not read"
    if checked.bridged:
        return ": values checked with the steps around it"
    return ": values unchecked" if _glyph(checked) == "?" else ""
