"""Whether two programs, or a program before and after a step, compute the same."""

import time
from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType

from msgspec.structs import replace

from irscope.evaluation.check import check
from irscope.evaluation.entries import Entry, paired
from irscope.evaluation.excerpt import Excerpt, Question
from irscope.evaluation.parts import Part, Side
from irscope.model.ir import NONE
from irscope.model.program import Program
from irscope.model.verdict import Verdict

SECONDS = 60.0
STEP_SECONDS = 20.0
_NO_WEIGHTS: Mapping[str, str] = MappingProxyType({})
_EVIDENCE = "This is evidence, not proof."
_GUESS = "the step changes several places, where old and new values differ but may be wrongly paired"


def compare_programs(
    before: Program, after: Program, weights: Mapping[str, str] = _NO_WEIGHTS, seconds: float = SECONDS
) -> Verdict:
    """`weights` holds the literals that the programs' texts leave out."""
    pairs, problems = paired(before, after)
    verdicts = [Verdict("unknown", problem, "unpaired") for problem in problems]
    for (first, second), deadline in zip(pairs, _deadlines(len(pairs), seconds)):
        verdicts.append(_labelled(first.label, check(first, second, weights, deadline)))
        if verdicts[-1].verdict == "different" and not verdicts[-1].needs_aliasing:
            break
    return _together(verdicts)


def compare_excerpt(
    excerpt: Excerpt, weights: Mapping[str, str] = _NO_WEIGHTS, seconds: float = STEP_SECONDS
) -> Verdict:
    if excerpt.programs:
        return compare_programs(*excerpt.programs, weights, seconds)
    if not excerpt.questions:
        return Verdict("same", "the step changes no op that runs")
    questions = zip(excerpt.questions, _deadlines(len(excerpt.questions), seconds))
    return _together(
        [_labelled(item.label, _answer(item, weights, deadline)) for item, deadline in questions]
    )


def _deadlines(count: int, seconds: float) -> Iterator[float]:
    """One for each piece of work as it starts, so that a slow one leaves time for the rest."""
    end = time.monotonic() + seconds
    for left in range(count, 0, -1):
        now = time.monotonic()
        yield now + (end - now) / min(left, 3)


def _labelled(label: str, verdict: Verdict) -> Verdict:
    return replace(verdict, explanation=f"{label}: {verdict.explanation}") if label else verdict


def _together(verdicts: Sequence[Verdict]) -> Verdict:
    different, unknown, same = (
        [verdict for verdict in verdicts if verdict.verdict == kind]
        for kind in ("different", "unknown", "same")
    )
    # One that needs aliasing may count as a mere warning, so it must not stand for what was not checked.
    different.sort(key=lambda verdict: (verdict.needs_aliasing, bool(verdict.reason)))
    if different and not (different[0].needs_aliasing and unknown):
        return different[0]
    lines = [verdict.explanation for verdict in unknown + different + same]
    if unknown:
        reasons = [verdict.reason for verdict in unknown]
        return Verdict("unknown", "\n".join(lines), "unconfirmed" if "unconfirmed" in reasons else reasons[0])
    summary = [f"same on the runs of all {len(same)} functions"] if len(same) > 1 else []
    allowances = tuple(dict.fromkeys(name for verdict in same for name in verdict.allowances))
    return Verdict("same", "\n".join([*summary, *lines, _EVIDENCE]), allowances=allowances)


def _answer(question: Question, weights: Mapping[str, str], deadline: float) -> Verdict:
    """Agreement on free inputs settles it. A difference must hold in all the context that can be run."""
    parts = (*question.near, *question.around)
    reasons: list[tuple[bool, Verdict]] = []
    suspect, whole = None, "it is too large to run for one step; `irscope compare` runs whole functions"
    is_inside = False
    for place, (part, share) in enumerate(zip(parts, _deadlines(len(parts), deadline - time.monotonic()))):
        is_near = place < len(question.near)
        if is_near and suspect:
            continue
        verdict = check(_entry(part.before, part), _entry(part.after, part), weights, share)
        if verdict.verdict == "same":
            return verdict
        is_guess = _rests_on_pairing(part) and (is_near or _rests_on_pairing(parts[0]))
        if verdict.verdict == "unknown":
            reasons.append((is_guess, verdict))
            whole = whole if part.function == NONE else verdict.explanation
            continue
        suspect, is_inside = (is_guess, _qualified(verdict, part)), bool(part.inside)
        if not is_near:
            break
    if suspect is None:
        return min(reasons, key=lambda reason: reason[0])[1]
    is_guess, verdict = suspect
    if is_inside and (unreached := [item for _, item in reasons if item.reason == "unreached"]):
        headline = unreached[0].explanation.partition("\n")[0]
        return Verdict(
            "unknown", f"{headline}\nRun by themselves, the touched ops differ: {verdict.explanation}"
        )
    return Verdict("unknown", f"{_GUESS}\nThe whole gave no verdict: {whole}") if is_guess else verdict


def _rests_on_pairing(part: Part) -> bool:
    """Whether a value may only have been compared with the wrong one, such as its like in another layer."""
    return bool(part.passed_on) and not part.is_one_place


def _qualified(verdict: Verdict, part: Part) -> Verdict:
    if part.doubtful:
        doubt = (
            f"the touched ops differ for values of {_listed(part.doubtful)} that the program may never have"
        )
        return Verdict("unknown", f"{doubt}\n{verdict.explanation}")
    lines = [verdict.explanation]
    if part.cut:
        lines.append(f"Only the ops around the step were run, with seeded values for {_listed(part.cut)}.")
    if part.inside:
        lines.append(f"The {part.inside} around them was not run, and may never reach them with such values.")
    if part.passed_on:
        lines.append(f"The ops after {_listed(part.passed_on)} were not run, and may hide the difference.")
    return replace(verdict, explanation="\n".join(lines))


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:4]) + (f" and {len(names) - 4} more" if len(names) > 4 else "")


def _entry(side: Side, part: Part) -> Entry:
    program = Program(side.ops)
    inputs = program.root.blocks[0].arguments
    if part.function == NONE:
        return Entry(program, "", program.root.regions[0], inputs, side.outputs)
    body = program.ops[part.function].regions[0]
    return Entry(program, "", body, (*body[0].arguments, *inputs))
