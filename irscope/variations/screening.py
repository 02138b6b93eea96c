"""Puts inputs through a tool or through Python patterns, and says quickly which of them went wrong."""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product

from irscope.bindings.parse import errors_in, is_valid
from irscope.diagnostics.findings import updated_findings
from irscope.diagnostics.lost_attributes import lost_attributes
from irscope.driver.catalogue import Catalogue
from irscope.driver.step import step_at
from irscope.equivalence.check import check
from irscope.equivalence.compare import compare_programs
from irscope.equivalence.decide import attempt_proof
from irscope.equivalence.entries import paired
from irscope.ir.offers import USER_GROUP
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.lit.run_lines import is_for_reading
from irscope.loading.load import load_text
from irscope.parser.loaded import Loaded
from irscope.prover.outcome import Candidate, Proved
from irscope.rewrite.pattern import Pattern
from irscope.rewrite.timeout import Faulty
from irscope.support.errors import PatternFailed, StepRefused, UserError
from irscope.variations.batch import Output, as_written, notable_ops, run_all, without_details
from irscope.variations.promises import doubt_of_a_difference
from irscope.variations.records import TAG, FaultKind, Rewriter, Suspect

_PROOF_SECONDS = 1.0
_RUN_SECONDS = 1.5
_SCHEDULE = re.compile(r"^( *)transform\.named_sequence .*\{\n(?:\1 .*\n)*\1\}.*\n", re.MULTILINE)


@dataclass
class Result:
    """Of one valid input."""

    input: str
    changed: bool = False
    fired: list[str] = field(default_factory=list)
    suspects: list[Suspect] = field(default_factory=list)
    unchecked: str = ""
    """Why its values got no verdict."""
    is_undefined: bool = False
    """No run of the input itself was defined, through an op whose rules are not known."""

    def suspect(self, kind: FaultKind, likeness: str, *named: str) -> None:
        self.suspects.append(Suspect(kind, "", self.input, f"{kind} {likeness}", *named))


