"""What a search found, in words and as JSON."""

from itertools import count
from textwrap import indent

from irscope.ir.change import Change, Mark
from irscope.ir.ops import ROOT
from irscope.ir.program import Program
from irscope.ir.verdict import Verdict
from irscope.lineage.wording import op_counts
from irscope.lit.records import Check
from irscope.support.messages import counted, some_of, truncated
from irscope.tracing.checks import CheckedStep, Checks, Gap
from irscope.tracing.first_fault import Search
from irscope.tracing.lit_check import failing_check
from irscope.tracing.log_search import LogSearch

ALL_CLEAN = "Clean: no fault found."
_LISTED_STEPS = 40
_SHOWN_LINES = 30
_SHOWN_FINDINGS = 5
_SHOWN_NOTES = 24
_WIDTH = 400
_CONTEXT = 2
"""Untouched ops between two changes are shown if there are no more than this."""


def input_file(search: Checks) -> str | None:
    """The file that a tool can be given, if it holds just what was traced."""
    origin = search.session.origin
    traced = search.tracer.text.split() if isinstance(search, Search) else None
    return origin.name if origin.path and (origin.given_text or "").split() == traced else None


def failing_check_of(search: Checks) -> Check | None:
    if not isinstance(search, Search):
        return None
    return failing_check(search.session, search.tracer.runner, search.tracer.flags)


def as_json(search: Checks, file: str | None) -> dict[str, object]:
    steps = [checked for _, checked in _numbered(search) if _is_told(checked)]
    fault = search.fault
    result: dict[str, object] = {
        **_chunk_json(search),
        "steps": [
            {"index": number, **_step_json(checked), "ops": _op_counts(search, checked)}
            for number, checked in _numbered(search)
            if _is_told(checked)
        ],
        "first_fault": steps.index(fault) if fault else None,
        "unchecked": unchecked_json(search),
    }
    if not isinstance(search, Search):
        return result | {"checked": "every step", "reproducer": None, "attempts": 0, "runs": 0}
    return result | {
        "checked": "bisected" if search.was_bisected else "every step",
        "reproducer": search.trace.command(fault.span.end, file or "input.mlir") if fault else None,
        "attempts": len(search.tracer.plan.patterns),
        "runs": search.tracer.runner.runs,
    }


def unchecked_json(search: Checks) -> list[dict[str, object]]:
    place = {**_chunk_json(search), "file": search.session.origin.name}
    return [place | each.as_json() for each in search.unchecked]


def _chunk_json(search: Checks) -> dict[str, object]:
    return {"chunk": search.session.chunk} if len(search.session.origin.chunks) > 1 else {}


def _step_json(checked: CheckedStep) -> dict[str, object]:
    step = checked.step
    is_as_it_was = step.unchanged and not (step.verdict or checked.errors or checked.unverified)
    verdict = Verdict("same", "", basis="proof") if is_as_it_was and step.parent else step.verdict
    values = verdict.verdict if verdict else "unknown"
    first = "" if step.parent else "it is the first dump, with nothing earlier to compare"
    reason = step.verdict.explanation if step.verdict else checked.why_unknown or first
    return {
        "pattern": checked.pattern,
        "pass": step.group,
        "step": step.line,
        "detail": step.detail,
        "findings": [found.as_json() for found in checked.findings],
        "notes": [found.as_json() | {"op": found.op, "role": found.role} for found in checked.notes],
        "values": values,
        "basis": verdict.basis if verdict and values == "same" else None,
        "guard": (step.verdict and step.verdict.guard) or None,
        **({"reason": checked.unread or reason or "it left the IR as it was"} if values == "unknown" else {}),
        "unread": checked.unread or None,
    }


def as_text(search: Checks, if_clean: str = ALL_CLEAN) -> list[str]:
    """The steps and the conclusion, under the chunk's heading if the file has several."""
    chunks, steps, heading = search.session.origin.chunks, listing(search), []
    if len(chunks) > 1:
        chunk = chunks[search.session.chunk - 1]
        heading = [f"Chunk {chunk.number} of {len(chunks)} ({chunk.title}, line {chunk.line}):"]
    return [*heading, *steps, *([""] if steps else []), *conclusion(search, input_file(search), if_clean)]


