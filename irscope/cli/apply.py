"""`irscope apply`: steps in order, each checked."""

from argparse import Namespace

from irscope import Step, Worker
from irscope.cli.common import open_file, remark
from irscope.cli.streams import write
from irscope.ir.cost import CostDelta


def run(args: Namespace, worker: Worker) -> int:
    with open_file(args, worker) as document:
        document.check_outputs(args.output, args.save)
        if args.patterns:
            document.patterns()  # A file that does not load is told of even if no step uses it.
        patterns = args.all or ""
        steps, stopped = (
            document.apply_all(args.steps, patterns=patterns) if args.steps or patterns else ([], None)
        )
        if args.hints:
            steps += document.apply_hints()
        for step in steps:
            _report(step)
        if (total := CostDelta.total(step.cost for step in steps)) and len(steps) > 1:
            remark(f"in all: {total}")
        elif args.hints and not steps:
            remark("no op has a hint; `irscope hint FILE --at OP` tells what is in the way")
        told = {finding for step in steps for finding in step.findings}
        left = [finding for finding in document.findings if finding.severity == "error"]
        for finding in left:
            if finding not in told:
                remark(finding.text)
        if stopped:
            remark(f"irscope: {stopped}")
        if args.save:
            document.save_walkthrough(args.save)
        if args.output and str(args.output) != "-":
            document.save(args.output)
        else:
            write("stdout", document.text.encode())
    return int(bool(stopped or (steps and left) or any(finding.severity == "error" for finding in told)))


def _report(step: Step) -> None:
    verdict, size = step.values.verdict, step.change.summary() or "no change"
    reason = "" if verdict == "different" else f" ({step.values.headline})"
    cost = f"; {step.cost}" if step.cost else ""
    remark(f"step {step.number}: {step.line}: {size}, values {verdict}{reason}{cost}")
    for finding in step.findings:
        remark(finding.text)
