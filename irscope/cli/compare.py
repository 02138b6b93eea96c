"""`irscope compare`: the op-level diff of two files, and whether they compute the same."""

from argparse import Namespace

from irscope.cli.common import remark, say, say_json
from irscope.engine.client import Engine
from irscope.engine.outcomes import Comparison
from irscope.files import STANDARD_INPUT, write_atomically
from irscope.model.errors import UserError
from irscope.model.verdict import Verdict
from irscope.session.opening import identify

_STATUS = {"same": 0, "different": 1, "unknown": 3}


def run(args: Namespace, engine: Engine) -> int:
    if args.before == args.after == STANDARD_INPUT:
        raise UserError("only one of BEFORE and AFTER can be standard input")
    if args.output and args.output.suffix.lower() != ".svg":
        raise UserError(f"cannot draw the diff as {args.output}: name an .svg file")
    sides = _side(args.before), _side(args.after)
    comparison: Comparison = engine.call("irscope.engine.comparing:read_both", *sides, args.chunk, args.opt)
    for notice in comparison.notices:
        remark(notice)
    if args.output:
        write_atomically(args.output, engine.call("irscope.engine.comparing:drawn", args.theme))
    try:
        verdict: Verdict = engine.call("irscope.engine.comparing:verdict")
    except UserError as error:
        verdict = Verdict("unknown", str(error))
    if args.json:
        say_json({"verdict": verdict.verdict, "explanation": verdict.explanation, "diff": comparison.diff})
    else:
        say("\n".join(comparison.diff) if comparison.diff else "No op differs.")
        say(f"\n{verdict.verdict}: {verdict.explanation}")
    return _STATUS[verdict.verdict]


def _side(name: str) -> tuple[bytes | str, str]:
    """A history stands for its last step."""
    origin, history = identify(name, at_end=True)
    if history is None:
        return origin.data, origin.name
    from irscope.reading.saving import full_text

    return full_text(history.text_of(history.current), history.weights), origin.name
