"""`irscope review`: a patch on its lit tests, and on the cases that its author did not write."""

import signal
import sys
from argparse import Namespace

from irscope import ReviewReport, UserError, plan_review
from irscope.cli.common import FileName, Progress, remark, say, say_json


def run(args: Namespace) -> int:
    if args.output:
        from irscope.export.review_report import check_report_name

        check_report_name(args.output)
    if args.tests and args.tests.exists() and not args.tests.is_dir():
        raise UserError(f"--tests needs a folder, and {args.tests} is a file")
    report = plan_review(
        [*map(FileName, args.files)],
        args.flags,
        opt=args.opt,
        base=args.base,
        patterns=args.patterns,
        vary=args.vary,
        seed=args.seed,
        shrink=bool(args.tests),
        why=args.why,
        timeout=args.timeout,
    )
    if not (args.json or args.output) and sys.stdout and sys.stdout.isatty():
        from irscope.session.origin import Options
        from irscope.tui.launch import run_review_tui

        status = run_review_tui(report, Options.of(None, args.opt, args.patterns), args.theme)
        _write_files(args, report)
        return status
    progress = Progress()
    try:
        report.run(progress.show)
    finally:
        progress.show()
    # The files are wanted even if the reader goes, as `| head` does.
    _write_files(args, report)
    if args.json:
        say_json(report.as_json())
    else:
        say(report.headline if args.output else report.text)
    for reason in report.unreadable if args.json or args.output else ():
        remark(f"irscope: {reason}")
    return report.status if report.is_finished else 128 + signal.SIGINT


def _write_files(args: Namespace, report: ReviewReport) -> None:
    if args.output:
        report.save(args.output, args.theme)
    for path in report.save_tests(args.tests) if args.tests else ():
        remark(f"wrote {path}")
