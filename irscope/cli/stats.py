"""`irscope stats`: the ops by kind, and the bytes moved and padded."""

from argparse import Namespace

import irscope
from irscope.cli.common import FileName, remark, say, say_json
from irscope.costs.report import rows

_MOST_ROWS = 10


def run(args: Namespace, worker: irscope.Worker) -> int:
    stats = irscope.stats(FileName(args.file), chunk=args.chunk, step=args.step, opt=args.opt, worker=worker)
    for notice in stats.notices:
        remark(f"{args.file}: note: {notice}")
    if args.json:
        say_json(stats.as_json())
    else:
        lines = (f"\n{row.text}" if row.role == "heading" else row.text for row in rows(stats, _MOST_ROWS))
        say("\n".join(lines).lstrip())
    return 0
