"""`irscope check`: every finding, explained."""

from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from irscope import CheckReport, Worker, check
from irscope.cli.common import FileName, remark, say, say_json
from irscope.dumps.log import is_log
from irscope.session.status import Status
from irscope.support.errors import UserError
from irscope.support.files import STANDARD_INPUT, is_named_as_ir
from irscope.support.messages import counted
from irscope.worker.outcomes import Reported

_MOST_REPEATS = 5
_LINES_NAMED = 12


def run(args: Namespace, worker: Worker) -> int:
    files = list(dict.fromkeys(file for name in args.files for file in _files_in(name)))
    results: dict[str, CheckReport] = {}
    unreadable: dict[str, str] = {}
    for file in files:
        name = "<stdin>" if file == STANDARD_INPUT else file
        try:
            report = results[name] = check(
                FileName(file), chunk=args.chunk, step=args.step, opt=args.opt, worker=worker
            )
        except UserError as error:
            if len(files) == 1:
                raise
            unreadable[name] = str(error)
            remark(f"irscope: {error}")
            continue
        for notice in report.notices:
            remark(f"{name}: note: {notice}")
        if not args.json:
            for text in _without_repeats(report.findings):
                say(text)
            remark(f"{name}: {_summary(report.findings)}")
    if args.json:
        say_json(_as_json(results, unreadable))
    elif len(files) > 1:
        unread = f", {len(unreadable):,} unreadable" if unreadable else ""
        findings = [each for report in results.values() for each in report.findings]
        remark(f"{counted(len(files), 'file')}{unread}: {_summary(findings)}")
    return Status.UNREADABLE if unreadable else Status.gravest(report.status for report in results.values())


def _files_in(name: str) -> list[str]:
    """A folder of dumps is one log."""
    folder = Path(name)
    if name == STANDARD_INPUT or not folder.is_dir() or is_log(folder):
        return [name]
    files = sorted(str(path) for path in folder.rglob("*") if is_named_as_ir(path) and not path.is_dir())
    if not files:
        raise UserError(f"{name} is a folder with no .mlir file in it")
    return files


def _summary(findings: list[Reported]) -> str:
    counts = Counter(each.severity for each in findings)
    unchecked = f", {counts['unchecked']:,} unchecked" if counts["unchecked"] else ""
    return f"{counted(counts['error'], 'error')}, {counted(counts['warning'], 'warning')}{unchecked}"


def _as_json(results: dict[str, CheckReport], unreadable: dict[str, str]) -> dict[str, object]:
    found = [(name, each) for name, report in results.items() for each in report.findings]
    unchecked = [
        (name, each.line, each.op, each.message) for name, each in found if each.severity == "unchecked"
    ]
    unchecked += [(name, 1, "", reason) for name, reason in unreadable.items()]
    is_alone = len(results) + len(unreadable) == 1
    return {
        "findings": [
            {"file": name, **each.as_json()} for name, each in found if each.severity != "unchecked"
        ],
        "unchecked": [dict(zip(("file", "line", "op", "reason"), entry)) for entry in unchecked],
        "notices": [
            notice if is_alone else f"{name}: {notice}"
            for name, report in results.items()
            for notice in report.notices
        ],
    }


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
