"""irscope export: a walkthrough or a dump log, for somebody who has not installed irscope."""

from argparse import Namespace

from irscope import Worker, open_walkthrough
from irscope.cli.common import FileName
from irscope.export.document import check_format


def run(args: Namespace, worker: Worker) -> int:
    check_format(args.output)
    with open_walkthrough(FileName(args.file), step=args.step, opt=args.opt, worker=worker) as document:
        document.export(args.output, args.theme)
    return 0
