"""`irscope compare`: the op-level diff of two files, and whether they compute the same."""

from argparse import Namespace

from irscope import Comparison, UserError, Worker, compare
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
        say_json({key: getattr(found, key) for key in keys} | _first_json(found))
    elif first := found.first_difference:
        only = f", which only {getattr(args, first.only_in)} has" if first.only_in else ""
        steps = f"step {first.steps[0]} of {args.before}, step {first.steps[1]} of {args.after}"
        what = f"after {first.name}" if any(first.steps) else f"from their first dumps, {first.name}"
        say(f"The logs first differ {what}{only} ({steps}).\n")
        say("\n".join(first.comparison.diff) or "No op differs: only how they are printed, or their order.")
        say(f"\nThere: {first.comparison.verdict}: {first.comparison.explanation}")
        say(f"\nIn the end (--step -1 shows the last diff):\n{found.verdict}: {found.explanation}")
    else:
        if found.are_logs:
            say("The logs hold the same IR after every pass.")
        say("\n".join(found.diff) if found.diff else "No op differs.")
        say(f"\n{found.verdict}: {found.explanation}")
    return found.status


def _first_json(found: Comparison) -> dict[str, object]:
    if not (first := found.first_difference):
        return {"first_difference": None} if found.are_logs else {}
    where = {"pass": first.name, "index": first.steps[0], "steps": first.steps, "only_in": first.only_in}
    there = {key: getattr(first.comparison, key) for key in ("verdict", "explanation", "diff")}
    return {"first_difference": where | there}
