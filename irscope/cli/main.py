"""Parses the command line. Each command's module is imported only when it runs."""

import argparse
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from irscope.cli.streams import write
from irscope.support import gc_pause
from irscope.support.errors import ENDING_SIGNALS, Ended, StepRefused, UserError
from irscope.support.messages import without_controls
from irscope.worker import process

OP_HELP = "a value's name, a line number or an op's name, with @function before it where that is ambiguous"
_STEP_HELP = "that step of a log or a walkthrough; -1 is the last"
COMMANDS = {
    "check": "every finding, explained",
    "patterns": "the catalogue, or the steps that apply to a file",
    "apply": "apply steps in order and print the IR",
    "graph": "the def-use graph as .svg, .png, .html, .dot or text",
    "stats": "the ops by kind, and the bytes moved and padded",
    "hint": "the shortest run of steps that cancels a pad, pack or reshape, or moves fewer bytes",
    "compare": "the op-level diff of two files, and whether they compute the same",
    "trace": "a real pass pipeline, one rewrite at a time",
    "review": "a patch on its lit tests, and on variations of them",
    "lineage": "where an op came from, and what it became",
    "export": "a walkthrough as one .html file, or .md with SVGs",
}
_OUTPUTS = {
    "apply": "write the IR here",
    "graph": ".svg, .png, .html or .dot; without it, text",
    "compare": "also draw the diff, as .svg",
    "review": "write the review as .html, or as .md for a comment",
    "export": ".html or .md; for the current step, .svg or a lit test as .mlir",
}
_PRELOADS = {"check": "irscope.jobs.check", "stats": "irscope.jobs.stats", "compare": "irscope.jobs.compare"}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message} (see {self.prog} --help)")

    def print_help(self, file: object = None) -> None:
        write("stdout", self.format_help())


class _StepOrNumber(argparse.Action):
    def __call__(self, parser: object, args: argparse.Namespace, text: object, option: object = None) -> None:
        try:
            args.step = int(str(text))
        except ValueError:
            args.steps = [*args.steps, text]


