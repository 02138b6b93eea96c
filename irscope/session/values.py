"""Checks that steps keep the values, in a worker of its own so that stepping never waits for it."""

from collections.abc import Callable, Mapping

from msgspec.structs import replace

from irscope.history.tree import Step
from irscope.ir.change import Change
from irscope.ir.finding import Finding
from irscope.ir.ops import NONE
from irscope.ir.program import Program
from irscope.ir.verdict import Verdict
from irscope.session.states import State, new_findings, route
from irscope.support.errors import Cancelled, UserError
from irscope.worker.client import Worker, within

CHECK_SECONDS = 60
_CONFIRM_SECONDS = 45
_BY_THE_USER = ("pattern", "edit")
_BROKEN = "IR that has errors cannot be run"
_ERRORS_ELSEWHERE = "; of the ops around the step only, since the IR has errors elsewhere"
_MAY_HAVE_FOLDED = "the log elides a constant that the pass may have changed, so a difference proves nothing"
_ANOTHER_RUN = (
    "the log's passes start again here, so this may be another run, on other IR\n"
    "Log each chunk of a --split-input-file run apart, or trace the pipeline itself."
)


def prepare_check(
    step: Step,
    program: Program,
    states: Mapping[Step, State],
    shown: Change,
    weights: dict[str, str],
    worker: Worker,
) -> Callable[[], Verdict]:
    """A call that gives the step its verdict, and a finding if that is "different"."""
    from irscope.equivalence.slicing.excerpt import excerpt

    baseline = _baseline(step, states, shown)
    if isinstance(baseline, str):
        return lambda: record_verdict(step, Verdict("unknown", baseline, "invalid"), NONE)
    earlier, change = baseline
    blamed = last_touched(program, shown)
    part = excerpt(program, change)
    if part.holds_any({found.op for found in states[step].findings if found.is_error}):
        return lambda: record_verdict(step, Verdict("unknown", _BROKEN, "invalid"), NONE)
    has_errors = any(found.is_error for found in states[step].findings)
    used = part.literals(weights)
    is_blind = step.kind == "dump" and _touches_elided(program, change)
    jobs = within(CHECK_SECONDS, worker.for_values().jobs).values
    # The program may have moved on by the time that a difference needs all of it.
    ops = tuple(program.ops.values())

    def check() -> Verdict:
        try:
            verdict = jobs.compare_excerpt(part, used, shares_ids=not is_blind)
            if verdict.needs_context:
                verdict = jobs.confirm(Program(ops), change, weights, _CONFIRM_SECONDS)
        except Cancelled:
            raise
        except UserError as error:
            verdict = Verdict("unknown", str(error))
        if is_blind and verdict.verdict == "different":
            verdict = Verdict("unknown", _MAY_HAVE_FOLDED, "unsupported")
        if step.may_start_a_run and verdict.is_fault:
            verdict = Verdict("unknown", f"{_ANOTHER_RUN}\n{verdict.explanation}")
        if has_errors and verdict.verdict == "same":
            headline, newline, rest = verdict.explanation.partition("\n")
            verdict = replace(verdict, explanation=f"{headline}{_ERRORS_ELSEWHERE}{newline}{rest}")
        if earlier is not step.parent:
            against = f"This is against step {earlier.number}, since the steps in between have errors."
            verdict = replace(verdict, explanation=f"{verdict.explanation}\n{against}")
        return record_verdict(step, verdict, blamed)

    return check


def needs_a_check(step: Step) -> bool:
    """A recorded claim is checked again, unless it is a search's: that rests on more than the one step."""
    if step.verdict is None:
        return True
    return step.is_recorded and step.verdict.verdict != "unknown" and step.kind not in ("pass", "rewrite")


def _baseline(step: Step, states: Mapping[Step, State], shown: Change) -> tuple[Step, Change] | str:
    """The step to compare with and the change since, or why there is none. A mend looks past the fault."""

    def errors_at(each: Step) -> list[Finding]:
        return [found for found in states[each].findings if found.is_error]

    def touches(change: Change, errors: list[Finding]) -> bool:
        return bool(errors) and not change.marks().keys().isdisjoint(found.op for found in errors)

    assert step.parent
    errors, known = errors_at(step), errors_at(step.parent)
    if new_findings(known, errors) or touches(shown, errors):
        return _BROKEN
    if len(errors) == len(known):
        return step.parent, shown
    earlier = step.parent.parent
    while earlier and earlier in states:
        if len(then := errors_at(earlier)) == len(errors) and not new_findings(then, errors):
            change = route(states[earlier], states[step])
            return _BROKEN if touches(change, errors) else (earlier, change)
        earlier = earlier.parent
    if not touches(shown, known):
        return step.parent, shown
    return "the IR before this step has errors, so there is nothing to compare it with"


def _touches_elided(program: Program, change: Change) -> bool:
    """Whether it changes a constant whose data the log leaves out, or an op that uses one."""
    marks = change.marks()
    ops = [op for op in (*change.before, *change.after) if op.id in marks]
    producers = (program.producer(value) for op in ops for value in op.operands if value in program.values)
    return any(op and "<__elided__>" in op.properties + op.attributes for op in (*ops, *producers))


def last_touched(program: Program, change: Change) -> int:
    """The op that answers for a whole step: the last of the outermost that it added or changed."""
    marks = change.marks()
    touched = [(program.position(op), op.id) for op in change.after if op.id in marks and op.text]
    return max(touched, key=lambda item: (-len(item[0]), item[0]))[1] if touched else NONE


def record_verdict(step: Step, verdict: Verdict, blamed: int) -> Verdict:
    """Gives the step its verdict, and a finding at the op `blamed` if values were seen to differ."""
    if step.is_recorded:
        step.findings = tuple(found for found in step.findings if found.kind != "value")
        step.verdict, step.is_recorded = None, False
    if step.verdict is None and (verdict.verdict == "different" or verdict.reason == "unconfirmed"):
        # Many passes take it that arguments do not alias.
        is_doubt = verdict.verdict == "unknown" or (verdict.needs_aliasing and step.kind not in _BY_THE_USER)
        message, _, explanation = verdict.explanation.partition("\n")
        step.findings += (Finding("value", "warning" if is_doubt else "error", blamed, message, explanation),)
    step.verdict = verdict
    return verdict
