"""`irscope [FILE]`: the TUI."""

from argparse import Namespace

from irscope.engine.client import Engine


def run(args: Namespace, engine: Engine) -> int:
    if args.version:
        from importlib.metadata import version

        print(f"irscope {version('irscope')}")
        return 0
    from irscope.tui.launch import run_tui

    return run_tui(args, engine)