def _counting(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be at least {least}")
        return int(text)

    return number


def _parser(command: str) -> argparse.ArgumentParser:
    if command == "view":
        listed = "\n".join(f"  {name:<10}{summary}" for name, summary in COMMANDS.items())
        parser = _Parser(
            prog="irscope",
            usage="irscope [FILE [OTHER]] [options]\n       irscope COMMAND ...",
            description="Explore, rewrite and debug MLIR one step at a time.",
            epilog=f"commands:\n{listed}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
    else:
        parser = _Parser(prog=f"irscope {command}", description=COMMANDS[command].capitalize() + ".")
    add = parser.add_argument
    file_help = "IR, a dump log, a walkthrough, or - for standard input"
    if command == "compare":
        add("before", metavar="BEFORE")
        add("after", metavar="AFTER")
    elif command == "check":
        add("files", metavar="FILE", nargs="+", help=f"{file_help}; or a folder of .mlir files")
    elif command == "review":
        add("files", metavar="FILE", nargs="+", help="a lit test or other IR, or a folder of .mlir files")
    elif command == "export":
        add("file", metavar="WALKTHROUGH")
    else:
        add("file", metavar="FILE", nargs="?" if command in ("view", "patterns") else None, help=file_help)
    if command == "view":
        add("other", metavar="OTHER", nargs="?", help="IR to show beside FILE, with cases paired by name")
        add("--version", action="store_true", help="print the version")
        add("--copy-samples", action="store_true", help="write the lessons and sample files to ./samples")
    if command in ("patterns", "graph", "hint"):
        add("--at", metavar="OP", required=command == "hint", help=OP_HELP)
    if command == "patterns":
        add("--costs", action="store_true", help="what each step does to the bytes moved; --at implies it")
    if command == "apply":
        step_help = f"PATTERN [OP] [OPTION=VALUE]...; or, as a number, {_STEP_HELP}"
        add("-s", "--step", dest="steps", action=_StepOrNumber, default=[], metavar="STEP", help=step_help)
        add("--all", metavar="PATTERNS", help="then apply these, separated by commas, to a fixed point")
        add("--hints", action="store_true", help="then take every hint, until none moves fewer bytes")
    elif command == "compare":
        add("--step", type=int, action="append", metavar="N", help=f"{_STEP_HELP}; twice, one for each side")
    elif command != "review":
        add("--step", type=int, metavar="N", help=_STEP_HELP)
    if output_help := _OUTPUTS.get(command):
        add("-o", "--output", type=Path, metavar="OUT", required=command == "export", help=output_help)
    if command == "graph":
        add("--shade", choices=("moved", "padding"), help="shade the ops by these bytes")
        add("--depth", type=_counting(0), metavar="N", help="edges to follow from --at, or levels to open")
        add("--flat", action="store_true", help="draw every op of a model, and not its overview")
    if command == "trace":
        parser.usage = "irscope trace FILE [options] -- PASS-FLAGS"
        add("--report", action="store_true", help="print the first fault instead of opening the TUI")
        add("--shrink", type=Path, metavar="TEST", help="save the few ops that show the fault as a lit test")
        add("--check", choices=("auto", "every", "bisect"), default="auto", help="how to look for the fault")
        add("--at", metavar="OP", help=f"also list the tool's patterns that were tried on it: {OP_HELP}")
        add("--find", metavar="TEXT", help="list the steps that change how many lines hold TEXT")
        add(
            "--function",
            default="",
            metavar="NAME",
            help="only the steps that change this one, or a dispatch",
        )
    if command == "lineage":
        parser.usage = "irscope lineage FILE (--at OP | --loc PLACE) [options] [-- PASS-FLAGS]"
        which = parser.add_mutually_exclusive_group(required=True).add_argument
        which("--at", metavar="OP", help=f"an op's name, {OP_HELP}")
        which("--loc", metavar="PLACE", help="list the ops that came from FILE:LINE[:COLUMN]")
    if command == "review":
        parser.usage = "irscope review FILE... [options] [-- PASS-FLAGS]"
        add("--base", metavar="TOOL", help="the *-opt from before the patch")
        add("--vary", type=_counting(0), metavar="N", help="at most so many variations of each case")
        add("--seed", type=int, default=0, metavar="N", help="chooses the variations")
        add("--tests", type=Path, metavar="DIR", help="save a shrunk lit test of each fault here")
        add("--why", nargs="?", const="", metavar="PATTERN", help="find the variations that make it fire")
    if command in ("trace", "lineage", "review"):
        add("--timeout", type=_counting(1), default=60, metavar="SECONDS", help="for each run of the tool")
    if command in ("apply", "trace"):
        add("--save", type=Path, metavar="WALKTHROUGH", help="save the steps as a walkthrough")
    if command in ("check", "patterns", "stats", "hint", "compare", "trace", "lineage", "review"):
        add("--json", action="store_true", help="print one JSON object")
    add("--opt", metavar="TOOL", help="your own *-opt, for dialects that irscope lacks")
    if command != "review":
        add("--chunk", type=_counting(1), metavar="N", help="the Nth of the cases between // ----- lines")
    if command in ("view", "patterns", "apply", "hint", "trace", "review"):
        add("--patterns", type=Path, metavar="FILE.py", help="also load your own patterns")
    if command in ("view", "graph", "compare", "trace", "review", "export"):
        add("--theme", metavar="NAME", help="a theme's name, or the path of your own")
    parser.set_defaults(command=command, patterns=None, step=None, chunk=None, flags=[])
    return parser


def parse(words: list[str]) -> argparse.Namespace:
    command, rest = (words[0], words[1:]) if words and words[0] in COMMANDS else ("view", words)
    flags: list[str] = []
    if command in ("trace", "lineage", "review", "export") and "--" in rest:
        rest, flags = rest[: rest.index("--")], rest[rest.index("--") + 1 :]
    if command == "view" and len(rest) > 1 and not Path(rest[0]).exists():
        from difflib import get_close_matches

        if close := get_close_matches(rest[0], COMMANDS, n=1):
            raise UserError(f"there is no command or file '{rest[0]}': did you mean {close[0]}?")
    parser = _parser(command)
    args, unknown = parser.parse_known_args(rest)
    if unknown:
        advice = "; pass flags go after --" if command in ("trace", "review") else ""
        parser.error(f"unrecognized arguments: {' '.join(unknown)}{advice}")
    args.flags = flags
    return args


def _run(args: argparse.Namespace) -> int:
    from irscope.worker.client import Worker

    if args.opt or args.patterns:
        from irscope.session.origin import Options

        Options.of(args.chunk, args.opt, args.patterns)
    if args.command == "lineage" or (args.command == "trace" and args.find is not None):
        return int(import_module("irscope.cli.steps").run(args))
    if args.command in ("trace", "review"):
        return int(import_module(f"irscope.cli.{args.command}").run(args))
    # The worker starts up while the command is imported.
    with Worker(_PRELOADS.get(args.command, "irscope.jobs.workspace")) as worker:
        if args.command == "apply" and (args.steps or args.all or args.hints):
            worker.for_values()
        return int(import_module(f"irscope.cli.{args.command}").run(args, worker))


def _end(number: int, _frame: object) -> None:
    raise Ended(number)


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """So that workers and tools are stopped. A signal that is ignored, as under nohup, stays so."""
    caught = [number for number in ENDING_SIGNALS if signal.getsignal(number) == signal.SIG_DFL]
    for number in caught:
        signal.signal(number, _end)
    try:
        yield
    finally:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)


def main(words: list[str] | None = None) -> int:
    """Without `words`, the process is this command's alone."""
    gc_pause.may_freeze, process.may_fork = True, words is None
    if words is None:
        gc_pause.spare_start_and_exit()
    try:
        with _unwinding_on_signals():
            return _run(parse(sys.argv[1:] if words is None else words))
    except KeyboardInterrupt as interrupt:
        return 128 + (interrupt.signal if isinstance(interrupt, Ended) else signal.SIGINT)
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except (UserError, OSError, MemoryError) as error:
        cause = "out of memory" if isinstance(error, MemoryError) else without_controls(str(error))
        with suppress(UserError, OSError):
            write("stderr", f"irscope: {cause}\n")
        return 1 if isinstance(error, StepRefused) else 2
