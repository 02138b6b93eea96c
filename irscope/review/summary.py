"""A review as plain text and as JSON."""

from textwrap import indent

from irscope.lit.records import Check
from irscope.review import wording
from irscope.review.records import Result, Review, ReviewedCase, is_error
from irscope.review.side_by_side import rows_of, unified
from irscope.review.wording import Block, Code, Note, Sides

MOST_LINES = 60
"""Of one piece of IR, in a terminal or a comment."""
_LONGEST_LINE = 400


def as_text(review: Review) -> str:
    headings, rows = wording.table(review)
    cells = [headings, *([cell.text for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    for case in filter(wording.needs_a_look, review.cases):
        lines += [
            "",
            f"{case.file}:{case.line}: {case.name}",
            *_blocks(wording.case_blocks(review, case, False)),
        ]
    for case, fault in review.faults:
        lines += ["", wording.fault_title(case, fault).text, *_blocks(wording.fault_blocks(fault))]
    for pattern, kinds in wording.gaps(review):
        lines += [
            "",
            f"{pattern} also fires on these, which no case covers:",
            *(f"  {kind}" for kind in kinds),
        ]
    return "\n".join([*lines, "", *review.unreadable, wording.headline(review).text])


def _blocks(blocks: list[Block]) -> list[str]:
    lines = []
    for block in blocks:
        if isinstance(block, Note):
            lines += [block.headline, *indent(block.detail, "  ").splitlines()]
        else:
            title = f"{block.left} → {block.right}:" if isinstance(block, Sides) else f"{block.title}:"
            lines += [title] * (isinstance(block, Code) or block.is_diff)
            lines += [f"  {line}" for line in code_lines(block)]
    return [f"  {line}" for line in lines]


def code_lines(block: Code | Sides) -> list[str]:
    """In one column, and cut short."""
    if isinstance(block, Code):
        lines = block.text.split("\n")
    elif block.is_diff:
        lines = unified(block.rows)
    else:
        lines = [f"{'>' if row.differs else ' '} {row.right}" for row in block.rows]
    more = [f"... and {len(lines) - MOST_LINES} more lines"] * (len(lines) > MOST_LINES)
    return [
        line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + "…" for line in lines[:MOST_LINES]
    ] + more


def as_json(review: Review) -> dict[str, object]:
    return {
        "cases": [_case_json(case) for case in review.cases],
        "faults": [
            {"case": case.name, "file": case.file, "severity": "error" if is_error(fault) else "warning"}
            | {
                key: getattr(fault, key)
                for key in ("pattern", "kind", "variation", "input", "message", "explanation")
            }
            | {"flags": list(fault.rewriter.flags)}
            for case, fault in review.faults
        ],
        "uncovered": [
            {key: getattr(each, key) for key in ("pattern", "kind", "case", "variation", "input")}
            for each in review.uncovered
        ],
        "unchecked": [
            {"file": case.file, "line": case.line, "case": case.name, "reason": reason}
            for case in review.cases
            for result in case.results
            for reason in result.unchecked
        ],
        "unreadable": review.unreadable,
        "finished": review.is_finished,
    }


def _case_json(case: ReviewedCase) -> dict[str, object]:
    answers = [
        {key: getattr(each, key) for key in ("pattern", "variation", "input")} for each in case.fires_if or ()
    ]
    return {
        "name": case.name,
        "file": case.file,
        "line": case.line,
        "check": _answer(case.check),
        "changed": case.changed,
        "values": case.values.verdict,
        "runs": [_result_json(each) for each in case.results],
        **({} if case.fires_if is None else {"fires_if": answers, "why_not": case.why_not or None}),
    }


def _answer(check: Check | None) -> str | None:
    return check.answer if check and check.answer != "unchecked" else None


def _result_json(result: Result) -> dict[str, object]:
    check, values, base, tally = result.check, result.values, result.base, result.tally
    failure = None
    if check and check.answer == "fail":
        line = check.excerpt[check.mark] if check.excerpt else None
        failure = {
            "line": check.line or None,
            "directive": check.directive,
            "message": check.message,
            "output": line,
        }
    return {
        "flags": list(result.rewriter.flags),
        "output": result.output or None,
        "error": result.error or None,
        "check": _answer(check),
        "failure": failure,
        "values": values.verdict,
        "basis": values.basis if values.verdict == "same" else None,
        "explanation": values.explanation,
        "variations": tally and {key: getattr(tally, key) for key in ("tried", "changed", "unchecked")},
        "base": base
        and {
            "changed": base.changed,
            "error": base.error or None,
            "diff": unified(rows_of(base.output, result.output)) if base.changed else [],
            "values": base.values and base.values.verdict,
            "fired_before": base.fired_before,
            "fired_after": base.fired_after,
        },
    }
