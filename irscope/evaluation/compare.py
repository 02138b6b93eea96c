"""Whether two programs compute the same."""

import time
from collections.abc import Mapping
from types import MappingProxyType

from irscope.evaluation.check import check, counted
from irscope.evaluation.entries import Pairing, paired
from irscope.model.program import Program
from irscope.model.verdict import Verdict

SECONDS = 60.0
_NO_WEIGHTS: Mapping[str, str] = MappingProxyType({})
_EVIDENCE = "This is evidence, not proof."


def compare_programs(
    before: Program, after: Program, weights: Mapping[str, str] = _NO_WEIGHTS, seconds: float = SECONDS
) -> Verdict:
    """`weights` holds the literals that the programs' texts leave out."""
    return _verdict_on(paired(before, after), weights, time.monotonic() + seconds)


def _verdict_on(pairing: Pairing, weights: Mapping[str, str], deadline: float) -> Verdict:
    unknown, same, runs = list(pairing.problems), [], 0
    for place, (before, after) in enumerate(pairing.pairs):
        # One slow function leaves time for those after it.
        share = (deadline - time.monotonic()) / min(len(pairing.pairs) - place, 3)
        verdict, agreed = check(before, after, weights, time.monotonic() + share)
        explanation = f"{before.label}: {verdict.explanation}" if before.label else verdict.explanation
        if verdict.verdict == "different":
            return Verdict("different", explanation)
        (same if verdict.verdict == "same" else unknown).append(explanation)
        runs += agreed
    if unknown:
        return Verdict("unknown", "\n".join(unknown + same))
    summary = [f"same on {counted(runs, 'run')} of {len(same)} functions"] if len(same) > 1 else []
    return Verdict("same", "\n".join([*summary, *same, _EVIDENCE]))
