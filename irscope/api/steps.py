"""`irscope.find` and `irscope.follow`: questions across the steps of a log, a walkthrough or a pipeline."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from irscope.api.sources import Source, read
from irscope.history.tree import History, Step
from irscope.history.walkthrough import write_walkthrough
from irscope.lineage.addressing import Address, ops_at, ops_from
from irscope.lineage.follow import Relative, Stage, descendants, origin
from irscope.lineage.locations import Location
from irscope.lineage.search import Hit, search
from irscope.session.identify import numbered_step
from irscope.session.origin import Options
from irscope.session.session import Session
from irscope.support.errors import UserError


@dataclass(frozen=True)
class Pipeline:
    """Passes to run first, a step for each rewrite. No step is checked."""

    flags: Sequence[str] | str
    opt: str | None = None
    chunk: int | None = None
    timeout: float = 60
    on_notice: Callable[[str], None] = lambda _: None


@dataclass(frozen=True)
class Lineage:
    step: Step
    op: Relative
    origin: list[Stage]
    """The forms that it had, the earliest first. The last is the step that made it as it is."""
    became: list[Stage]
    left: Stage
    """What there is of it at the last step."""


def find(
    source: Source,
    text: str = "",
    *,
    function: str = "",
    step: int | None = None,
    pipeline: Pipeline | None = None,
    save: Path | None = None,
) -> list[Hit]:
    """The steps at which the number of lines that hold `text` changes; with none, every change.

    A log is searched up to `step`; a pipeline starts there. `save` names a walkthrough. Raises UserError.
    """
    if "\n" in text:
        raise UserError("lines are searched one at a time, so the text cannot hold a line break")
    with _steps_of(source, step, pipeline) as (history, start):
        hits = search(history, history.path(history.current)[start.depth :], text, function)
        if save:
            write_walkthrough(history, save)
    # A log's first dump shows a pass's work. An input is no step.
    return [hit for hit in hits if hit.step is not start or (start.kind == "dump" and not pipeline)]


def follow(source: Source, at: str, *, step: int | None = None, pipeline: Pipeline | None = None) -> Lineage:
    """Where an op came from and what it became. Raises UserError.

    It is looked for in `step`; or else in the last step, and then in the first that has it.
    """
    with _steps_of(source, None, pipeline) as (history, _):
        here = history.current if step is None else numbered_step(history, step, "it")
        return lineage_in(history, here, at, or_earlier=step is None)


def lineage_in(history: History, step: Step, at: str, or_earlier: bool = False) -> Lineage:
    address = Address.parse(at)

    def candidates() -> Iterator[Step]:
        yield step
        if or_earlier and not address.target.isdigit():
            hits = search(history, history.path(step), address.target, address.function)
            yield from (hit.step for hit in hits if hit.change > 0)

    for here in candidates():
        if op := address.among(ops_at(history, here)):
            earlier = origin(history, here, op.row)
            return Lineage(here, Relative.of(op), earlier, *descendants(history, here, op.row))
    raise UserError(f"there is no {at} in {'any step' if or_earlier else f'step {step.number}'}")


def located_at(
    source: Source, place: str, *, step: int | None = None, pipeline: Pipeline | None = None
) -> Stage:
    """The ops of a step whose `loc(...)` names a place, such as `model.py:3`. Raises UserError."""
    with _steps_of(source, None, pipeline) as (history, _):
        here = history.current if step is None else numbered_step(history, step, "it")
        ops = ops_at(history, here)
    if not any(op.location.places for op in ops):
        raise UserError(f"step {here.number} has no locations: print the IR with --mlir-print-debuginfo")
    return Stage(here, list(map(Relative.of, ops_from(ops, Location.parse(place)))))


@contextmanager
def _steps_of(source: Source, step: int | None, pipeline: Pipeline | None) -> Iterator[tuple[History, Step]]:
    """A history that is on its last step, and the step that a pipeline started from or else the root."""
    opened, history = read(source, step=step)
    if pipeline is None:
        if history is None:
            raise UserError(f"{opened.name} has no steps: give a log, a walkthrough, or pass flags after --")
        yield history, history.root
        return
    from irscope.bindings.opt_tool import is_compiler
    from irscope.tracing.compiler import compiled
    from irscope.tracing.runner import Runner
    from irscope.tracing.trace import Trace

    with ExitStack() as resources:
        session = resources.enter_context(Session(opened, Options.of(pipeline.chunk, pipeline.opt), history))
        if len(opened.chunks) > 1 and not pipeline.chunk:
            pipeline.on_notice(
                f"using chunk {session.chunk} of {len(opened.chunks)}; --chunk N picks another"
            )
        runner = Runner(pipeline.opt, pipeline.timeout)
        resources.callback(runner.cancel)
        flags = shlex.split(pipeline.flags) if isinstance(pipeline.flags, str) else pipeline.flags
        if is_compiler(pipeline.opt):
            log = compiled(session, runner, flags)
            log.history.move_to(log.all_dumps()[-1])
            yield log.history, log.history.root
            return
        trace, history = Trace.run(session, runner, flags), session.history
        last = trace.start
        for each in trace.rewrites():
            last = trace.add(each)
            for failure in (found for found in each.findings if found.is_error):
                pipeline.on_notice(f"step {each.number}, {each.title}: {failure.message}")
        history.move_to(last)
        yield history, trace.start
