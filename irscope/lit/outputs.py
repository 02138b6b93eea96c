"""What a tool makes of each case of a file, in as few runs as its failures allow."""

import re
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from itertools import accumulate
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from irscope.bindings.opt_tool import Run, execute, find_opt
from irscope.lit.cases import LitCase, Parts
from irscope.lit.records import Check, Rows, gravest
from irscope.lit.run_lines import RunLine, Stage
from irscope.support.errors import UserError

_MARKER = "// -----\n"
_SPLIT = re.compile("^// -----\n", re.MULTILINE)
# LLVM 19 counts lines from the start of the chunk.
_ERROR = re.compile(
    r"^(?:within split at <stdin>:(\d+) offset |<stdin>):(\d+):\d+: error: (.*)", re.MULTILINE
)
_BAD_PIPELINE = re.compile("PassPipeline Parser|Pass-Options-Parser")

CheckCases = Callable[[str, Sequence[str], Sequence[LitCase], str, Sequence[Rows | None]], list[Check]]


class FlagsRefused(UserError):
    """The tool fails with these flags whatever the input."""


class Output(Struct, frozen=True):
    text: str = ""
    """Empty if the tool gave no IR."""
    error: str = ""
    """Why the tool failed. With `--verify-diagnostics` there may be IR as well, or neither."""
    line: int = 0
    """Of the error, in the file."""
    died: bool = False
    rows: Rows | None = None


class Outputs(Struct, frozen=True):
    text: str
    """What FileCheck is given."""
    cases: list[Output]
    are_apart: bool = False
    """The tool rejected the file, so cases that should have been one module were given one by one."""


