"""`irscope.compare`: the op-level diff of two programs, and whether they compute the same."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field

from msgspec.structs import replace

from irscope.api.sources import Source, read
from irscope.history.tree import History
from irscope.ir.verdict import Verdict
from irscope.parser.large_constants import with_weights
from irscope.session.opening import numbered_step
from irscope.session.origin import Options, Origin
from irscope.session.status import Status
from irscope.support.errors import UserError
from irscope.support.theme import load_theme
from irscope.worker.client import Resident, Worker

_STATUS = {"different": Status.FAULT, "unknown": Status.UNCHECKED, "same": Status.CLEAN}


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
    """
    Options.of(chunk, opt)
    diff: list[str] = []
    notices: list[str] = []
    verdicts, svg = [], None
    with nullcontext(worker) if worker else Worker() as worker:
        sides = [_side(*each) for each in _read_both(before, after, step)]
        pair = Resident(worker, lambda: worker.jobs.file_pair(sides[0], sides[1], opt)).get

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


def _read_both(
    before: Source, after: Source, step: int | tuple[int, int] | None
) -> list[tuple[Origin, History | None]]:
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
