"""Tells a crash, a hang and a refusal apart, and finds the ops that each is about."""

import re

from msgspec.structs import replace

from irscope.bindings.opt_tool import Run
from irscope.ir.finding import Finding, Kind
from irscope.ir.ops import NONE
from irscope.tracing.printed import GenericOp, place_in
from irscope.tracing.tracer import Span, Tracer
from irscope.tracing.why.handles import payload_of
from irscope.tracing.why.naming import at_op, described, note

_DIAGNOSTIC = re.compile(r"^(\S.*?): (error|note): (.*)", re.MULTILINE)
_QUOTED_OP = re.compile(r"""['"]([a-z_]\w*\.[\w.]+)['"]""")
_ILLEGAL = re.compile(r"failed to legalize operation '([\w.]+)'[^:]*")
_SAME_OP = "see current operation"


def ending_finding(tool: str, failure: Run, *more: str) -> Finding:
    """Of a run that gave no IR."""
    lines = [*failure.evidence(), *more, "The tool gave no IR, so this is the IR before the step."]
    if failure.stopped:
        return Finding("hang", "error", NONE, f"{tool} hangs: it {failure.stopped}", "\n".join(lines))
    kind: Kind = "crash" if failure.died or "LLVM ERROR" in failure.messages else "refusal"
    return Finding(kind, "error", NONE, f"{tool} {failure.ending()}", "\n".join(lines))


def failure_findings(tracer: Tracer, span: Span, failure: Run) -> list[Finding]:
    """The error, then its notes. They are at ops of the IR before the step."""
    error = ending_finding(tracer.runner.name, failure, *(_cycle(tracer) if failure.stopped else ()))
    notes: list[Finding] = []
    if error.kind == "refusal" and not tracer.state(span.start).failure:
        error, notes = _refusal(tracer, span, error)
    return [
        replace(each, message=tracer.in_file(each.message), explanation=tracer.in_file(each.explanation))
        for each in (error, *notes)
    ]


def _cycle(tracer: Tracer) -> list[str]:
    if not (repeating := tracer.plan.repeating):
        return []
    if not (fired := tracer.repeated_rewrites):
        tried = ", ".join(name or "an unnamed pattern" for name in repeating)
        idle = " None changes the IR: one may report success and do nothing." * bool(tracer.plan.cycle)
        return [f"It was still trying {tried}.{idle}"]
    names = ", ".join(dict.fromkeys(map(tracer.pattern_at, fired)))
    states = [tracer.state(cut).packed for cut in (fired[0] - 1, *fired)]
    if len(set(states)) < len(states):
        return [f"These patterns cycle, and bring back IR that it has had before: {names}."]
    return [f"These patterns were still firing, again and again: {names}."]


def _refusal(tracer: Tracer, span: Span, error: Finding) -> tuple[Finding, list[Finding]]:
    stretch = tracer.plan.stretch_of(span.end)
    said = _DIAGNOSTIC.findall(tracer.failure_with_places(span.end).messages)
    first = next((index for index, each in enumerate(said) if each[1] == "error"), None)
    if first is None:
        return error, []
    end = next((index for index in range(first + 1, len(said)) if said[index][1] == "error"), len(said))
    said = said[first:end]
    current = " ".join(words for _, _, words in said if words.startswith(_SAME_OP))
    ops, given = tracer.printed(span.start), list[GenericOp]()
    if transform := stretch.transform:
        ops = [op for op in ops if not op.name.startswith("transform.")]
        payload = payload_of(tracer, span.end, list(transform.handles(transform.op.operands)), runs=False)
        given = [op for each in (payload or {}).values() for op in each if op.parent]

    def op_at(where: str, words: str) -> GenericOp | None:
        """Many ops may have one location: the words or the handles tell which is meant."""
        place, names = place_in(where), _QUOTED_OP.findall(words)
        there = [op for op in (*given, *ops) if place and op.place == place]
        return next((op for op in there if op.name in names), None) or next(iter(there), None)

    remarks = [(op_at(where, words), words) for where, _, words in said[1:] if not words.startswith(_SAME_OP)]
    reason = said[0][2]
    blamed = op_at(said[0][0], reason + current)
    if transform:
        blamed = blamed or next((op for op, _ in remarks if op), None) or next(iter(given), None)
    maker = f"{stretch.name} ({tracer.where(transform)})" if transform else stretch.name
    message = f"{maker} failed{f' on {described(tracer, blamed)}' if blamed else ''}: {reason}"
    lines = [f"{described(tracer, op)}: {words}" if op else words for op, words in remarks]
    if blamed and (illegal := _ILLEGAL.match(reason)):
        message = message.removesuffix(reason[illegal.end() :])
        lines += _conversion_patterns(tracer, span, blamed, illegal[1])
    explanation = "\n".join((*lines, error.explanation))
    notes = [note(tracer, "refusal", op, "", words) for op, words in remarks if op and op is not blamed]
    error = replace(error, message=message, explanation=explanation)
    return at_op(tracer, error, blamed) if blamed else error, notes


def _conversion_patterns(tracer: Tracer, span: Span, op: GenericOp, name: str) -> list[str]:
    plan = tracer.plan
    own = set(plan.patterns[plan.cuts[span.start].attempts : plan.cuts[span.end].attempts])
    attempts = tracer.attempts_at(op.place) if op.place else []
    tried = dict.fromkeys(each.pattern for each in attempts if each.op_name == name and each.pattern in own)
    made = [f"A pattern made the {name} from this op."] * (name != op.name)
    if not tried:
        return [
            *made,
            f"No pattern was tried on it: this pass has none for {name}, and does not allow it to stay.",
        ]
    return [*made, f"Tried on it, and failed: {', '.join(each or 'an unnamed pattern' for each in tried)}."]
