"""Runs a compiler that cannot be stopped at a rewrite, as iree-compile is, and takes its dumps as a log."""

from collections.abc import Sequence
from dataclasses import replace

from irscope.bindings.opt_tool import is_compiler
from irscope.dumps.log import Log
from irscope.history.tree import Step
from irscope.parser.large_constants import with_weights
from irscope.session.origin import Origin
from irscope.session.session import Session
from irscope.support.errors import UserError
from irscope.tracing.pipeline import own_pipeline, pass_flags
from irscope.tracing.runner import Runner
from irscope.tracing.why.failures import ending_finding

_DUMPING = ("-", "--mlir-disable-threading", "--mlir-print-ir-after-all")


def ready_to_trace(session: Session, runner: Runner, flags: Sequence[str]) -> tuple[Session, list[str]]:
    """The session to step through, and the flags that are yet to be run: none for a log."""
    if session.origin.log and not flags:
        return session, []
    if not is_compiler(runner.tool):
        return session, own_pipeline(session.origin.given_text or "", flags)
    log, options = compiled(session, runner, flags), replace(session.options, chunk=None)
    return Session(Origin(session.origin.name, log=log), options, log.history, session.worker), []


def compiled(session: Session, runner: Runner, flags: Sequence[str]) -> Log:
    """A log, wholly indexed, whose first dump is the session's IR. Raises UserError if no pass ran."""
    text, name = with_weights(session.program.text(), session.history.weights), session.origin.short_name
    given = pass_flags(flags) if flags else []
    runner.begin("compiling")
    run = runner.run([*_DUMPING, *given], text.encode(), all_messages=True)
    if b" IR Dump " not in run.stderr:
        raise UserError(
            f"{runner.name} {run.ending() if run.returncode else 'ran no pass'}".replace("<stdin>", name)
        )
    first = f"// -----// IR Dump After Input //----- //\n{session.reformatted()}\n\n"
    log = Log(first.encode() + run.stderr.replace(b"<stdin>", name.encode(errors="replace")), name)
    log.index().root.line = name
    steps = log.all_dumps()
    if run.returncode and not any(found.is_error for step in steps for found in step.findings):
        last = steps[-1]
        found = (ending_finding(runner.name, run),)
        log.add(
            [Step(f"a pass after {last.line}", "dump", findings=found, unchanged=True, source=last.source)]
        )
    return log
