"""`irscope graph`: the def-use graph as a file or as text."""

from argparse import Namespace

from irscope.cli.common import open_file, remark, say
from irscope.graph.output import graph_text
from irscope.ir.addressing import find_op
from irscope.session.saving import save_graph
from irscope.support.gc_pause import paused_collector
from irscope.support.theme import load_theme
from irscope.worker.client import Worker


def run(args: Namespace, worker: Worker) -> int:
    theme = load_theme(args.theme)
    with open_file(args, worker) as document, paused_collector():
        session, program = document.session, document.session.program
        at = find_op(program, args.at) if args.at else None
        if args.output:
            if notice := save_graph(session, args.output, theme, at, args.depth):
                remark(f"{args.output}: note: {notice}")
        else:
            change, findings = session.change, session.findings
            say(graph_text(program, at=at, depth=args.depth, change=change, findings=findings))
    return 0