class Screen:
    def __init__(self, rewriter: Rewriter, *, judges: bool = True) -> None:
        """Unless it `judges`, it says only what changed."""
        self.rewriter, self.judges = rewriter, judges
        self.patterns: list[Pattern] = []
        if not rewriter.flags:
            self.catalogue = Catalogue(rewriter.patterns, rewriter.tool)
            own = [name for name, group in self.catalogue.groups.items() if group == USER_GROUP]
            self.patterns = [*map(self.catalogue.named, rewriter.names or own)]

    def results(self, texts: Sequence[str], *, leads: bool = False) -> Iterator[Result | None]:
        """None for a text that the tool's own verifier rejects. If the first `leads`, its crash ends them."""
        tool, flags = self.rewriter.tool, self.rewriter.flags
        reading = [*filter(is_for_reading, flags)]
        given = [each.text for each in run_all(tool, reading, texts, leads=leads)]
        valid = [text for text, printed in zip(texts, given) if printed]
        outputs = iter(run_all(tool, flags, valid, leads=leads) if flags else ())
        for text in given:
            yield (self._of_tool(text, next(outputs)) if flags else self._of_patterns(text)) if text else None

    def _loaded(self, text: str) -> Loaded:
        """The bundled MLIR reads most IR, and without starting a process. A schedule computes nothing."""
        text = _SCHEDULE.sub("", text)
        return load_text(text, opt=self.rewriter.tool if self.rewriter.tool and not is_valid(text) else None)

    def _of_tool(self, printed: str, output: Output) -> Result:
        """A pass that fails with an error has refused its input, which is no fault."""
        result = Result(as_written(printed), bool(output.death) or output.text not in ("", printed))
        if not (result.changed and self.judges):
            return result
        likeness = str([sorted({*notable_ops(text)}) for text in (printed, output.text)])
        if output.death or output.is_invalid:
            result.is_undefined = not self._is_defined(printed)
            likeness += "".join(without_details(each.message) for each in errors_in(output.text, None)[:1])
            if not result.is_undefined:
                result.suspect("crash" if output.death else "verifier", likeness)
            return result
        if TAG in printed and TAG not in output.text and tagged_op(printed) in notable_ops(output.text):
            result.suspect("attribute", likeness, "", tagged_op(printed))
        try:
            before, after = self._loaded(printed), self._loaded(output.text)
        except UserError as error:
            result.unchecked = str(error)
            return result
        if _differ(result, before.program, after.program, before.weights | after.weights):
            if doubt := doubt_of_a_difference(printed, self.rewriter.flags):
                result.unchecked = doubt
            else:
                result.suspect("value", likeness)
        return result

    def _is_defined(self, text: str) -> bool:
        """The shape rules do not know every op, so a run has the last word."""
        loaded = self._loaded(text)
        entries = (entry for entry, _ in paired(loaded.program, loaded.program).pairs)
        end = time.monotonic() + _RUN_SECONDS
        return all(check(entry, entry, loaded.weights, end).reason != "undefined" for entry in entries)

    def _of_patterns(self, printed: str) -> Result:
        """Each pattern takes one step at each op, so that none can hide another's fault."""
        result, loaded = Result(as_written(printed)), self._loaded(as_written(printed))
        for op, pattern in product(list(loaded.program.walk()), self.patterns):
            if pattern in self.catalogue.rooted_at(op) and not pattern.required:
                for kind, text in self._step(result, loaded, pattern, op):
                    message, _, explanation = text.partition("\n")
                    if kind in ("value", "attribute") or self._is_defined(printed):
                        result.suspect(kind, pattern.name, pattern.name, message, explanation)
        result.changed = bool(result.fired)
        return result

    def _step(
        self, result: Result, loaded: Loaded, pattern: Pattern, op: Op
    ) -> Iterator[tuple[FaultKind, str]]:
        before = loaded.program
        if isinstance(refusal := pattern.refusal(before, op), Faulty):
            yield "crash", f"{pattern.name} failed at {op.label}: {refusal}"
        try:
            step = None if refusal else step_at(self.catalogue, pattern, before, op)
        except PatternFailed as failure:
            yield "crash", str(failure)
            return
        except StepRefused:
            return
        if step:
            result.fired.append(pattern.name)
        if not (step and self.judges):
            return
        (after := before.copy()).apply(step.change)
        if errors := [found for found in updated_findings(after, step.change, ()) if found.is_error]:
            yield "verifier", f"{errors[0].message}\n{errors[0].explanation}"
            return
        for lost in lost_attributes(after, step.change, by_tool=True):
            yield "attribute", f"{lost.message}\n{lost.explanation}"
        if _differ(result, before, after, loaded.weights):
            verdict = compare_programs(before, after, loaded.weights, 5 * _RUN_SECONDS)
            if verdict.is_fault:
                yield "value", verdict.explanation


def tagged_op(text: str) -> str:
    """The name of the op that carries the tag, which its custom form may print after its body."""
    lines = text[: text.index(TAG)].split("\n")
    indent = len(lines[-1]) - len(lines[-1].lstrip())
    heads = (notable_ops(line) for line in reversed(lines) if line[indent : indent + 1] == "%")
    return next((head[0] for head in heads if head), "")


def _differ(result: Result, before: Program, after: Program, weights: Mapping[str, str]) -> bool:
    """Unlike a full comparison, it takes a proof without a run, and looks for no guard."""
    pairs, problems = paired(before, after)
    for old, new in pairs:
        outcome = attempt_proof(old, new, time.monotonic() + 2 * _PROOF_SECONDS)
        if not isinstance(outcome, Proved):
            candidate = outcome if isinstance(outcome, Candidate) else None
            verdict = check(old, new, weights, time.monotonic() + _RUN_SECONDS, candidate)
            if verdict.is_fault:
                return True
            result.is_undefined |= verdict.reason == "undefined"
            problems += [verdict.headline] * (verdict.verdict == "unknown")
    result.unchecked = result.unchecked or "".join(problems[:1])
    return False
