"""`irscope apply`: steps in order, each checked."""

from argparse import Namespace

from irscope import Step, UserError, Worker
from irscope.cli.common import open_file, remark
from irscope.cli.streams import write
from irscope.history.walkthrough import write_walkthrough
from irscope.session.origin import Origin
from irscope.session.saving import save_ir


def run(args: Namespace, worker: Worker) -> int:
    with open_file(args, worker) as document:
        session = document.session
        _check_outputs(session.origin, args)
        if args.patterns:
            session.pattern_infos()
        patterns = args.all or ""
        steps, stopped = (
            document.apply_all(args.steps, patterns=patterns) if args.steps or patterns else ([], None)
        )
        for step in steps:
            _report(step)
        told = {finding for step in steps for finding in step.findings}
        left = [finding for finding in document.findings if finding.severity == "error"]
        for finding in left:
            if finding not in told:
                remark(finding.text)
        if stopped:
            remark(f"irscope: {stopped}")
        if args.save:
            write_walkthrough(session.history, args.save)
        if args.output and str(args.output) != "-":
            save_ir(session, args.output)
        else:
            write("stdout", document.text.encode())
    return int(bool(stopped or (steps and left) or any(finding.severity == "error" for finding in told)))


def _check_outputs(origin: Origin, args: Namespace) -> None:
    """Refuse, before any work, to replace one kind of file with another."""
    source, output, save = (path and path.resolve() for path in (origin.path, args.output, args.save))
    if output and output == save:
        raise UserError(f"-o and --save both name {args.output}")
    if output and output == source and not origin.data:
        raise UserError(f"-o would replace the history in {args.output} with bare IR; --save keeps it")
    if save and save == source and (origin.data or origin.log):
        raise UserError(f"--save would replace the input {args.save} with a walkthrough")


def _report(step: Step) -> None:
    verdict, size = step.values.verdict, step.change.summary() or "no change"
    reason = "" if verdict == "different" else f" ({step.values.explanation.splitlines()[0]})"
    remark(f"step {step.number}: {step.line}: {size}, values {verdict}{reason}")
    for finding in step.findings:
        remark(finding.text)
