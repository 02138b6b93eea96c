"""`irscope.compare`: the op-level diff of two programs, and whether they compute the same."""

import dataclasses
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import replace

from irscope.api.sources import Source, read
from irscope.history.tree import History
from irscope.ir.verdict import Verdict
from irscope.lineage.divergence import first_divergence
from irscope.parser.large_constants import with_weights
from irscope.session.identify import numbered_step
from irscope.session.origin import Options, Origin
from irscope.session.status import Status
from irscope.support.errors import UserError
from irscope.support.theme import load_theme
from irscope.worker.client import Resident, Worker

_STATUS = {"different": Status.FAULT, "unknown": Status.UNCHECKED, "same": Status.CLEAN}
Sides = list[tuple[Origin, History | None]]


@dataclass(frozen=True)
class FirstDifference:
    """The first pass after which two logs hold other IR."""

    name: str
    """The pass, with the function that it ran on."""
    steps: tuple[int, int]
    """The step that each log has reached by then."""
    only_in: str | None
    """`before` or `after`, if the other log does not have the pass."""
    comparison: "Comparison"
    """Of those two steps."""


@dataclass(frozen=True)
class Comparison:
    verdict: str
    """`same`, `different` or `unknown`: the worst of any chunk."""
    basis: str | None
    """For `same`: `proof` if every chunk is proved, else `runs`."""
    explanation: str
    guard: str | None
    """For `different`: a condition on the inputs under which the first that differs is proved."""
    diff: list[str] = field(repr=False)
    needs_aliasing: bool
    allowances: list[str]
    notices: list[str]
    svg: str | None = field(repr=False)
    """If it was asked for: of the first chunk that differs, or else of the last."""
    are_logs: bool = False
    """Two logs were compared pass by pass. The verdict is of their last steps, or if that is unknown,
    it is `different` where the first difference is."""
    first_difference: FirstDifference | None = None

    @property
    def status(self) -> Status:
        return _STATUS[self.verdict]


def compare(
    before: Source,
    after: Source,
    *,
    chunk: int | None = None,
    step: int | tuple[int, int] | None = None,
    opt: str | None = None,
    draw: bool = False,
    theme: str | None = None,
    worker: Worker | None = None,
) -> Comparison:
    """Every chunk is compared, unless one is chosen. Raises UserError.

    A log or a walkthrough stands for its last step, or for `step`. A pair gives one for each side.
    Two logs with no `step` are also compared pass by pass.
    """
    Options.of(chunk, opt)
    with nullcontext(worker) if worker else Worker() as worker:
        sides = _read_both(before, after, step)
        logs = [origin.log.history for origin, _ in sides if origin.log and step is None]
        compared = partial(_compared, worker, sides, chunk, opt, theme)
        if len(logs) < 2:
            return compared(draw)
        found = first_divergence(logs[0], logs[1])
        result = dataclasses.replace(compared(draw and not found), are_logs=True)
        if found is None:
            return result
        logs[0].move_to(found.before)
        logs[1].move_to(found.after)
        only_in = None if all(found.ran) else "before" if found.ran[0] else "after"
        first = FirstDifference(
            found.step.line, (found.before.number, found.after.number), only_in, compared(draw)
        )
        if first.comparison.verdict == "different" and result.verdict == "unknown":
            explanation = f"after {first.name}: {first.comparison.explanation}"
            result = dataclasses.replace(
                first.comparison, explanation=explanation, diff=result.diff, are_logs=True
            )
        return dataclasses.replace(result, first_difference=first, svg=first.comparison.svg)


def _compared(
    worker: Worker, sides: Sides, chunk: int | None, opt: str | None, theme: str | None, draw: bool
) -> Comparison:
    diff: list[str] = []
    notices: list[str] = []
    verdicts, svg = [], None
    texts = [_side(*each) for each in sides]
    pair = Resident(worker, lambda: worker.jobs.file_pair(texts[0], texts[1], opt)).get

    def read_chunk(number: int | None) -> tuple[list[str], list[str]]:
        return worker.surviving_the_parser(lambda: pair().read(number))

    chunks = [chunk] if chunk else _paired(*pair().chunks())
    for number in chunks:
        label = f"chunk {number}: " if len(chunks) > 1 else ""
        lines, noticed = read_chunk(number)
        if draw and not diff and (lines or number == chunks[-1]):
            svg = pair().picture(load_theme(theme))
        diff += lines
        notices += [label + notice for notice in noticed]
        try:
            found = pair().verdict()
        except UserError as error:
            found = Verdict("unknown", str(error))
        verdicts.append(replace(found, explanation=label + found.explanation))
    worst = Status.gravest(_STATUS[each.verdict] for each in verdicts)
    deciding = [each for each in verdicts if _STATUS[each.verdict] == worst]
    explanation = "\n".join(each.explanation for each in deciding)
    needs_aliasing = all(each.needs_aliasing for each in deciding)
    allowances = sorted({str(name) for each in deciding for name in each.allowances})
    first = next((each for each in deciding if each.kind != "proved"), deciding[0])
    basis = first.basis if first.verdict == "same" else None
    guard = (first.verdict == "different" and first.guard) or None
    return Comparison(
        first.verdict, basis, explanation, guard, diff, needs_aliasing, allowances, notices, svg
    )


def _paired(before: list[int], after: list[int]) -> Sequence[int | None]:
    if len(before) < 2 and len(after) < 2:
        return [None]
    if before != after:
        counts = f"{max(len(before), 1)} and {max(len(after), 1)}"
        raise UserError(f"the files' chunks do not pair up (they have {counts}): pick one with --chunk N")
    return before


def _read_both(before: Source, after: Source, step: int | tuple[int, int] | None) -> Sides:
    if isinstance(step, tuple):
        return [read(before, step=step[0]), read(after, step=step[1])]
    sides = [read(before), read(after)]
    if step is not None:
        if not any(history for _, history in sides):
            raise UserError("--step needs a log or a walkthrough, and neither side has steps")
        for origin, history in sides:
            if history:
                history.move_to(numbered_step(history, step, origin.name))
    return sides


def _side(origin: Origin, history: History | None) -> tuple[bytes | str, str]:
    if history is None:
        return origin.data, origin.name
    return with_weights(history.text_of(history.current), history.weights), origin.name
