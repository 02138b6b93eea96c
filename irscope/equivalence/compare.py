"""Whether two programs, or a program before and after a step, compute the same."""

import time
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from types import MappingProxyType

from msgspec.structs import replace

from irscope.equivalence.check import check
from irscope.equivalence.entries import Entry, paired
from irscope.equivalence.slicing.excerpt import Excerpt, FunctionExcerpt, excerpt
from irscope.equivalence.slicing.parts import Part, Side
from irscope.equivalence.static_differences import static_difference
from irscope.ir.change import Change
from irscope.ir.ops import NONE
from irscope.ir.program import Program
from irscope.ir.verdict import Verdict

SECONDS = 60.0
STEP_SECONDS = 20.0
_NO_WEIGHTS: Mapping[str, str] = MappingProxyType({})
_EVIDENCE = "This is evidence, not proof."
_WHOLE_SHARE = 0.8
_TOO_LARGE = "it is too large to run for one step; `irscope compare` runs whole functions"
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
    is_checked = all(verdict.verdict != "unknown" for verdict in verdicts)
    if is_checked and (unrun := static_difference(before, after)):
        verdicts.append(Verdict("unknown", unrun, "unsupported"))
    return _concluded(verdicts)


def compare_excerpt(
    cut: Excerpt, weights: Mapping[str, str] = _NO_WEIGHTS, seconds: float = STEP_SECONDS
) -> Verdict:
    if cut.programs:
        return compare_programs(*cut.programs, weights, seconds)
    if not cut.questions:
        return Verdict("same", "the step changes no op that runs")
    questions = zip(cut.questions, _deadlines(len(cut.questions), seconds))
    return _concluded([_compare_function(item, weights, deadline) for item, deadline in questions])


def confirm(program: Program, change: Change, weights: Mapping[str, str], seconds: float) -> Verdict:
    """The verdict on a step whose excerpt left a difference unconfirmed, from all the context there is."""
    verdict = compare_excerpt(excerpt(program, change, at_any_cost=True), weights, seconds)
    if verdict.verdict == "same" and "rounding" in verdict.allowances:
        # A deep model can shrink a real difference until it passes for rounding.
        near = compare_excerpt(excerpt(program, change), weights, seconds=STEP_SECONDS / 2)
        if near.reason == "unconfirmed":
            text = f"{near.explanation}\nThe whole function's results differ by no more than rounding."
            return Verdict("unknown", text, "unconfirmed")
    return replace(verdict, reason="") if verdict.verdict == "different" else verdict


def _deadlines(count: int, seconds: float) -> Iterator[float]:
    """One for each piece of work as it starts, so that a slow one leaves time for the rest."""
    end = time.monotonic() + seconds
    for left in range(count, 0, -1):
        now = time.monotonic()
        yield now + (end - now) / min(left, 3)


def _labelled(label: str, verdict: Verdict) -> Verdict:
    return replace(verdict, explanation=f"{label}: {verdict.explanation}") if label else verdict


def _concluded(verdicts: Sequence[Verdict]) -> Verdict:
    whole = _together(verdicts)
    return (
        replace(whole, explanation=f"{whole.explanation}\n{_EVIDENCE}") if whole.verdict == "same" else whole
    )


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
    return Verdict("same", "\n".join([*summary, *lines]), allowances=allowances)


def _compare_function(question: FunctionExcerpt, weights: Mapping[str, str], deadline: float) -> Verdict:
    """Agreement on free inputs settles it. A difference must hold in all the context that can be run."""

    def run(part: Part, until: float) -> Verdict:
        return check(_entry(part.before, part), _entry(part.after, part), weights, until)

    @cache
    def whole() -> Verdict:
        if not question.wholes:
            return Verdict("unknown", _TOO_LARGE, "too large")
        shares = _deadlines(len(question.wholes), _WHOLE_SHARE * (deadline - time.monotonic()))
        return _together(
            [_labelled(part.label, run(part, end)) for part, end in zip(question.wholes, shares)]
        )

    if question.wholes_first and whole().verdict != "unknown":
        return whole()
    unknown: list[tuple[bool, Verdict]] = []
    suspect: tuple[Part, Verdict] | None = None
    for parts in (question.near, question.around):
        if parts is question.around and whole().verdict != "unknown":
            return whole()
        count = len(parts) + (parts is question.near) * (len(question.around) + len(question.wholes))
        for part, share in zip(parts, _deadlines(count, deadline - time.monotonic())):
            verdict = run(part, share)
            if verdict.verdict == "same":
                return _labelled(question.label, verdict)
            if verdict.verdict == "different":
                suspect = part, verdict
                break
            unknown.append((_is_guess(part, question), verdict))
    if suspect is None:
        return _labelled(question.label, min(unknown, key=lambda item: item[0])[1])
    part, verdict = suspect
    doubts = [whole(), *(item for _, item in unknown)]
    if part.inside and (unreached := next((item for item in doubts if item.reason == "unreached"), None)):
        headline = unreached.explanation.partition("\n")[0].removeprefix(f"{question.label}: ")
        text = f"{headline}\nRun by themselves, the touched ops differ: {verdict.explanation}"
        verdict = replace(unreached, explanation=text)
    elif _is_guess(part, question):
        verdict = Verdict(
            "unknown", f"{_GUESS}\nThe whole gave no verdict: {whole().explanation}", "unpaired"
        )
    else:
        verdict = _qualified(verdict, part)
    return _labelled(question.label, verdict)


def _is_guess(part: Part, question: FunctionExcerpt) -> bool:
    """Whether a value may only have been compared with the wrong one, such as its like in another layer."""
    deciding = [part] if any(part is near for near in question.near) else [part, question.near[0]]
    return all(each.passed_on and not each.is_one_place for each in deciding)


def _qualified(verdict: Verdict, part: Part) -> Verdict:
    """A difference is no more than a doubt if ops that were not run could hide it."""
    if part.doubtful:
        doubt = (
            f"the touched ops differ for values of {_listed(part.doubtful)} that the program may never have"
        )
        return Verdict("unknown", f"{doubt}\n{verdict.explanation}", "out of context")
    lines = [verdict.explanation]
    if part.cut:
        lines.append(f"Only the ops around the step were run, with seeded values for {_listed(part.cut)}.")
    if part.inside:
        lines.append(f"The {part.inside} around them was not run, and may never reach them with such values.")
    if part.passed_on:
        lines.append(f"The ops after {_listed(part.passed_on)} were not run, and may hide the difference.")
    if part.inside or part.passed_on:
        return Verdict("unknown", "by themselves the touched ops differ: " + "\n".join(lines), "unconfirmed")
    return replace(verdict, explanation="\n".join(lines), reason="unconfirmed" if part.cut else "")


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:4]) + (f" and {len(names) - 4} more" if len(names) > 4 else "")


def _entry(side: Side, part: Part) -> Entry:
    program = Program(side.ops)
    inputs = program.root.blocks[0].arguments
    if part.function == NONE:
        return Entry(program, "", program.root.regions[0], inputs, side.outputs)
    body = program.ops[part.function].regions[0]
    return Entry(program, "", body, (*body[0].arguments, *inputs))
