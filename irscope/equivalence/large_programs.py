"""The verdict on two large programs: a proof by regions, or else runs and where the proof stopped."""

from collections.abc import Callable, Sequence
from time import monotonic

from msgspec.structs import replace

from irscope.equivalence import proof_text
from irscope.equivalence.decide import sides_of
from irscope.equivalence.entries import Entry, paired
from irscope.equivalence.signature_attributes import added_promises
from irscope.equivalence.static_differences import static_difference
from irscope.ir.program import Program
from irscope.ir.verdict import Verdict
from irscope.prover.encoder import is_elided_constant
from irscope.prover.outcome import ASSUMPTIONS, NoProof, Proved
from irscope.prover.regions.compose import Composed, prove_by_regions

_SECONDS = 20.0
_FEWEST_OPS = 100
"""A function with fewer is proved in one piece."""
_SAME_DATA = "Where a constant's data is elided, it is taken to be the same in both files."


def compare_models(before: Program, after: Program, otherwise: Callable[[], Verdict]) -> Verdict:
    """`otherwise` gives the verdict of small programs, and that of the runs."""
    verdict = _verdict(before, after, otherwise)
    if verdict.kind == "proved" and any(map(is_elided_constant, after.ops.values())):
        return replace(verdict, explanation=f"{verdict.explanation}\n{_SAME_DATA}")
    return verdict


def _verdict(before: Program, after: Program, otherwise: Callable[[], Verdict]) -> Verdict:
    pairs, problems = paired(before, after)
    is_large = any(len(old.ops) >= _FEWEST_OPS for old, _ in pairs)
    is_dispatched = any(side.is_dispatched for pair in pairs for side in pair)
    if problems or is_dispatched or not is_large or any(any(added_promises(*pair)) for pair in pairs):
        return otherwise()
    deadline, proofs = monotonic() + _SECONDS, []
    for pair in pairs:
        composed = prove_by_regions(*sides_of(*pair), deadline - monotonic(), trusts_names=True)
        if isinstance(composed.outcome, NoProof):
            return _with_reason(otherwise(), composed)
        proofs.append(composed)
    if static_difference(before, after):
        return otherwise()
    proved = _proved(proofs, [old for old, _ in pairs])
    # What follows a reduction can magnify an allowance, which only a run would show.
    if proved.allowances and ((ran := otherwise()).verdict == "different" or ran.reason == "assumption"):
        return ran
    return proved


def _proved(proofs: Sequence[Composed], entries: Sequence[Entry]) -> Verdict:
    outcomes = [each.outcome for each in proofs if isinstance(each.outcome, Proved)]
    allowances = tuple(sorted({name for outcome in outcomes for name in outcome.allowances}))
    verdict = proof_text.proved(Proved(allowances), entries[0])
    label = entries[0].label if len(entries) == 1 else f"all {len(entries)} functions"
    regions, unlike = sum(each.regions for each in proofs), sum(each.proofs for each in proofs)
    how = f"Regions that differ: {regions}. Proofs that they took: {unlike}. All other ops pair up unchanged."
    lines = (f"{label}: {verdict.explanation}" if label else verdict.explanation, how, ASSUMPTIONS)
    return replace(verdict, explanation="\n".join(lines))


def _with_reason(ran: Verdict, composed: Composed) -> Verdict:
    if ran.kind == "proved" or not (op := composed.stuck_at) or not op.line:
        return ran
    place = f"the {op.name} on line {op.line} of the later IR"
    if ran.kind == "different":
        return replace(ran, explanation=f"{ran.explanation}\nThe first op that is not proved is {place}.")
    why = ", where the solver suspects a difference" if composed.may_differ else ""
    return replace(ran, explanation=f"{ran.explanation}\nThe proof by regions stopped at {place}{why}.")
