"""irscope export: a walkthrough or a dump log, for somebody who has not installed irscope."""

from argparse import Namespace

from irscope.export.document import check_format, export_walkthrough
from irscope.history.walkthrough import read_walkthrough
from irscope.session.opening import identify
from irscope.session.origin import Options, Origin
from irscope.session.session import Session
from irscope.support.theme import load_theme


def run(args: Namespace) -> int:
    check_format(args.output)
    theme = load_theme(args.theme) if args.theme else None
    origin, history = identify(args.file)
    if origin.log:
        origin.log.index()
    history = history or read_walkthrough(origin.data, args.file)
    with Session(Origin(args.file), Options(opt=args.opt), history) as session:
        export_walkthrough(session, args.output, theme)
    return 0
