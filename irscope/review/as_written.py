"""Puts a file's cases, as their author wrote them, through its RUN lines, the user's flags or patterns."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from irscope.ir.offers import USER_GROUP, PatternInfo
from irscope.ir.verdict import Verdict
from irscope.lit.cases import LitCase, cases_of
from irscope.lit.outputs import FlagsRefused, Output, Tool
from irscope.lit.records import Check
from irscope.lit.run_lines import RunLine, Stage, is_for_reading, run_lines
from irscope.parser.large_constants import with_weights
from irscope.review.records import UNCHANGED, Base, Result, ReviewedCase, Settings
from irscope.review.workers import Workers
from irscope.session.origin import Options, Origin
from irscope.session.saving import whole_text
from irscope.session.session import Session
from irscope.support.errors import Cancelled, UserError
from irscope.tracing.runner import Runner
from irscope.tracing.tracer import Tracer
from irscope.variations.promises import doubt_of_a_difference
from irscope.variations.records import Rewriter

_EXPECTED = Verdict("unknown", "the case expects an error, so there is no output")


@dataclass(frozen=True)
class LitFile:
    name: str
    text: str
    folder: Path = Path()


class FileReview:
    """`cases` are there at once, and `run` fills them in. Raises UserError."""

    def __init__(self, file: LitFile, settings: Settings, workers: Workers) -> None:
        self.file, self.workers = file, workers
        self.rewriter, self.base, self.seconds = settings.rewriter, settings.base, settings.seconds
        self._all = cases_of(file.text)
        self._cases = {
            index: ReviewedCase(file.name, each.name, each.line, each.text, _function_of(each))
            for index, each in enumerate(self._all)
            if each.name
        }
        self.cases = list(self._cases.values())
        if not self.cases:
            raise UserError(f"{file.name} holds no IR")

    def run(self) -> None:
        if self.rewriter.is_of_patterns:
            self.workers.each("applying the patterns", self._apply_patterns, self.cases)
        else:
            self.workers.expect(len(self.cases))
            self._run_tool(self._run_lines())
        pending = [(case, each) for case in self.cases for each in case.results if each.output]
        self.workers.each(
            "comparing values", self._compare, [each for each in pending if each[1].values != UNCHANGED]
        )
        differing = [
            (case, each)
            for case in self.cases
            for each in case.results
            if each.base and each.base.changed is not False
        ]
        self.workers.each("comparing with the base", self._compare_with_base, differing)

    def _run_lines(self) -> list[RunLine]:
        lines, flags = run_lines(self.file.text, self.file.folder), self.rewriter.flags
        if flags:
            own = [line for line in lines if line.stages and line.runs(flags)]
            return own or [RunLine(0, (Stage(flags, splits=True),))]
        if not any(line.stages for line in lines):
            raise UserError(
                f"{self.file.name} has no RUN line for an *-opt tool: give pass flags after --, or --patterns"
            )
        return lines

    def _run_tool(self, lines: Sequence[RunLine]) -> None:
        tool, base = (self._tool(each) for each in (self.rewriter.tool, self.base))
        refusals = []
        for line in lines:
            label = shlex.join(line.passes) or f"the RUN line at line {line.line}"
            self.workers.progress(f"running {tool.name} {label}")
            results = {
                index: Result(Rewriter(line.passes, self.rewriter.tool), label) for index in self._cases
            }
            try:
                if not line.stages:
                    raise FlagsRefused(line.unsupported)
                self._fill(tool, line, results)
                if self.base:
                    self._fill_base(base, line, results)
            except FlagsRefused as error:
                refusals.append(error)
                for result in results.values():
                    result.error, result.values = str(error), Verdict("unknown", str(error))
                    result.check = Check("unchecked", str(error), line.line, "RUN") if line.checks else None
            for index, result in results.items():
                self._cases[index].results.append(result)
        if len(refusals) == len(lines):
            raise UserError(f"{self.file.name}: {refusals[0]}")

    def _tool(self, name: str | None) -> Tool:
        return Tool(name, self.file.text, self._all, self.seconds, self.workers.poll)

    def _fill(self, tool: Tool, line: RunLine, results: dict[int, Result]) -> None:
        stage = _as_one_stage(line)
        outputs = tool.outputs(stage).cases
        reading = tuple(filter(is_for_reading, stage.passes))
        inputs = tool.outputs(Stage(reading, splits=stage.splits)).cases
        checks = tool.checks(line, self.workers.checks) if line.checks else None
        for index, result in results.items():
            output = outputs[index]
            result.input, result.output, result.died = inputs[index].text, output.text, output.died
            result.check = checks[index] if checks else None
            if not output.text:
                result.error, result.expects_error = _placed(output), not output.error
                why = "the tool gave no IR" if result.input else "the tool rejects the case"
                result.values = Verdict("unknown", f"{why}: {result.error}") if output.error else _EXPECTED
            elif output.text == result.input:
                result.values = UNCHANGED

    def _fill_base(self, base: Tool, line: RunLine, results: dict[int, Result]) -> None:
        try:
            outputs = base.outputs(_as_one_stage(line)).cases
        except FlagsRefused as error:
            for result in results.values():
                result.base = Base(error=str(error))
            return
        for index, result in results.items():
            output = outputs[index]
            result.base = Base(output.text, "" if output.text else _placed(output))
            if not (output.text and result.output):
                result.base.changed = (output.text, bool(result.base.error)) != (
                    result.output,
                    bool(result.error),
                )
            elif output.text == result.output:
                result.base.changed = False

    def _apply_patterns(self, case: ReviewedCase) -> None:
        patterns, names = self.rewriter.patterns, self.rewriter.names
        label = ", ".join(names) or (patterns.name if patterns else "")
        result = Result(self.rewriter, label, case.text)
        origin, options = (
            Origin(case.name, data=case.text.encode()),
            Options(None, self.rewriter.tool, patterns),
        )
        with self.workers.lent() as worker:
            # A fault in the patterns' file is no one case's.
            if not (wanted := names or _own_names(worker.jobs.workspace(patterns).pattern_infos())):
                raise UserError(f"{label} defines no pattern")
            try:
                with Session(origin, options, None, worker) as session:
                    if error := next((each for each in session.findings if each.is_error), None):
                        raise UserError(f"the case is not valid: {error.message}")
                    count, stopped = session.apply_to_fixed_point(wanted)
                    if stopped:
                        raise UserError(stopped)
                    history = session.history
                    result.input = with_weights(history.text_of(history.root), history.weights)
                    result.output = whole_text(session)
                    result.values = result.values if count else UNCHANGED
            except Cancelled:
                raise
            except UserError as error:
                result.error, result.values = str(error), Verdict("unknown", str(error))
        case.results.append(result)

    def _compare(self, item: tuple[ReviewedCase, Result]) -> None:
        case, result = item
        names = ("the case", "its output")
        result.values = (
            self.workers.compared(case.text, result.output, names, self.rewriter.tool) or UNCHANGED
        )
        if result.values.verdict == "different":
            doubt = doubt_of_a_difference(case.text, result.rewriter.flags)
            result.values = Verdict("unknown", doubt) if doubt else result.values

    def _compare_with_base(self, item: tuple[ReviewedCase, Result]) -> None:
        case, result = item
        base = result.base
        assert base
        if base.output and result.output:
            names = ("the base's output", "the output")
            base.values = self.workers.compared(base.output, result.output, names, self.rewriter.tool)
            base.changed = base.values is not None
        if base.changed:
            base.fired_before = self._fired(self.base, case, result)
            base.fired_after = self._fired(self.rewriter.tool, case, result)

    def _fired(self, tool: str | None, case: ReviewedCase, result: Result) -> list[str] | None:
        try:
            tracer = Tracer(
                Runner(tool, self.seconds, closed=self.workers.stop), case.text, result.rewriter.flags
            )
            return [tracer.maker(span) for span in tracer.rewrites() if not tracer.is_unchanged(span)]
        except Cancelled:
            raise
        except UserError:
            return None


def apply_patterns(rewriter: Rewriter, session: Session) -> None:
    """Takes the steps that a review took, if they are those of patterns."""
    if rewriter.is_of_patterns:
        session.apply_to_fixed_point(rewriter.names or _own_names(session.pattern_infos()))


def _own_names(infos: Sequence[PatternInfo]) -> list[str]:
    return [each.name for each in infos if each.group == USER_GROUP]


def _function_of(case: LitCase) -> str:
    return "" if case.is_chunk else case.functions[0].removeprefix("@")


def _as_one_stage(line: RunLine) -> Stage:
    """Its passes, printed in the ordinary way."""
    first = line.stages[0]
    return Stage(line.passes, (), first.verifying, first.splits)


def _placed(output: Output) -> str:
    return f"line {output.line}: {output.error}" if output.error and not output.died else output.error
