"""Shrinks a traced input to the few ops that still show its fault, and writes them as a lit test."""

from dataclasses import dataclass

from irscope.history.tree import Step
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.lit.writer import command_line, lit_test
from irscope.support.errors import Cancelled, UserError
from irscope.tracing.checks import CheckedStep
from irscope.tracing.first_fault import Search
from irscope.tracing.slicing import minimal, slices_around, standalone
from irscope.tracing.trace import Trace

_EXPECTS_NO_REWRITE = (
    "The lines below expect the IR before that rewrite. If the fix still rewrites it, update them."
)


@dataclass(frozen=True)
class Shrunk:
    test: str
    ops: int
    """How many the test has, its function and terminators included."""
    reduced: bool
    """False if no part showed the fault alone, so that the test is the whole input."""


def shrink(search: Search) -> Shrunk:
    """The same fault is the same kind of error, from the same pattern. Raises UserError if there is none."""
    if not (fault := search.fault):
        raise UserError("there is no fault to shrink")
    session, runner = search.session, search.tracer.runner
    program, suspects = _before_the_fault(search, fault)
    tried: dict[str, Search | None] = {}

    def shown_by(ops: list[Op]) -> Search | None:
        text = standalone(program, ops)
        if text not in tried:
            runner.begin(f"shrinking: trying {len(ops)} ops")
            tried[text] = _same_fault(search, fault, text)
        return tried[text]

    ops = next((ops for ops in slices_around(program, suspects) if shown_by(ops)), None)
    best = (ops and shown_by(minimal(ops, lambda rest: shown_by(rest) is not None))) or search
    session.go_to(best.trace.start)
    count = sum(1 for op in session.program.walk() if op.text and op is not session.program.root)
    return Shrunk(_lit_test(best), count, best is not search)


def _before_the_fault(search: Search, fault: CheckedStep) -> tuple[Program, list[Op]]:
    """The program just before the fault, and its ops that the step touched."""
    session = search.session
    assert fault.step.parent
    session.go_to(fault.step.parent)
    program, change = session.program.copy(), session.change_at(fault.step)
    touched = [program.ops[op] for op in (change.marks() if change else ()) if op in program.ops]
    # A block's terminator cannot be cut out, but what it passes on can.
    passed_on = [value for op in touched if op is program.ops_in(op.block)[-1] for value in op.operands]
    touched += filter(None, map(program.producer, passed_on))
    visit = search.trace.identify_op(fault.step)
    alike = [op for op in program.walk() if visit is None or op.name == visit.attempt.op_name]
    return program, touched or alike


def _same_fault(search: Search, fault: CheckedStep, text: str) -> Search | None:
    start = Step("a part of the input", "input", source=lambda: text)
    pattern = _pattern(search, fault)
    try:
        trace = Trace.run(search.session, search.tracer.runner, search.tracer.flags, start)
        if pattern is not None and pattern not in trace.tracer.plan.patterns:
            return None
        # A fault that breaks the tool's run is found sooner by bisection, which reads no IR to find it.
        breaks = trace.tracer.state(trace.tracer.plan.last).broken
        if not breaks and search.tracer.state(fault.span.end).failure:
            return None
        again = Search(trace, "bisect" if breaks else "auto", stop_at_fault=True)
    except Cancelled:
        raise
    except UserError:
        return None
    found = again.fault
    same = found and _identity(again, found) == _identity(search, fault)
    return again if same else None


def _pattern(search: Search, fault: CheckedStep) -> str | None:
    return search.tracer.plan.cuts[fault.span.end].pattern if search.tracer.is_pattern(fault.span) else None


def _identity(search: Search, fault: CheckedStep) -> object:
    pattern = _pattern(search, fault)
    failure = search.tracer.state(fault.span.end).failure
    maker = fault.pattern if pattern is None else pattern
    return maker, fault.step.group, fault.errors[0].kind, failure and failure.returncode


def _lit_test(search: Search) -> str:
    """It fails for as long as the tool has the fault."""
    tracer, fault = search.tracer, search.fault
    assert fault
    error = fault.errors[0]
    before, after, final = map(tracer.state, (fault.span.start, fault.span.end, tracer.plan.last))
    shows_at_the_end = final.broken if after.broken else final == after
    flags = [*tracer.flags, *([] if shows_at_the_end else tracer.stop_flags(fault.span.end))]
    account = [f"{fault.pattern}, in {fault.step.group}:", error.message]
    if not after.broken:
        flags.append("--mlir-print-local-scope")
        account += [*error.explanation.splitlines(), "", _EXPECTS_NO_REWRITE]
    command = f"{tracer.runner.name} %s {command_line(flags)}"
    return lit_test(command, tracer.text, None if after.broken else before.text, "\n".join(account))
