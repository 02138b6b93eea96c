"""`irscope check`: every finding, explained."""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing

from irscope.cli.common import remark, reported, say, say_json
from irscope.engine.client import Engine, blaming_the_file
from irscope.engine.outcomes import Reported
from irscope.model.wording import counted
from irscope.session.opening import identify
from irscope.session.origin import Options
from irscope.session.session import Session

_MOST_REPEATS = 5
_LINES_NAMED = 12


def run(args: Namespace, engine: Engine) -> int:
    findings, notices, name = _findings(args, engine)
    for notice in notices:
        remark(f"{name}: note: {notice}")
    errors = sum(finding.severity == "error" for finding in findings)
    if args.json:
        say_json({"findings": [finding.as_json() for finding in findings], "notices": notices})
    else:
        for text in _without_repeats(findings):
            say(text)
        remark(f"{name}: {counted(errors, 'error')}, {counted(len(findings) - errors, 'warning')}")
    return 1 if errors else 0


def _without_repeats(findings: list[Reported]) -> Iterator[str]:
    alike: defaultdict[str, list[Reported]] = defaultdict(list)
    for finding in findings:
        alike[finding.message].append(finding)
    for finding in findings:
        group = alike[finding.message]
        if len(group) <= _MOST_REPEATS:
            yield finding.text
        elif finding is group[0]:
            lines = [str(other.line) for other in group[1:]]
            shown = ", ".join(lines[:_LINES_NAMED]) + (", ..." if lines[_LINES_NAMED:] else "")
            yield finding.text
            yield f"  The same at {len(lines):,} more places, on lines {shown} (--json lists each)."


def _findings(args: Namespace, engine: Engine) -> tuple[list[Reported], list[str], str]:
    origin, history = identify(args.files[0], at_end=True)
    if history:
        with closing(Session(origin, Options.of(args), history, engine)) as session:
            notice = "this is its last step"
            if origin.log:
                notice += (
                    f", {session.step.line}, and the only one of {counted(len(history.steps), 'dump')}"
                    f" that is checked: `irscope trace {origin.name} --report` finds the first fault"
                )
            return reported(session, session.findings), [notice], origin.name
    with blaming_the_file(origin.name):
        findings, notices = engine.call(
            "irscope.engine.checking:check", origin.data, origin.name, args.chunk, args.opt
        )
    return findings, notices, origin.name
