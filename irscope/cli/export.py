"""irscope export: a walkthrough for somebody who has not installed irscope."""

from argparse import Namespace

from irscope.drawing.theme import load_theme
from irscope.export.document import check_format, export_walkthrough
from irscope.files import read_input
from irscope.history.walkthrough import read_walkthrough
from irscope.session.origin import Options
from irscope.session.session import Session


def run(args: Namespace) -> int:
    check_format(args.output)
    theme = load_theme(args.theme) if args.theme else None
    history = read_walkthrough(read_input(args.file), args.file)
    with Session.open_history(history, args.file, Options(opt=args.opt)) as session:
        export_walkthrough(session, args.output, theme)
    return 0
