"""`irscope compare`: the op-level diff of two files, and whether they compute the same."""

from argparse import Namespace
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from irscope.cli.common import remark, say, say_json
from irscope.ir.verdict import Verdict
from irscope.session.opening import identify
from irscope.support.errors import UserError
from irscope.support.files import STANDARD_INPUT, write_atomically
from irscope.worker.client import Engine
from irscope.worker.outcomes import Comparison

_STATUS = {"same": 0, "different": 1, "unknown": 3}
_WORST_FIRST = ("different", "unknown", "same")


def run(args: Namespace, engine: Engine) -> int:
    if args.before == args.after == STANDARD_INPUT:
        raise UserError("only one of BEFORE and AFTER can be standard input")
    if args.output and args.output.suffix.lower() != ".svg":
        raise UserError(f"cannot draw the diff as {args.output}: name an .svg file")
    sides = _side(args.before), _side(args.after)
    open_both = partial(engine.call, "irscope.jobs.compare:open_both", *sides, args.opt)
    chunks = _chunks(args.chunk, *open_both())
    diff: list[str] = []
    verdicts: list[Verdict] = []
    for chunk in chunks:
        comparison: Comparison = engine.call("irscope.jobs.compare:read_both", chunk, args.opt)
        label = f"chunk {chunk}: " if len(chunks) > 1 else ""
        for notice in comparison.notices:
            remark(label + notice)
        # One picture: of the first chunk that differs, or else of the last.
        if args.output and not diff and (comparison.diff or chunk == chunks[-1]):
            write_atomically(args.output, engine.call("irscope.jobs.compare:drawn", args.theme))
        diff += comparison.diff
        try:
            found: Verdict = engine.call("irscope.jobs.compare:verdict")
        except UserError as error:
            found = Verdict("unknown", str(error))
            open_both()  # The worker may be a new one.
        verdicts.append(replace(found, explanation=label + found.explanation))
    verdict = next(name for name in _WORST_FIRST if any(each.verdict == name for each in verdicts))
    deciding = [each for each in verdicts if each.verdict == verdict]
    explanation = "\n".join(each.explanation for each in deciding)
    if args.json:
        say_json(
            {
                "verdict": verdict,
                "explanation": explanation,
                "diff": diff,
                "needs_aliasing": all(each.needs_aliasing for each in deciding),
                "allowances": sorted({name for each in deciding for name in each.allowances}),
            }
        )
    else:
        say("\n".join(diff) if diff else "No op differs.")
        say(f"\n{verdict}: {explanation}")
    return _STATUS[verdict]


def _chunks(chosen: int | None, before: list[int], after: list[int]) -> Sequence[int | None]:
    """Every chunk is compared, unless one is chosen."""
    if chosen:
        return [chosen]
    if len(before) < 2 and len(after) < 2:
        return [None]
    if before != after:
        counts = f"{max(len(before), 1)} and {max(len(after), 1)}"
        raise UserError(f"the files' chunks do not pair up (they have {counts}): pick one with --chunk N")
    return before


def _side(name: str) -> tuple[bytes | str, str]:
    """A history stands for its last step."""
    origin, history = identify(name, at_end=True)
    if history is None:
        return origin.data, origin.name
    from irscope.parser.large_constants import with_weights

    return with_weights(history.text_of(history.current), history.weights), origin.name
