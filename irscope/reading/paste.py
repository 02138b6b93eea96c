"""Finds the IR in what a terminal showed: among prompts, diagnostics, banners and stack traces."""

import re
from bisect import bisect
from textwrap import shorten
from typing import NamedTuple

from irscope.model.syntax import masked
from irscope.model.wording import counted
from irscope.reading.draft import Draft, Edit, Unparsable
from irscope.reading.outline import IR_LINE

_TIMESTAMP = r"^\[?\d{4}-\d\d-\d\d[T ][\d:.,]+Z?\]? ?"
_DECORATION = re.compile(rf"\x1b\[[\d;?]*[A-Za-z]|{_TIMESTAMP}", re.MULTILINE)
_ODD_SPACE = re.compile("[\u00a0\u2007\u202f\u200b\ufeff\f\v\x1a]")
_DIAGNOSTIC = r"(?:\S[^\n%{}]{0,400}?: |[ \t]+\S{1,400}:\d+: )?(?:fatal )?(?:error|warning|note|remark): "
_PLACE_IN_PROMPT = r"\[?[\w.-]++@[^\n$%#]*+[$%#]|(?:PS )?\w:\\[^\n>]*+>|[\w~/.:-]*+ *+[$❯➜]|bash\S*#"
_PROMPT = rf"(?:\([\w.-]+\) )?(?:{_PLACE_IN_PROMPT})(?: |$)|(?:[%>+]|>>>) [\w./~]"
_CRASH = (
    r"PLEASE submit|Stack dump|LLVM ERROR|Segmentation fault|Aborted|Traceback \(|\S+: .*Assertion .* failed"
)
_NOISE = re.compile(rf"^(?!//)(?:{_DIAGNOSTIC}|{_PROMPT}|{_CRASH}|\*\*\* IR Dump )", re.MULTILINE)
_BANNER = re.compile(r"[ \t]*//\s*(?:-----//|\*\*\*)\sIR\sDump\s")
_CURRENT_OPERATION = re.compile(r"^(?![ \t]*//).*?see current operation: *", re.MULTILINE)
_ERROR = re.compile(r"^(?!//)(?:\S[^\n%{}]{0,400}?: )?error: (.*)", re.MULTILINE)
_QUOTED_OP = re.compile(r': (?:%\S+ = )?"[\w.]+"\(.*')
_CARET = re.compile(r"[ \t|]*\^~*[ \t]*$", re.MULTILINE)
_CONTINUATION = re.compile(r"[ \t]|\{|\}|:|->|//|$")
_PATH = re.compile(r"(?!%)\S*[\w>]:\d+|\S+\.(?:mlir|py|cpp|txt)\b")


class _Stretch(NamedTuple):
    start: int
    end: int
    is_note: bool


def without_noise(draft: Draft) -> tuple[Draft, list[str]]:
    """The IR alone. Text that shows no sign of a terminal is left as it is, for MLIR to judge."""
    draft = _undecorated(draft)
    if _ODD_SPACE.search(draft.text):
        spaces = _ODD_SPACE.finditer(draft.code)
        draft = draft.edited(Edit(*found.span(), " ") for found in spaces)
    text = draft.text
    if not _NOISE.search(text) and not ("see current operation" in text and _CURRENT_OPERATION.search(text)):
        return draft, []
    stretches = _stretches(text)
    if not stretches:
        raise Unparsable(draft, 0, "no IR to read: this is terminal output with no op printed in it")
    best = max(stretches, key=lambda stretch: (not stretch.is_note, stretch.end - stretch.start))
    first, last = draft.place(best.start)[0], draft.place(best.end - 1)[0]
    notice = f"Read lines {first} to {last} as IR, and left out the terminal output around them"
    others = [str(draft.place(other.start)[0]) for other in stretches if other != best and not other.is_note]
    if others:
        notice += f", with the other IR at line {', '.join(others[:5])}"
    kept = draft.edited([Edit(0, best.start, ""), Edit(best.end, len(text), "")])
    return kept, [notice + ".", *_reported(text, best.is_note)]


def later_reports(text: str, start: int, end: int) -> list[int]:
    """In a paste whose only IR is in its errors' notes, where each such error but the first starts."""
    if text.count("see current operation", start, end) < 2:
        return []
    paste = Draft(text[start:end])
    plain = _undecorated(paste)
    stretches = _stretches(plain.text)
    if not all(stretch.is_note for stretch in stretches):
        return []
    errors = [error.start() for error in _ERROR.finditer(plain.text)]
    noted = sorted({errors[at - 1] for stretch in stretches if (at := bisect(errors, stretch.start))})
    return [start + paste.text.rfind("\n", 0, plain.offset_in(paste, at)) + 1 for at in noted[1:]]


def _undecorated(draft: Draft) -> Draft:
    return draft.edited(Edit(*found.span(), "") for found in _DECORATION.finditer(draft.text))


def _reported(text: str, is_note: bool) -> list[str]:
    """The IR that was pasted may well be sound, which must not read as if the tool had not failed."""
    messages = list(dict.fromkeys(_QUOTED_OP.sub("", message) for message in _ERROR.findall(text)))
    if not messages:
        return []
    more = f" (and {counted(len(messages) - 1, 'other error')})" if messages[1:] else ""
    notice = f"The paste reports: {shorten(messages[0], 200, placeholder=' ...')}{more}."
    if is_note:
        notice += (
            " An op alone shows only its own faults: for the others, open the tool's input,"
            " or rerun it with --mlir-print-ir-after-failure."
        )
    return [notice]


def _stretches(text: str) -> list[_Stretch]:
    """Each run of lines that are IR. Inside open brackets, all but known noise is."""
    stretches: list[_Stretch] = []
    start: int | None = None
    comments: int | None = None
    end = depth = 0
    is_note = False
    for found in re.finditer(r"[^\n]+\n?", text):
        line, at = found[0], found.start()
        note = _CURRENT_OPERATION.match(line) if "see current" in line else None
        is_echo = _CARET.match(line) or _CARET.match(text, found.end())
        is_noise = bool(note or is_echo or _NOISE.match(line) or _BANNER.match(line))
        opens = not is_noise and bool(IR_LINE.match(line)) and not _PATH.match(line.lstrip())
        goes_on = start is not None and not is_noise and (depth > 0 or opens or _CONTINUATION.match(line))
        if start is not None and not goes_on:
            stretches.append(_Stretch(start, end, is_note))
            start = None
        if note:
            start, is_note, depth, line = at + note.end(), True, 0, line[note.end() :]
            start += text.startswith("\n", start)
        elif start is None and opens:
            start, is_note, depth = at if comments is None else comments, False, 0
        is_comment = start is None and not is_noise and line.lstrip().startswith("//")
        comments = (at if comments is None else comments) if is_comment else None
        if start is not None and line.strip():
            code = masked(line)
            depth += sum(map(code.count, "({[")) - sum(map(code.count, ")}]"))
            end = found.end()
    if start is not None:
        stretches.append(_Stretch(start, end, is_note))
    return [stretch for stretch in stretches if stretch.start < stretch.end]
