"""`irscope apply`: steps in order, each checked."""

from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor

from irscope.cli.common import open_session, remark, reported
from irscope.cli.streams import write
from irscope.history.tree import Step
from irscope.history.walkthrough import write_walkthrough
from irscope.session.saving import save_ir, whole_text
from irscope.session.session import Session
from irscope.support.errors import StepRefused, UserError, WorkerLost
from irscope.worker.client import Engine


def run(args: Namespace, engine: Engine) -> int:
    with ThreadPoolExecutor(1) as checker, open_session(args, args.file, engine) as session:
        _check_outputs(session, args)
        if args.steps or args.all:
            session.values.warm_up()
        if args.patterns:
            session.pattern_infos()
        start = len(session.history.steps)
        checks = []
        session.on_value_check = lambda _, check: checks.append(checker.submit(check))
        stopped = _take_steps(session, args)
        for check in checks:
            check.result()
        taken = session.history.steps[start:]
        failed = _report(session, taken)
        if stopped:
            remark(f"irscope: {stopped}")
        if args.save:
            write_walkthrough(session.history, args.save)
        if args.output and str(args.output) != "-":
            save_ir(session, args.output)
        else:
            write("stdout", whole_text(session).encode())
    return 1 if failed or stopped else 0


def _check_outputs(session: Session, args: Namespace) -> None:
    """Refuse, before any work, to replace one kind of file with another."""
    source, output, save = (path and path.resolve() for path in (session.origin.path, args.output, args.save))
    if output and output == save:
        raise UserError(f"-o and --save both name {args.output}")
    if output and output == source and not session.origin.data:
        raise UserError(f"-o would replace the history in {args.output} with bare IR; --save keeps it")
    if save and save == source and (session.origin.data or session.origin.log):
        raise UserError(f"--save would replace the input {args.save} with a walkthrough")


def _take_steps(session: Session, args: Namespace) -> str | None:
    """Returns why a run to a fixed point was cut short."""
    for number, line in enumerate(args.steps, 1):
        try:
            session.apply(line)
        except UserError as error:
            kind = StepRefused if isinstance(error, StepRefused | WorkerLost) else UserError
            raise kind(f"step {number}, `{line}`: {error}") from None
    return session.apply_to_fixed_point(args.all.replace(",", " ").split())[1] if args.all else None


def _report(session: Session, taken: list[Step]) -> bool:
    """Tell each step's verdict and the findings that it brought. True if there is an error to answer for."""
    failed, told = False, set()
    for step in taken:
        assert step.parent and step.verdict
        known = set(session.findings_at(step.parent) or ())
        fresh = [finding for finding in session.findings_at(step) or () if finding not in known]
        verdict = step.verdict
        reason = "" if verdict.verdict == "different" else f" ({verdict.explanation.splitlines()[0]})"
        change = session.change_at(step)
        size = (change and change.summary()) or "no change"
        remark(f"step {step.depth}: {step.line}: {size}, values {verdict.verdict}{reason}")
        if fresh:
            session.go_to(step)
            for finding in reported(session, fresh):
                remark(finding.text)
            told.update(fresh)
            failed |= any(finding.is_error for finding in fresh)
    if taken:
        session.go_to(taken[-1])
    left = [finding for finding in session.findings if finding.is_error]
    for finding in reported(session, [finding for finding in left if finding not in told]):
        remark(finding.text)
    return failed or bool(taken and left)