def listing(search: Checks) -> list[str]:
    """The steps under their passes. A long run leaves out the idle ones, and if need be the sound ones."""
    lines, group = [], ""
    shown = _numbered(search)
    if len(shown) > _LISTED_STEPS:
        shown = [(number, checked) for number, checked in shown if _is_told(checked)]
        changing = sum(_did_something(checked) for _, checked in shown)
        lines = [f"{len(search.steps)} steps, of which {changing} changed the IR:"]
    if len(shown) > _LISTED_STEPS:
        notable = [(number, checked) for number, checked in shown if _rank(checked)]
        shown = sorted(
            sorted(notable, key=lambda each: -_rank(each[1]))[:_LISTED_STEPS], key=lambda each: each[0]
        )
        lines[0] = lines[0][:-1] + (". These have findings or notes:" if shown else ". --json lists them.")
    for number, checked in shown:
        if checked.step.group != group:
            lines.append(group := checked.step.group)
        lines.append(f"{number:>4} {_glyph(checked)} {checked.step.line}{_remark(checked)}")
        if counts := _op_counts(search, checked):
            lines.append(f"         {op_counts(counts)}")
        lines += [f"         {line}" for line in _capped(_notes(checked), _SHOWN_NOTES, "and {} more")]
    return lines


def _rank(checked: CheckedStep) -> int:
    """Which steps a long listing keeps. A lost attribute takes only the room that is left."""
    if checked.errors:
        return 4
    if any(found.kind != "attribute" for found in checked.findings):
        return 3
    return 2 if checked.notes else int(bool(checked.findings))


def _notes(checked: CheckedStep) -> list[str]:
    """A handle may have many ops, so it gets one line for them all."""
    lines, said = checked.handles or [], set()
    for found in checked.notes:
        if found.kind == "buffer" or (found.kind == "cast" and found.role):
            more = "" if found.explanation in said else found.explanation
            said.add(more)
            lines = [*lines, f"» {found.message}", *indent(more, "  ").splitlines()]
    return lines


def conclusion(search: Checks, file: str | None, if_clean: str = ALL_CLEAN) -> list[str]:
    if not (fault := search.fault):
        warnings = [
            f"{'Dump' if isinstance(search, LogSearch) else 'Step'} {number}, {checked.step.line}: "
            f"{found.severity}: {found.message}"
            + indent(f"\n{found.explanation}", "  ")
            * (found.kind == "cast")
            for is_attribute in (False, True)
            for number, checked in _numbered(search)
            for found in checked.findings
            if (found.kind == "attribute") == is_attribute
        ]
        headline = _doubt(search) if search.unchecked else if_clean
        if check := failing_check_of(search):
            failure = [
                f"No rewrite was found at fault, but the file's check fails: {check.headline}",
                *check.marked_excerpt,
            ]
            headline = "\n".join(failure + [headline] * bool(search.unchecked))
        told = "\n".join(_capped(warnings, _SHOWN_FINDINGS, "and {} more warnings"))
        return [*headline.split("\n"), *_coverage(search), *told.splitlines()]
    step = fault.step
    within = {"rewrite": f", in {step.group}", "dump": f", dump {step.depth}"}.get(step.kind, "")
    lines = [f"First fault: {step.line}{within}", *indent(step.detail, "  ").splitlines(), ""]
    for text in _capped([found.text for found in fault.errors], _SHOWN_FINDINGS, "and {} more errors"):
        lines += text.splitlines()
    lines += _ops(search, fault)
    if isinstance(search, Search):
        lines += _reproducing(search, fault, file)
    return [*lines, "", *_coverage(search)]


def _numbered(search: Checks) -> list[tuple[int, CheckedStep]]:
    """As the log has them, or the walkthrough that `--save` writes."""
    history = search.session.history
    added = count(len(history.steps))
    found = [(each.step.number if history.holds(each.step) else next(added), each) for each in search.steps]
    return [(number, each) for number, each in found if not each.is_left_out]


def _op_counts(search: Checks, checked: CheckedStep) -> dict[str, int] | None:
    """None for a step that was not read."""
    change = search.session.change_at(checked.step)
    return None if change is None else change.op_counts()


def _doubt(search: Checks) -> str:
    """Of a search that found no fault, but left something unchecked."""
    gaps = {each.kind for each in search.unchecked if each.step is not None}
    if Gap.UNREAD in gaps:
        return "No fault found in what could be read."
    if Gap.VALUES in gaps:
        return "No fault found, but not all values could be compared."
    return "No fault found, but not everything was checked."


def _reproducing(search: Search, fault: CheckedStep, file: str | None) -> list[str]:
    lines, tracer = [], search.tracer
    if tracer.state(fault.span.end).invalid and not tracer.state(tracer.plan.last).broken:
        lines += ["", "A later rewrite hides this fault: the pipeline's own output passes the verifier."]
    how = "To reproduce it:" if file else "To reproduce it, with the traced IR saved as input.mlir:"
    return [*lines, "", how, f"  {search.trace.command(fault.span.end, file or 'input.mlir')}"]


