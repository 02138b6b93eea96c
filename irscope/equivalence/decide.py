"""The verdict on one pair of entries: a proof if there is one, and runs where they add to it."""

import time
from collections.abc import Mapping
from math import prod
from typing import NamedTuple

from irscope.equivalence import proof_text
from irscope.equivalence.check import check
from irscope.equivalence.entries import Entry
from irscope.equivalence.signature_attributes import added_promises
from irscope.ir.types import is_memref, shaped
from irscope.ir.verdict import NoProofReason, Verdict
from irscope.prover.guard import find_guard
from irscope.prover.outcome import Candidate, NoProof, Outcome, Proved
from irscope.prover.prove import prove
from irscope.prover.regions.compose import prove_by_regions
from irscope.prover.sides import Side

PROOF_SECONDS = 4.0
_GUARD_SECONDS = 3.0
_CHEAP_ELEMENTS = 1 << 16
"""A proof is checked by runs too if all the values together hold no more elements than this."""


class Context(NamedTuple):
    """How the two entries stand to the programs that they come from."""

    is_excerpt: bool = False
    """Ops that were left out may compute the inputs, and touch memory in between."""
    shares_ids: bool = False
    """A step made one from the other, and left the data of each constant as it was."""
    passes_on_nans: bool = False
    """Ops that were left out may read the bits of a NaN."""


_WHOLE = Context()


def decide(
    before: Entry, after: Entry, weights: Mapping[str, str], deadline: float, context: Context = _WHOLE
) -> Verdict:
    """A difference that a run shows always beats a proof."""
    outcome = attempt_proof(before, after, deadline, context)
    if isinstance(outcome, Proved):
        proved = proof_text.proved(outcome, before)
        # What follows a reduction can magnify an allowance, which only a run would show.
        if outcome.allowances or _is_cheap(before, after):
            ran = check(before, after, weights, deadline)
            return ran if ran.verdict == "different" or ran.reason == "assumption" else proved
        return proved
    candidate = outcome if isinstance(outcome, Candidate) else None
    ran = check(before, after, weights, deadline, candidate)
    if ran.verdict == "same":
        reason: NoProofReason = outcome.reason if isinstance(outcome, NoProof) else "unconfirmed"
        return proof_text.unproved(ran, reason, outcome.subject if isinstance(outcome, NoProof) else "")
    if candidate and ran.is_fault:
        seconds = min(_GUARD_SECONDS, deadline - time.monotonic())
        if guard := find_guard(*sides_of(before, after, context), candidate, seconds):
            return proof_text.guarded(ran, guard, before)
    return ran


def attempt_proof(before: Entry, after: Entry, deadline: float, context: Context = _WHOLE) -> Outcome:
    """Runs nothing, and leaves at least half of the time to what does."""
    if before.is_dispatched or after.is_dispatched:
        return NoProof("op", "a kernel's bindings")
    seconds = min(PROOF_SECONDS, (deadline - time.monotonic()) / 2)
    sides, end = sides_of(before, after, context), time.monotonic() + seconds
    types = (
        text
        for side in (before, after)
        for op in side.ops
        for text in (*op.operand_types, *(v.type for v in op.results))
    )
    if context.is_excerpt and any(map(is_memref, types)):
        outcome: Outcome = NoProof("type", "a memref in an excerpt")
    else:
        outcome = prove(*sides, seconds)
    # What is not modelled does no harm in an op that stays as it is.
    if isinstance(outcome, NoProof) and outcome.reason in ("op", "attribute", "type"):
        composed = prove_by_regions(*sides, end - time.monotonic()).outcome
        outcome = composed if isinstance(composed, Proved) else outcome
    if isinstance(outcome, Proved) and any(added_promises(before, after)):
        return NoProof("signature")
    return outcome


def sides_of(before: Entry, after: Entry, context: Context = _WHOLE) -> tuple[Side, Side]:
    computed = tuple(range(len(before.inputs))) if context.is_excerpt else ()
    old, new = (
        Side(
            side.program,
            side.region,
            side.inputs,
            side.outputs,
            computed,
            context.shares_ids,
            context.passes_on_nans,
        )
        for side in (before, after)
    )
    return old, new


def _is_cheap(*sides: Entry) -> bool:
    values = (value for side in sides for op in side.ops for value in side.program.operands(op))
    shapes = {value.id: shaped(value.type) for value in values}.values()
    return sum(prod(filter(None, shape.shape)) for shape in shapes if shape) <= _CHEAP_ELEMENTS
