"""A review as a Markdown comment, or as one HTML page."""

import re
from collections.abc import Iterator
from pathlib import Path

from irscope.export.document import TEMPLATES, colours
from irscope.export.notes import fenced, plain
from irscope.review import wording
from irscope.review.records import Review
from irscope.review.summary import code_lines
from irscope.review.wording import Block, Code, Note, Sides
from irscope.session.status import Status
from irscope.support.errors import UserError
from irscope.support.files import write_atomically
from irscope.support.messages import counted, without_controls
from irscope.support.theme import Theme, load_theme

_LONGEST_COMMENT = 60_000
"""GitHub takes 65,536 characters."""
_MOST_ROWS = 40
_SYMBOL = re.compile(r"(@[\w$.@-]+)")


def check_report_name(out: Path) -> None:
    if out.suffix.lower() not in (".html", ".md"):
        raise UserError(f"cannot write the review to {out}: the name must end in .html or .md")


def write_report(review: Review, out: Path, theme: Theme | None = None) -> None:
    check_report_name(out)
    write_atomically(out, as_markdown(review) if out.suffix.lower() == ".md" else as_html(review, theme))


def as_html(review: Review, theme: Theme | None = None) -> str:
    """It has no script. With no theme it follows the browser."""
    page = TEMPLATES.get_template("review.html").render(
        review=review,
        wording=wording,
        kind=lambda block: type(block).__name__,
        light=theme or load_theme("light"),
        dark=theme or load_theme("dark"),
        colours=colours,
    )
    return without_controls(page)


def as_markdown(review: Review) -> str:
    """The gravest first, as far as a comment has room."""
    parts, size = [], 0
    sections = list(_sections(review))
    for count, section in enumerate(sections):
        if (size := size + len(section) + 2) > _LONGEST_COMMENT:
            parts.append(
                f"{counted(len(sections) - count, 'more section')} did not fit: the HTML page has all."
            )
            break
        parts.append(section)
    return without_controls("\n\n".join(parts)) + "\n"


def _text(text: str) -> str:
    """A symbol is code, or a comment would notify the user who has that name."""
    parts = _SYMBOL.split(text)
    marked = (f"`{part}`" if index % 2 else plain(f"x{part}x")[1:-1] for index, part in enumerate(parts))
    return "".join(marked)


def _sections(review: Review) -> Iterator[str]:
    yield f"### irscope review of {_text(review.title)}"
    yield f"**{_text(wording.headline(review).text)}**"
    yield from map(_text, review.unreadable)
    yield _table(review)
    for case, fault in review.faults:
        yield _section(wording.fault_title(case, fault).text, wording.fault_blocks(fault))
    cases = filter(wording.needs_a_look, review.cases)
    for case in sorted(cases, key=lambda case: (case.status != Status.FAULT, not case.changed)):
        yield _section(f"{case.name}, {case.file}:{case.line}", wording.case_blocks(review, case, False))
    for pattern, kinds in wording.gaps(review):
        listed = "\n".join(f"- {_text(kind)}" for kind in kinds)
        yield f"#### {_text(pattern)} also fires on these, which no case covers\n\n{listed}"


def _table(review: Review) -> str:
    headings, rows = wording.table(review)
    notable = [row for case, row in zip(review.cases, rows) if case.status != Status.CLEAN or case.changed]
    shown = rows if len(rows) <= _MOST_ROWS // 4 else notable[:_MOST_ROWS]
    cells = [headings, ["---"] * len(headings), *([_text(cell.text) for cell in row] for row in shown)]
    table = "\n".join(f"| {' | '.join(row)} |" for row in cells) if shown else ""
    rest = f"\n\nNot listed: {counted(len(rows) - len(shown), 'case')}." if len(rows) > len(shown) > 0 else ""
    return table + rest


def _section(title: str, blocks: list[Block]) -> str:
    parts = [f"#### {_text(title)}"]
    for block in blocks:
        match block:
            case Note(headline, _, detail):
                parts += [_text(headline), *[fenced(detail, "text")] * bool(detail)]
            case Code(name):
                parts += [f"{_text(name)}:", fenced("\n".join(code_lines(block)), "mlir")]
            case Sides(left, right, _, is_diff):
                parts += [f"{_text(left)} → {_text(right)}:"] * is_diff
                parts.append(fenced("\n".join(code_lines(block)), "diff" if is_diff else "text"))
    return "\n\n".join(parts)
