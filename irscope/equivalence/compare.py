"""Whether two programs, or a program before and after a step, compute the same."""

import time
from collections.abc import Iterator, Mapping, Sequence, Set
from functools import cached_property
from types import MappingProxyType

from msgspec.structs import replace

from irscope.dialects.frontends.common import is_frontend
from irscope.equivalence import proof_text
from irscope.equivalence.decide import Context, attempt_proof, decide
from irscope.equivalence.entries import Entry, paired
from irscope.equivalence.kernels import is_left_alone, launchers
from irscope.equivalence.slicing.excerpt import Excerpt, FunctionExcerpt, excerpt
from irscope.equivalence.slicing.parts import Part, Side
from irscope.equivalence.static_differences import static_difference
from irscope.ir.change import Change
from irscope.ir.ops import NONE
from irscope.ir.program import Program
from irscope.ir.verdict import Verdict
from irscope.prover.outcome import ASSUMPTIONS, Proved
from irscope.support.messages import some_of

SECONDS = 60.0
STEP_SECONDS = 20.0
_NO_WEIGHTS: Mapping[str, str] = MappingProxyType({})
_EVIDENCE = "This is evidence, not proof."
_NOTHING_RUNS = "the step changes no op that runs"
_WHOLE_SHARE = 0.8
_TOO_LARGE = "it is too large to run for one step; `irscope compare` runs whole functions"
_GUESS = "the step changes several places, where old and new values differ but may be wrongly paired"


def compare_programs(
    before: Program,
    after: Program,
    weights: Mapping[str, str] = _NO_WEIGHTS,
    seconds: float = SECONDS,
    touched: Set[int] | None = None,
) -> Verdict:
    """`weights` holds the literals that the programs' texts leave out.

    If the two share their ids and `touched` are the ops that differ, IREE's other functions are not run.
    """
    pairs, problems = paired(before, after)
    if touched is not None:
        pairs = [pair for pair in pairs if not all(is_left_alone(side, touched) for side in pair)]
    verdicts = [Verdict("unknown", problem, "unpaired") for problem in problems]
    for (first, second), deadline in zip(pairs, _deadlines(len(pairs), seconds)):
        verdicts.append(_labelled(first.label, _decide(first, second, weights, deadline, Context())))
        if verdicts[-1].is_fault:
            break
    is_checked = all(verdict.verdict != "unknown" for verdict in verdicts)
    if is_checked and (unrun := static_difference(before, after, launchers(pairs))):
        verdicts.append(Verdict("unknown", unrun, "unsupported"))
    return _concluded(verdicts) if verdicts else Verdict("same", _NOTHING_RUNS, basis="proof")


def compare_excerpt(
    cut: Excerpt,
    weights: Mapping[str, str] = _NO_WEIGHTS,
    seconds: float = STEP_SECONDS,
    shares_ids: bool = False,
) -> Verdict:
    """`shares_ids`: a constant that keeps its id keeps its data, even if that is elided."""
    if cut.programs:
        return compare_programs(*cut.programs, weights, seconds, cut.touched)
    if not cut.functions:
        return Verdict("same", _NOTHING_RUNS, basis="proof")
    functions = zip(cut.functions, _deadlines(len(cut.functions), seconds))
    return _concluded(
        [_StepCheck(item, weights, deadline, shares_ids).verdict() for item, deadline in functions]
    )


def confirm(program: Program, change: Change, weights: Mapping[str, str], seconds: float) -> Verdict:
    """The verdict on a step whose excerpt left a difference unconfirmed, from all the context there is."""
    verdict = compare_excerpt(excerpt(program, change, at_any_cost=True), weights, seconds)
    if verdict.verdict == "same" and "rounding" in verdict.allowances:
        # A deep model can shrink a real difference until it passes for rounding.
        near = compare_excerpt(excerpt(program, change), weights, seconds=STEP_SECONDS / 2)
        if near.needs_context:
            text = f"{near.explanation}\nThe whole function's results differ by no more than rounding."
            return Verdict("unknown", text, "unconfirmed")
    return replace(verdict, needs_context=False)


