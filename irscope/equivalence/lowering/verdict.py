"""The verdict on entries that hold StableHLO, TOSA or torch ops."""

from collections.abc import Mapping

from msgspec.structs import replace

from irscope.equivalence import proof_text
from irscope.equivalence.decide import Context, attempt_proof, decide
from irscope.equivalence.entries import Entry
from irscope.equivalence.lowering.doubts import Side, doubt_of_difference, doubt_of_same
from irscope.equivalence.lowering.inline import inlined, needs_lowering
from irscope.equivalence.lowering.isolate import isolate
from irscope.equivalence.lowering.pipelines import lowerings
from irscope.interpreter.faults import Stopped
from irscope.ir.verdict import Verdict
from irscope.prover.outcome import Proved


def decide_by_lowering(
    before: Entry, after: Entry, weights: Mapping[str, str], deadline: float, context: Context
) -> Verdict:
    # Ops that stay as they are need no meaning.
    if (
        isinstance(outcome := attempt_proof(before, after, deadline, context), Proved)
        and not outcome.allowances
    ):
        return proof_text.proved(outcome, before)
    try:
        sides = side_of(before), side_of(after)
        ops = {
            each.text: side.entry.program.ops[key] for side in sides for key, each in side.isolated.items()
        }
        found = lowerings(ops, deadline)
        old, new = (inlined(side.entry, side.isolated, found) for side in sides)
    except Stopped as stopped:
        return stopped.as_unknown()
    verdict = decide(old, new, weights, deadline, context)
    if verdict.verdict == "same" and (doubt := doubt_of_same(*sides, found)):
        return Verdict(
            "unknown", f"{doubt}\nAfter the bundled lowering, no difference was found.", "lowering"
        )
    if verdict.verdict == "different" and (doubt := doubt_of_difference(*sides)):
        return Verdict("unknown", f"{doubt}\nAfter the bundled lowering, {verdict.explanation}", "lowering")
    if not ops:
        return verdict
    dialects = " and ".join(sorted({op.name.partition(".")[0] for op in ops.values()}))
    rests = f"This rests on the bundled lowering of each {dialects} op to linalg."
    return replace(verdict, explanation=f"{verdict.explanation}\n{rests}")


def side_of(entry: Entry) -> Side:
    program = entry.program
    return Side(entry, {op.id: isolate(program, op) for op in entry.ops if needs_lowering(program, op)})