class Tool:
    """One tool at work on one file. Each command is run once."""

    def __init__(
        self, tool: str | None, text: str, cases: Sequence[LitCase], seconds: float, poll: Callable[[], None]
    ) -> None:
        self.path, self.text, self.cases = find_opt(tool), text, cases
        self.name, self._seconds, self._poll = Path(self.path).name, seconds, poll
        self._known: dict[tuple[Stage, ...], Outputs] = {}

    def outputs(self, *stages: Stage) -> Outputs:
        """Raises FlagsRefused."""
        if stages not in self._known:
            if len(stages) == 1:
                self._known[stages] = self._stage(stages[0], self.text, self.cases)
            else:
                given = self.outputs(*stages[:-1])
                cases = [
                    replace(case, text=each.text, lines=(case.line,))
                    for case, each in zip(self.cases, given.cases)
                ]
                made = self._stage(stages[-1], given.text, cases)
                joined = [
                    new if old.text and not old.error else old for old, new in zip(given.cases, made.cases)
                ]
                joined = [
                    replace(each, rows=(each.text and new.rows) or None)
                    for each, new in zip(joined, made.cases)
                ]
                self._known[stages] = Outputs(made.text, joined, given.are_apart or made.are_apart)
        return self._known[stages]

    def checks(self, run: RunLine, check_cases: CheckCases) -> list[Check]:
        """What lit would say of each case, if that were the only one that could fail. Raises FlagsRefused."""
        if run.unsupported:
            return [Check("unchecked", run.unsupported, run.line, "RUN")] * len(self.cases)
        outputs = self.outputs(*run.stages)
        checks = [Check("pass")] * len(self.cases)
        if outputs.are_apart and not any(each.error for each in outputs.cases):
            why = f"{self.name} fails on the file as one module, though on none of its cases"
            return [Check("unchecked", why, run.line, "RUN")] * len(self.cases)
        if run.filecheck is not None:
            rows = [each.rows for each in outputs.cases]
            checks = check_cases(self.text, run.filecheck, self.cases, outputs.text, rows)
        for index, (output, check) in enumerate(zip(outputs.cases, checks)):
            if output.error:
                checks[index] = Check("fail", output.error, output.line)
            elif outputs.are_apart and check.answer == "fail" and "#" in check.directive:
                why = "it names an alias, and another case's error kept the file from being printed whole"
                checks[index] = Check("unchecked", why, check.line, check.directive)
        # A chunk of comments is shown as no case, so the nearest answers for it.
        shown = [index for index, case in enumerate(self.cases) if case.name]
        for index, output in enumerate(outputs.cases):
            if output.error and shown and not self.cases[index].name:
                nearest = min(shown, key=lambda other: abs(other - index))
                checks[nearest] = gravest([checks[nearest], checks[index]]) or checks[nearest]
        return checks

    def _run(self, flags: Sequence[str], text: str) -> Run:
        self._poll()
        return execute([self.path, *flags], text.encode(errors="replace"), self._seconds, None, self._poll)

    def _stage(self, stage: Stage, text: str, cases: Sequence[LitCase]) -> Outputs:
        flags = (*stage.passes, *stage.printing, *stage.verifying)
        is_whole = len(cases) > 1 and not (stage.splits and cases[0].is_chunk)
        if is_whole and (whole := self._whole(flags, text, cases)):
            return whole
        outputs = self._apart(flags, cases, is_first=True)
        row = 0
        for index, (case, each) in enumerate(zip(cases, outputs)):
            if not (each.text or each.error or (stage.verifying and "expected-error" in case.text)):
                each = Output(error=f"{self.name} printed nothing", line=case.line)
            end = row + each.text.count("\n")
            outputs[index], row = replace(each, rows=(row, end) if each.text else None), end + 1
        return Outputs(_MARKER.join(each.text for each in outputs), outputs, is_whole)

    def _whole(self, flags: Sequence[str], text: str, cases: Sequence[LitCase]) -> Outputs | None:
        run = self._run(flags, text)
        if run.returncode or not (printed := run.stdout.decode(errors="replace")):
            return None
        parts, count = Parts(printed), printed.count("\n")
        starts = [0, *(each.first for each in parts.functions[1:]), count]
        places: defaultdict[str, deque[int]] = defaultdict(deque)
        for index, function in enumerate(parts.functions):
            places[function.name].append(index)
        outputs = []
        for case in cases:
            own = [places[name].popleft() for name in case.functions if places[name]]
            rows = (starts[min(own)], starts[max(own) + 1]) if own else (0, count)
            outputs.append(Output(parts.text_of(parts.rows_for(case.functions)), rows=rows))
        return Outputs(printed, outputs)

    def _apart(self, flags: Sequence[str], cases: Sequence[LitCase], is_first: bool = False) -> list[Output]:
        """In one run if it tells each case's fate. A crash takes the output of all, so they are halved."""
        texts = [case.text.removesuffix("\n") + "\n" for case in cases]
        run = self._run([*flags, *["--split-input-file"] * (len(cases) > 1)], _MARKER.join(texts))
        printed = run.stdout.decode(errors="replace")
        pieces = _SPLIT.split(printed) if len(cases) > 1 else [printed]
        errors = _errors(run, cases, texts)
        if is_first and run.returncode and not (run.died or any(pieces)):
            self._require_flags(flags)
        if run.died and len(cases) == 1:
            return [Output(error=f"{self.name} {run.ending()}", line=cases[0].line, died=True)]
        if not run.died and len(pieces) == len(cases):
            outputs = [Output(piece, *errors.get(index, ("", 0))) for index, piece in enumerate(pieces)]
            # An error with no place is of a case that printed nothing.
            silent = [index for index, each in enumerate(outputs) if not (each.text or each.error)]
            if run.returncode and len(cases) == 1 and not errors:
                return [Output(printed, run.complaint(), cases[0].line)]
            if not run.returncode or run.messages.count("error: ") == len(_ERROR.findall(run.messages)) > 0:
                return outputs
            if silent:
                for index in silent:
                    outputs[index] = self._apart(flags, [cases[index]])[0]
                return outputs
            if errors:
                return outputs
        # Each try at a hang costs the whole time limit.
        size = 1 if run.stopped else (len(cases) + 1) // 2
        return [
            each for at in range(0, len(cases), size) for each in self._apart(flags, cases[at : at + size])
        ]

    def _require_flags(self, flags: Sequence[str]) -> None:
        """A tool that takes its flags objects to `<` next. It reads a pipeline only after a valid input."""
        run = self._run(flags, "<")
        if "<stdin>" in run.messages and not _BAD_PIPELINE.search((run := self._run(flags, "")).messages):
            return
        if run.returncode:
            raise FlagsRefused(f"{self.name} {run.ending().replace(f'{self.name}: ', '')}")


def _errors(run: Run, cases: Sequence[LitCase], texts: Sequence[str]) -> dict[int, tuple[str, int]]:
    """The first error of each case that has one, and its line in the file."""
    starts = [1, *(1 + end for end in accumulate(text.count("\n") + 1 for text in texts))]
    errors: dict[int, tuple[str, int]] = {}
    for split, row, message in _ERROR.findall(run.messages) if run.returncode else ():
        # That chunk starts on the marker's line.
        line = int(row) + int(split or 1) - 1
        index = min(max(bisect_right(starts, line) - 1, 0), len(cases) - 1)
        lines = cases[index].lines
        errors.setdefault(index, (message, lines[min(max(line - starts[index], 0), len(lines) - 1)]))
    return errors