def _coverage(search: Checks) -> list[str]:
    lines = [_method(search), *_bases(search)]
    if bridged := sum(checked.bridged for checked in search.sound_steps):
        lines.append(
            f"{counted(bridged, 'step')} could not be run alone; taken together they keep the values."
        )
    by_reason: dict[str, list[str]] = {}
    for each in search.unchecked:
        by_reason.setdefault(each.reason, []).append(each.op or each.step or "")
    for reason, places in list(by_reason.items())[:_SHOWN_FINDINGS]:
        lines.append(f"Unchecked{places[0] and ', '}{some_of(places, 1)}: {reason}")
    if len(by_reason) > _SHOWN_FINDINGS:
        lines.append(f"and {counted(len(by_reason) - _SHOWN_FINDINGS, 'more reason')}, which --json lists")
    return lines


def _bases(search: Checks) -> list[str]:
    """What the steps that kept the values rest on."""
    verdicts = [each.step.verdict for each in search.sound_steps if _did_something(each)]
    proved, ran = ([each for each in verdicts if each and each.kind == kind] for kind in ("proved", "same"))
    counts = ((proved, "proved"), (ran, "the same on runs, with no proof"))
    parts = [f"{counted(len(steps), 'step')} {how}" for steps, how in counts if steps]
    return [f"Values: {'; '.join(parts)}."] if parts else []


def _method(search: Checks) -> str:
    how_far = " up to it" if search.fault else ""
    is_partial = any(each.kind != Gap.VALUES for each in search.unchecked)
    which = " that was asked for" * search.is_narrowed
    if not isinstance(search, Search):
        verified = f"Every dump{which}{how_far} was verified{', as far as it could be' * is_partial}."
        return f"{verified} The first is taken as given, and each includes any pass that was not dumped."
    runner = search.tracer.runner
    cost = f"{len(search.tracer.plan.patterns)} pattern attempts, {runner.runs} runs of {runner.name}"
    if search.was_bisected:
        return f"The run was bisected ({cost})."
    how = "went through the tool's verifier" if is_partial else "was verified"
    return f"Every step{which}{how_far} {how} ({cost})."


def _ops(search: Checks, fault: CheckedStep) -> list[str]:
    if fault.unread:
        return ["", f"Its IR could not be read: {fault.unread}"]
    if isinstance(search, Search) and not fault.step.source:
        visit = search.trace.identify_op(fault.step)
        if visit:
            return ["", "The op:", f"  {visit.attempt.op.rpartition(' loc(')[0]}"]
        search.session.go_to(fault.step)
        program = search.session.program
        blamed = [program.written(program.ops[each.op]) for each in fault.step.findings[:1] if each.from_end]
        return [
            line
            for op in blamed
            for line in ("", "The op:", f"  {truncated(op.text[0].text.strip(), _WIDTH)}")
        ]
    session, sides = search.session, []
    marks = (session.change_at(fault.step) or Change()).marks()
    if not (marks and fault.step.parent):
        return []
    session.go_to(fault.step)
    for program, sign in ((session.program_at(fault.step.parent), "-"), (session.program, "+")):
        lines = [truncated(line, _WIDTH) for line in _touched(program, marks, sign)]
        sides.append(_capped(lines, _SHOWN_LINES, "  and {} more lines"))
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


def _capped(lines: list[str], most: int, more: str) -> list[str]:
    return [*lines[:most], more.format(len(lines) - most)] if len(lines) > most else lines


def _is_told(checked: CheckedStep) -> bool:
    return _did_something(checked) or bool(checked.notes) or checked.handles is not None


def _did_something(checked: CheckedStep) -> bool:
    step = checked.step
    return bool(
        checked.findings
        or checked.unverified
        or (step.source and step.parent and not (step.kind == "dump" and step.unchanged))
    )


def _glyph(checked: CheckedStep) -> str:
    if checked.errors:
        return "✗"
    if checked.unchecked:
        return "?"
    return "!" if checked.findings else "✓" if _did_something(checked) else "·"


def _remark(checked: CheckedStep) -> str:
    remarks: list[str] = list(dict.fromkeys(found.kind for found in checked.findings))
    if checked.errors:
        return f": {', '.join(remarks)}"
    if unchecked := checked.unchecked:
        remarks.append(unchecked[0].kind.value)
    elif checked.bridged:
        remarks.append("values checked with the steps around it")
    elif not _did_something(checked) and checked.step.parent:
        remarks.append("no change")
    elif (verdict := checked.step.verdict) and verdict.verdict == "same":
        remarks.append(verdict.summary)
    return f": {', '.join(remarks)}" if remarks else ""
