"""What a review says, as cells and blocks that the terminal, the TUI, Markdown and HTML each lay out."""

import shlex
from collections import Counter
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple

from irscope.ir.verdict import SIGNS, Verdict
from irscope.lit.records import Check
from irscope.review.records import (
    NOT_REACHED,
    UNCHANGED,
    Base,
    Result,
    Review,
    ReviewedCase,
    is_error,
    least_sure,
)
from irscope.review.side_by_side import Row, around_differences, rows_of
from irscope.session.status import Status
from irscope.support.messages import counted
from irscope.variations.records import Fault

Tone = Literal["error", "warning", "ok", "accent", "muted", "text"]
"""A theme's colour."""
_STATUS: dict[Status, tuple[str, Tone]] = {
    Status.CLEAN: ("✓", "ok"),
    Status.FAULT: ("✗", "error"),
    Status.UNCHECKED: ("?", "warning"),
    Status.UNREADABLE: ("✗", "error"),
}
_VALUES: dict[str, Tone] = {"proved": "ok", "same": "accent", "different": "error", "unknown": "warning"}
_CHECKS: dict[str, Tone] = {"pass": "ok", "fail": "error", "unchecked": "warning"}
_KINDS = {
    "verifier": "makes invalid IR",
    "value": "changes the values",
    "crash": "crashes",
    "attribute": "drops an attribute",
}
_CONTEXT = 3


class Cell(NamedTuple):
    text: str
    tone: Tone = "text"


class Note(NamedTuple):
    headline: str
    tone: Tone
    detail: str = ""


class Code(NamedTuple):
    title: str
    text: str


class Sides(NamedTuple):
    left: str
    right: str
    rows: list[Row]
    is_diff: bool = True
    """Otherwise the left has a CHECK line, beside the output that it is about."""


Block = Note | Code | Sides


def headline(review: Review) -> Cell:
    cases, faults = review.cases, [fault for _, fault in review.faults]
    errors, checks = sum(map(is_error, faults)), Counter(case.check.answer for case in cases if case.check)
    tried = sum(each.tally.tried for case in cases for each in case.results if each.tally)
    counts = (
        (errors, counted(errors, "fault")),
        (checks["fail"], f"{checks['fail']} failing"),
        (
            different := sum(case.values.verdict == "different" for case in cases),
            f"{different} with other values",
        ),
        (review.sides, f"{sum(bool(case.changed) for case in cases)} changed"),
        (checks["pass"], f"{checks['pass']} passing"),
        (
            doubtful := sum(case.status == Status.UNCHECKED for case in cases),
            f"{doubtful} not wholly checked",
        ),
        (len(faults) - errors, counted(len(faults) - errors, "warning")),
        (review.unreadable, f"{counted(len(review.unreadable), 'file')} not reviewed"),
    )
    parts = [words for count, words in counts if count] + ["no fault found"] * (review.status == Status.CLEAN)
    what = counted(len(cases), "case") + (f" and {counted(tried, 'variation')}" if tried else "")
    sign, tone = _STATUS[review.status]
    return Cell(
        f"{sign} {what}{': ' * bool(parts)}{', '.join(parts)}{' (unfinished)' * (not review.is_finished)}",
        tone,
    )


def table(review: Review) -> tuple[list[str], list[list[Cell]]]:
    """The headings, and a row for each case. A column that no case has a word for is left out."""
    cases, has_files = (
        review.cases,
        len({case.file for case in review.cases}) > 1 and not review.is_of_two_files,
    )
    columns = {
        "": [Cell(*_STATUS[case.status]) for case in cases],
        "case": [Cell(case.name) for case in cases],
        "line": [Cell(f"{Path(case.file).name}:" * has_files + str(case.line), "muted") for case in cases],
        "check": [_check_cell(case.check) for case in cases],
        "values": [_values_cell(case) for case in cases],
        "against the base": [_base_cell(case) for case in cases if not review.is_of_two_files],
        "variations": [_variations_cell(case) for case in cases],
    }
    kept = {name: cells for name, cells in columns.items() if any(cell.text for cell in cells)}
    return list(kept), [list(row) for row in zip(*kept.values())]


def _check_cell(check: Check | None) -> Cell:
    if not check:
        return Cell("")
    return Cell(check.answer + (f" at {check.line}" if check.line else ""), _CHECKS[check.answer])


def _values_cell(case: ReviewedCase) -> Cell:
    if case.values is NOT_REACHED:
        return Cell("…", "muted")
    if case.values is UNCHANGED:
        return Cell("· unchanged", "muted")
    if all(each.expects_error for each in case.results):
        return Cell("· expects an error", "muted")
    if any(each.died for each in case.results):
        return Cell("✗ crash", "error")
    if all(each.error for each in case.results):
        return Cell("? rejected", "warning")
    if case.values.reason == "unpaired" and not all(each.input and each.output for each in case.results):
        return Cell("? in one file only", "warning")
    return _verdict_cell(case.values)


def _verdict_cell(verdict: Verdict) -> Cell:
    return Cell(
        f"{SIGNS[verdict.kind]} {verdict.summary}",
        "warning" if verdict.needs_aliasing else _VALUES[verdict.kind],
    )


def _base_cell(case: ReviewedCase) -> Cell:
    bases = [each.base for each in case.results if each.base]
    if not case.changed:
        return Cell("" if not bases else "unchecked" if case.changed is None else "same IR", "muted")
    if not (verdicts := [each.values for each in bases if each.values]):
        return Cell("changed: one gives no IR", "warning")
    cell = _verdict_cell(least_sure(verdicts))
    return Cell(f"changed: {cell.text}", cell.tone)


