"""`irscope hint`: the shortest run of steps that cancels an op or moves fewer bytes."""

from argparse import Namespace

from irscope import Worker
from irscope.cli.common import open_file, remark, say, say_json


def run(args: Namespace, worker: Worker) -> int:
    with open_file(args, worker) as document:
        hint = document.hint(args.at)
    if args.json:
        say_json(hint.as_json())
    elif hint.steps:
        remark(f"{hint.title}: {hint.cost}")
        say("\n".join(hint.steps))
    else:
        remark("\n  ".join((f"{hint.title}.", *map(str, hint.obstacles))))
    return 0 if hint.steps else 1
