"""Finds the IR in a paste: among prose, prompts, diagnostics, banners and stack traces."""

import re
from bisect import bisect
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from irscope.ir.lexer import masked
from irscope.parser.pastes.copy_damage import check_typography, unwrapped, with_plain_spaces
from irscope.parser.pastes.lines import CARET, CERTAINLY_IR, ERROR, NOISE, TIMESTAMP, is_foreign, may_be_ir
from irscope.parser.recovery.outline import ALIAS, IR_LINE
from irscope.parser.source_map import Draft, Edit, Unparsable
from irscope.support.lazy_regex import regex

_DECORATION = regex(rf"\x1b\[[\d;?]*[A-Za-z]|^{TIMESTAMP}", re.MULTILINE)
_BANNER = regex(r"[ \t]*//\s*(?:-----//|\*\*\*)\sIR\sDump\s")
_PRINTED_OP = regex(r"^(?![ \t]*//).*?(?:see current operation|note: (?P<use>- use)): *", re.MULTILINE)
_CONTINUATION = regex(r"[ \t]+(?![ \t]|[A-Z][a-z]*\b)|[{}:]|->|[ \t]*//")
_LINE = regex(r"^.*\S.*\n?", re.MULTILINE)
_PYTHON_FRAME = '  File "'
_UNFINISHED = regex(r"(?:[=:,]|->| to| into)\s*\Z")
_ONLY_ALIASES = regex(rf"(?:\s*+(?://|{ALIAS}).*+)*+\s*")
_FOREIGN_LINE = regex(
    r"\n(?:[A-Z$]|[^\x00-\x7f]|(?!module |func )[a-z]+(?: [a-z]+\b|[:?]|\n)"
    r"|[-=\d]+>?\n|\S*+ ?[$] |\S*+ error: )"
)
"""A quick sign of prose or of a terminal, since every file is searched for it."""


class _Stretch(NamedTuple):
    start: int
    end: int
    is_note: bool


def without_noise(draft: Draft) -> tuple[Draft, list[str]]:
    """The IR alone, with notices. Text in which no IR can be made out is left for MLIR to judge."""
    draft, notices = tidied(draft)
    text = draft.text
    parts = _parts(text)
    if not parts and NOISE.search(text):
        raise Unparsable(draft, 0, "no IR to read: this is terminal output with no op printed in it")
    if not parts:
        return draft, notices
    if parts[1:]:
        message = "a second piece of IR starts here, after other text: put `// -----` before it"
        raise Unparsable(draft, parts[1][0].start, message)
    gaps = _gaps(parts[0], text)
    if any(text[start:end].strip() for start, end in gaps):
        first, last = draft.place(gaps[0][1])[0], draft.place(gaps[-1][0] - 1)[0]
        around = "terminal output" if NOISE.search(text) else "text"
        lines = f"line {first}" if first == last else f"lines {first} to {last}"
        notices.append(f"Read {lines} as IR, and left out the {around} around that.")
        draft = draft.edited(Edit(start, end, "") for start, end in gaps)
    check_typography(draft)
    return draft, notices


def stray_line(draft: Draft) -> tuple[int, int] | None:
    """Where the first line is that `without_noise` leaves out, if nothing shows the text to be a paste."""
    plain = tidied(draft)[0]
    text = plain.text
    parts = _parts(text)
    first = None
    for gap in _gaps(parts[0], text) if parts else ():
        for line in _LINE.finditer(text, *gap):
            above = text[text.rfind("\n", 0, max(line.start() - 1, 0)) + 1 : line.start()]
            # Prose under a comment may be the rest of that comment.
            if is_foreign(line[0]) and ("//" not in above or NOISE.match(line[0]) or "://" in above):
                return None
            if not (first or line[0].lstrip().startswith("//")):
                first = plain.place(line.end() - len(line[0].lstrip()))
    return first


def _gaps(part: list[_Stretch], text: str) -> list[tuple[int, int]]:
    cuts = [0, *(at for stretch in part for at in stretch[:2]), len(text)]
    return list(zip(cuts[::2], cuts[1::2]))


def extent_of_ir(draft: Draft) -> tuple[int, int] | None:
    """What `without_noise` keeps of a text. None if that is not in one piece."""
    plain = tidied(draft)[0]
    parts = _parts(plain.text)
    if len(parts) > 1 or (parts and len(parts[0]) > 1):
        return None
    start, end, _ = parts[0][0] if parts else (0, len(plain.text), False)
    return (
        plain.offset_in(draft, start) if plain.text[:start].strip() else 0,
        plain.offset_in(draft, end - 1) + 1 if plain.text[end:].strip() else len(draft.text),
    )


def later_parts(text: str, offset: int) -> list[int]:
    """In a paste with several pieces of IR, where each but the first starts. The text starts at `offset`."""
    if not (_FOREIGN_LINE.search(text) or text.count("see current operation") > 1):
        return []
    paste = Draft(text)
    plain = tidied(paste)[0]
    parts = _parts(plain.text)
    errors = [error.start() for error in ERROR.finditer(plain.text)] if parts[1:] else []
    starts = []
    for earlier, (first, *_) in pairwise(parts):
        # An error comes before its note, and is about the same op.
        at = bisect(errors, first.start) if first.is_note else 0
        start = errors[at - 1] if at and errors[at - 1] >= earlier[-1].end else first.start
        starts.append(offset + text.rfind("\n", 0, plain.offset_in(paste, start)) + 1)
    return starts


