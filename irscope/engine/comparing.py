"""The worker's side of `irscope compare`. Reading comes first, so a lost evaluation still leaves the diff."""

from irscope.analysis.diff import transition
from irscope.engine.jobs import read
from irscope.engine.outcomes import Comparison
from irscope.model.change import Change
from irscope.model.ghosts import diff_lines
from irscope.model.listing import Listing
from irscope.model.program import Program
from irscope.model.verdict import Verdict
from irscope.reading.loaded import Loaded

Side = tuple[bytes | str, str]
"""A file's content and its name."""


class _Pair:
    sides: dict[str, Loaded]
    merged: Program
    """The later program, with the ids of the earlier."""
    change: Change


def read_both(before: Side, after: Side, chunk: int | None, opt: str | None) -> Comparison:
    old, new = read(*before, chunk, opt), read(*after, chunk, opt)
    _Pair.sides = {f"BEFORE ({before[1]})": old, f"AFTER ({after[1]})": new}
    _Pair.merged = old.program.copy()
    _Pair.change = transition(_Pair.merged, new.program)
    _Pair.merged.apply(_Pair.change)
    notices = []
    for name, side in ((before[1], old), (after[1], new)):
        partial = (
            [f"using chunk {side.chunk} of {len(side.chunks)}"] if len(side.chunks) > 1 and not chunk else []
        )
        notices += [f"{name}: note: {notice}" for notice in (*side.notices, *partial)]
    return Comparison(diff_lines(Listing(_Pair.merged), _Pair.change), notices)


def drawn(theme: str | None) -> str:
    from irscope.drawing.svg import step_svg
    from irscope.drawing.theme import load_theme

    return step_svg(_Pair.merged, _Pair.change, load_theme(theme))


def verdict() -> Verdict:
    from irscope.evaluation.compare import compare_programs

    for name, side in _Pair.sides.items():
        if errors := [finding for finding in side.findings if finding.is_error]:
            return Verdict("unknown", f"{name} has an error and cannot be run: {errors[0].message}")
    old, new = _Pair.sides.values()
    return compare_programs(old.program, new.program, old.weights | new.weights)
