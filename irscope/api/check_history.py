"""The findings of each step of a log or a walkthrough."""

from collections.abc import Iterator

from msgspec.structs import replace

from irscope.history.tree import History, Step
from irscope.ir.finding import Finding
from irscope.parser.large_constants import with_weights
from irscope.session.origin import Options, Origin
from irscope.session.session import Session
from irscope.session.states import new_findings
from irscope.support.errors import UserError
from irscope.support.messages import counted
from irscope.worker.client import Worker
from irscope.worker.outcomes import Checked, Reported

_TEXT_OF_EARLIER_STEPS = 20_000_000
"""How many characters are checked besides the last step's, since a log may hold gigabytes."""


def check_history(worker: Worker, origin: Origin, history: History, options: Options) -> Checked:
    """The last step, and then the others. Lines count in each step's own text."""
    last = history.current
    with Session(origin, options, history, worker) as session:
        findings = [Reported.of(session.program, each, origin.name, None) for each in session.findings]
    if options.step is not None:
        return findings, [f"this is step {last.number}, {last.title}; the others are not checked"]
    notice = f"this is its last step, {last.title}; a finding of another step names it"
    if origin.log:
        notice += f". Values are not compared: `irscope trace {origin.name} --report` finds the first fault"
    told = list(findings)
    for step, in_step in _other_steps(worker, origin.name, history, last, options.opt):
        for found in new_findings(told, in_step):
            told.append(found)
            # A walkthrough often starts from a fault in order to mend it.
            is_past = found.severity == "error" and not origin.log
            severity = "warning" if is_past else found.severity
            said = f"In step {step.number}, {step.title}.\n{found.explanation}".strip()
            name = f"{origin.name} (step {step.number})"
            named = Reported.at(name, (found.line, found.column), severity, found.message, said)
            findings.append(replace(named, kind=found.kind, op=found.op))
    return findings, [notice]


def _other_steps(
    worker: Worker, name: str, history: History, last: Step, opt: str | None
) -> Iterator[tuple[Step, list[Reported]]]:
    others = [step for step in history.steps if step is not last]
    texts = {history.text_of(last)}
    spent = 0
    for step in others:
        yield step, [_unplaced(name, each) for each in step.findings]
    for number, step in enumerate(others):
        if spent > _TEXT_OF_EARLIER_STEPS:
            left = (
                f"{counted(len(others) - number, 'step')} from here to the last were left out, for their size"
            )
            yield step, [Reported.at(name, (1, 1), "unchecked", left)]
            return
        if (step.unchanged and step.parent) or (text := history.text_of(step)) in texts:
            continue
        texts.add(text)
        spent += len(text)
        try:
            data = with_weights(text, history.weights).encode(errors="replace")
            file = worker.jobs.input_file(data, f"step {step.number}", opt)
            found, _ = (
                file.read(None, is_dump=True) if step.kind == "dump" else file.check(None, is_alone=True)
            )
        except UserError as error:
            found = [Reported.at(name, (1, 1), "unchecked", str(error))]
        yield step, found


def _unplaced(name: str, stored: Finding) -> Reported:
    return Reported.at(name, (1, 1), stored.severity, stored.message, stored.explanation, stored.kind)