def _decide(
    before: Entry, after: Entry, weights: Mapping[str, str], deadline: float, context: Context
) -> Verdict:
    if not any(is_frontend(op) for side in (before, after) for op in side.ops):
        return decide(before, after, weights, deadline, context)
    # This imports MLIR, which no other check needs.
    from irscope.equivalence.lowering.verdict import decide_by_lowering

    return decide_by_lowering(before, after, weights, deadline, context)


def _deadlines(count: int, seconds: float) -> Iterator[float]:
    """One for each piece of work as it starts, so that a slow one leaves time for the rest."""
    end = time.monotonic() + seconds
    for left in range(count, 0, -1):
        now = time.monotonic()
        yield now + (end - now) / min(left, 3)


def _labelled(label: str, verdict: Verdict) -> Verdict:
    example = verdict.counterexample and replace(verdict.counterexample, function=label)
    text = f"{label}: {verdict.explanation}"
    return replace(verdict, explanation=text, counterexample=example) if label else verdict


def _concluded(verdicts: Sequence[Verdict]) -> Verdict:
    whole = _together(verdicts)
    closing = {"proved": ASSUMPTIONS, "same": _EVIDENCE}.get(whole.kind)
    return replace(whole, explanation=f"{whole.explanation}\n{closing}") if closing else whole


def _together(verdicts: Sequence[Verdict]) -> Verdict:
    different, unknown, same = (
        [verdict for verdict in verdicts if verdict.verdict == kind]
        for kind in ("different", "unknown", "same")
    )
    # One that needs aliasing may count as a mere warning, so it must not stand for what was not checked.
    different.sort(key=lambda verdict: (verdict.needs_aliasing, verdict.needs_context))
    if different and not (different[0].needs_aliasing and unknown):
        return different[0]
    lines = [verdict.explanation for verdict in unknown + different + same]
    if unknown:
        leading = next((verdict for verdict in unknown if verdict.needs_context), unknown[0])
        return replace(leading, explanation="\n".join(lines))
    unproved = [verdict for verdict in same if verdict.kind == "same"]
    if len(same) > 1:
        why = f"; {proof_text.why_unproved(unproved[0])}" if unproved else ""
        lines.insert(0, _summary(len(same), len(same) - len(unproved)) + why)
    allowances = tuple(dict.fromkeys(name for verdict in same for name in verdict.allowances))
    weakest = (unproved or same or [Verdict("same", "")])[0]
    runs = sum(verdict.runs for verdict in unproved)
    return replace(weakest, explanation="\n".join(lines), allowances=allowances, runs=runs)


def _summary(functions: int, proved: int) -> str:
    if proved == functions:
        return f"proved for all {functions} functions"
    if proved:
        return f"proved for {proved} of {functions} functions, and same on the runs of the rest"
    return f"same on the runs of all {functions} functions"


