"""irscope export: a walkthrough or a dump log, for somebody who has not installed irscope."""

from argparse import Namespace

import irscope
from irscope import UserError, Worker
from irscope.cli.common import FileName, remark
from irscope.export.document import check_format


def run(args: Namespace, worker: Worker) -> int:
    suffix = check_format(args.output)
    if args.flags and suffix != ".mlir":
        raise UserError("pass flags are for a lit test: name an .mlir file with -o")
    file = FileName(args.file)
    if args.flags:
        document = irscope.open(file, chunk=args.chunk, step=args.step, opt=args.opt, worker=worker)
    else:
        document = irscope.open_walkthrough(file, step=args.step, opt=args.opt, worker=worker)
    with document:
        if suffix != ".mlir":
            document.export(args.output, args.theme)
        elif failing := document.save_test(args.output, args.flags):
            remark(f"{args.output}: {failing}")
    return 0