def _variations_cell(case: ReviewedCase) -> Cell:
    tallies = [each.tally for each in case.results if each.tally]
    tried, changed, unchecked = (
        sum(getattr(each, name) for each in tallies) for name in ("tried", "changed", "unchecked")
    )
    errors = sum(map(is_error, case.faults))
    parts = [counted(errors, "fault")] * bool(errors) + [f"{changed} of {tried} rewritten"] * bool(tried)
    parts += [f"{unchecked} unchecked"] * bool(unchecked)
    return Cell(", ".join(parts), "error" if errors else "warning" if unchecked else "muted")


def fault_title(case: ReviewedCase, fault: Fault) -> Cell:
    where = f"{case.name}, if {fault.variation}" if fault.variation else f"{case.name} as it is written"
    sign, tone = _STATUS[Status.FAULT] if is_error(fault) else ("!", _CHECKS["unchecked"])
    return Cell(f"{sign} {fault.pattern} {_KINDS[fault.kind]}: {where}", tone)


def fault_blocks(fault: Fault) -> list[Block]:
    flags = fault.rewriter.flags
    title = f"Input, for {shlex.join([fault.rewriter.tool or 'iree-opt', *flags])}" if flags else "Input"
    note = Note(fault.message, "error" if is_error(fault) else "warning", fault.explanation)
    return [note, Code(title, fault.input.strip("\n"))]


def gaps(review: Review) -> list[tuple[str, list[str]]]:
    """Each pattern, with the kinds of variation on which it fires and that no case covers."""
    return [
        (pattern, [f"{each.kind}, as in {each.case}, if {each.variation}" for each in own])
        for pattern, own in groupby(review.uncovered, lambda each: each.pattern)
    ]


def needs_a_look(case: ReviewedCase) -> bool:
    """Its blocks say more than its row and its faults do."""
    is_doubtful = any(each.is_faulty or each.unchecked for each in case.results)
    return is_doubtful or bool(case.changed) or case.fires_if is not None


def case_blocks(review: Review, case: ReviewedCase, is_whole: bool) -> list[Block]:
    """Unless `is_whole`, only what is wrong, unchecked or changed."""
    blocks: list[Block] = []
    if case.fires_if is not None:
        blocks += [Note(f"{each.pattern} fires if {each.variation}", "accent") for each in case.fires_if]
        nowhere = case.why_not or "No variation that was tried makes it fire."
        blocks += [Note(nowhere, "muted")] * (not case.fires_if)
    for result in case.results:
        own = _result_blocks(review, result, is_whole)
        blocks += [Note(result.label, "text")] * bool(own and len(case.results) > 1) + own
    return blocks


def _result_blocks(review: Review, result: Result, is_whole: bool) -> list[Block]:
    blocks: list[Block] = []
    check, values, base = result.check, result.values, result.base
    if check and (is_whole or check.answer != "pass"):
        words = {
            "pass": "The check passes",
            "fail": "The check fails: ",
            "unchecked": "The check was not made: ",
        }
        blocks.append(Note(words[check.answer] + check.headline, _CHECKS[check.answer]))
        if check.excerpt:
            rows = [
                Row(check.directive if at == check.mark else None, line, at == check.mark)
                for at, line in enumerate(check.excerpt)
            ]
            blocks.append(Sides(f"Line {check.line}", "Output", rows, is_diff=False))
    if is_whole or review.is_of_two_files or not (values.verdict == "same" or result.expects_error):
        blocks.append(_values_note("Values", values, is_whole))
    if result.tally and result.tally.reason and values is not NOT_REACHED:
        blocks.append(Note(f"Variations unchecked: {result.tally.reason}", "warning"))
    if base and review.sides and base.changed is not False:
        blocks += _base_blocks(review, result, base, is_whole)
    elif is_whole and result.output and values is UNCHANGED:
        blocks.append(Code("The IR", result.output.strip("\n")))
    elif result.output and (is_whole or values.verdict == "different"):
        blocks.append(_sides("Input", "Output", result.input, result.output, is_whole))
    return blocks


def _base_blocks(review: Review, result: Result, base: Base, is_whole: bool) -> list[Block]:
    assert review.sides
    blocks: list[Block] = [Note(f"The base gives no IR: {base.error}", "warning")] * bool(base.error)
    if base.values and not review.is_of_two_files:
        blocks.append(_values_note("Values against the base", base.values, is_whole))
    for name, fired in zip(review.sides, (base.fired_before, base.fired_after)):
        if fired is not None:
            counts = (
                f"{pattern} ×{count}" if count > 1 else pattern for pattern, count in Counter(fired).items()
            )
            blocks.append(Note(f"Fired in {name}: {', '.join(counts) or 'nothing'}", "muted"))
    if base.changed:
        blocks.append(_sides(*review.sides, base.output, result.output, is_whole))
    return blocks


def _values_note(what: str, verdict: Verdict, is_whole: bool) -> Note:
    if verdict is UNCHANGED:
        return Note("The IR is unchanged", "muted")
    rest = verdict.explanation.partition("\n")[2]
    shows_all = verdict.verdict == "different" or (is_whole and verdict.verdict == "unknown")
    return Note(f"{what} {verdict.kind}: {verdict.headline}", _verdict_cell(verdict).tone, rest * shows_all)


def _sides(left: str, right: str, before: str, after: str, is_whole: bool) -> Sides:
    rows = rows_of(before, after)
    return Sides(left, right, rows if is_whole else around_differences(rows, _CONTEXT))