def tidied(draft: Draft) -> tuple[Draft, list[str]]:
    """Without colour codes, timestamps, odd spaces and wraps."""
    plain = draft.edited(Edit(*found.span(), "") for found in _DECORATION.finditer(draft.text))
    return unwrapped(with_plain_spaces(plain))


def _parts(text: str) -> list[list[_Stretch]]:
    """The separate pieces of IR. Aliases go with the ops beside them, and a dump replaces the notes."""
    stretches = _stretches(text)
    is_terminal = len(stretches) > 1 and NOISE.search(text)
    plain = [each for each in stretches if not each.is_note]
    if is_terminal or len(plain) < len(stretches):
        # A traceback or a command may look like an op, but holds no value or alias.
        plain = [
            each for each in plain if re.search(r"[%#!@]\w+(?: =|[(,]| :)|[{}]", text[each.start : each.end])
        ]
    if not plain:
        return _noted(text, [each for each in stretches if each.is_note])
    if not (CERTAINLY_IR.search(text) or NOISE.search(text)):
        return []
    parts: list[list[_Stretch]] = []
    needs_ops = False
    for each in plain:
        only_aliases = bool(_ONLY_ALIASES.fullmatch(text, each.start, each.end))
        if needs_ops or (parts and only_aliases and each is plain[-1]):
            parts[-1].append(each)
        else:
            parts.append([each])
        needs_ops = only_aliases
    return parts


def _noted(text: str, notes: list[_Stretch]) -> list[list[_Stretch]]:
    """An op that was erased has lost its operands already: the fault shows in the ops that still use it."""
    parts: list[list[_Stretch]] = []
    follows_a_use = False
    for note in notes:
        is_use = bool(parts) and text.endswith("- use: ", 0, note.start)
        if is_use:
            parts[-1] = [*parts[-1], note] if follows_a_use else [note]
        else:
            parts.append([note])
        follows_a_use = is_use
    return parts


def _classified(text: str) -> Iterator[tuple[re.Match[str], re.Match[str] | None, bool]]:
    """Each line that is not blank, the note on it that prints an op, and whether a tool printed it."""
    previous, is_terminal = "", NOISE.search(text)
    for found in _LINE.finditer(text):
        line = found[0]
        note = _PRINTED_OP.match(line) if "see current" in line or "- use: " in line else None
        is_echo = CARET.match(line) or CARET.match(text, found.end()) or previous.startswith(_PYTHON_FRAME)
        yield found, note, bool(note or is_echo or _is_noise(line) or (is_terminal and _BANNER.match(line)))
        previous = line


def _stretches(text: str) -> list[_Stretch]:
    """Each run of lines that are IR. Between brackets, all but known noise is."""
    stretches: list[_Stretch] = []
    start: int | None = None
    comments: int | None = None
    end = depth = unread = 0
    is_note, after_prose, code = False, False, ""
    for found, note, is_noise in _classified(text):
        line, at = found[0], found.start()
        is_comment = line.lstrip().startswith("//")
        is_inner = depth > 0 and line[0] in " \t}])>^"
        is_ir = not (is_noise or is_comment) and (is_inner or may_be_ir(line))
        if start is not None:
            is_next = at == end and bool(_UNFINISHED.search(code))
            goes_on = is_ir or (not after_prose and (is_next or bool(_CONTINUATION.match(line))))
            if depth > 0 and not (is_noise or goes_on):
                # It is left out only if the paste was cut short here, and no more of the op follows.
                after_prose, unread = True, unread + _opened(masked(line))
                continue
            starts_anew = after_prose and line.startswith(("func.func", "module"))
            if is_noise or not goes_on or starts_anew or (is_note and depth <= 0 and code):
                stretches.append(_Stretch(start, end, is_note))
                start, depth, unread = None, 0, 0
        after_prose = False
        if note:
            start, is_note, line = at + note.end(), True, line[note.end() :]
            start += text.startswith("\n", start)
        elif start is None and is_ir:
            start, is_note = at if comments is None else comments, False
        is_leading = start is None and is_comment and not is_noise
        comments = (at if comments is None else comments) if is_leading else None
        if start is not None:
            code = masked(line).strip()
            depth, unread = depth + unread + _opened(code), 0
            end = found.end()
    if start is not None:
        stretches.append(_Stretch(start, end, is_note))
    return [stretch for stretch in stretches if stretch.start < stretch.end]


def _opened(code: str) -> int:
    return sum(map(code.count, "({[")) - sum(map(code.count, ")}]"))


def _is_noise(line: str) -> bool:
    """A string in an op may quote a diagnostic."""
    return bool(NOISE.match(line)) and not (IR_LINE.match(line) and not NOISE.match(masked(line)))