class _StepCheck:
    """Agreement on free inputs settles it. A difference must hold in all the context that can be run."""

    def __init__(
        self, function: FunctionExcerpt, weights: Mapping[str, str], deadline: float, shares_ids: bool
    ) -> None:
        self.function, self.weights, self.deadline, self.shares_ids = function, weights, deadline, shares_ids
        self.tried: list[Part] = []
        self.unknown: list[tuple[Part, Verdict]] = []
        self.suspect: tuple[Part, Verdict] | None = None
        """The part with the most context that has differed."""

    def verdict(self) -> Verdict:
        verdict = self._first_verdict()
        # The touched ops alone may have a proof, where the function or the loop around them has none.
        for part in self.function.near if verdict.kind == "same" else ():
            if not any(part is tried for tried in self.tried):
                before, after = _entry(part.before, part), _entry(part.after, part)
                outcome = attempt_proof(before, after, self.deadline, self._context(part))
                if isinstance(outcome, Proved):
                    return _labelled(self.function.label, _limited(proof_text.proved(outcome, before), part))
        return verdict

    def _context(self, part: Part) -> Context:
        is_excerpt = part.function == NONE or bool(part.cut)
        return Context(is_excerpt, self.shares_ids, is_excerpt and part.passes_on_nans)

    def _first_verdict(self) -> Verdict:
        function = self.function
        if function.wholes_first and self.whole.verdict != "unknown":
            return self.whole
        if same := self._agreement(function.near, len(function.parts)):
            return same
        if self.whole.verdict != "unknown":
            return self.whole
        return self._agreement(function.around, len(function.around)) or self._unsettled()

    @cached_property
    def whole(self) -> Verdict:
        if not (wholes := self.function.wholes):
            return Verdict("unknown", _TOO_LARGE, "too large")
        shares = _deadlines(len(wholes), _WHOLE_SHARE * (self.deadline - time.monotonic()))
        return _together([_labelled(part.label, self._run(part, end)) for part, end in zip(wholes, shares)])

    def _run(self, part: Part, deadline: float) -> Verdict:
        self.tried.append(part)
        entries = _entry(part.before, part), _entry(part.after, part)
        return _limited(_decide(*entries, self.weights, deadline, self._context(part)), part)

    def _agreement(self, parts: Sequence[Part], shares: int) -> Verdict | None:
        """Runs the parts until one gives a verdict, which is returned if it is "same"."""
        for part, end in zip(parts, _deadlines(shares, self.deadline - time.monotonic())):
            verdict = self._run(part, end)
            if verdict.verdict == "same":
                return _labelled(self.function.label, verdict)
            if verdict.verdict == "different":
                self.suspect = part, verdict
                break
            self.unknown.append((part, verdict))
        return None

    def _unsettled(self) -> Verdict:
        """When no part has agreed, and the whole has given no verdict."""
        function, label = self.function, self.function.label
        if self.suspect is None:
            return _labelled(label, min(self.unknown, key=lambda item: _is_guess(item[0], function))[1])
        part, verdict = self.suspect
        doubts = [self.whole, *(_labelled(label, item) for _, item in self.unknown)]
        if part.inside and (unreached := next((item for item in doubts if item.reason == "unreached"), None)):
            text = f"{unreached.headline}\nRun by themselves, the touched ops differ: {verdict.explanation}"
            return replace(unreached, explanation=text)
        if _is_guess(part, function):
            text = f"{_GUESS}\nThe whole gave no verdict: {self.whole.explanation}"
            return _labelled(label, Verdict("unknown", text, "unpaired"))
        return _labelled(label, _qualified(verdict, part))


def _limited(verdict: Verdict, part: Part) -> Verdict:
    """Equal values stay equal whatever is done with them, which nearly equal ones need not."""
    if not (verdict.kind == "proved" and verdict.allowances and part.passed_on):
        return verdict
    headline, _, rest = verdict.explanation.partition("\n")
    limit = f"{headline}, as far as {some_of(part.passed_on, 4)}\n{rest} The ops after it were not examined."
    return replace(verdict, explanation=limit)


def _is_guess(part: Part, function: FunctionExcerpt) -> bool:
    """Whether a value may only have been compared with the wrong one, such as its like in another layer."""
    deciding = [part] if any(part is near for near in function.near) else [part, function.near[0]]
    return all(each.passed_on and not each.is_one_place for each in deciding)


def _qualified(verdict: Verdict, part: Part) -> Verdict:
    """A difference is no more than a doubt if ops that were not run could hide it."""
    if part.doubtful:
        values = some_of(part.doubtful, 4)
        doubt = f"the touched ops differ for values of {values} that the program may never have"
        return replace(
            verdict,
            verdict="unknown",
            explanation=f"{doubt}\n{verdict.explanation}",
            reason="out of context",
            needs_aliasing=False,
        )
    lines = [verdict.explanation]
    if part.cut:
        lines.append(f"Only the ops around the step were run, with seeded values for {some_of(part.cut, 4)}.")
    if part.inside:
        lines.append(f"The {part.inside} around them was not run, and may never reach them with such values.")
    if part.passed_on:
        lines.append(f"The ops after {some_of(part.passed_on, 4)} were not run, and may hide the difference.")
    if part.inside or part.passed_on:
        text = "by themselves the touched ops differ: " + "\n".join(lines)
        return replace(
            verdict,
            verdict="unknown",
            explanation=text,
            reason="unconfirmed",
            needs_aliasing=False,
            needs_context=True,
        )
    return replace(verdict, explanation="\n".join(lines), needs_context=bool(part.cut))


def _entry(side: Side, part: Part) -> Entry:
    program = Program(side.ops)
    inputs = program.root.blocks[0].arguments
    if part.function == NONE:
        return Entry(program, "", program.root.regions[0], inputs, side.outputs)
    body = program.ops[part.function].regions[0]
    return Entry(program, "", body, (*body[0].arguments, *inputs))
