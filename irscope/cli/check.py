"""`irscope check`: every finding, explained."""

from argparse import Namespace
from contextlib import closing

from irscope.cli.common import remark, reported, say, say_json
from irscope.engine.client import Engine
from irscope.engine.outcomes import Reported
from irscope.model.errors import UserError, WorkerLost
from irscope.model.wording import counted
from irscope.session.opening import identify
from irscope.session.origin import Options
from irscope.session.session import Session


def run(args: Namespace, engine: Engine) -> int:
    findings, notices, name = _findings(args, engine)
    for notice in notices:
        remark(f"{name}: note: {notice}")
    errors = sum(finding.severity == "error" for finding in findings)
    if args.json:
        say_json({"findings": [finding.as_json() for finding in findings], "notices": notices})
    else:
        for finding in findings:
            say(finding.text)
        remark(f"{name}: {counted(errors, 'error')}, {counted(len(findings) - errors, 'warning')}")
    return 1 if errors else 0


def _findings(args: Namespace, engine: Engine) -> tuple[list[Reported], list[str], str]:
    origin, history = identify(args.file, at_end=True)
    if history:
        with closing(Session(origin, Options.of(args), history, engine)) as session:
            return reported(session, session.findings), ["this is its last step"], origin.name
    try:
        findings, notices = engine.call(
            "irscope.engine.checking:check", origin.data, origin.name, args.chunk, args.opt
        )
    except WorkerLost as error:
        raise UserError(f"{origin.name}: MLIR could not read it: {error}") from None
    return findings, notices, origin.name
