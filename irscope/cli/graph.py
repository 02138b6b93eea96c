"""`irscope graph`: the def-use graph as a file or as text."""

from argparse import Namespace

from irscope import Worker
from irscope.cli.common import open_file, remark, say
from irscope.support.gc_pause import paused_collector
from irscope.support.theme import load_theme


def run(args: Namespace, worker: Worker) -> int:
    load_theme(args.theme)  # A wrong name is refused before a model is read.
    with open_file(args, worker) as document, paused_collector():
        if not args.output:
            say(document.graph_text(args.at, args.depth, flat=args.flat, shade=args.shade))
        elif notice := document.save_graph(
            args.output, args.at, args.depth, args.theme, flat=args.flat, shade=args.shade
        ):
            remark(f"{args.output}: note: {notice}")
    return 0
