"""Whether the lit test that is traced passes, if the pipeline is one of its RUN lines."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from irscope.lit.cases import LitCase, cases_of
from irscope.lit.outputs import FlagsRefused, Tool
from irscope.lit.records import Check, Rows
from irscope.lit.run_lines import run_lines
from irscope.session.session import Session
from irscope.support.errors import WorkerLost
from irscope.tracing.runner import Runner
from irscope.worker.client import Worker, within

_MATCHING_SECONDS = 30


def checked_in(
    worker: Worker,
    text: str,
    arguments: Sequence[str],
    cases: Sequence[LitCase],
    output: str,
    rows: Sequence[Rows | None],
) -> list[Check]:
    """Only the end of its process stops a regex that backtracks."""
    try:
        jobs = within(_MATCHING_SECONDS, worker.jobs).matching
        return list(jobs.check_cases(text, arguments, cases, output, rows))
    except WorkerLost as error:
        return [Check("unchecked", f"the CHECK lines were not matched: {error}")] * len(cases)


def failing_check(session: Session, runner: Runner, flags: Sequence[str]) -> Check | None:
    """Of the open chunk, as the file has it."""
    origin = session.origin
    key = runner.path, tuple(flags), origin.data
    if key not in origin.failing_checks:
        text, folder = origin.given_text or "", origin.path.parent if origin.path else Path()
        lines = [line for line in run_lines(text, folder) if line.checks and line.stages and line.runs(flags)]
        cases = cases_of(text) if lines else []
        tool = Tool(runner.tool, text, cases, runner.seconds, runner.stop_if_cancelled)
        failing: dict[int, Check] = {}
        for line in lines:
            try:
                checks = tool.checks(line, partial(checked_in, session.worker))
            except FlagsRefused:
                continue
            for number, (case, check) in enumerate(zip(cases, checks), 1):
                if check.answer == "fail":
                    failing.setdefault(number if case.is_chunk else 1, check)
        origin.failing_checks[key] = failing
    return origin.failing_checks[key].get(session.chunk or 1)
