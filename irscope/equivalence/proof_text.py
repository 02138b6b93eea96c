"""Puts the prover's answers in words."""

from collections.abc import Iterable

from msgspec.structs import replace

from irscope.equivalence.entries import Entry
from irscope.ir.types import shaped
from irscope.ir.verdict import NoProofReason, Verdict
from irscope.prover.guard import Guard, Size
from irscope.prover.outcome import Allowance, Proved

_UP_TO: dict[Allowance, str] = {
    "sign of zero": "the sign of a zero",
    "reordering": "the order of a float reduction",
}
_MAGNIFIED = "That allowance is for a reduction's own result. A later op, such as a division, can magnify it."
_WHY_NOT: dict[NoProofReason, str] = {
    "op": "the prover does not model {}",
    "attribute": "the prover does not model the attribute {}",
    "type": "the prover does not model {}",
    "control flow": "the prover does not model loops or branches between blocks",
    "invalid": "the prover could not read the ops",
    "signature": "the two take or give values in different ways",
    "vacuous": "the earlier IR has a result that is never defined, or is defined only on empty inputs",
    "undecided": "the solver gave no answer in its time",
    "unconfirmed": "the solver suspects a difference, which no run showed to be more than rounding",
}


def up_to(allowances: Iterable[Allowance]) -> str:
    allowed = " and ".join(_UP_TO[name] for name in allowances)
    return f", up to {allowed}" if allowed else ""


def proved(proof: Proved, before: Entry) -> Verdict:
    shapes = (shaped(value.type) for value in before.inputs)
    sizes = " and sizes" if any(shape and not shape.is_static for shape in shapes) else ""
    headline = f"proved for all inputs{sizes}{up_to(proof.allowances)}"
    text = f"{headline}\n{_MAGNIFIED}" if proof.allowances else headline
    return Verdict("same", text, allowances=proof.allowances, basis="proof")


def unproved(ran: Verdict, reason: NoProofReason, subject: str) -> Verdict:
    ran = replace(ran, no_proof=reason, unmodelled=subject)
    headline, *rest = ran.explanation.split("\n")
    return replace(ran, explanation="\n".join([f"{headline}; {why_unproved(ran)}", *rest]))


def why_unproved(ran: Verdict) -> str:
    return f"no proof, as {_WHY_NOT[ran.no_proof].format(ran.unmodelled or 'one of the ops')}"


def guarded(different: Verdict, guard: Guard, before: Entry) -> Verdict:
    """The guard goes right under the headline, where a pane that is cut short still shows it."""
    condition = _condition(guard, before) + up_to(guard.allowances)
    headline, *rest = different.explanation.split("\n")
    lines = [f"Proved right only if {condition}.", *[_MAGNIFIED] * bool(guard.allowances)]
    return replace(different, explanation="\n".join([headline, *lines, *rest]), guard=condition)


def _condition(guard: Guard, before: Entry) -> str:
    def named(size: Size | int) -> str:
        if isinstance(size, int):
            return str(size)
        label = before.inputs[size.input].label
        return label if size.dim is None else f"dim {size.dim} of {label}"

    verb = {"at least": "is at least", "multiple of": "is a multiple of"}.get(guard.relation, guard.relation)
    return f"{named(guard.size)} {verb} {named(guard.other)}"
