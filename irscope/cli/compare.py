"""`irscope compare`: the op-level diff of two files, and whether they compute the same."""

from argparse import Namespace

from irscope import UserError, Worker, compare
from irscope.cli.common import FileName, remark, say, say_json
from irscope.support.files import STANDARD_INPUT, write_atomically


def run(args: Namespace, worker: Worker) -> int:
    if args.before == args.after == STANDARD_INPUT:
        raise UserError("only one of BEFORE and AFTER can be standard input")
    if args.output and args.output.suffix.lower() != ".svg":
        raise UserError(f"cannot draw the diff as {args.output}: name an .svg file")
    if len(steps := args.step or [None]) > 2:
        raise UserError("give --step once for both sides, or twice: for BEFORE and for AFTER")
    step = (steps[0], steps[1]) if steps[1:] else steps[0]
    sides, draw = (FileName(args.before), FileName(args.after)), bool(args.output)
    found = compare(
        *sides, chunk=args.chunk, step=step, opt=args.opt, draw=draw, theme=args.theme, worker=worker
    )
    for notice in found.notices:
        remark(notice)
    if found.svg:
        write_atomically(args.output, found.svg)
    if args.json:
        keys = ("verdict", "basis", "explanation", "guard", "diff", "needs_aliasing", "allowances")
        say_json({key: getattr(found, key) for key in keys})
    else:
        say("\n".join(found.diff) if found.diff else "No op differs.")
        say(f"\n{found.verdict}: {found.explanation}")
    return found.status
